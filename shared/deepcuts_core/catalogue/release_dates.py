"""A track's release date, which is known to the year, the month or the day, and always agrees with `year`."""

import re
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.kernels.arrays import with_columns

_DATE = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[T ]\d\d:\d\d\S*)?)?)?", re.ASCII)


def release_date(text: str) -> str | None:
    """YYYY, YYYY-MM or YYYY-MM-DD, or None for no date. Zeros stand for what is unknown, as in 1999-00-00."""
    if not (found := _DATE.fullmatch(text.strip())):
        return None
    fields = [int(field or 0) for field in found.groups()]
    try:
        padded = date(*(field or 1 for field in fields)).isoformat()
    except ValueError:
        return None
    return "-".join(padded.split("-")[: [*fields, 0].index(0)])


def year_of(release_date: str) -> int:
    return int(release_date[:4] or 0)


def with_years_of_dates(tracks: pa.Table) -> pa.Table:
    """A row that brings a date takes its year from it."""
    return with_columns(tracks, year=pc.coalesce(_years(tracks), tracks["year"]))


def without_outdated_dates(tracks: pa.Table) -> pa.Table:
    """A row that brought another year alone loses the date that it had."""
    is_outdated = pc.not_equal(_years(tracks), tracks["year"]).fill_null(False)
    return with_columns(tracks, release_date=pc.if_else(is_outdated, "", tracks["release_date"]))


def _years(tracks: pa.Table) -> pa.ChunkedArray:
    years = pc.utf8_slice_codeunits(tracks["release_date"], 0, 4)
    return pc.if_else(pc.equal(years, ""), None, years).cast(pa.int32())


def first_day(release_date: str) -> str:
    """YYYY-MM-DD, so that dates of any precision compare as text."""
    return f"{release_date}-01-01"[:10]
