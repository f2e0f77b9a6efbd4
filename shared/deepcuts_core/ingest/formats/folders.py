"""Which files of a folder or an archive are read."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.columns.headers import table_named_by
from deepcuts_core.ingest.formats.reader import Context, File
from deepcuts_core.ingest.formats.registry import is_export, may_hold_table
from deepcuts_core.ingest.sources import Source, blaming


def files_to_read(members: Sequence[Source], context: Context, with_tables: bool, alone: bool) -> set[str]:
    """Tables, and exports at any depth.

    An export beside a catalogue's tables, such as a saved mix, is no part of it unless `--listener` is given.
    """
    exports = {member.name for member in members if _is_export(member, context)}
    rest = [member for member in members if member.name not in exports]
    tables = _table_files(rest, context.options.table, alone and not exports) if with_tables else set()
    if tables and not context.options.listener:
        return tables | {m.name for m in members if m.name in exports and _is_named_table(m)}
    return tables | exports


def _is_export(member: Source, context: Context) -> bool:
    # A broken link has no content to go by.
    if member.path and not member.path.exists():
        return False
    with blaming(member.name):
        return is_export(File(member, context))


def _is_named_table(member: Source) -> bool:
    return may_hold_table(member) and table_named_by(member.place) is not None


def _table_files(members: Sequence[Source], table: str | None, alone: bool) -> set[str]:
    """The files named after a table, or with `--table` those that could hold it, at the top level only.

    The top level is the highest that has any, so `old/tracks.csv` is never read beside `tracks.csv`.
    Files of other names count only where there is nothing else to read, which `alone` tells.
    """
    data = [member for member in members if may_hold_table(member)]
    named = [(member, table_named_by(member.place)) for member in data]
    chosen = [member for member, name in named if name and table in (name, None)]
    if not chosen and alone and (table or len(members) == 1):
        chosen = [member for member, name in named if not name and not member.place.name.startswith("readme")]
    top = min((_level(member.place) for member in chosen), default=0)
    chosen = [member for member in chosen if _level(member.place) == top]
    _refuse_copies(chosen)
    return {member.name for member in chosen}


def _refuse_copies(members: Sequence[Source]) -> None:
    """Other tables' rows may come twice without harm."""
    seen: dict[PurePosixPath, Source] = {}
    for member in members:
        first = seen.setdefault(member.place.with_suffix(""), member)
        if first is not member and (table := table_named_by(member.place)) in ("listens", "playlists"):
            raise InvalidArgument(
                f"{first.name} and {member.name} look like copies, whose {table} would count twice. "
                "Remove one, or give both files' own paths."
            )


def _level(place: PurePosixPath) -> int:
    """A folder of parts, such as `tags/year=2024/`, stands where one file would."""
    folders = [part for part in place.parent.parts if not re.search(".=", part)]
    return len(folders) - (table_named_by(PurePosixPath(place.name)) is None)
