"""The traversal on SciPy, DuckDB and Redis sorted sets. Each has both of its cuts precomputed."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import duckdb
import numpy as np
import redis
from scipy import sparse

from benchmarks.peers.edges import cut

# Track ids with their visits, best first.
Ranking: TypeAlias = list[tuple[str, int]]

PAGE = 30


def _matrix(db: duckdb.DuckDBPyConnection, row: str, column: str, condition: str) -> sparse.csr_array:
    edges = db.sql(f"SELECT {row}, {column} FROM edges WHERE {condition}").fetchnumpy()
    ((tracks, tags),) = db.sql("SELECT (SELECT count(*) FROM tracks), max(tag) + 1 FROM edges").fetchall()
    shape = (tracks, tags) if row == "track" else (tags, tracks)
    rows, columns = np.asarray(edges[row]), np.asarray(edges[column])
    return sparse.csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=shape)


class ScipyTraversal:
    def __init__(self, db: duckdb.DuckDBPyConnection, metric: str, alpha: float, beta: float) -> None:
        self.ids = [
            track_id for (track_id,) in db.sql("SELECT track_id FROM tracks ORDER BY track").fetchall()
        ]
        self.rows = {track_id: row for row, track_id in enumerate(self.ids)}
        self.track_tags = _matrix(db, "track", "tag", cut(f"by_{metric}", "track_size", alpha))
        self.tag_tracks = _matrix(db, "tag", "track", cut("in_tag", "tag_size", beta))

    def taken(self, rows: Sequence[int]) -> tuple[Any, Any]:
        """The seeds' tags, and how many seeds take each."""
        starts, tags = self.track_tags.indptr, self.track_tags.indices
        return np.unique(
            np.concatenate([tags[starts[row] : starts[row + 1]] for row in rows]), return_counts=True
        )

    def __call__(self, seeds: Sequence[str]) -> Ranking:
        """The quickest way that we found: a dense vector times a slice of rows."""
        rows = [self.rows[seed] for seed in seeds]
        tags, times = self.taken(rows)
        visits = times.astype(np.int32) @ self.tag_tracks[tags]
        visits[rows] = 0
        # Halving a threshold is quicker than partitioning a million mostly equal counts.
        least = max(int(visits.max()), 1)
        while len(best := np.flatnonzero(visits >= least)) < PAGE and least > 1:
            least //= 2
        best = best[np.argsort(-visits[best], kind="stable")[:PAGE]]
        return [
            (self.ids[row], count) for row, count in zip(best.tolist(), visits[best].tolist(), strict=True)
        ]


class DuckdbTraversal:
    def __init__(
        self, db: duckdb.DuckDBPyConnection, numbered: ScipyTraversal, metric: str, alpha: float, beta: float
    ) -> None:
        self._db, self._ids, self._rows = db, numbered.ids, numbered.rows
        taken, visited = cut(f"by_{metric}", "track_size", alpha), cut("in_tag", "tag_size", beta)
        db.execute(
            f"CREATE OR REPLACE TABLE taken AS SELECT track, tag FROM edges WHERE {taken} ORDER BY track"
        )
        db.execute(
            f"CREATE OR REPLACE TABLE visited AS SELECT tag, track FROM edges WHERE {visited} ORDER BY tag"
        )

    def __call__(self, seeds: Sequence[str]) -> Ranking:
        rows = ", ".join(str(self._rows[seed]) for seed in seeds)
        query = f"""
            SELECT track, sum(times) AS visits
            FROM (SELECT tag, count(*) AS times FROM taken WHERE track IN ({rows}) GROUP BY tag)
            JOIN visited USING (tag)
            WHERE track NOT IN ({rows}) GROUP BY track ORDER BY visits DESC, track LIMIT {PAGE}
        """
        return [(self._ids[row], visits) for row, visits in self._db.execute(query).fetchall()]


class RedisTraversal:
    """Only the tags that the requests will take are loaded, which flatters its memory but not its speed."""

    def __init__(self, url: str, cuts: ScipyTraversal, requests: Iterable[Sequence[str]]) -> None:
        self._redis: Any = redis.Redis.from_url(url, decode_responses=True, socket_timeout=120)
        self._cuts = cuts
        self._redis.flushdb()
        tags, _ = cuts.taken([cuts.rows[seed] for seeds in requests for seed in seeds])
        starts, tracks = cuts.tag_tracks.indptr, cuts.tag_tracks.indices
        for tag in tags.tolist():
            self._redis.zadd(f"tag:{tag}", dict.fromkeys(tracks[starts[tag] : starts[tag + 1]].tolist(), 1))

    def __call__(self, seeds: Sequence[str]) -> Ranking:
        """Ties come in Redis's order, not the design's."""
        rows = [self._cuts.rows[seed] for seed in seeds]
        tags, times = self._cuts.taken(rows)
        pipeline = self._redis.pipeline(transaction=False)
        pipeline.zunionstore(
            "visits", {f"tag:{tag}": k for tag, k in zip(tags.tolist(), times.tolist(), strict=True)}
        )
        pipeline.zrem("visits", *rows).zrevrange("visits", 0, PAGE - 1, withscores=True).unlink("visits")
        return [(self._cuts.ids[int(row)], int(visits)) for row, visits in pipeline.execute()[2]]
