"""Bytes in any encoding, as blocks of whole UTF-8 lines."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import charset_normalizer

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats.sources import Source

BLOCK_BYTES = 16 * 2**20
_SAMPLE_BYTES = 4 * 2**20
HEAD_BYTES = 2**18
_ADVICE = "If it is text, name its encoding, as in --encoding cp1251."


@dataclass(frozen=True)
class Text:
    source: Source
    encoding: str

    @classmethod
    def of(cls, source: Source, encoding: str | None) -> "Text":
        return cls(source, codecs.lookup(encoding or _detect(source)).name)

    def head(self) -> str:
        """The first lines. JSON may be all on one line, so its last one may be cut short."""
        start = next(self.pieces(HEAD_BYTES))
        if start.lstrip().startswith(("[", "{")):
            return start.removesuffix("\n") + "\n"
        return next(self.blocks(HEAD_BYTES), b"").decode()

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
                # A lone carriage return ends lines only in files without line feeds. Elsewhere it is text.
                newline = b"\n" if b"\n" in rest else b"\r" if b"\r" in rest[:-1] else b""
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
        decoder = codecs.getincrementaldecoder(self.encoding)()
        with self.source.open() as stream:
            try:
                text = decoder.decode(stream.read(size)).lstrip("\ufeff")
                while raw := stream.read(size):
                    yield text.encode()
                    text = decoder.decode(raw)
                yield (text + decoder.decode(b"", final=True)).encode()
            except UnicodeError:
                where = f"{self.source.name} line {self._first_bad_line()}"
                raise InvalidArgument(f"{where} is not valid {self.encoding}. {_ADVICE}") from None

    def _first_bad_line(self) -> int:
        decoder = codecs.getincrementaldecoder(self.encoding)()
        line = 1
        with self.source.open() as stream:
            while raw := stream.readline(HEAD_BYTES):
                try:
                    line += decoder.decode(raw).count("\n")
                except UnicodeError:
                    break
        return line


def _detect(source: Source) -> str:
    sample = source.head(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        # End the sample between characters.
        while sample and sample[-1] >= 0x80:
            sample = sample[:-2]
    # Ids and symbols look like noise to the default threshold, and so does any short file.
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10, preemptive_behaviour=False
    )
    if not matches:
        raise InvalidArgument(f"{source.name} is not UTF-8, UTF-16 or Windows-1252 text. {_ADVICE}")
    # Text is hardly ever valid UTF-8 by chance, even where it also scores well as Windows-1252.
    encoding = min(matches, key=lambda match: match.encoding != "utf_8").encoding
    if encoding != "utf_16" and sample.count(0) > len(sample) / 4:
        raise InvalidArgument(
            f"{source.name} is full of zero bytes. If it is text, try --encoding utf-16-le."
        )
    return encoding


def _with_line_feeds(block: bytes, newline: bytes) -> bytes:
    if b"\r" not in block:
        return block
    block = block.replace(b"\r\n", b"\n")
    return block.replace(b"\r", b"\n") if newline == b"\r" else block
