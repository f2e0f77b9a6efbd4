"""The records of an XML property list, one at a time.

`plistlib` holds the whole file, gives no lines, and has no limit on nesting.
"""

import re
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats.decoding import Text

_DEPTH = 32
# A library lists all its tracks in one playlist, at about 80 bytes each.
_RECORD_BYTES = 64 * 2**20
# <plist>, its <dict>, and a <dict> or an <array> of records.
_RECORD_DEPTH = 3
# iTunes copies these from tags, though XML forbids them.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def plist_records(text: Text) -> Iterator[tuple[int, str, str, dict[str, Any]]]:
    """The line, the top-level key, its own key and the content of each dict in a top-level collection."""
    parser = _Parser(text)
    for piece in text.pieces(limits.RECORD_BYTES // 4):
        yield from parser.feed(_CONTROLS.sub("", piece))
    yield from parser.feed("", is_last=True)


class _Parser:
    """Numbers and dates stay text."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._expat = expat.ParserCreate()
        self._expat.buffer_text = True
        self._expat.StartDoctypeDeclHandler = self._check_doctype
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._characters: list[str] = []
        self._expat.CharacterDataHandler = self._characters.append
        # The key, the line and the content so far of each open element.
        self._open: list[tuple[str, int, Any]] = []
        self._key = ""
        self._records: list[tuple[int, str, str, dict[str, Any]]] = []
        self._since_record = 0

    def feed(self, piece: str, is_last: bool = False) -> list[tuple[int, str, str, dict[str, Any]]]:
        self._records = []
        try:
            self._expat.Parse(piece, is_last)
        except expat.ExpatError as error:
            raise self._refusal(f"not valid XML: {expat.ErrorString(error.code)}") from None
        self._since_record = 0 if self._records else self._since_record + len(piece)
        if self._since_record > _RECORD_BYTES:
            raise self._text.too_long("the record", self._expat.CurrentLineNumber, _RECORD_BYTES)
        return self._records

    def _check_doctype(
        self, name: str, system: str | None, public: str | None, has_declarations: int
    ) -> None:
        # A few declared entities can expand to gigabytes. Expat fetches no outside DTD.
        if has_declarations:
            raise self._refusal("the XML declares entities of its own, which no property list does")

    def _start(self, element: str, _: object) -> None:
        if len(self._open) == _DEPTH:
            raise self._refusal(f"the XML is nested deeper than the limit of {_DEPTH} levels")
        content: Any = {} if element == "dict" else [] if element == "array" else None
        self._open.append((self._key, self._expat.CurrentLineNumber, content))
        self._key = ""
        self._characters.clear()

    def _end(self, element: str) -> None:
        key, line, value = self._open.pop()
        if element == "key":
            self._key = "".join(self._characters)
            return
        if value is None:
            value = element == "true" if element in ("true", "false") else "".join(self._characters)
        if len(self._open) > _RECORD_DEPTH:
            parent = self._open[-1][2]
            if isinstance(parent, dict):
                parent[key] = value
            elif isinstance(parent, list):
                parent.append(value)
        elif len(self._open) == _RECORD_DEPTH and isinstance(value, dict):
            self._records.append((line, self._open[-1][0], key, value))

    def _refusal(self, problem: str) -> InvalidArgument:
        return InvalidArgument(f"{self._text.source.name} line {self._expat.CurrentLineNumber}: {problem}")
