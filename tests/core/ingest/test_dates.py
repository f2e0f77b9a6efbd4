"""A date is told from a time at midnight."""

from datetime import date, datetime, timedelta

import pytest

MIDNIGHT = datetime(2024, 1, 31)


def date_only(read_file, times):
    rows = {"user_id": ["u"] * len(times), "track_id": ["t"] * len(times), "played_at": times}
    outcome = read_file("listens.parquet", rows)
    return ["date_only" in outcome.columns["listens"] and row[-1] for row in outcome.rows["listens"]]


@pytest.mark.parametrize("day", ["2024-01-31", "31 Jan 2024", "20240131", 20240131, 45322.0, MIDNIGHT.date()])
def test_a_date_has_no_time_of_day(read_file, day):
    assert date_only(read_file, [day]) == [True]


@pytest.mark.parametrize(
    "time",
    ["2024-01-31T00:00:00Z", "1/31/24 12:00 AM", "1706659200", 1706659200, 1.7066592e12, 45322.5, MIDNIGHT],
)
def test_midnight_is_a_time_of_day(read_file, time):
    assert date_only(read_file, [time]) == [False]


def test_a_long_column_of_nothing_but_midnights_holds_dates(read_file):
    midnights = [MIDNIGHT + timedelta(days) for days in range(100)]
    assert all(date_only(read_file, midnights))
    assert not any(date_only(read_file, [*midnights, MIDNIGHT + timedelta(hours=1)]))
    assert date_only(read_file, [str(date(2024, 1, 31)), "2024-01-31 10:00"]) == [True, False]
