"""Checks of request fields. Each error names the field."""

import sys
from collections.abc import Sized

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts.type.v1 import track_pb2
from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey
from deepcuts_core.music.codes import language_code
from deepcuts_core.music.text import tag_identity

DEFAULT_PAGE_SIZE = 30


def text(field: str, value: str, most: float = limits.TEXT_LENGTH) -> str:
    if len(value) > most:
        raise InvalidArgument(f"{field} has {len(value):,} characters, and the limit is {most:,}")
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


def folded(field: str, value: str) -> str:
    """A tag, genre or attribute name as it is stored."""
    return text(f"{field}, once normalised,", tag_identity(text(field, value)))


def attribute(field: str, given: track_pb2.Attribute) -> tuple[str, str]:
    name = f"{field}.name"
    return folded(name, required(name, given.name)), required(f"{field}.value", given.value)


def language(field: str, given: str) -> str:
    """Its BCP 47 code, or "" if it is blank."""
    code = text(field, given).strip() and language_code(given)
    if code is None:
        raise InvalidArgument(f"{field} must be a BCP 47 code such as pt-BR, not {given[:80]!r}")
    return code
