"""What bounded work costs in quality and saves in time, for the blend and for ALS, on the same cases."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import threadpoolctl
from pyarrow import parquet

from benchmarks.measuring import cpu_seconds
from benchmarks.mix_cases import DRAWS, draw_cases, long_enough, per_basket
from benchmarks.peers.als import ImplicitAls
from benchmarks.peers.tuned_als import best_settings
from benchmarks.quality import shown
from benchmarks.splits import own_rule
from benchmarks.stack import Bench
from benchmarks.trained import trained
from deepcuts import Client, Filter
from deepcuts_cli.connecting import await_replicas
from deepcuts_core.kernels.arrays import Ints
from deepcuts_core.metrics.holdout import Scores, score_lists
from deepcuts_core.metrics.ranking import estimate, long_tail
from deepcuts_core.replica.publishing import publish_model
from deepcuts_core.replica.source import RemoteSource, current_log, load_parts
from deepcuts_recommender.rankers.blend.model import MODEL_NAME, Model

Rank = Callable[[Ints], Sequence[int]]

_PROBED_SHARES = (0.02, 0.1)
_MOST_BASKETS = 600
_TURNS = 5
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
    server = trained(bench, own_rule(bench.data))
    client, (seen, held_out) = server.client, server.split.baskets(ids)
    cases = draw_cases(held_out, long_enough(held_out)[:_MOST_BASKETS], DRAWS)
    tail = long_tail(np.bincount(seen.indices, minlength=len(ids)).astype(np.int32))
    settings = best_settings(seen)
    bench.record("tuned ALS", {"Data": bench.label}, {"Settings": settings})
    als = settings.train(seen)
    peer = ImplicitAls(als.model)

    def indexed(share: float, seeds: Ints) -> list[int]:
        items = als.data.model_rows[seeds]
        found = peer.indexed(items[items < len(als.model.item_factors)], share)
        rows: list[int] = als.data.catalogue_rows[found].tolist()
        return rows

    def blend(seeds: Ints) -> list[int]:
        response = client.recommend(
            [ids[row] for row in seeds], algorithm="blend", discovery=0, filter=Filter(max_per_artist=0)
        )
        return [row_of[entry.track.track_id] for entry in response.recommendations]

    def measure(rankers: dict[str, Rank]) -> None:
        """In CPU time, and in turns, since another benchmark runs meanwhile."""
        seconds, lists = dict.fromkeys(rankers, 0.0), {name: list[Sequence[int]]() for name in rankers}
        for turn in np.array_split(np.arange(len(cases)), _TURNS):
            for name, rank in rankers.items():
                began = time.process_time() + cpu_seconds(server.process)
                lists[name] += [rank(cases[at].seeds) for at in turn]
                seconds[name] += time.process_time() + cpu_seconds(server.process) - began
        for name in [name for name in rankers if name not in scores]:
            scores[name] = own = per_basket(score_lists(lists[name], cases, tail))
            cells = {
                "NDCG": shown(estimate(own.ndcg), 3),
                "÷ the blend's": shown(estimate(own.ndcg, scores[_BLEND].ndcg), 2),
                "CPU, ms": f"{1000 * seconds[name] / len(cases):.2f}",
                "÷ exact ALS's": f"{seconds[name] / seconds[_EXACT_ALS]:.2f}",
            }
            bench.record("bounds", {"Data": bench.label, "Ranker": name}, cells)

    scores: dict[str, Scores] = {}
    exact: dict[str, Rank] = {_EXACT_ALS: als.recommend}
    approximate = {f"ALS, {share:.0%} of an index": partial(indexed, share) for share in _PROBED_SHARES}
    version = client.replica().ranker_version
    with threadpoolctl.threadpool_limits(1):
        measure({_BLEND: blend, **exact, **approximate})
        _lift_bounds(client, *seen.shape)
        measure({"Blend, bounds lifted": blend, **exact})
    await_replicas(client, client.use_model(version))
