"""What a format's reader is given, and what it gives back. `registry.py` lists the readers."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from deepcuts_core.ingest.columns import headers
from deepcuts_core.ingest.formats.decoding import Text
from deepcuts_core.ingest.formats.taste_profile import TasteProfile
from deepcuts_core.ingest.frames import Frame
from deepcuts_core.ingest.options import ReadOptions
from deepcuts_core.ingest.results import Result
from deepcuts_core.ingest.sources import SIGNATURE_BYTES, Inputs, Source
from deepcuts_core.ingest.tables import read_tables


@dataclass
class Context:
    """What the files of one import share."""

    inputs: Inputs
    options: ReadOptions
    taste_profile: TasteProfile = field(default_factory=TasteProfile)
    headers_seen: set[str] = field(default_factory=set)

    def is_known(self, header: str) -> bool:
        return headers.is_known(header, self.options)

    def read_tables(self, source: Source, frames: Iterable[Frame]) -> Iterator[Result]:
        """The table and the columns follow from the file's name, its headers and the user's options."""
        return read_tables(source, self._noting_headers(frames), self.options)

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
