"""Times training, tagging and predicting, the last beside the thesis's pipeline."""

import json
import random
from collections import defaultdict
from pathlib import Path

from pyarrow import parquet

from benchmarks.measuring import beside, median_milliseconds, owned_bytes, run_watched
from benchmarks.peers.thesis import ThesisPipeline
from benchmarks.stack import DEEPCUTS, Bench, serve
from deepcuts import Client, Song

_PEER_SONGS = 30_000
# Songs a call, and calls.
_SIZES = ((1, 601), (100, 31), (1000, 11))


def _labelled_songs(data: Path) -> list[tuple[Song, str]]:
    tracks = [row for row in parquet.read_table(data / "tracks.parquet").to_pylist() if row["language"]]
    genres = defaultdict(list)
    if (data / "genres.parquet").exists():
        for row in parquet.read_table(data / "genres.parquet").to_pylist():
            genres[row["track_id"]].append(row["genre"])
    random.Random(0).shuffle(tracks)
    return [
        (
            Song(
                title=row["title"], artist=row["artist"], album=row["album"], genres=genres[row["track_id"]]
            ),
            row["language"],
        )
        for row in tracks[: 2 * _PEER_SONGS]
    ]


def run(bench: Bench) -> None:
    address = bench.deployment.tag_graph.address
    jobs = [
        run_watched([*DEEPCUTS, "language", job, "--json", "--address", address]) for job in ("train", "tag")
    ]
    labelled = _labelled_songs(bench.data)
    learnt, asked = (
        labelled[: len(labelled) // 2],
        iter(song for song, _ in labelled[len(labelled) // 2 :] * 100),
    )
    peer = ThesisPipeline(*zip(*learnt, strict=True))
    with serve("language", "--tag-graph-address", address) as server, Client(server.address) as client:
        for size, calls in _SIZES:
            batches = [[next(asked) for _ in range(size)] for _ in range(calls)]
            times = median_milliseconds({"ours": client.predict_languages, "peer": peer.predict}, batches)
            cells = {"gRPC call": f"{times['ours']:.2f}", "Peer": beside(times["peer"], times["ours"])}
            bench.record("language speed", {"Catalogue": bench.label, "Songs a call": f"{size:,}"}, cells)
        held, songs = owned_bytes(server.process), client.language_replica().given_labels
    training, tagging = (f"{job.seconds:.0f} s, {job.peak_bytes / 1e9:.1f} GB" for job in jobs)
    cells = {
        "Training songs": f"{songs:,}",
        "Training": training,
        "Tagging": tagging,
        "Model": f"{json.loads(jobs[0].output)['size_bytes'] / 1e6:.0f} MB",
        "Service ready": f"{server.seconds_to_ready:.1f} s",
        "Service holds": f"{held / 1e9:.1f} GB",
    }
    bench.record("language model", {"Catalogue": bench.label}, cells)
