"""Lets a caller pass one item where a list belongs."""

from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def listed(items: str | Item | Iterable[str | Item], kind: type[Item]) -> Iterable[str | Item]:
    """One id where a list belongs means that id, not its letters."""
    return [items] if isinstance(items, str | kind) else items  # type: ignore[return-value]
