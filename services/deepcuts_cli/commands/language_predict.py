"""`deepcuts language predict`."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from deepcuts import Song
from deepcuts.errors import InvalidArgument
from deepcuts.language.v1.language_pb2 import (
    METHOD_TEXT_ONLY,
    Abstention,
    Prediction,
    PredictLanguagesResponse,
)
from deepcuts_cli.connecting import connect
from deepcuts_cli.options import Address, AsJson, Columns, Encoding, option, pairs
from deepcuts_cli.output import as_json, errors, print_json, print_table, progress

MinConfidence = Annotated[
    float | None,
    option("--min-confidence", "Answer und below this. Unset takes the model's own.", min=0, max=1),
]
_SONGS_PER_CALL = 500
_FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".gz", ".xlsx", ".xls")
_PATH_LIKE = re.compile(r"[./\\]\w|\w[/\\]")
UNTRAINED = "No language model is trained, so this is from text alone. Run `deepcuts language train`."


def predict(
    titles: Annotated[list[str] | None, typer.Argument(help="Song titles, or files of songs.")] = None,
    artist: Annotated[str, option("--artist", "The artist of songs that name none.")] = "",
    album: Annotated[str, option("--album", "Likewise, their album.")] = "",
    genre: Annotated[list[str] | None, option("--genre", "Likewise, their genre. May be repeated.")] = None,
    track_id: Annotated[
        list[str] | None, option("--track-id", "A track of the catalogue. May be repeated.")
    ] = None,
    min_confidence: MinConfidence = None,
    column: Columns = None,
    encoding: Encoding = None,
    csv: Annotated[bool, option("--csv", "Print CSV.")] = False,
    json: AsJson = False,
    address: Address = None,
) -> None:
    """Tell the language of titles, of a file's songs, or of tracks."""
    named = [(one, Song(track_id=one)) for one in track_id or ()]
    for title in titles or ():
        if _is_file(title):
            from deepcuts_core.ingest.song_lists import read_songs

            named += read_songs(Path(title), dict(pairs("--column", column, "title=Song")), encoding)
        else:
            named.append(("", Song(title=title)))
    if not named:
        raise InvalidArgument("give a title, a file that lists songs, or --track-id")
    for _, song in named:
        song.artist, song.album = song.artist or artist, song.album or album
        song.genres.extend(() if song.genres else genre or ())
    response = PredictLanguagesResponse()
    with connect(address, "language") as client, progress("Predicting") as report:
        for start in range(0, len(named), _SONGS_PER_CALL):
            songs = [song for _, song in named[start : start + _SONGS_PER_CALL]]
            response.MergeFrom(client.predict_languages(songs, min_confidence=min_confidence))
            report(f"Predicted {len(response.predictions):,} of {len(named):,} songs")
    columns: dict[str, list[object]] = {
        "id": [name for name, _ in named],
        "artist": [song.artist for _, song in named],
        "title": [song.title for _, song in named],
    }
    if json:
        answers = zip(*columns.values(), response.predictions, strict=True)
        predictions = [dict(zip(columns, song, strict=True)) | as_json(one) for *song, one in answers]
        print_json(as_json(response) | {"predictions": predictions, "revision": response.revision})
    else:
        _print_predictions(columns, response.predictions, csv)
    if response.model.method == METHOD_TEXT_ONLY:
        errors.print(UNTRAINED, style="yellow", markup=False, soft_wrap=True)


def _is_file(argument: str) -> bool:
    """A bare word is a title even if a file has that name, since songs are called "Music" and "Home"."""
    if argument.lower().endswith(_FILE_SUFFIXES):
        return True
    with suppress(OSError):
        return bool(_PATH_LIKE.search(argument)) and Path(argument).exists()
    return False


def _print_predictions(songs: dict[str, list[object]], predictions: Sequence[Prediction], csv: bool) -> None:
    columns: dict[str, Sequence[object]] = {
        **songs,
        "language": [one.language for one in predictions],
        "confidence": [round(one.confidence, 3) for one in predictions],
        "alternatives": [
            ", ".join(f"{other.language} {other.confidence:.2f}" for other in one.alternatives[:3])
            for one in predictions
        ],
        "abstention": [
            Abstention.Name(one.abstention).partition("_")[2].replace("_", " ").lower()
            if one.abstention
            else ""
            for one in predictions
        ],
    }
    if csv:
        import pyarrow as pa

        from deepcuts_core.reports.spreadsheets import write_csv

        write_csv(pa.table(columns), sys.stdout.buffer)
        return
    filled = {name.title(): values for name, values in columns.items() if any(values)}
    print_table(list(filled), zip(*filled.values(), strict=True), numeric=("Confidence",))
