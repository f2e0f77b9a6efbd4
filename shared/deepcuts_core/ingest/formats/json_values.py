"""The values of a JSON document of any size, one at a time and each with its line."""

import json
import re
from collections.abc import Container, Iterator
from typing import Any

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats.decoding import Text

DECODER = json.JSONDecoder(strict=False)
_BETWEEN_VALUES = re.compile(r"[\s,\x1a]*")
# An array, perhaps as the only member of an object: {"tracks": [{...
ARRAY = re.compile(r'\s*(\{\s*"[^"]*"\s*:\s*)?\[(?=\s*(?:[{\]]|\[\s*\{))')


def document_values(text: Text) -> Iterator[tuple[int, Any]]:
    """The elements of the file's one array, or else each of its values."""
    cursor = _Cursor(text)
    if cursor.enters_array():
        yield from cursor.elements()
        cursor.takes("}")
        cursor.finish()
    while cursor.peek():
        yield cursor.value()


def member_values(text: Text, names: Container[str]) -> Iterator[tuple[int, str, Any]]:
    """The elements of those arrays in the file's one object that have these names."""
    cursor = _Cursor(text)
    cursor.expect("{")
    while not cursor.takes("}"):
        _, name = cursor.value()
        cursor.expect(":")
        if not cursor.takes("["):
            cursor.value()
            continue
        for line, value in cursor.elements():
            if isinstance(name, str) and name in names:
                yield line, name, value
    cursor.finish()


def complaint(error: Exception) -> str:
    return f"not valid JSON: {error.msg if isinstance(error, json.JSONDecodeError) else error}"


class _Cursor:
    """Holds only a window of the file, which reaches past the longest record."""

    def __init__(self, text: Text) -> None:
        self._text, self._pieces = text, text.pieces(limits.RECORD_BYTES // 4)
        self._window, self._position, self._line, self._is_last = "", 0, 1, False

    def peek(self) -> str:
        """The first character of what comes next, or nothing at the end of the file."""
        line, gap = self._line, 0
        while True:
            start = _skip(self._window, self._position)
            if (gap := gap + start - self._position) > limits.RECORD_BYTES:
                raise self._text.too_long("the record", line, limits.RECORD_BYTES)
            self._move_to(start)
            if self._is_last or len(self._window) - start > limits.RECORD_BYTES:
                return self._window[start : start + 1]
            self._refill()

    def takes(self, mark: str) -> bool:
        if found := self.peek() == mark:
            self._position += 1
        return found

    def expect(self, mark: str) -> None:
        if not self.takes(mark):
            raise self._refusal(f"not valid JSON: Expecting '{mark}'")

    def finish(self) -> None:
        if self.peek():
            raise self._refusal("not valid JSON: Extra data")

    def enters_array(self) -> bool:
        self.peek()
        array = ARRAY.match(self._window, self._position)
        if not array or (array[1] and self._is_one_of_several()):
            return False
        self._move_to(array.end())
        return True

    def elements(self) -> Iterator[tuple[int, Any]]:
        while not self.takes("]"):
            if not self.peek():
                raise self._refusal("the file ends before its array does")
            yield self.value()

    def value(self) -> tuple[int, Any]:
        self.peek()
        line, start = self._line, self._position
        try:
            value, end = DECODER.raw_decode(self._window, start)
        except (ValueError, RecursionError) as error:
            if _reach(error) - start > limits.RECORD_BYTES:
                raise self._text.too_long("the record", line, limits.RECORD_BYTES) from None
            self._move_to(getattr(error, "pos", start))
            raise self._refusal(complaint(error)) from None
        if end - start > limits.RECORD_BYTES:
            raise self._text.too_long("the record", line, limits.RECORD_BYTES)
        self._move_to(end)
        return line, value

    def _move_to(self, position: int) -> None:
        self._line += self._window.count("\n", self._position, position)
        self._position = position

    def _refill(self) -> None:
        self._window, self._position = self._window[self._position :], 0
        for piece in self._pieces:
            self._window += piece
            if len(self._window) > 1.1 * limits.RECORD_BYTES:
                return
        self._is_last = True

    def _is_one_of_several(self) -> bool:
        """Whether the array at the start is just a field of a record, and not the list of all records."""
        try:
            first, end = DECODER.raw_decode(self._window, self._position)
        except (ValueError, RecursionError):
            return False
        return len(first) > 1 or _skip(self._window, end) < len(self._window)

    def _refusal(self, problem: str) -> InvalidArgument:
        return InvalidArgument(f"{self._text.source.name} line {self._line}: {problem}")


def _reach(error: Exception) -> int:
    """How far the decoder got. For a string with no end, it gives only the start."""
    if not isinstance(error, json.JSONDecodeError):
        return 0
    return len(error.doc) if error.msg.startswith("Unterminated") else error.pos


def _skip(document: str, position: int) -> int:
    match = _BETWEEN_VALUES.match(document, position)
    return match.end() if match else position
