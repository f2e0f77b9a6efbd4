"""Draws requests from the data, with a fixed seed."""

import random
from pathlib import Path

import duckdb

SEEDS_PER_REQUEST = 10
HEAVY_TAGS = 60


def tagged_tracks(data: Path, least_tags: int = 1) -> list[str]:
    rows = duckdb.execute(
        "SELECT track_id FROM read_parquet(?) GROUP BY 1 HAVING count(*) >= ? ORDER BY 1",
        [str(data / "tags.parquet"), least_tags],
    )
    return [track_id for (track_id,) in rows.fetchall()]


def listeners(data: Path, count: int) -> list[str]:
    rows = duckdb.execute(
        "SELECT DISTINCT user_id FROM read_parquet(?) ORDER BY hash(user_id) LIMIT ?",
        [str(data / "listens.parquet"), count],
    )
    return [user_id for (user_id,) in rows.fetchall()]


def seed_lists(data: Path, least_tags: int, count: int, size: int = SEEDS_PER_REQUEST) -> list[list[str]]:
    tracks, rng = tagged_tracks(data, least_tags), random.Random(least_tags)
    return [rng.sample(tracks, size) for _ in range(count)]
