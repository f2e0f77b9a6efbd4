"""What listening adds to a song's text, on generated data in which listening follows language."""

import numpy as np
from pyarrow import parquet

from benchmarks.language_quality import studies
from benchmarks.stack import Bench, importing, run_command, serve
from deepcuts_cli.demo.fiction import write_catalogue
from deepcuts_core.kernels.arrays import with_columns

_TRACKS = 20_000


def run(bench: Bench) -> None:
    folder = bench.scratch / "vectors"
    write_catalogue(folder, _TRACKS, tables=("tracks", "listens", "playlists"))
    # Generated names give the language away, so half of the tracks get another track's.
    tracks, rng = parquet.read_table(folder / "tracks.parquet"), np.random.default_rng(0)
    donors = np.where(rng.random(_TRACKS) < 0.5, rng.permutation(_TRACKS), np.arange(_TRACKS))
    names = {name: tracks[name].take(donors) for name in ("title", "artist", "artist_id", "album")}
    parquet.write_table(with_columns(tracks, **names), folder / "tracks.parquet")
    with serve("tag-graph", "--data", str(bench.scratch / "vectors-store")) as server:
        for title, path in (
            ("Text alone", folder / "tracks.parquet"),
            ("With playlists and listens", folder),
        ):
            run_command(*importing(server.address, bench.scratch, path))
            for row in studies(server.address, "--study-songs", "1000")["methods"]:
                if row["Method"] in ("Thesis", "Default"):
                    bench.record("vectors", {"Method": row["Method"]}, {title: f"{row['Accuracy']:.1%}"})
