"""Prints tables and JSON. Users' text is never read as markup or as terminal commands."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from deepcuts import Track
from deepcuts_cli.step_log import StepLog

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
# A pipe has no width to fit.
_PIPE_WIDTH = 10_000

_screen = Console(highlight=False)
console = _screen if _screen.is_terminal else Console(highlight=False, width=_PIPE_WIDTH)
errors = Console(stderr=True, highlight=False)


def plain(value: object, style: str = "") -> Text:
    return Text(_CONTROL.sub(" ", str(value)), style)


def say(message: str, style: str = "") -> None:
    console.print(plain(message, style), soft_wrap=True)


def complain(message: str) -> None:
    errors.print(plain(message, "red"), soft_wrap=True)


@contextmanager
def progress(first: str, *, logged: bool = False) -> Iterator[Callable[[str], None]]:
    """Gives a function that shows each step beside a spinner. With no terminal, only `logged` steps show."""
    if logged and not errors.is_terminal:
        with closing(StepLog(lambda line: errors.print(plain(line), soft_wrap=True))) as log:
            yield log.step
    else:
        with errors.status(plain(first)) as status:
            yield lambda step: status.update(plain(step))


def as_json(message: Message) -> dict[str, Any]:
    return MessageToDict(message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, numeric: Collection[str] = ()
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        # Numbers and ids are for reading and copying whole, so the other columns give way.
        table.add_column(
            name,
            justify="right" if name in numeric else "left",
            no_wrap=name in (*numeric, "Id"),
            overflow="fold",
        )
    for row in rows:
        table.add_row(*map(plain, row))
    console.print(table)


def print_tracks(tracks: Sequence[Track], **extra: Sequence[str]) -> None:
    """One row a track. Columns that no track fills are left out."""
    columns: dict[str, Sequence[object]] = {
        "#": range(1, len(tracks) + 1),
        "Artist": [track.artist for track in tracks],
        "Title": [track.title for track in tracks],
        "Year": [track.year or "" for track in tracks],
        **extra,
        "Id": [track.track_id for track in tracks],
    }
    filled = {name: values for name, values in columns.items() if any(values)}
    print_table(list(filled), zip(*filled.values(), strict=True), numeric=("#", "Year", "Score"))
