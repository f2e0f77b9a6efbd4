"""The features and the classifier of Roxbergh's thesis, with Lingua in place of its commercial detector."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Singles, numbers
from deepcuts_language.methods.classifier import Classification, ProbabilityModel
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text.tokenising import without_general_words

# In the order in which they lie in `Song.listening`.
VECTOR_GROUPS = ("Track vectors", "Playlist vectors", "User vectors")
GROUPS = ("Song name", "Album name", *VECTOR_GROUPS, "Region", "Genre")
DIMENSIONS = 40
THRESHOLD = 0.85
_FAR_FROM_GENRE = 10.0
_MOST_VALUE = float(np.finfo(np.float32).max)

# A song's values by group and column. A vector is left out, since it has every column or none.
Values = list[tuple[tuple[str, str], float]]


@cache
def _lingua() -> Any:
    """Its models take 1 GB, so it is loaded only for this method."""
    from lingua import LanguageDetectorBuilder

    return LanguageDetectorBuilder.from_all_languages().with_preloaded_language_models().build()


def values_of(songs: Sequence[Song]) -> list[Values]:
    names = [(without_general_words(song.title), without_general_words(song.album)) for song in songs]
    detected = _detect({name for pair in names for name in pair if name})
    return [
        [
            *(
                ((group, detected[name][0]), detected[name][1])
                for group, name in zip(GROUPS, pair, strict=False)
                if name
            ),
            *((("Region", country), share) for country, share in song.regions),
            *((("Genre", genre), distance) for genre, distance in song.genres),
        ]
        for song, pair in zip(songs, names, strict=True)
    ]


def _detect(names: Collection[str]) -> dict[str, tuple[str, float]]:
    """The likeliest language of each name, and no other."""
    texts, detected = list(names), {}
    for start in range(0, len(texts), 1000):
        some = texts[start : start + 1000]
        for text, (best, *_) in zip(
            some, _lingua().compute_language_confidence_values_in_parallel(some), strict=True
        ):
            detected[text] = best.language.iso_code_639_1.name.lower(), best.value
    return detected


def vectors_of(songs: Sequence[Song]) -> Singles:
    """By song and group, with NaN where there is none."""
    vectors = np.full((len(songs), len(VECTOR_GROUPS) * DIMENSIONS), np.nan, np.float32)
    for at, song in enumerate(songs):
        if song.listening is not None:
            vectors[at] = song.listening
    return vectors.reshape(len(songs), len(VECTOR_GROUPS), DIMENSIONS)


@dataclass(frozen=True)
class Columns:
    """The columns that the training songs fill, and what is imputed in each."""

    names: tuple[tuple[str, str], ...]
    imputed: Singles

    @classmethod
    def fit(cls, values: Iterable[Values], vectors: Singles) -> "Columns":
        names = sorted({name for own in values for name, _ in own})
        imputed = [_FAR_FROM_GENRE if group == "Genre" else 0.0 for group, _ in names]
        for at, group in enumerate(VECTOR_GROUPS):
            if not np.isnan(vectors[:, at, 0]).all():
                names += [(group, str(dimension)) for dimension in range(DIMENSIONS)]
                imputed.extend(np.asarray(np.nanmean(vectors[:, at], axis=0, dtype=np.float64)))
        return cls(tuple(names), np.array(imputed, np.float32))

    @cached_property
    def _places(self) -> dict[tuple[str, str], int]:
        return {name: at for at, name in enumerate(self.names)}

    def of(self, groups: Collection[str]) -> list[int]:
        return [at for at, (group, _) in enumerate(self.names) if group in groups]

    def matrix(self, values: Sequence[Values], vectors: Singles) -> Singles:
        features, places = np.tile(self.imputed, (len(values), 1)), self._places
        for row, own in zip(features, values, strict=True):
            for name, value in own:
                if name in places:
                    row[places[name]] = min(value, _MOST_VALUE)
        for at, group in enumerate(VECTOR_GROUPS):
            if (start := places.get((group, "0"))) is not None:
                has = ~np.isnan(vectors[:, at, 0])
                features[has, start : start + DIMENSIONS] = vectors[has, at]
        return features


@dataclass(frozen=True)
class ThesisClassifier:
    languages: tuple[str, ...]
    columns: Columns
    forest: ProbabilityModel

    @classmethod
    def load(cls, parts: Tables, forest: ProbabilityModel) -> "ThesisClassifier":
        table = parts["columns"]
        names = tuple(zip(table["group"].to_pylist(), table["name"].to_pylist(), strict=True))
        languages = tuple(parts["languages"]["language"].to_pylist())
        return cls(languages, Columns(names, numbers(table["imputed"])), forest)

    def parts(self) -> Tables:
        groups, names = zip(*self.columns.names, strict=True)
        return {
            "languages": pa.table({"language": self.languages}),
            "columns": pa.table({"group": groups, "name": names, "imputed": self.columns.imputed}),
        }

    def classify(self, songs: Sequence[Song]) -> Classification:
        probabilities = self.forest.predict_proba(self.columns.matrix(values_of(songs), vectors_of(songs)))
        return Classification(probabilities.clip(0, 1).astype(np.float32), np.zeros(len(songs), np.float32))
