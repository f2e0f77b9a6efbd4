"""Titles as people type them: a style or a mood, or nothing much, with a year or an emoji thrown in."""

import numpy as np
import pyarrow as pa

from deepcuts_cli.demo.fiction.arrays import Ints
from deepcuts_cli.demo.fiction.vocabulary import SCENES

# The share of titles that say nothing of the music.
VAGUE_SHARE = 0.25
VAGUE = ["favs", "new", "car", "my playlist", "good stuff", "mix", "october", "🔥🔥", "stuff", "repeat"]
FORMS = [
    "{}",
    "{}",
    "{}",
    "{} music",
    "{} songs",
    "{} vibes",
    "{} 2016",
    "{} '17",
    "{} <3",
    "{} 🎧",
    "my {}!!",
]
CASES = [str.lower, str.lower, str.title, str.upper]


def playlist_titles(scenes: Ints, rng: np.random.Generator) -> pa.Array:
    subjects = [[scene.family, *scene.genres, *scene.traits] for scene in SCENES]
    titles = []
    for scene, (vague, *draws) in zip(scenes.tolist(), rng.random((len(scenes), 4)).tolist(), strict=True):
        own = VAGUE if vague < VAGUE_SHARE else subjects[scene]
        subject, form, case = (int(d * len(c)) for d, c in zip(draws, (own, FORMS, CASES), strict=True))
        titles.append(CASES[case](FORMS[form].format(own[subject])))
    return pa.array(titles)
