"""Checks of request fields. Each error names the field."""

import sys
from collections.abc import Callable, Sequence, Sized
from typing import TypeVar

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts.type.v1 import track_pb2
from deepcuts_core.catalogue import schema, values
from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey
from deepcuts_core.music.text import tag_identity

Given = TypeVar("Given")
Value = TypeVar("Value")

DEFAULT_PAGE_SIZE = 30
_TAG = values.optional(schema.TAGS.column("tag"))
_LANGUAGE = schema.TRACKS.column("language")
_ATTRIBUTE_NAME, _ATTRIBUTE_VALUE = map(schema.ATTRIBUTES.column, ("name", "value"))


def stored_text(field: str, column: schema.Column, value: str) -> str:
    """The value as the column stores it."""
    try:
        return values.stored_text(column, value)
    except values.InvalidValue as problem:
        raise InvalidArgument(values.describe(field, value, problem)) from None


def stored_number(field: str, column: schema.Column, value: float) -> float:
    try:
        return values.stored_number(column, value)
    except values.InvalidValue as problem:
        raise InvalidArgument(values.describe(field, value, problem)) from None


def text(field: str, value: str, most: float = limits.TEXT_LENGTH) -> str:
    if len(value) > most:
        raise InvalidArgument(f"{field} {values.too_long(value, most)}")
    return value


def required(field: str, value: str, most: float = limits.TEXT_LENGTH) -> str:
    if not value or value.isspace():
        raise InvalidArgument(f"{field} is required")
    return text(field, value, most)


def identifier(field: str, value: str) -> str:
    return required(field, value, limits.ID_LENGTH)


def number(field: str, value: float, most: float = sys.float_info.max) -> float:
    if not 0 <= value <= most:
        span = "of 0 or more" if most > limits.PLAYS else f"from 0 to {most}"
        raise InvalidArgument(f"{field} must be a finite number {span}, not {value}")
    return value


def count(field: str, items: Sized, most: int, *, least: int = 0) -> None:
    if len(items) < least:
        raise InvalidArgument(f"{field} must not be empty")
    if len(items) > most:
        raise InvalidArgument(f"{field} has {len(items):,} items, and the limit is {most:,}")


def each(field: str, items: Sequence[Given], read: Callable[[str, Given], Value]) -> tuple[Value, ...]:
    count(field, items, limits.BATCH_SIZE)
    return tuple([read(f"{field}[{at}]", item) for at, item in enumerate(items)])


def page_size(value: int) -> int:
    number("page_size", value)
    return min(value or DEFAULT_PAGE_SIZE, limits.PAGE_SIZE)


def artist(field: str, key: track_pb2.ArtistKey, *, optional: bool = False) -> ArtistKey:
    if not (optional or key.artist_id):
        required(f"{field}.name or {field}.artist_id", key.name)
    return ArtistKey(
        text(f"{field}.name", key.name), text(f"{field}.artist_id", key.artist_id, limits.ID_LENGTH)
    )


def album(field: str, key: track_pb2.AlbumKey) -> AlbumKey:
    return AlbumKey(
        required(f"{field}.title", key.title), artist(f"{field}.artist", key.artist, optional=True)
    )


def tag(field: str, value: str) -> str:
    """A tag to look up, in its identity form."""
    return tag_identity(required(field, value))


def folded(field: str, value: str) -> str:
    """A tag, genre or attribute name as it is stored."""
    return stored_text(field, _TAG, value)


def attribute(field: str, given: track_pb2.Attribute) -> tuple[str, str]:
    return (
        stored_text(f"{field}.name", _ATTRIBUTE_NAME, given.name),
        stored_text(f"{field}.value", _ATTRIBUTE_VALUE, given.value),
    )


def language(field: str, given: str) -> str:
    """Its BCP 47 code, or "" if it is blank."""
    return stored_text(field, _LANGUAGE, given)
