"""`deepcuts scan`."""

import shlex
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts_cli.options import ShardText
from deepcuts_cli.output import complain, progress, say
from deepcuts_core.catalogue.shards import Shard

_BROKEN_SHOWN = 20


def scan(
    folder: Annotated[Path, typer.Argument(help="Your music: MP3, FLAC, Ogg, Opus, M4A and WAV files.")],
    out: Annotated[Path, typer.Option("--out", help="The folder to write the tables to.", metavar="DIR")],
    model: Annotated[
        Path | None,
        typer.Option("--model", help="musicnn's wheel or ONNX file. Unset fetches it.", metavar="FILE"),
    ] = None,
    languages: Annotated[
        bool,
        typer.Option("--languages", help="Also hear each track's language, or that it is an instrumental."),
    ] = False,
    whisper_model: Annotated[
        Path | None,
        typer.Option(
            "--whisper-model", help="Whisper's files, for --languages. Unset fetches them.", metavar="DIR"
        ),
    ] = None,
    shard: ShardText = "0/1",
    workers: Annotated[
        int | None, typer.Option("--workers", help="Unset is one for each core.", min=1, max=1024)
    ] = None,
) -> None:
    """Listen to a folder of music, and write tables that `deepcuts import` takes.

    Run it again to go on after a stop, or to take in new, changed and removed files.
    """
    if whisper_model and not languages:
        raise InvalidArgument("--whisper-model needs --languages")
    if languages:
        # It brings the audio extra with it.
        _require("sung", "huggingface_hub")
    _require("audio", "av", "tinytag")
    from deepcuts_audio import job

    settings = job.Settings(
        shard=Shard.parse(shard),
        model=model,
        workers=workers,
        languages=languages,
        whisper_model=whisper_model,
    )
    with progress("Scanning", logged=True) as show:
        summary = job.scan(folder, out, settings, show)
    for name, reason in islice(summary.broken.items(), _BROKEN_SHOWN):
        complain(f"Left out {name}: {reason}.")
    say(
        f"Files: {summary.scanned:,} scanned, {summary.unchanged:,} unchanged, {summary.removed:,} removed, "
        f"{len(summary.broken):,} broken."
    )
    if summary.broken:
        say(f"The broken ones are listed in {summary.broken_list}.")
    if silent := summary.rows["tracks"] - summary.rows["embeddings"]:
        say(f"Tracks with no embedding or tags, since they are silent or under half a second: {silent:,}.")
    if summary.rows["tracks"]:
        say(f"Rows: {', '.join(f'{count:,} {name}' for name, count in summary.rows.items() if count)}.")
        say(f"Next: deepcuts import {shlex.quote(str(out))}")
        if summary.removed:
            say("With --replace, that drops the removed tracks, and any others that are not in this scan.")


def _require(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise FailedPrecondition(
            f"this needs the {extra} extra, deepcuts[{extra}]. In deepcuts' source folder, "
            f"run: pip install '.[{extra}]'"
        )
