"""Finds listeners in any request by its contract, so that no method has to remember to look."""

from functools import cache
from typing import Any

_WORDS = {"user", "users", "listener", "listeners"}


@cache
def is_listener_field(field: Any) -> bool:
    return not _WORDS.isdisjoint(field.name.split("_"))


def _can_name(kind: Any, passed: frozenset[str]) -> bool:
    return (
        kind is not None
        and kind.full_name not in passed
        and any(
            is_listener_field(field) or _can_name(field.message_type, passed | {kind.full_name})
            for field in kind.fields
        )
    )


@cache
def _leads_to_listener(field: Any) -> bool:
    return _can_name(field.message_type, frozenset())


def names_listener(message: Any) -> bool:
    """Whether a field such as `user_id` is set, at any depth."""
    for field, value in message.ListFields():
        if is_listener_field(field):
            return True
        if _leads_to_listener(field) and any(map(names_listener, value if field.is_repeated else [value])):
            return True
    return False
