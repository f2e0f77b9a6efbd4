"""A long list that is cheap to page through."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Listing(Generic[Item]):
    """Makes only the items that a slice asks for."""

    length: int
    item_at: Callable[[int], Item]

    def __getitem__(self, places: slice) -> list[Item]:
        return list(map(self.item_at, range(self.length)[places]))
