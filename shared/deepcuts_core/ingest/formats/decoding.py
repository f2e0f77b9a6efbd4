"""Bytes in any encoding, as blocks of whole UTF-8 lines."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import chardet

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.sources import Source

BLOCK_BYTES = 16 * 2**20
_SAMPLE_BYTES = 4 * 2**20
PREVIEW_BYTES = 2**18
# With more candidates, short lists of songs are often misread.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_ADVICE = "If it is text, name its encoding, as in --encoding cp1251."


@dataclass(frozen=True)
class Text:
    source: Source
    # None if the content does not look like text.
    encoding: str | None

    @classmethod
    def of(cls, source: Source, encoding: str | None) -> "Text":
        if not encoding:
            sample = source.head(_SAMPLE_BYTES)
            found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)["encoding"]
            # The rest of the file may go beyond ASCII.
            encoding = "utf-8" if found == "ascii" else found
        return cls(source, encoding and codecs.lookup(encoding).name)

    @cached_property
    def preview(self) -> str:
        """The start, by which a format is recognised. Bad bytes are no error until the file is read."""
        if self.encoding is None:
            return ""
        start = self.source.head(PREVIEW_BYTES).decode(self.encoding, errors="replace").lstrip("\ufeff")
        return io.StringIO(start, newline=None).read().removesuffix("\n") + "\n"

    def pieces(self, size: int) -> Iterator[str]:
        """The text with line feeds, cut anywhere."""
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        for chunk in self._chunks(size):
            yield newlines.decode(chunk.decode())

    def blocks(self, size: int | None = None) -> Iterator[bytes]:
        """Every line ends in a line feed, whatever the file uses."""
        rest = b""
        newline = b""
        line = 1
        for chunk in self._chunks(size or BLOCK_BYTES):
            if newline and (end := rest.rfind(newline) + 1):
                yield _with_line_feeds(rest[:end], newline)
                line += rest.count(newline)
                rest = rest[end:]
            ending = re.search(newline or b"[\r\n]", chunk)
            if len(rest) + (ending.start() if ending else len(chunk)) > limits.RECORD_BYTES:
                raise self.too_long("the line", line, limits.RECORD_BYTES)
            rest += chunk
            if not newline:
                newline = _newline(rest)
        # DOS tools end a file with Ctrl-Z.
        if rest := rest.removesuffix(b"\x1a"):
            yield _with_line_feeds(rest.removesuffix(b"\n") + b"\n", newline)

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        """The lines of each block, after the number of its first."""
        first = 1
        for block in self.blocks():
            lines = block.decode().split("\n")[:-1]
            yield first, lines
            first += len(lines)

    def too_long(self, what: str, line: int, limit: int) -> InvalidArgument:
        return InvalidArgument(
            f"{self.source.name} line {line}: {what} is longer than the limit of {limit // 2**20} MiB"
        )

    def _chunks(self, size: int) -> Iterator[bytes]:
        if self.encoding is None:
            raise InvalidArgument(f"{self.source.name} does not look like text. {_ADVICE}")
        decoder = codecs.getincrementaldecoder(self.encoding)()
        with self.source.open() as stream:
            try:
                text = decoder.decode(stream.read(size)).lstrip("\ufeff")
                while raw := stream.read(size):
                    yield text.encode()
                    text = decoder.decode(raw)
                yield (text + decoder.decode(b"", final=True)).encode()
            except UnicodeError:
                where = f"{self.source.name} line {self._first_bad_line(self.encoding)}"
                raise InvalidArgument(f"{where} is not valid {self.encoding}. {_ADVICE}") from None

    def _first_bad_line(self, encoding: str) -> int:
        decoder = codecs.getincrementaldecoder(encoding)()
        line = 1
        with self.source.open() as stream:
            while raw := stream.readline(PREVIEW_BYTES):
                try:
                    line += decoder.decode(raw).count("\n")
                except UnicodeError:
                    break
        return line


def _newline(start: bytes) -> bytes:
    """Blank if it is too soon to tell. Old Mac spreadsheets keep line feeds for the breaks within cells."""
    if b"\n" not in start:
        return b"\r" if b"\r" in start[:-1] else b""
    if not re.match(rb"[^\r\n]*\r[^\r\n]", start):
        return b"\n"
    unquoted = re.sub(rb'"[^"]*"', b"x", start)
    return b"\r" if unquoted.count(b"\r") > 1 and b"\n" not in unquoted.partition(b'"')[0] else b"\n"


def _with_line_feeds(block: bytes, newline: bytes) -> bytes:
    if b"\r" not in block:
        return block
    block = block.replace(b"\r\n", b"\n")
    return block.replace(b"\r", b"\n") if newline == b"\r" else block
