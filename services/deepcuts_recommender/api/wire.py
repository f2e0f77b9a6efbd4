"""Encodes a page in protobuf's wire format. Setting its fields one by one takes several times as long."""

from collections.abc import Sequence

import numpy as np
from google.protobuf.descriptor import Descriptor, FieldDescriptor

from deepcuts.recommender.v1.recommender_pb2 import Recommendation, RecommendResponse
from deepcuts.type.v1.track_pb2 import Track
from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.names import SEPARATOR, Bytes
from deepcuts_core.kernels.arrays import Floats, Longs, Mask
from deepcuts_core.kernels.jit import kernel

_VARINT, _FIXED_64, _DELIMITED = 0, 1, 2
_WIRE_TYPES = {
    FieldDescriptor.TYPE_BOOL: _VARINT,
    FieldDescriptor.TYPE_INT32: _VARINT,
    FieldDescriptor.TYPE_DOUBLE: _FIXED_64,
    FieldDescriptor.TYPE_STRING: _DELIMITED,
    FieldDescriptor.TYPE_MESSAGE: _DELIMITED,
}


def _key(message: Descriptor, name: str) -> int:
    field = message.fields_by_name[name]
    return int(field.number << 3 | _WIRE_TYPES[field.type])


# RankTracksResponse has its recommendations under the same number.
_ENTRY = _key(RecommendResponse.DESCRIPTOR, "recommendations")
_TRACK, _SCORE, _FILLER = (_key(Recommendation.DESCRIPTOR, name) for name in ("track", "score", "filler"))
_COLUMNS = np.array([_key(Track.DESCRIPTOR, column.name) for column in schema.TRACKS.columns])
_END, _ZERO = ord(SEPARATOR), ord("0")
# More than the keys, lengths and score of one recommendation take.
_FRAMING = 32 + 8 * len(_COLUMNS)


def encoded_page(metadata: bytes, scores: Sequence[float], filler: Sequence[bool]) -> bytes:
    """A response that holds only recommendations. `metadata` is from `Catalogue.joined_metadata`."""
    joined = np.frombuffer(metadata, np.uint8)
    return _encoded(joined, np.array(scores, np.float64), np.array(filler, np.bool_), _COLUMNS).tobytes()


@kernel
def _encoded(joined: Bytes, scores: Floats, filler: Mask, columns: Longs) -> Bytes:
    """It writes backwards, so that a value's length is known when its header is due."""
    out = np.empty(len(joined) + _FRAMING * len(scores), np.uint8)
    at, unread, score_bits = len(out), len(joined), scores.view(np.int64)
    for entry in range(len(scores) - 1, -1, -1):
        entry_end = at
        at = _header(out, at, _FILLER, 1 if filler[entry] else 0) - 9
        out[at] = _SCORE
        for byte in range(8):
            out[at + 1 + byte] = (score_bits[entry] >> 8 * byte) & 0xFF
        track_end = at
        for column in range(len(columns) - 1, -1, -1):
            is_number, value, unit = columns[column] & 7 == _VARINT, 0, 1
            while unread and joined[unread - 1] != _END:
                unread -= 1
                if is_number:
                    value, unit = value + unit * (int(joined[unread]) - _ZERO), 10 * unit
                else:
                    at, value = at - 1, value + 1
                    out[at] = joined[unread]
            at, unread = _header(out, at, columns[column], value), unread - 1
        at = _header(out, at, _TRACK, track_end - at)
        at = _header(out, at, _ENTRY, entry_end - at)
    return out[at:]


@kernel
def _header(out: Bytes, end: int, key: int, value: int) -> int:
    """Writes a key and a number or length before `end`, and says where they start. 0 is left out."""
    if not value:
        return end
    for number in (np.int64(value), np.int64(key)):
        size = 0
        while number >> 7 * size:
            size += 1
        end -= size
        for group in range(size):
            out[end + group] = (number >> 7 * group) & 0x7F | (0x80 if group < size - 1 else 0)
    return end
