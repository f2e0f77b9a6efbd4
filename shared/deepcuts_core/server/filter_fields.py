"""Checks the fields of a `Filter` message that say which tracks pass."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts.recommender.v1.filter_pb2 import Filter
from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.filtering import Conditions, Selection
from deepcuts_core.server import fields

Value = TypeVar("Value")

_RELEASE_DATE = schema.TRACKS.column("release_date")


def read_selection(message: Filter) -> Selection:
    first, last = (
        int(fields.number(f"filter.{end}", getattr(message, end), limits.YEAR))
        for end in ("min_year", "max_year")
    )
    if 0 < last < first:
        raise InvalidArgument(f"filter.min_year is {first}, which is after filter.max_year")
    since = fields.stored_text("filter.released_since", _RELEASE_DATE, message.released_since)
    include = replace(_conditions(message, ""), years=(first, last), released_since=since)
    return Selection(include, _conditions(message, "exclude_"))


def _conditions(message: Filter, prefix: str) -> Conditions:
    def listed(name: str, read: Callable[[str, Any], Value]) -> tuple[Value, ...]:
        return fields.each(f"filter.{prefix}{name}", getattr(message, prefix + name), read)

    return Conditions(
        listed("languages", _language),
        listed("attributes", fields.attribute),
        listed("tags", fields.tag),
        listed("track_ids", fields.identifier),
        listed("artists", fields.artist),
        listed("albums", fields.album),
    )


def _language(field: str, language: str) -> str:
    return fields.language(field, fields.required(field, language))
