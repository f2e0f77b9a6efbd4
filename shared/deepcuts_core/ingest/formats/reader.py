"""What a format's reader is given, and what it gives back. `registry.py` lists the readers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

from deepcuts_core.ingest.columns import headers
from deepcuts_core.ingest.formats.decoding import Text
from deepcuts_core.ingest.formats.taste_profile import TasteProfile
from deepcuts_core.ingest.frames import Frame
from deepcuts_core.ingest.options import ReadOptions
from deepcuts_core.ingest.results import Result
from deepcuts_core.ingest.sources import SIGNATURE_BYTES, Inputs, Source, blaming
from deepcuts_core.ingest.tables import read_tables


@dataclass
class Account:
    """What the files of a personal export tell about each other."""

    playlist_names: Counter[str] = field(default_factory=Counter)
    # The first and the last minute of each file of Spotify's extended history, as 2024-03-25 21:05.
    extended_spans: list[tuple[str, str]] = field(default_factory=list)
    # The artist and the title of each recording in ListenBrainz's listens, by its MBID and its MSID.
    recordings: dict[str, tuple[Any, Any]] = field(default_factory=dict)


@dataclass
class Context:
    """What the files of one import share."""

    inputs: Inputs
    options: ReadOptions
    taste_profile: TasteProfile = field(default_factory=TasteProfile)
    account: Account = field(default_factory=Account)
    # Files that need the others to be read first.
    waiting: list[tuple[Source, Iterable[Result]]] = field(default_factory=list)
    headers_seen: set[str] = field(default_factory=set)

    def is_known(self, header: str) -> bool:
        return headers.is_known(header, self.options)

    def read_tables(
        self, source: Source, frames: Iterable[Frame], table: str | None = None
    ) -> Iterator[Result]:
        """The table and the columns follow from the file's name, its headers and the user's options."""
        options = replace(self.options, table=table or self.options.table)
        return read_tables(source, self._noting_headers(frames), options)

    def read_waiting(self) -> Iterator[Result]:
        for source, results in self.waiting:
            with blaming(source.name):
                yield from results

    def _noting_headers(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for frame in frames:
            self.headers_seen.update(map(headers.plain, frame.headers))
            yield frame


@dataclass(frozen=True)
class File:
    source: Source
    context: Context

    @cached_property
    def signature(self) -> bytes:
        """The first bytes, after any decompression."""
        return self.source.head(SIGNATURE_BYTES)

    @cached_property
    def path(self) -> Path:
        """A plain file with the content, for formats that need to seek."""
        return self.context.inputs.on_disk(self.source)

    @cached_property
    def text(self) -> Text:
        return Text.of(self.source, self.context.options.encoding)

    @property
    def stem(self) -> str:
        """Its name as written, without folders and suffixes."""
        name = PureWindowsPath(self.source.name).name
        return name.rsplit(".", name.count(".") - self.source.place.stem.count("."))[0]

    def read_last(self, results: Iterator[Result]) -> Iterable[Result]:
        """Puts off a generator that has not started until the other files have been read."""
        self.context.waiting.append((self.source, results))
        return ()


@dataclass(frozen=True)
class Reader:
    # In a folder or an archive, only files with some reader's suffix are opened.
    suffixes: tuple[str, ...]
    recognises: Callable[[File], bool]
    read: Callable[[File], Iterable[Result]]
    # Whether a folder's file with one of these suffixes is read even if it is not named after a table.
    any_name: bool = False
    # Whether the summary names the file's encoding.
    is_text: bool = True
