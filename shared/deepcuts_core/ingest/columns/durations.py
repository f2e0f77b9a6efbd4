"""Lengths of time as people write them: 215000, 215.3, 3:35, 1:03:35, 3m 35s and PT3M35S."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue.schema import TRACKS
from deepcuts_core.ingest.columns.ambiguity import Convention
from deepcuts_core.ingest.columns.headers import plain
from deepcuts_core.ingest.columns.numbers import Kind, parse_numbers
from deepcuts_core.ingest.options import ReadOptions

DURATION = TRACKS.column("duration_ms")
MS_PLAYED = replace(DURATION, name="ms_played", type=pa.int64(), default=None, most=2**53)

_SECOND, _MINUTE, _HOUR = 1000, 60_000, 3_600_000
_UNITS = {r"^ms|ms$|milli|ミリ秒|毫秒|مللي": 1, r"sec|^durations$": _SECOND, "min": _MINUTE}
_SECONDS = r"(\d\d?(?:[.,]\d+)?)"
_SPELLED = re.compile(
    rf"(?:0 days )?(?:(\d+):)?(\d+):{_SECONDS}"
    rf"|(?:PT)?(?:(\d+) ?h[a-z]* ?)?(?:(\d+) ?m(?!s)[a-z]* ?)?(?:(\d+(?:[.,]\d+)?) ?s[a-z]*)?",
    re.IGNORECASE | re.ASCII,
)
# Milliseconds have no fraction, and no song lasts 1,412 thousandths of a second.
_THOUSANDS = {1: r"^([1-9]\d{0,2})[.,](\d{3})$", _SECOND: r"^([1-9]),(\d{3})$"}
# No typical song lasts 10,000 seconds, or under 15.
_LEAST_MILLISECONDS, _LEAST_SECONDS = 10_000, 15


class Durations:
    """Reads one column of one file. Its header gives the unit of bare numbers, or else their median does."""

    def __init__(self, header: str, options: ReadOptions) -> None:
        self._unit = next((unit for name, unit in _UNITS.items() if re.search(name, plain(header))), None)
        self._decimal = Convention(options.decimal)

    def milliseconds(self, texts: pa.Array) -> pa.Array:
        """Null for what is no length of time."""
        encoded = texts.dictionary_encode()
        distinct = encoded.dictionary
        numbers = self._numbers(distinct)
        if not self._unit and (median := _median(numbers.take(encoded.indices))):
            is_seconds = median >= _LEAST_SECONDS
            self._unit = 1 if median >= _LEAST_MILLISECONDS else _SECOND if is_seconds else _MINUTE
        if self._unit == 1 or (self._unit == _SECOND and not self._decimal.settled):
            numbers = self._numbers(pc.replace_substring_regex(distinct, _THOUSANDS[self._unit], r"\1\2"))
        lengths = pc.multiply(numbers, self._unit or 1)
        if numbers.null_count:
            spelled = pa.array(map(_spelled, distinct.filter(numbers.is_null()).to_pylist()), pa.float64())
            lengths = pc.replace_with_mask(lengths, numbers.is_null(), spelled)
        return pc.round(lengths).take(encoded.indices)

    def _numbers(self, texts: pa.Array) -> pa.Array:
        return parse_numbers(texts, Kind.FRACTION, self._decimal, semicolons=False)


def _median(numbers: pa.Array) -> float | None:
    median: float | None = pc.quantile(numbers, interpolation="higher")[0].as_py()
    return median


def _spelled(text: str) -> float | None:
    if match := re.fullmatch(r"([0-9]+) ?ms", text):
        return float(match[1])
    if not (match := _SPELLED.fullmatch(text)) or not any(match.groups()):
        return None
    units = (_HOUR, _MINUTE, _SECOND) * 2
    return sum(
        float(part.replace(",", ".")) * unit for part, unit in zip(match.groups(), units, strict=True) if part
    )
