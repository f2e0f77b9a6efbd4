"""How alike a playlist's tracks are in their tags."""

import numpy as np

from deepcuts_core.catalogue.adjacency import Adjacency, TrackTags
from deepcuts_core.catalogue.baskets import TrackSets
from deepcuts_core.kernels.arrays import Floats, Ints, Longs
from deepcuts_core.kernels.jit import kernel


def tag_coherence(graph: Adjacency, idf: Floats, playlists: TrackSets) -> Floats:
    """The mean cosine over each playlist's pairs of tracks. An untagged track has a cosine of 0 with any."""
    rows, places = np.unique(playlists.rows, return_inverse=True)
    return _mean_cosines(playlists.starts, places.astype(np.int32), graph.of_tracks(rows), idf)


@kernel
def _mean_cosines(starts: Longs, places: Ints, own: TrackTags, idf: Floats) -> Floats:
    # Unsigned indexes skip the check for negative ones.
    values, tags = np.zeros(len(own.tags), np.float64), own.tags.view(np.uint32)
    for track in range(len(own.starts) - 1):
        start, stop = np.uint64(own.starts[track]), np.uint64(own.starts[track + 1])
        highest, square = own.weights[start] if start < stop else 0.0, 0.0
        if highest > 0:
            for edge in range(start, stop):
                values[edge] = own.weights[edge] / highest * idf[tags[edge]]
                square += values[edge] ** 2
        scale = square**-0.5 if square > 0 else 0.0
        for edge in range(start, stop):
            values[edge] *= scale

    # Each track's dot product with the sum of the tracks before it covers every pair once.
    means, so_far = np.zeros(len(starts) - 1), np.zeros(len(idf))
    for playlist in range(len(means)):
        tracks, total = places[starts[playlist] : starts[playlist + 1]], 0.0
        for track in tracks:
            for edge in range(np.uint64(own.starts[track]), np.uint64(own.starts[track + 1])):
                total += values[edge] * so_far[tags[edge]]
                so_far[tags[edge]] += values[edge]
        for track in tracks:
            for edge in range(np.uint64(own.starts[track]), np.uint64(own.starts[track + 1])):
                so_far[tags[edge]] = 0
        means[playlist] = total / max(len(tracks) * (len(tracks) - 1) / 2, 1)
    return means
