"""Protobuf's JSON mapping."""

import json
import math
from collections import Counter
from collections.abc import Callable
from ctypes import c_float
from functools import cache
from typing import Any

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from deepcuts import limits
from deepcuts.errors import InvalidArgument, ResourceExhausted

_Convert = Callable[[Any], Any]
_WELL_KNOWN = "google.protobuf"
_AS_THEY_ARE = (
    FieldDescriptor.TYPE_STRING,
    FieldDescriptor.TYPE_BOOL,
    FieldDescriptor.TYPE_INT32,
    FieldDescriptor.TYPE_UINT32,
)
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def from_json(body: bytes, request: Message) -> Message:
    """Fills in the request. An unknown field is refused, since a misspelt filter would let anything pass."""
    if sum(map(body.count, (b",", b"{", b"["))) > limits.JSON_VALUES:
        raise ResourceExhausted(
            f"the request has over {limits.JSON_VALUES:,} commas and opening brackets. Split it"
        )
    try:
        given = json.loads(body.decode() or "{}", object_pairs_hook=_object)
    except RecursionError:
        raise InvalidArgument("the request's JSON is nested too deeply") from None
    except ValueError as error:
        raise InvalidArgument(f"the request is not JSON in UTF-8: {error}") from None
    _check_shape("request", given, request.DESCRIPTOR)
    try:
        return json_format.ParseDict(given, request)
    # For some wrong values, the library lets out whatever Python raised.
    except Exception as error:
        raise InvalidArgument(f"the request cannot be read: {error}") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise InvalidArgument(f"the request gives {name[:100]!r} twice in one object")
    return fields


@cache
def _fields(kind: Any) -> dict[str, Any]:
    return {name: field for field in kind.fields for name in (field.name, field.json_name)}


def _check_shape(path: str, given: Any, kind: Any) -> None:
    """The library would read [] as a message and true as a number, and drop a field that is spelt twice."""
    if kind.file.package == _WELL_KNOWN or kind.GetOptions().map_entry:
        return
    if not isinstance(given, dict):
        raise InvalidArgument(f"{path} must be a JSON object")
    fields = _fields(kind)
    for name, value in given.items():
        if (field := fields.get(name)) is None:
            known = ", ".join(one.json_name for one in kind.fields)
            raise InvalidArgument(f"{path} has no field {name[:100]!r}. It has: {known}")
        if name != field.json_name and field.json_name in given:
            raise InvalidArgument(f"{path} gives both {name} and {field.json_name}, which are one field")
        if value is None or field.cpp_type in (FieldDescriptor.CPPTYPE_STRING, FieldDescriptor.CPPTYPE_BOOL):
            continue
        if not field.is_repeated:
            _check_value(f"{path}.{name}", value, field)
        elif isinstance(value, list):
            for at, item in enumerate(value):
                _check_value(f"{path}.{name}[{at}]", item, field)


def _check_value(path: str, value: Any, field: Any) -> None:
    if field.message_type:
        _check_shape(path, value, field.message_type)
    elif isinstance(value, bool) or (field.enum_type and isinstance(value, float)):
        raise InvalidArgument(f"{path} cannot be {json.dumps(value)}")


def to_json(response: Message) -> bytes:
    """What `json_format` writes. That decides how to write a field at each value, and this decides once."""
    return _encode(_writer(response.DESCRIPTOR)(response)).encode()


@cache
def _writer(kind: Any) -> _Convert:
    plan = {field: (field.json_name, _field_writer(field)) for field in kind.fields}
    if kind.file.package == _WELL_KNOWN or any(write is NotImplemented for _, write in plan.values()):
        return json_format.MessageToDict

    def write_message(message: Message) -> dict[str, Any]:
        written = {}
        for field, value in message.ListFields():
            name, write = plan[field]
            written[name] = write(value) if write else value
        return written

    return write_message


def _field_writer(field: Any) -> Any:
    """None if the value needs no change, and NotImplemented if it is left to the library."""
    write: _Convert
    if field.type in _AS_THEY_ARE:
        return list if field.is_repeated else None
    if field.type == FieldDescriptor.TYPE_DOUBLE:
        write = _double
    elif field.type == FieldDescriptor.TYPE_FLOAT:
        write = _float
    elif field.cpp_type in (FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64):
        write = str
    elif field.enum_type:
        names = {value.number: value.name for value in field.enum_type.values}
        write = lambda number: names.get(number, number)  # noqa: E731
    elif field.message_type and not field.message_type.GetOptions().map_entry:
        write = _writer(field.message_type)
    else:
        return NotImplemented
    return (lambda values: list(map(write, values))) if field.is_repeated else write


def _float(value: float) -> float | str:
    """The fewest digits, from 6 up, that give the same 32 bits."""
    rounded = (float(f"{value:.{digits}g}") for digits in range(6, 10))
    return _double(next((short for short in rounded if c_float(short).value == value), value))


def _double(value: float) -> float | str:
    return value if math.isfinite(value) else json.dumps(value)
