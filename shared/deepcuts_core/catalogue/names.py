"""Maps public ids and labels to row numbers and back, without a Python object for each."""

import zlib
from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.kernels.arrays import Ints, Longs, TieKeys, frozen, numbers, starts_of, whole
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.music.text import checksum

Bytes: TypeAlias = np.typing.NDArray[np.uint8]

# No UTF-8 text holds this byte.
SEPARATOR = b"\xff"
DECODED_SEPARATOR = SEPARATOR.decode(errors="surrogateescape")
CHECKSUM_SHIFT = 32
_BUCKET_SHIFT = 18
# So many names can be added before the keys are copied again.
_ROOM = 2**12


class Texts:
    """Reads single values of an Arrow text column, several times as fast as Arrow's scalars do."""

    def __init__(self, column: pa.ChunkedArray | pa.Array) -> None:
        self.array = whole(column)
        self._buffers = _buffers(self.array)
        self._offsets, self._data = (buffer.data for buffer in self._buffers)

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, at: int) -> str:
        return str(self._data[self._offsets[at] : self._offsets[at + 1]], "utf-8", "surrogateescape")

    def joined(self, places: Sequence[int] | Ints) -> bytes:
        """These values, undecoded, with SEPARATOR between them."""
        return _joined(*self._buffers, np.array(places, np.int32), ord(SEPARATOR)).tobytes()


def split_texts(joined: bytes) -> list[str]:
    return joined.decode(errors="surrogateescape").split(DECODED_SEPARATOR)


def tie_keys_of(names: pa.Array) -> TieKeys:
    """A unique tie-break key for each name. The keys order names by CRC-32 and then by text.

    The CRC is the upper half. The lower half is the name's rank among those with the same CRC.
    """
    checksums = np.fromiter(map(checksum, names.to_pylist()), np.uint64, len(names))
    table = pa.table({"checksum": checksums, "name": names})
    order = numbers(pc.sort_indices(table, [("checksum", "ascending"), ("name", "ascending")]))
    in_order = checksums[order]
    ranks = np.empty(len(names), np.uint64)
    ranks[order] = np.arange(len(names)) - np.searchsorted(in_order, in_order)
    return checksums << np.uint64(CHECKSUM_SHIFT) | ranks


@dataclass(frozen=True)
class Names:
    """A snapshot's names, numbered from 0, followed by those that edits have added."""

    stored: Texts
    tie_keys: TieKeys
    # The stored names' numbers and tie-break keys, both sorted by that key.
    _by_tie_key: memoryview
    _sorted_tie_keys: memoryview
    # Where the CRCs with the same leading bits start among those, which saves most of a search.
    _buckets: memoryview
    added: tuple[str, ...] = ()
    _added_by_checksum: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    _added_in_order: Sequence[tuple[str, int]] = ()
    # A longer array that starts with `tie_keys`. Whoever extends these names first takes it.
    _room: list[TieKeys] = field(default_factory=list)

    @classmethod
    def load(cls, part: pa.Table, column: str) -> "Names":
        tie_keys = numbers(part["tie_key"])
        order = frozen(np.argsort(tie_keys).astype(np.int32))
        leading_bits = (tie_keys >> np.uint64(CHECKSUM_SHIFT + _BUCKET_SHIFT)).astype(np.int32)
        buckets = starts_of(np.bincount(leading_bits, minlength=2 ** (CHECKSUM_SHIFT - _BUCKET_SHIFT)))
        return cls(Texts(part[column]), tie_keys, order.data, frozen(tie_keys[order]).data, buckets.data)

    def __len__(self) -> int:
        return len(self.tie_keys)

    def __getitem__(self, number: int) -> str:
        past_stored = number - len(self._by_tie_key)
        return self.stored[number] if past_stored < 0 else self.added[past_stored]

    def each(self, numbers: Ints) -> list[str]:
        """Many names at once, in a fraction of the time."""
        is_stored = numbers < len(self.stored)
        stored = split_texts(self.stored.joined(numbers[is_stored])) if is_stored.any() else []
        if is_stored.all():
            return stored
        names, first_added = iter(stored), len(self.stored)
        return [
            next(names) if one < first_added else self.added[one - first_added] for one in numbers.tolist()
        ]

    def number(self, name: str) -> int | None:
        """The name's number. A name that was added again has its newest one."""
        for number in self.with_checksum(checksum(name)):
            if self[number] == name:
                return number
        return None

    def numbers(self, names: pa.Array) -> Ints:
        """Like `number` for thousands of names at once, with -1 for None."""
        found = _stored_numbers(
            *_buffers(names),
            *_buffers(self.stored.array),
            *map(np.asarray, (self._by_tie_key, self._sorted_tie_keys, self._buckets)),
        )
        if self.added:
            for at, name in enumerate(names.to_pylist()):
                if checksum(name) in self._added_by_checksum and (number := self.number(name)) is not None:
                    found[at] = number
        return found

    def with_prefix(self, prefix: str) -> Longs:
        """The numbers of the names that start with the prefix. The stored names must be in text order."""
        start = bisect_left(self.stored, prefix)
        stop, later = start, self._added_in_order
        if start < len(self.stored) and self.stored[start].startswith(prefix):
            stop = bisect_left(self.stored, True, start, key=lambda name: not name.startswith(prefix))
        following = (later[at] for at in range(bisect_left(later, (prefix,)), len(later)))
        added = sorted(number for _, number in takewhile(lambda one: one[0].startswith(prefix), following))
        return np.concatenate([np.arange(start, stop), np.array(added, np.int64)])

    def with_checksum(self, crc: int) -> Iterator[int]:
        yield from self._added_by_checksum.get(crc, ())
        in_order = self._sorted_tie_keys
        bucket = crc >> _BUCKET_SHIFT
        at = bisect_left(in_order, crc << CHECKSUM_SHIFT, self._buckets[bucket], self._buckets[bucket + 1])
        while at < len(in_order) and in_order[at] >> CHECKSUM_SHIFT == crc:
            yield self._by_tie_key[at]
            at += 1

    def extended(self, names: Iterable[str]) -> "Names":
        """Gives each of these names the next number."""
        checksums = [(name, checksum(name)) for name in names]
        if not checksums:
            return self
        by_checksum, in_order = dict(self._added_by_checksum), list(self._added_in_order)
        for number, (name, crc) in enumerate(checksums, len(self)):
            insort(in_order, (name, number))
            by_checksum[crc] = (number, *by_checksum.get(crc, ()))
        room = self._room_for([crc for _, crc in checksums])
        tie_keys = room[: len(self) + len(checksums)]
        added = (*self.added, *(name for name, _ in checksums))
        grown = replace(
            self,
            tie_keys=tie_keys,
            added=added,
            _added_by_checksum=by_checksum,
            _added_in_order=in_order,
            _room=[room],
        )
        for crc in {crc for _, crc in checksums}:
            for rank, (_, number) in enumerate(sorted((grown[n], n) for n in grown.with_checksum(crc))):
                tie_keys[number] = crc << CHECKSUM_SHIFT | rank
        frozen(tie_keys)
        return grown

    def _room_for(self, checksums: list[int]) -> TieKeys:
        # A name with a known checksum can move the keys of its namesakes, which these names must keep.
        if all(next(self.with_checksum(crc), None) is None for crc in checksums):
            with suppress(IndexError):
                if len(room := self._room.pop()) >= len(self) + len(checksums):
                    return room
        return np.concatenate([self.tie_keys, np.empty(len(checksums) + _ROOM, np.uint64)])

    def including(self, names: Iterable[str]) -> tuple["Names", dict[str, int]]:
        """Adds those of the names that are new, and returns the number of every one."""
        found = {name: self.number(name) for name in dict.fromkeys(names)}
        new = [name for name, number in found.items() if number is None]
        known = {name: number for name, number in found.items() if number is not None}
        return self.extended(new), known | {name: number for number, name in enumerate(new, len(self))}


