"""How fast a scan is, and how often the nearest embeddings share a genre.

The data is a folder `clips` of tagged music, and `genres.csv` with each clip's `track_id` and `genre`.
"""

import csv
import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyarrow import parquet

from benchmarks.stack import Bench, run_command
from deepcuts_audio.musicnn.fetching import provide_model

_NEAREST, _RESAMPLES = 5, 2000


def run(bench: Bench) -> None:
    provide_model(None)
    # Any other folder of music is only timed.
    for folder in sorted(path for path in bench.data.iterdir() if path.is_dir()):
        _time_scan(bench, folder, bench.scratch / folder.name)
    with (bench.data / "genres.csv").open(encoding="utf-8") as file:
        genre_of = {row["track_id"]: row["genre"] for row in csv.DictReader(file)}
    tracks, embeddings = (
        parquet.read_table(bench.scratch / "clips" / f"{name}.parquet").to_pydict()
        for name in ("tracks", "embeddings")
    )
    artist_of = dict(zip(tracks["track_id"], tracks["artist"], strict=True))
    artists, genres = (np.array([of[own] for own in embeddings["track_id"]]) for of in (artist_of, genre_of))
    shares = genre_shares(np.array(embeddings["vector"]), artists, genres)
    others = artists[:, None] != artists
    by_chance = (others & (genres[:, None] == genres)).sum(axis=1) / others.sum(axis=1)
    # The scan's settings were chosen on the artists whose checksum is even.
    is_held_back = np.array([zlib.crc32(artist.encode()) % 2 == 1 for artist in artists])
    for label, chosen in (("Artists not used to choose settings", is_held_back), ("All", slice(None))):
        low, high = _interval(shares[chosen], artists[chosen])
        values = {
            "Clips": len(shares[chosen]),
            "Artists": len(set(artists[chosen])),
            "Same genre": f"{shares[chosen].mean():.1%}",
            "Interval": f"{low:.0%} to {high:.0%}",
            "By chance": f"{by_chance[chosen].mean():.0%}",
        }
        bench.record("scan likeness", {"Seeds": label}, values)


def genre_shares(vectors: NDArray[Any], artists: NDArray[Any], genres: NDArray[Any]) -> NDArray[Any]:
    """For each clip, the share of its nearest by other artists that have its genre."""
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = np.where(artists[:, None] == artists, -np.inf, units @ units.T)
    nearest = np.argsort(-cosines, axis=1)[:, :_NEAREST]
    return np.asarray((genres[nearest] == genres[:, None]).mean(axis=1))


def _interval(shares: NDArray[Any], artists: NDArray[Any]) -> NDArray[Any]:
    _, numbers = np.unique(artists, return_inverse=True)
    sums, counts = np.bincount(numbers, shares), np.bincount(numbers)
    drawn = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
    return np.quantile(sums[drawn].sum(axis=1) / counts[drawn].sum(axis=1), [0.025, 0.975])


def _time_scan(bench: Bench, folder: Path, out: Path) -> None:
    before = os.times()
    run_command("scan", str(folder), "--out", str(out), "--workers", "1")
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    seconds = parquet.read_table(out / "tracks.parquet")["duration_ms"].to_numpy() / 1000
    values = {
        "Files": len(seconds),
        "Music": f"{seconds.sum() / 60:.0f} min",
        "CPU time": f"{cpu:.1f} s",
        "Times real time": f"{seconds.sum() / cpu:.0f}×",
    }
    bench.record("scan speed", {"Folder": f"`{folder.name}`"}, values)
