"""Scans a folder: lists it, analyses what is new or changed, and writes the tables."""

import time
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from joblib import cpu_count

from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts_audio.analysis import Analyser, Models
from deepcuts_audio.folders import Listing, list_music
from deepcuts_audio.journal import Journal, open_journal
from deepcuts_audio.musicnn.fetching import provide_model
from deepcuts_audio.output import Output
from deepcuts_audio.workers import analyse_all
from deepcuts_core.catalogue.shards import Shard
from deepcuts_core.music.files import MUSIC_SUFFIXES

Show = Callable[[str], None]


@dataclass(frozen=True)
class Settings:
    shard: Shard = Shard()  # noqa: RUF009
    # musicnn's wheel or ONNX file. Unset fetches it.
    model: Path | None = None
    # Unset is one for each core.
    workers: int | None = None
    languages: bool = False
    # A folder of Whisper's files. Unset fetches them.
    whisper_model: Path | None = None


@dataclass(frozen=True)
class Summary:
    scanned: int
    unchanged: int
    removed: int
    # Why each file could not be scanned, and the file that lists them.
    broken: dict[str, str]
    broken_list: Path
    # By table.
    rows: dict[str, int]


def scan(folder: Path, out: Path, settings: Settings, show: Show = lambda _: None) -> Summary:
    output = Output(out, settings.shard)
    output.check()
    show(f"Listing {folder}")
    listing = _listing(folder, settings.shard)
    models = _models(settings, show)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open_journal(output.journal) as journal:
        recipe, known = models.recipe, journal.versions()
        gone = _gone(known, listing)
        _claim(journal, folder, out, is_mostly_gone=2 * len(gone) > len(known))
        unheard = journal.without_languages(models.languages_recipe) if settings.languages else set()
        due = [
            name
            for name, stamp in listing.stamps.items()
            if known.get(name) != (stamp, recipe) or name in unheard
        ]
        # Results of two recipes must not meet in one table, even for files that are out of reach.
        journal.forget([*gone, *(name for name, (_, own) in known.items() if own != recipe)])
        failed, began = {}, time.monotonic()
        with closing(analyse_all(folder, due, models, settings.workers or cpu_count())) as outcomes:
            for done, (track_id, outcome) in enumerate(outcomes, 1):
                if isinstance(outcome, str):
                    failed[track_id] = outcome
                else:
                    journal.save(track_id, listing.stamps[track_id], recipe, outcome)
                left = timedelta(seconds=round((time.monotonic() - began) / done * (len(due) - done)))
                show(f"Scanned {done:,} of {len(due):,} files, with about {left} left")
        journal.forget(failed)
        rows = output.write_tables(journal.analyses())
        broken = dict(sorted((listing.broken | failed).items()))
        output.write_broken(broken)
    scanned, unchanged = len(due) - len(failed), len(listing.stamps) - len(due)
    return Summary(scanned, unchanged, len(gone), broken, output.broken_list, rows)


def _listing(folder: Path, shard: Shard) -> Listing:
    if not folder.is_dir():
        raise InvalidArgument(f"{folder} is not a folder" if folder.exists() else f"{folder} does not exist")
    whole = list_music(folder)
    # A drive that is not mounted looks like this, and must not empty the tables.
    if not whole.stamps and not whole.broken:
        raise InvalidArgument(f"{folder} has no music files. These end in {', '.join(MUSIC_SUFFIXES)}")
    return Listing(
        {name: stamp for name, stamp in whole.stamps.items() if name in shard},
        # Any shard may have had files in a folder.
        {name: reason for name, reason in whole.broken.items() if name in shard or name.endswith("/")},
    )


def _models(settings: Settings, show: Show) -> Models:
    whisper = None
    if settings.languages:
        # It needs the sung extra.
        from deepcuts_audio.sung.fetching import provide_whisper

        whisper = provide_whisper(settings.whisper_model, show)
    models = Models(provide_model(settings.model, show), whisper)
    # A wrong model is refused here, with its cause, and not in each worker.
    Analyser(models)
    return models


def _gone(known: Collection[str], listing: Listing) -> list[str]:
    """The files of a folder that cannot be read are probably still there."""
    unreadable = tuple(name for name in listing.broken if name.endswith("/"))
    return [name for name in known if name not in listing.stamps and not name.startswith(unreadable)]


def _claim(journal: Journal, folder: Path, out: Path, *, is_mostly_gone: bool) -> None:
    """The music may have moved, but other music must not replace hours of scanning."""
    if is_mostly_gone and journal.folder != folder.resolve():
        raise FailedPrecondition(f"{out} holds the scan of {journal.folder}. Choose another --out")
    journal.folder = folder.resolve()
