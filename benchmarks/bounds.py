"""What bounded work costs in quality and saves in time, for the blend and for ALS, on the same cases."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import threadpoolctl
from pyarrow import parquet

from benchmarks.measuring import median_milliseconds
from benchmarks.mix_cases import DRAWS, draw_cases, long_enough, per_basket, score_ranker, split_baskets
from benchmarks.peers.als import IndexedAls
from benchmarks.quality import shown
from benchmarks.stack import Bench, importing, run_command, serve
from deepcuts import Client, Filter
from deepcuts_cli.connecting import await_replicas
from deepcuts_core.kernels.arrays import Ints, texts
from deepcuts_core.metrics.holdout import Scores
from deepcuts_core.metrics.ranking import estimate, long_tail
from deepcuts_core.replica.publishing import publish_model
from deepcuts_core.replica.source import RemoteSource, current_log, load_parts
from deepcuts_recommender.rankers.blend.model import MODEL_NAME, Model
from deepcuts_recommender.rankers.blend.source import TrainingData
from deepcuts_recommender.rankers.blend.sources.als import AlsSource

Rank = Callable[[Ints], Sequence[int]]

_PROBED_SHARES = (0.02, 0.1)
_MOST_BASKETS = 600
_TIMED_CASES = 301
_BLEND, _EXACT_ALS = "Blend", "ALS, exact"


def _lift_bounds(client: Client, baskets: int, tracks: int) -> None:
    """Serves the same factors and networks, with no source reading only a sample."""
    settings = {
        "als": {"head": tracks},
        "neighbours": {"baskets_per_track": baskets, "tracks_per_basket": tracks},
        "content": {"most_approximate": 0},
    }
    source = RemoteSource(client.tag_graph)
    manifest = current_log(source).pointer.manifest
    model = Model.from_parts(load_parts(source, manifest, [MODEL_NAME]))
    sources = tuple(replace(one, **settings.get(one.name, {})) for one in model.sources)
    lifted = replace(model, sources=sources, version=f"{model.version}-lifted")
    await_replicas(client, publish_model(client.tag_graph, MODEL_NAME, lifted.parts(), manifest.generation))


def run(bench: Bench) -> None:
    ids = parquet.read_table(bench.data / "tracks.parquet")["track_id"].to_pylist()
    row_of = {track_id: row for row, track_id in enumerate(ids)}
    paths, seen, held_out = split_baskets(bench.data, bench.scratch, texts(ids))
    cases = draw_cases(held_out, long_enough(held_out)[:_MOST_BASKETS], DRAWS)
    tail = long_tail(np.bincount(seen.indices, minlength=len(ids)).astype(np.int32))
    als = AlsSource().train(TrainingData.of(seen))
    indexed = IndexedAls(als)
    peers: dict[str, Rank] = {_EXACT_ALS: als.recommend} | {
        f"ALS, {share:.0%} of an index": partial(indexed.recommend, probed_share=share)
        for share in _PROBED_SHARES
    }

    def measure(rankers: dict[str, Rank]) -> None:
        ms = median_milliseconds(peers | rankers, [case.seeds for case in cases[:_TIMED_CASES]])
        for name, rank in rankers.items():
            scores[name] = own = per_basket(score_ranker(rank, cases, tail))
            cells = {
                "NDCG": shown(estimate(own.ndcg), 3),
                "÷ the blend's": shown(estimate(own.ndcg, scores[_BLEND].ndcg), 2),
                "Time, ms": f"{ms[name]:.2f}",
                "÷ exact ALS's": f"{ms[name] / ms[_EXACT_ALS]:.2f}",
            }
            bench.record("bounds", {"Data": bench.label, "Ranker": name}, cells)

    def blend(seeds: Ints) -> list[int]:
        response = client.recommend(
            [ids[row] for row in seeds], algorithm="blend", discovery=0, filter=Filter(max_per_artist=0)
        )
        return [row_of[entry.track.track_id] for entry in response.recommendations]

    scores: dict[str, Scores] = {}
    with (
        serve("tag-graph", "recommender", "--data", str(bench.scratch / "bounds-store")) as server,
        Client(server.address) as client,
    ):
        run_command(*importing(server.address, bench.scratch, *paths))
        run_command("train", "--address", server.address)
        await_replicas(client, client.statistics().revision)
        with threadpoolctl.threadpool_limits(1):
            measure({_BLEND: blend} | peers)
            _lift_bounds(client, *seen.shape)
            measure({"Blend, bounds lifted": blend})
