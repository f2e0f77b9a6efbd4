"""Makes sure that `--add-plays` counts each row of a source once."""

import hashlib
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue.records import Records
from deepcuts_core.kernels.arrays import LONG_TEXT, Mask, among, encode_sorted, numbers, whole
from deepcuts_core.kernels.ordering import order_by

# Format 1's digests have no prefix.
_PREFIX = "rows-"
_FORMAT_1_COLUMNS = ("user_id", "track_id", "plays", "skipped", "saved", "played_at")


class CountedSource:
    """One source of listens. It is known by its rows, whatever its name and their order."""

    def __init__(self, rows: pa.Table, batches: list[pa.Table], records: Records) -> None:
        self._rows, self._known, self._digest = rows, records.counted_sources, _digest(rows)
        has_old = any(not digest.startswith(_PREFIX) for digest in self._known)
        if has_old and (old := _format_1_digest(batches)) in self._known:
            self._known[self._digest] = self._known.pop(old)
        self.is_repeated = self._digest in self._known

    def counted_before(self) -> Mask:
        if not self.is_repeated:
            return np.zeros(len(self._rows), np.bool_)
        return ~among(self._rows["track_id"], self._known[self._digest])

    def remember(self, uncounted: Mask) -> None:
        """`uncounted` are the rows whose track is not in the catalogue, and may yet come."""
        track_ids = self._rows["track_id"].filter(uncounted).cast(LONG_TEXT)
        self._known[self._digest] = frozenset(pc.unique(track_ids).to_pylist())


def _digest(rows: pa.Table) -> str:
    digest, keys = hashlib.sha256(), []
    for name in ("user_id", "track_id"):
        codes, values = encode_sorted(rows[name])
        digest.update(repr(values.to_pylist()).encode())
        keys.append(codes)
    for name, blank in (
        ("plays", 1),
        ("skipped", 0),
        ("saved", 0),
        ("played_at", 0),
        ("disliked", 0),
        ("skips", 0),
    ):
        if name in rows.column_names:
            values = numbers(rows[name].cast(pa.int64()).fill_null(blank))
            # A column of blanks says the same as no column.
            if (values != blank).any():
                digest.update(name.encode())
                keys.append(values - min(values.min(), 0))
    if "recommendation_id" in rows.column_names and rows["recommendation_id"].null_count < len(rows):
        codes, values = encode_sorted(rows["recommendation_id"].fill_null(""))
        digest.update(repr(values.to_pylist()).encode())
        keys.append(codes)
    order = order_by(*keys)
    for key in keys:
        digest.update(key[order].data)
    return _PREFIX + digest.hexdigest()


def _format_1_digest(batches: list[pa.Table]) -> str:
    """It depends on the order of the rows. Stores remember their earlier sources only by it."""
    digests = defaultdict[str, "hashlib._Hash"](hashlib.sha256)
    for batch in batches:
        columns = {"plays": pa.repeat(1, len(batch))} | {
            name: whole(batch[name]) for name in batch.column_names if name in _FORMAT_1_COLUMNS
        }
        columns["plays"] = columns["plays"].fill_null(1)
        for name, values in columns.items():
            if pa.types.is_dictionary(values.type):
                values = values.cast(LONG_TEXT)
                lengths = numbers(pc.binary_length(values))
                digests[f"{name} text"].update(memoryview(values.buffers()[2] or b"")[: lengths.sum()])
                values = pa.array(lengths)
            digests[name].update(numbers(values.cast(pa.int64()).fill_null(-1)).data)
    return hashlib.sha256(b"".join(digests[name].digest() for name in sorted(digests))).hexdigest()
