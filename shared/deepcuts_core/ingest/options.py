"""The user's answers to what a file leaves open."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from deepcuts.errors import InvalidArgument
from deepcuts_core.catalogue.schema import LISTENS, TABLES
from deepcuts_core.catalogue.values import InvalidValue, stored_text

# `--column` may also name a wide file's lists.
LISTS = {"tags": "tag", "genres": "genre"}


@dataclass(frozen=True)
class ReadOptions:
    table: str | None = None
    # Canonical column to header. An empty header says that the file has no such column.
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    # "." or ",": settles 1,234.
    decimal: str | None = None
    # "dmy" or "mdy": settles 01/02/2024.
    date_order: str | None = None
    # Tracks that are not going into the catalogue need no id column.
    needs_ids: bool = True
    # Whose listens a file holds, if it has no column that says so.
    listener: str | None = None
    # The headers of columns to keep as attributes.
    attributes: Sequence[str] = ()

    def check(self) -> None:
        columns = {column.name for table in TABLES.values() for column in table.columns}
        _check_choice("--table", self.table, list(TABLES))
        _check_choice("--decimal", self.decimal, [".", ","])
        _check_choice("--date-order", self.date_order, ["dmy", "mdy"])
        for name in self.columns:
            _check_choice("--column", name, sorted({*columns, *LISTS, "ms_played"}))
        try:
            if self.listener is not None:
                stored_text(LISTENS.column("user_id"), self.listener)
        except InvalidValue as problem:
            raise InvalidArgument(f"--listener {problem}") from None
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, ValueError):
            raise InvalidArgument(
                f'--encoding "{self.encoding}" is not known. Use a name such as cp1251 or shift_jis.'
            ) from None


def _check_choice(flag: str, value: str | None, choices: list[str]) -> None:
    if value is not None and value not in choices:
        listed = ", ".join(f'"{choice}"' for choice in choices)
        raise InvalidArgument(f'{flag} "{value}" is not one of {listed}')
