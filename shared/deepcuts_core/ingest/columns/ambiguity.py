"""Values that read in two ways, such as 1,234 and 01/02/2024, follow the rest of their column."""

from dataclasses import dataclass, field


class Ambiguous(Exception):
    """Nothing settles how to read `value`."""

    def __init__(self, value: str, advice: str) -> None:
        super().__init__(advice)
        self.value = value


@dataclass
class Convention:
    """One column's decimal mark or date order, as the user chose it or as its values have shown."""

    chosen: str | None = None
    shown: set[str] = field(default_factory=set)
    # The first value that was read by a rule, since nothing settled it.
    guessed: str | None = None

    @property
    def settled(self) -> str | None:
        return self.chosen or (next(iter(self.shown)) if len(self.shown) == 1 else None)
