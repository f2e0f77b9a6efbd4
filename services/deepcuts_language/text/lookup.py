"""A hash table from words and character n-grams to their frequency in each language."""

from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import Ints, Singles, frozen, numbers, starts_of
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_core.kernels.ordering import numbered, order_by

Letters: TypeAlias = NDArray[np.uint32]
Keys: TypeAlias = NDArray[np.uint32]

SPACE, END = ord(" "), ord("\n")


class Entries(NamedTuple):
    keys: Keys
    languages: NDArray[np.uint16]
    values: Singles
    backoffs: Singles


class Lookup(NamedTuple):
    """Entries in order of key, and where the keys with each run of leading bits start."""

    entries: Entries
    starts: Ints
    shift: int

    @classmethod
    def of(cls, pieces: list[Entries]) -> "Lookup":
        joined = Entries(*map(np.concatenate, zip(*pieces, strict=True)))
        order = order_by(joined.keys)
        return cls._indexed(Entries._make(frozen(column[order]) for column in joined))

    @classmethod
    def load(cls, table: pa.Table) -> "Lookup":
        return cls._indexed(Entries(*(numbers(table[name]) for name in Entries._fields)))

    @classmethod
    def _indexed(cls, entries: Entries) -> "Lookup":
        return cls(entries, *_bucketed(entries.keys))

    def table(self) -> pa.Table:
        return pa.table(self.entries._asdict())


def _bucketed(keys: Keys) -> tuple[Ints, int]:
    """What `find` needs beside these sorted keys."""
    bits = max(len(keys).bit_length() - 1, 1)
    return frozen(starts_of(np.bincount(keys >> (32 - bits), minlength=2**bits)).astype(np.int32)), 32 - bits


def letters_of(texts: list[str]) -> Letters:
    """Code points, with END after each text. The texts hold no line breaks."""
    return np.frombuffer("\n".join([*texts, ""]).encode("utf-32-le", "replace"), np.uint32)


@inlined
def extended(key: int, letter: int) -> int:
    """The key of a sequence that is one letter longer. A sequence of no letters has a seed as its key."""
    mixed = (np.uint64(key) << np.uint64(21) | np.uint64(letter)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return np.int64(mixed >> np.uint64(32))  # type: ignore[return-value]


@inlined
def word_key(seed: int, letters: Letters, start: int, stop: int) -> int:
    key = seed
    for at in range(start, stop):
        key = extended(key, letters[at])
    return key


@inlined
def wide_key(seed: int, letters: Letters, start: int, stop: int) -> int:
    """A positive key of 62 bits, which is enough to stand for the word itself."""
    key = np.uint64(seed) << np.uint64(32)
    for at in range(start, stop):
        key = (key ^ np.uint64(letters[np.uint64(at)])) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(32)
    return np.int64(key >> np.uint64(2)) + 1  # type: ignore[return-value]


@inlined
def word_end(letters: Letters, start: int) -> int:
    while letters[start] != SPACE and letters[start] != END:
        start += 1
    return start


@inlined
def find(keys: Keys, starts: Ints, shift: int, key: int) -> tuple[int, int]:
    """Where a key's entries start and stop."""
    start, last = starts[key >> shift], starts[(key >> shift) + 1]
    while start < last and keys[start] < key:
        start += 1
    stop = start
    while stop < last and keys[stop] == key:
        stop += 1
    return start, stop


@kernel
def word_keys(seed: int, letters: Letters) -> tuple[Keys, Ints]:
    """The key of each word, and the text that it is in."""
    keys, texts = np.empty(len(letters) // 2, np.uint32), np.empty(len(letters) // 2, np.int32)
    start = count = text = 0
    while start < len(letters):
        stop = word_end(letters, start)
        if stop > start:
            keys[count], texts[count] = word_key(seed, letters, start, stop), text
            count += 1
        text += letters[stop] == END
        start = stop + 1
    return keys[:count], texts[:count]


def word_entries(seed: int, letters: Letters, weights: NDArray[np.float64], language: int) -> Entries:
    """Each word, with the summed weight of the texts that hold it."""
    keys, texts = word_keys(seed, letters)
    distinct, places = numbered(keys)
    sums = np.bincount(places, weights[texts], len(distinct)).astype(np.float32)
    return Entries(distinct, np.full(len(sums), language, np.uint16), sums, np.ones_like(sums))
