"""A catalogue at one revision. It never changes, so readers take no locks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.adjacency import Adjacency
from deepcuts_core.catalogue.baskets import Baskets
from deepcuts_core.catalogue.edits import Draft, Overlay
from deepcuts_core.catalogue.embeddings import Embeddings
from deepcuts_core.catalogue.facets import facet_entries
from deepcuts_core.catalogue.histories import Histories
from deepcuts_core.catalogue.index import Entries, Index
from deepcuts_core.catalogue.listeners import edited_listeners
from deepcuts_core.catalogue.names import SEPARATOR, Names, split_texts
from deepcuts_core.catalogue.predictions import Predicted, Predictions
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.snapshot import HISTORY_PARTS, Snapshot
from deepcuts_core.catalogue.track import Track, tables_of
from deepcuts_core.catalogue.traits import trait_edges
from deepcuts_core.catalogue.words import word_entries
from deepcuts_core.kernels.arrays import Ints, coded, positions, whole, with_columns

_INDEXES: dict[str, Callable[[Tables], Entries]] = {"facets": facet_entries, "words": word_entries}
_BASKETS = {"listeners": ("user_id", "listens"), "playlists": ("playlist_id", "playlist_tracks")}


class Statistics(NamedTuple):
    tracks: int
    tagged_tracks: int
    tags: int
    edges: int
    listeners: int
    listens: int
    playlists: int
    embeddings: int
    embedding_length: int


@dataclass(frozen=True)
class Catalogue:
    snapshot: Snapshot
    overlay: Overlay
    track_ids: Names
    graph: Adjacency
    # These six are empty or None unless the service loaded their parts.
    predictions: Predictions | None
    traits: Adjacency | None
    indexes: Mapping[str, Index]
    baskets: Mapping[str, Baskets]
    histories: Histories | None
    embeddings: Embeddings | None
    revision: int = 0

    @classmethod
    def load(cls, parts: Tables) -> "Catalogue":
        snapshot = Snapshot(parts)
        parts = snapshot.parts
        baskets = {
            name: Baskets.load(parts[name], id_column, parts[items])
            for name, (id_column, items) in _BASKETS.items()
            if name in parts
        }
        return cls(
            snapshot,
            Overlay(),
            Names.load(parts["tracks"], "track_id"),
            Adjacency.load(parts, "tag"),
            Predictions.load(parts["predicted_languages"]) if "predicted_languages" in parts else None,
            Adjacency.load(parts, "trait") if "traits" in parts else None,
            {name: Index.load(parts, name) for name in _INDEXES if name in parts},
            baskets,
            Histories.load(parts, baskets["listeners"]) if parts.keys() >= HISTORY_PARTS else None,
            Embeddings.load(parts) if "embedded_tracks" in parts else None,
        )

    @property
    def track_count(self) -> int:
        return len(self.track_ids) - len(self.overlay.deleted_rows)

    @cached_property
    def statistics(self) -> Statistics:
        """Needs the baskets. It is cached, since counting passes over every track, tag and basket."""
        counts = self.graph.document_counts
        listeners, playlists = (self.baskets[name].sizes(self.overlay.deleted_rows) for name in _BASKETS)
        return Statistics(
            tracks=self.track_count,
            tagged_tracks=int(np.count_nonzero(self.graph.tag_counts(len(self.track_ids)))),
            tags=int(np.count_nonzero(counts)),
            edges=int(counts.sum()),
            listeners=len(listeners),
            listens=int(listeners.sum()),
            playlists=len(playlists),
            embeddings=self.embeddings.count if self.embeddings else 0,
            embedding_length=self.embeddings.length if self.embeddings else 0,
        )

    def row(self, track_id: str) -> int | None:
        row = self.track_ids.number(track_id)
        return None if row in self.overlay.deleted_rows else row

    def rows(self, track_ids: Iterable[str]) -> list[int]:
        """The rows of those that are in the catalogue."""
        return [row for row in map(self.row, track_ids) if row is not None]

    def metadata(self, row: int) -> Track:
        """The track without its tags, genres, attributes and lyrics."""
        edited = self.overlay.tracks.get(row)
        return edited.metadata() if edited else self.snapshot.metadata(row)

    def joined_metadata(self, rows: Sequence[int]) -> bytes:
        """The values of `metadata` for all these rows, as UTF-8 text with `SEPARATOR` between them."""
        edited = self.overlay.tracks
        if edited.keys().isdisjoint(rows):
            return self.snapshot.joined_metadata(rows)
        width = len(schema.TRACKS.columns)
        return SEPARATOR.join(
            SEPARATOR.join([str(value).encode() for row in run for value in edited[row][:width]])
            if are_edited
            else self.snapshot.joined_metadata(list(run))
            for are_edited, run in groupby(rows, edited.__contains__)
        )

    def metadata_columns(self, rows: Sequence[int], *fields: str) -> list[list[str]]:
        """Some fields of `metadata` as text, in a fraction of the time that whole tracks would take."""
        values, width = split_texts(self.joined_metadata(rows)) if rows else [], len(schema.TRACKS.columns)
        return [values[Track._fields.index(field) :: width] for field in fields]

    def track(self, row: int) -> Track:
        if row in self.overlay.tracks:
            return self.overlay.tracks[row]
        return self.snapshot.metadata(row)._replace(
            tags=self.graph.named_tags(row),
            genres=tuple(self.snapshot.details(schema.GENRES, row)),
            attributes=tuple(self.snapshot.details(schema.ATTRIBUTES, row)),
            lyrics="".join(text for (text,) in self.snapshot.details(schema.LYRICS, row)),
        )

    def predicted(self, row: int) -> Predicted | None:
        """Needs the part `predicted_languages`."""
        if row in self.overlay.predictions:
            return self.overlay.predictions[row]
        stored = self.snapshot.details(schema.PREDICTED_LANGUAGES, row)
        return Predicted(stored[0][2], tuple([one[:2] for one in stored])) if stored else None

    def playlist_title(self, playlist_id: str) -> str:
        """Needs the baskets. Blank for a playlist that has none."""
        if playlist_id in self.overlay.playlist_titles:
            return self.overlay.playlist_titles[playlist_id]
        number = self.baskets["playlists"].names.number(playlist_id)
        return "" if number is None else str(self.snapshot.parts["playlists"]["playlist_title"][number])

    def apply(self, edits: Iterable[sync_pb2.Edit]) -> "Catalogue":
        """The catalogue after these edits. The cost follows the overlay's size, not the snapshot's."""
        draft = Draft(len(self.track_ids), self)
        for edit in edits:
            draft.add(edit)
        overlay = draft.over(self.overlay)
        after = replace(
            self,
            overlay=overlay,
            histories=self.histories and self.histories.with_listens(draft.listens, draft.erased),
            embeddings=self.embeddings and self.embeddings.written(draft.embeddings),
            track_ids=self.track_ids.extended(draft.new_ids),
            predictions=self.predictions and self.predictions.replaced(draft.predictions),
            baskets={
                name: baskets.replaced(self._edited_baskets(name, draft, overlay))
                for name, baskets in self.baskets.items()
            },
        )
        return after._reindexed(draft.tracks) if draft.tracks else after

    def _edited_baskets(self, name: str, draft: Draft, overlay: Overlay) -> dict[str, Ints]:
        if name == "playlists":
            return {playlist: np.array(rows, np.int32) for playlist, rows in draft.playlists.items()}
        stored, feedback = self.baskets[name].unedited(), self.snapshot.parts["feedback"]
        return edited_listeners(stored, feedback, overlay, draft.listens)

    def _reindexed(self, changes: Mapping[int, Track | None]) -> "Catalogue":
        tags = {row: track.tags if track else () for row, track in changes.items()}
        existing = {row: track for row, track in changes.items() if track}
        tables = tables_of(list(existing.values()))
        ids = whole(tables["tracks"]["track_id"])
        tables = {
            name: with_columns(table, track_id=coded(positions(table["track_id"], ids), ids))
            for name, table in tables.items()
        }
        rows = [*existing, *(row for row in changes if row not in existing)]
        return replace(
            self,
            graph=self.graph.retagged(tags, self.track_ids.tie_keys),
            traits=self.traits and self.traits.retagged(_traits_of(rows, tables), self.track_ids.tie_keys),
            indexes={
                name: index.replaced(rows, _INDEXES[name](tables), len(self.track_ids))
                for name, index in self.indexes.items()
            },
        )


def _traits_of(rows: list[int], tables: Tables) -> dict[int, list[tuple[str, float]]]:
    traits: dict[int, list[tuple[str, float]]] = {row: [] for row in rows}
    edges = zip(*(column.to_pylist() for column in trait_edges(tables).columns), strict=True)
    for track, trait, weight in sorted(edges, key=lambda edge: (-edge[2], edge[1])):
        traits[rows[track]].append((trait, weight))
    return traits
