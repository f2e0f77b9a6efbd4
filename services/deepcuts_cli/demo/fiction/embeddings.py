"""Vectors such as an audio model gives: an album's tracks are closest, then an artist's, then a scene's."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from deepcuts_cli.demo.fiction.vocabulary import SCENES
from deepcuts_cli.demo.fiction.world import World

LENGTH = 16
# Standard deviations of what each level adds to the one above. A family's is 1.
SCENE_SPREAD = 0.8
ARTIST_SPREAD = 0.45
ALBUM_SPREAD = 0.2
TRACK_SPREAD = 0.35


def embeddings(world: World, rng: np.random.Generator) -> Iterator[pa.Table]:
    _, family = np.unique([scene.family for scene in SCENES], return_inverse=True)
    vectors = np.zeros((world.size, LENGTH), np.float32)
    for groups, spread in (
        (family[world.scene], 1.0),
        (world.scene, SCENE_SPREAD),
        (world.artist, ARTIST_SPREAD),
        (world.album, ALBUM_SPREAD),
        (np.arange(world.size), TRACK_SPREAD),
    ):
        vectors += spread * rng.standard_normal((groups.max() + 1, LENGTH), np.float32)[groups]
    yield world.table(
        np.arange(world.size), vector=pa.FixedSizeListArray.from_arrays(vectors.ravel(), LENGTH)
    )
