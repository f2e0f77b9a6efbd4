"""Reads the float32 tensors of a TensorFlow checkpoint, without TensorFlow.

The index is a LevelDB table, from each tensor's name to a `BundleEntryProto` that says where its bytes lie.
"""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet
from numpy.typing import NDArray

Weights = dict[str, NDArray[np.float32]]

_FOOTER_BYTES = 48
# Field numbers, of BundleEntryProto and then of TensorShapeProto and its Dim.
_TYPE, _SHAPE, _OFFSET, _SIZE = 1, 2, 4, 5
_DIMENSION, _LENGTH = 2, 1
_FLOAT32 = 1


def read_checkpoint(index: bytes, data: bytes) -> Weights:
    footer = io.BytesIO(index[-_FOOTER_BYTES:])
    _metadata, blocks = _block(index, footer), _block(index, footer)
    weights = {}
    for _, handle in _entries(blocks):
        for name, message in _entries(_block(index, io.BytesIO(handle))):
            entry = dict(_fields(message))
            # The entry with no name is the header.
            if name and entry[_TYPE] == _FLOAT32:
                dimensions = [own for number, own in _fields(entry[_SHAPE]) if number == _DIMENSION]
                values = np.frombuffer(data, "<f4", entry[_SIZE] // 4, entry.get(_OFFSET, 0))
                weights[name.decode()] = values.reshape([dict(_fields(own))[_LENGTH] for own in dimensions])
    return weights


def _block(table: bytes, handle: io.BytesIO) -> bytes:
    offset, size = _varint(handle), _varint(handle)
    return table[offset : offset + size]


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each key shares a prefix with the one before. A block ends with restart offsets, and their count."""
    end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
    stream, key = io.BytesIO(block), b""
    while stream.tell() < end:
        shared, rest, size = _varint(stream), _varint(stream), _varint(stream)
        key = key[:shared] + stream.read(rest)
        yield key, stream.read(size)


def _varint(stream: io.BytesIO) -> int:
    (byte,) = stream.read(1)
    return byte if byte < 128 else byte - 128 + (_varint(stream) << 7)


def _fields(message: bytes) -> list[tuple[int, Any]]:
    fields: Any = UnknownFieldSet(Empty.FromString(message))
    return [(field.field_number, field.data) for field in fields]
