"""`deepcuts import` and `deepcuts export`."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deepcuts import Client
from deepcuts.errors import InvalidArgument
from deepcuts.tag_graph.v1.import_pb2 import ImportOptions, ImportSummary
from deepcuts_cli.connecting import await_replicas, connect
from deepcuts_cli.options import Address, AsJson, Columns, Encoding, option, pairs
from deepcuts_cli.output import as_json, complain, errors, print_json, print_table, say

if TYPE_CHECKING:
    from deepcuts_core.ingest import Progress, ReadOptions
    from deepcuts_core.ingest.upload import ImportReport

_MATCH_COUNTS = ("matched_tracks", "made_tracks", "identified_tracks")
_COUNTS = ("added", "changed", "unchanged", "merged", "skipped", "rejected", "removed")


def import_(
    paths: Annotated[list[Path], typer.Argument(help="Folders of tables, single files, or archives.")],
    listener: Annotated[
        str | None,
        option("--listener", "Whose listens a personal file holds, such as me.", metavar="USER_ID"),
    ] = None,
    dry_run: Annotated[bool, option("--dry-run", "Report what would happen, and change nothing.")] = False,
    add_plays: Annotated[
        bool, option("--add-plays", "Add to stored counts, once for each file. Timed logs need no flag.")
    ] = False,
    replace: Annotated[bool, option("--replace", "First empty the tables that the files bring.")] = False,
    replace_all: Annotated[bool, option("--replace-all", "First empty every table.")] = False,
    force: Annotated[bool, option("--force", "Go ahead even if the import looks like a mistake.")] = False,
    table: Annotated[str | None, option("--table", "The table that the files hold, such as tags.")] = None,
    column: Columns = None,
    attribute: Annotated[
        list[str] | None,
        # No variable, since DEEPCUTS_ATTRIBUTE is the filter of `deepcuts recommend`.
        typer.Option("--attribute", help="Keep a column as an attribute. May be repeated.", metavar="HEADER"),
    ] = None,
    encoding: Encoding = None,
    decimal: Annotated[str | None, option("--decimal", "The decimal mark: . or ,")] = None,
    date_order: Annotated[str | None, option("--date-order", "How to read 01/02/2024: dmy or mdy.")] = None,
    rejects: Annotated[Path, option("--rejects", "Where to list rejected rows.")] = Path(
        "deepcuts-rejects.csv"
    ),
    json: AsJson = False,
    address: Address = None,
) -> None:
    """Read files into the catalogue, all or nothing."""
    from deepcuts_core.ingest import ReadOptions

    columns = dict(pairs("--column", column, "title=Song"))
    reading = ReadOptions(
        table, columns, encoding, decimal, date_order, listener=listener, attributes=attribute or ()
    )
    options = ImportOptions(
        dry_run=dry_run, add_plays=add_plays, replace=replace, replace_all=replace_all, force=force
    )
    if any(rejects.resolve() == path.resolve() for path in paths):
        raise InvalidArgument(f"{rejects} is one of the files to import. Name another with --rejects")
    began = time.monotonic()
    with connect(address, "tag_graph") as client:
        report = import_with_progress(client, paths, options, reading)
    saved = _save_rejects(report, rejects)
    if json:
        print_json(_report_json(report, saved))
        return
    for note in report.notes:
        say(f"{note.source}: {note.message}", "dim")
    print_summary(report.summary)
    for example in report.rejects.examples:
        say(example, "yellow")
    if saved:
        say(f"The rejected rows ({report.rejects.total:,}) are listed in {saved}.", "yellow")
    applied = f"Imported as revision {report.summary.revision} in {time.monotonic() - began:.1f} s."
    say(
        "Dry run: nothing was changed."
        if dry_run
        else applied
        if report.summary.applied
        else "Nothing new to import."
    )


def import_with_progress(
    client: Client,
    paths: list[Path],
    options: ImportOptions | None = None,
    reading: ReadOptions | None = None,
) -> ImportReport:
    """Returns once the services that can be reached serve the result."""
    from rich import progress

    from deepcuts_core.ingest.upload import import_files

    columns = (progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("Reading", total=None)

        def watch(event: Progress | str) -> None:
            nonlocal task
            if not isinstance(event, str):
                bar.update(task, completed=event.done, total=event.total)
            elif event != "Reading":
                bar.remove_task(task)
                task = bar.add_task(event, total=None)

        report = import_files(client.tag_graph, paths, options, reading, watch)
        if report.summary.applied:
            await_replicas(client, report.summary.revision)
    return report


def _save_rejects(report: ImportReport, path: Path) -> Path | None:
    if not report.rejects.total:
        return None
    try:
        report.rejects.save(path)
    except OSError as error:
        complain(f"Cannot list the rejected rows in {path}: {error.strerror}. Try --dry-run --rejects FILE.")
        return None
    return path


def _report_json(report: ImportReport, rejects: Path | None) -> dict[str, object]:
    summary = report.summary
    return as_json(summary) | {
        **{name: getattr(summary, name) for name in ("revision", *_MATCH_COUNTS)},
        "tables": [{name: getattr(table, name) for name in ("table", *_COUNTS)} for table in summary.tables],
        "notes": [f"{note.source}: {note.message}" for note in report.notes],
        "rejects_file": rejects and str(rejects),
    }


def print_summary(summary: ImportSummary) -> None:
    always = ("added", "changed", "rejected")
    counts = [
        name for name in _COUNTS if name in always or any(getattr(table, name) for table in summary.tables)
    ]
    header = [name.capitalize() for name in counts]
    rows = [(table.table, *(f"{getattr(table, name):,}" for name in counts)) for table in summary.tables]
    print_table(["Table", *header], rows, numeric=header)
    if summary.matched_tracks or summary.made_tracks:
        say(
            f"Tracks without ids: {summary.matched_tracks:,} matched the catalogue by artist and title, "
            f"{summary.made_tracks:,} made new."
        )
    if summary.identified_tracks:
        say(f"Stored tracks that changed their made id for a real one: {summary.identified_tracks:,}.")
    for source in summary.repeated_sources:
        say(f"{source}: these plays were added before, so they were not counted again.", "yellow")
    if summary.retired_models:
        retired = " and ".join(summary.retired_models)
        say(f"This is another catalogue, so the trained {retired} model goes. Train again.", "yellow")


def export(
    folder: Annotated[Path, typer.Argument(help="Where to write the tables.", file_okay=False)],
    force: Annotated[bool, option("--force", "Replace an earlier export in that folder.")] = False,
    from_replica: Annotated[
        bool, option("--from-replica", "Save a running server's copy, if the store is damaged or away.")
    ] = False,
    address: Address = None,
) -> None:
    """Write the catalogue out as Parquet tables."""
    from deepcuts_core.ingest.export import export_tables

    with connect(address, "tag_graph") as client:
        followers = (client.recommender, client.evaluation, client.language)
        revision, written, copy = export_tables(
            client.tag_graph, folder, overwrite=force, followers=followers, from_replica=from_replica
        )
    print_table(("Table", "Rows"), [(name, f"{rows:,}") for name, rows in written.items()], numeric=("Rows",))
    say(f"Exported revision {revision} to {folder}.")
    if copy:
        say(f"This is the copy that {copy.address} holds in memory, not the store's.", "yellow")
        for omission in copy.omissions:
            say(f"Not saved: {omission}.", "yellow")
        say(f"To refill the store, run `deepcuts import {folder} --replace-all`.")
