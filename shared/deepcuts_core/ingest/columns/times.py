"""Dates and times in their many spellings, as Unix seconds. A time without a zone is UTC.

Arrow parses ISO 8601 and `strptime` parses days. A general parser misreads ordinary cells: DuckDB takes
`25-03-24` for the year 25, and dateutil gives `21:05` today's date and turns `GMT+2` into UTC-2.
"""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deepcuts_core.catalogue.release_dates import release_date, year_of
from deepcuts_core.catalogue.values import TIMES
from deepcuts_core.ingest.columns.ambiguity import Ambiguous, Convention
from deepcuts_core.ingest.columns.numbers import floats

_DAY = 86_400
_EPOCH = date(1970, 1, 1)
# Spreadsheets count days from 30 December 1899. As Unix times, these would all be on 1 January 1970.
_SPREADSHEET_DAYS = (20_000, 80_000)
_SPREADSHEET_EPOCH = 25_569
# A day may be followed by no digits, by minutes, by seconds or by milliseconds. As Unix times, the last three
# would be in 1976 or 2611.
_COMPACT_SCALES = (1, 10**4, 10**6, 10**9)
_DAY_AND_TIME = (
    r"(?i)^(?P<day>.+?)(?:(?:T|,? +(?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?:Z|UTC|GMT)?"
    r"\s*(?:(?P<sign>[+-])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?)?$"
)
_FILLER = re.compile(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bof\b|(?<=sep)t\b")
_CLEAR_FORMATS = (
    "%Y %m %d",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%Y %b %d",
    "%d %b %y",
    "%Y%m%d",
)
_MONTH_FORMATS = ("%Y %m", "%m %Y", "%b %Y", "%B %Y")
_ORDERS = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y")}


def parse_times(texts: pa.Array, order: Convention) -> pa.Array:
    """Seconds, with null for what is no time."""
    if pc.all(pc.ascii_is_decimal(texts)).as_py() is not False:
        return times_of_numbers(texts.cast(pa.float64()))
    for zone in ("UTC", None):
        with suppress(pa.ArrowInvalid):
            # A failing cast is slow, so one value goes first.
            texts.drop_null()[:1].cast(pa.timestamp("us", zone))
            return times_of_timestamps(texts.cast(pa.timestamp("us", zone)))
    numbers = floats(texts)
    texts = pc.replace_substring_regex(texts, r"^(\d{8})[T _-](\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4")
    return pc.coalesce(
        times_of_numbers(numbers), _spelled_times(pc.if_else(numbers.is_null(), texts, None), order)
    )


def times_of_timestamps(stamps: pa.Array) -> pa.Array:
    if pa.types.is_date(stamps.type):
        stamps = stamps.cast(pa.timestamp("s"))
    seconds = stamps.cast(pa.timestamp("s", stamps.type.tz), safe=False).cast(pa.int64())
    return _in_range(seconds.to_numpy(zero_copy_only=False).astype(float))


def times_of_numbers(numbers: pa.Array) -> pa.Array:
    """Unix time in seconds down to nanoseconds, told apart by size; also spreadsheet days and 20240131."""
    given = numbers.to_numpy(zero_copy_only=False)
    seconds = given / np.select([given >= 1e17, given >= 1e14, given >= 1e11], [1e9, 1e6, 1e3], 1)
    days = (given >= _SPREADSHEET_DAYS[0]) & (given < _SPREADSHEET_DAYS[1])
    seconds[days] = np.round((given[days] - _SPREADSHEET_EPOCH) * _DAY)
    least, most = np.fmin.reduce(given, initial=np.inf), np.fmax.reduce(given, initial=0)
    for scale in _COMPACT_SCALES:
        first, stop = 1900_01_01 * scale, 2100_01_02 * scale
        if most < first or least >= stop:
            continue
        compact = (given >= first) & (given < stop)
        seconds[compact] = _compact_times(given[compact] // max(scale // 10**6, 1) * max(10**6 // scale, 1))
    return _in_range(np.where(given < 0, np.nan, seconds))


def _compact_times(digits: NDArray[np.float64]) -> NDArray[np.float64]:
    """The times that are written as YYYYMMDDhhmmss."""
    days, positions = np.unique(digits // 10**6, return_inverse=True)
    midnights = np.array([_day(f"{day:.0f}", ("%Y%m%d",)) for day in days], float)[positions]
    hour, minute, second = (digits // scale % 100 for scale in (10**4, 100, 1))
    is_clock = (hour < 24) & (minute < 60) & (second <= 60)
    return np.where(is_clock, midnights + hour * 3600 + minute * 60 + second, np.nan)


def _in_range(seconds: NDArray[np.float64]) -> pa.Array:
    return pa.array(np.floor(seconds), mask=~((seconds >= TIMES.start) & (seconds < TIMES.stop)))


def _release_day(text: str) -> str:
    """The text without its time of day. A spreadsheet's day is spelled out, unless it may be a typo."""
    if re.fullmatch(r"[2-4][0-9]{4}", text) and not re.match("20[0-3]", text):
        return str(_EPOCH + timedelta(int(text) - _SPREADSHEET_EPOCH))
    return re.split(r"[T ]\d\d?:", text)[0]


def year_of_date(text: str) -> int | None:
    """The year of `1999-03-01`, `March 1999` or `01.03.1999`, whichever way day and month go."""
    if re.fullmatch(r"(1[89]|20)\d\d[01]\d[0-3]\d", text):
        return int(text[:4])
    day = _release_day(text)
    if known_date := release_date(day):
        return year_of(known_date)
    formats = (*_CLEAR_FORMATS[:-1], *_ORDERS["dmy"], *_ORDERS["mdy"], *_MONTH_FORMATS)
    # Recordings are older than any two-digit year can say.
    year = re.search(r"\b\d{4}\b", day)
    known = _day(re.sub(r"-00\b", "-01", day), formats) is not None
    return int(year[0]) if year and known else None


def release_dates(texts: list[str], order: Convention) -> list[str]:
    """YYYY-MM-DD, or as much of it as is certain. A text that is no date stays as it is."""
    days = list(map(_release_day, texts))
    spelled = [day for day in days if not release_date(day) and year_of_date(day)]
    dates = {}
    for day, readings in zip(spelled, _readings(spelled, order), strict=True):
        seconds, length = _day(day, _MONTH_FORMATS), len("YYYY-MM")
        if seconds is None:
            with suppress(Ambiguous):
                seconds, length = _midnight(day, readings, order), len("YYYY-MM-DD")
        dates[day] = str(year_of_date(day) if seconds is None else _EPOCH + timedelta(seconds=seconds))[
            :length
        ]
    return [dates.get(day) or re.sub(r"^0+(-00)*$|\.0$", "", day) for day in days]


def _spelled_times(texts: pa.Array, order: Convention) -> pa.Array:
    parts = pc.extract_regex(texts, _DAY_AND_TIME)
    hour, minute, second, zone_hour, zone_minute = (
        np.asarray(pc.utf8_lpad(parts.field(name).fill_null(""), 1, "0").cast(pa.int64()))
        for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    half = pc.utf8_lower(parts.field("half"))
    morning, afternoon = (np.asarray(pc.equal(half, letter).fill_null(False)) for letter in "ap")
    impossible = (
        (hour > np.where(morning | afternoon, 12, 23)) | (minute > 59) | (second > 60) | (zone_hour > 14)
    )
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
    east = np.where(np.asarray(pc.equal(parts.field("sign"), "-").fill_null(False)), -1, 1)
    clock = (hour - east * zone_hour) * 3600 + (minute - east * zone_minute) * 60 + second

    days = pc.struct_field(parts, "day").dictionary_encode()
    midnights = pa.array(_midnights(days.dictionary.to_pylist(), order), pa.float64())
    return pc.add(midnights.take(days.indices), pa.array(clock, mask=impossible))


def _midnights(days: list[str], order: Convention) -> list[int | None]:
    return [_midnight(day, reading, order) for day, reading in zip(days, _readings(days, order), strict=True)]


def _readings(days: list[str], order: Convention) -> list[dict[str, int | None]]:
    """Each day in either order. One that reads in only one shows the column's order."""
    readings = [{name: _day(day, formats) for name, formats in _ORDERS.items()} for day in days]
    for reading in readings:
        if len(possible := [name for name, seconds in reading.items() if seconds is not None]) == 1:
            order.shown.update(possible)
    return readings


def _midnight(day: str, readings: dict[str, int | None], order: Convention) -> int | None:
    possible = set(readings.values()) - {None}
    if not possible:
        return _day(day, _CLEAR_FORMATS)
    if order.settled:
        return readings[order.settled]
    if len(possible) == 1:
        return possible.pop()
    # No country writes the month first with dots.
    if "." in day and not order.shown:
        return readings["dmy"]
    raise Ambiguous(day, "could have the day or the month first. Pass --date-order dmy or --date-order mdy.")


def _day(text: str, formats: tuple[str, ...]) -> int | None:
    words = " ".join(re.findall(r"[^\W_]+", _FILLER.sub("", text)))
    for spelling in formats:
        with suppress(ValueError):
            return (datetime.strptime(words, spelling).date() - _EPOCH).days * _DAY
    return None