def _buffers(column: pa.Array) -> tuple[Longs, Bytes]:
    _, offsets, data = column.buffers()
    starts = np.frombuffer(offsets or bytes(8), np.int64)[column.offset :][: len(column) + 1]
    return frozen(starts), frozen(np.frombuffer(data or b"", np.uint8))


@kernel
def _joined(starts: Longs, data: Bytes, places: Ints, separator: int) -> Bytes:
    # In a loop of their own, these scattered reads overlap.
    size = 0
    for place in places:
        size += starts[place + 1] - starts[place] + 1
    joined, filled = np.full(size, separator, np.uint8), 0
    for place in places:
        start, length = starts[place], starts[place + 1] - starts[place]
        for at in range(length):
            joined[np.uint64(filled + at)] = data[np.uint64(start + at)]
        filled += length + 1
    return joined[:-1]


# What each byte does to the CRC-32's register, taken from zlib itself.
_CRC_TABLE = np.array([zlib.crc32(bytes([byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF for byte in range(256)], np.int64)


@kernel
def _stored_numbers(
    starts: Longs,
    data: Bytes,
    stored_starts: Longs,
    stored: Bytes,
    by_tie_key: Ints,
    in_order: TieKeys,
    buckets: Longs,
) -> Ints:
    # Three short loops, so that the scattered reads of many names overlap.
    crcs, places = np.empty(len(starts) - 1, np.int64), np.empty(len(starts) - 1, np.int64)
    for name in range(len(crcs)):
        crc = 0xFFFFFFFF
        for at in range(starts[name], starts[name + 1]):
            crc = _CRC_TABLE[(crc ^ data[at]) & 0xFF] ^ (crc >> 8)
        crcs[name] = crc ^ 0xFFFFFFFF
    for name in range(len(crcs)):
        bucket, lower = crcs[name] >> _BUCKET_SHIFT, np.int64(0)
        for place in range(buckets[bucket], buckets[bucket + 1]):
            lower += np.int64(in_order[np.uint64(place)] >> np.uint64(CHECKSUM_SHIFT)) < crcs[name]
        places[name] = buckets[bucket] + lower
    found = np.full(len(crcs), -1, np.int32)
    for name in range(len(crcs)):
        place, start, length = int(places[name]), starts[name], starts[name + 1] - starts[name]
        while place < len(in_order) and np.int64(in_order[place] >> np.uint64(CHECKSUM_SHIFT)) == crcs[name]:
            number = by_tie_key[place]
            differs = stored_starts[number + 1] - stored_starts[number] != length
            for at in range(0 if differs else length):
                differs |= stored[stored_starts[number] + at] != data[start + at]
            found[name], place = found[name] if differs else number, place + 1
    return found
