"""Keeps an import from undoing what `SetAttributes` did."""

from collections import defaultdict

import pyarrow as pa

from deepcuts.tag_graph.v1.import_pb2 import TableSummary
from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.merging import merge
from deepcuts_core.catalogue.pins import Attribute, Pins
from deepcuts_core.catalogue.track import table_of
from deepcuts_core.kernels.arrays import among, keep


class Pinned:
    """`stored` are the attributes before the import."""

    def __init__(self, pins: Pins, stored: pa.Table) -> None:
        self._pins = pins
        self._before = self._rows(stored)

    def restored(self, merged: pa.Table, track_ids: pa.Array, counts: TableSummary) -> tuple[pa.Table, bool]:
        """The attributes as the pins have them, and whether those of pinned tracks have changed.

        The rows that a pin keeps out are counted as skipped.
        """
        if not self._pins.tracks:
            return merged, False
        brought, by_track = self._rows(merged), defaultdict[str, set[Attribute]](set)
        for track_id, name, value in brought:
            by_track[track_id].add((name, value))
        after = {
            (track_id, *attribute)
            for track_id in track_ids.filter(among(track_ids, self._pins.tracks)).to_pylist()
            for attribute in self._pins.applied(track_id, by_track[track_id])
        }
        skipped = len(brought - self._before - after)
        counts.added, counts.skipped = counts.added - skipped, counts.skipped + skipped
        if after != brought:
            others = keep(merged, ~among(merged["track_id"], self._pins.tracks))
            merged = merge(schema.ATTRIBUTES, others, table_of(schema.ATTRIBUTES, list(after))).table
        return merged, after != self._before

    def _rows(self, attributes: pa.Table) -> set[tuple[str, str, str]]:
        if not self._pins.tracks:
            return set()
        own = keep(attributes, among(attributes["track_id"], self._pins.tracks))
        return set(zip(*(own[name].to_pylist() for name in schema.ATTRIBUTES.key), strict=True))
