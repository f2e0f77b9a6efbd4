"""Runs the sources together: retrieves their candidates, and lays their features out in named columns.

Training and serving both go through here.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Ints, Singles, distinct
from deepcuts_recommender.rankers.blend.source import Context, Description, Query, Retrieval, Source
from deepcuts_recommender.rankers.ranker import Intent

# For each way in which a source finds candidates. The next track has more ways.
CANDIDATES_PER_SOURCE = {Intent.SIMILAR: 100, Intent.MIX: 150, Intent.NEXT: 50}


class Feature(NamedTuple):
    source: str
    name: str

    def __str__(self) -> str:
        return f"{self.source}.{self.name}"

    @classmethod
    def parse(cls, written: str) -> "Feature":
        return cls(*written.split("."))


def all_features(sources: Iterable[Source[Any]]) -> tuple[Feature, ...]:
    return tuple(
        Feature(source.name, name)
        for source in sources
        for name in (*source.features, *source.context_features)
    )


def group_features(sources: Iterable[Source[Any]], group: str) -> tuple[Feature, ...]:
    return tuple(Feature(one.name, name) for one in sources if one.group == group for name in one.features)


class Described(NamedTuple):
    rows: Ints
    by_source: dict[str, Description]

    def matrix(self, features: Sequence[Feature]) -> Singles:
        """A row for each candidate."""
        columns = np.empty((len(features), len(self.rows)), np.float32)
        for column, (source, name) in enumerate(features):
            columns[column] = self.by_source[source].features[name]
        return columns.T


@dataclass(frozen=True)
class LoadedSources:
    """Sources with their indexes, for one revision of a catalogue."""

    context: Context
    indexes: tuple[tuple[Source[Any], Any], ...]

    @classmethod
    def load(cls, sources: Iterable[Source[Any]], tables: Tables, context: Context) -> "LoadedSources":
        return cls(context, tuple((source, source.load(tables, context)) for source in sources))

    def following(self, context: Context) -> "LoadedSources":
        indexes = tuple((source, source.follow(index, context)) for source, index in self.indexes)
        return replace(self, context=context, indexes=indexes)

    def index(self, name: str) -> Any:
        return next(index for source, index in self.indexes if source.name == name)

    def similarity(self, rows: Ints, others: Ints) -> Singles:
        """For each pair, the highest cosine that any source gives it."""
        found = (source.similarity(index, self.context, rows, others) for source, index in self.indexes)
        highest: Singles = np.maximum.reduce([cosines for cosines in found if cosines is not None])
        return highest


class Searches:
    """The work of the named sources on one query."""

    def __init__(self, sources: LoadedSources, query: Query, names: Collection[str]) -> None:
        self._searches = {
            source.name: source.search(index, sources.context, query)
            for source, index in sources.indexes
            if source.name in names
        }

    def retrieve(self, retrieval: Retrieval) -> Ints:
        found = [rows for search in self._searches.values() for rows in search.retrieve(retrieval)]
        return distinct(np.concatenate(found))

    def describe(self, rows: Ints) -> Described:
        return Described(rows, {name: search.describe(rows) for name, search in self._searches.items()})
