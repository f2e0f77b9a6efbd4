"""How well the blend answers each intent over gRPC, beside rivals that are tuned on data of their own.

The server never sees what is held out, and the rivals learn from the server's own catalogue.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import threadpoolctl
from scipy import sparse

from benchmarks.quality import shown
from benchmarks.splits import Split, own_rule
from benchmarks.stack import Bench
from benchmarks.trained import say, trained
from deepcuts import HEARD_ALLOW, HEARD_ONLY, Client, Filter, Seed
from deepcuts.client import AlgorithmName, IntentName
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.runs import Runs
from deepcuts_core.kernels.arrays import Ints, owners
from deepcuts_core.metrics import holdout, replays
from deepcuts_core.metrics.holdout import Case, Contender
from deepcuts_core.metrics.intents import (
    HITS,
    LIKENESS,
    MIX,
    MRR,
    NDCG,
    NEXT,
    SIMILAR,
    TAIL_RECALL,
    Judge,
    Values,
    cases_by_intent,
    merit,
    next_cases,
)
from deepcuts_core.metrics.listening import Listening
from deepcuts_core.metrics.ranking import CUTOFF, FIRST_SCREEN, estimate, top_share
from deepcuts_core.metrics.rivals.tuning import fit_rivals
from deepcuts_core.replica.source import RemoteSource, current_log, load_catalogue
from deepcuts_recommender.pipeline.algorithms import Algorithm
from deepcuts_recommender.pipeline.view import PARTS
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.training import contenders
from deepcuts_recommender.training.fitting import Fit

_NEXT_CASES = 5000
_BASKET_CASES = 2000
_MOST_DRAWS = 8
# By data set. Any other is asked every intent that it can be.
_INTENTS = {"hetrec": (MIX,), "nowplaying": (NEXT,), "scrobbles": (NEXT,)}
# Each source that is left out costs a training of the networks.
_WITH_SOURCES_LEFT_OUT = ("radio",)
_LEFT_OUT_CASES = 2000
_DIAL = (0.0, 0.35)
_BLEND = "Blend"


@dataclass(frozen=True)
class _Server:
    client: Client
    catalogue: Catalogue

    def rows(
        self,
        seeds: Sequence[str | Seed],
        filter_: Filter,
        intent: IntentName | None = None,
        algorithm: AlgorithmName | None = None,
        discovery: float | None = None,
    ) -> list[int]:
        response = self.client.recommend(
            seeds, intent=intent, algorithm=algorithm, discovery=discovery, filter=filter_, page_size=CUTOFF
        )
        return self.catalogue.rows(entry.track.track_id for entry in response.recommendations)

    def contender(self, intent: IntentName, algorithm: AlgorithmName, discovery: float | None) -> Contender:
        lifted = Filter(max_per_artist=0)
        if intent == NEXT:
            lifted = Filter(max_per_artist=0, one_version=False, heard=HEARD_ALLOW)

        def rank(seeds: Ints) -> list[int]:
            track_ids = [self.catalogue.track_ids[row] for row in seeds.tolist()]
            return self.rows(track_ids, lifted, intent, algorithm, discovery)

        return Contender.one_by_one(rank)

    def contenders(self, intent: str) -> dict[str, Contender]:
        if intent == NEXT:
            return {_BLEND: self.contender("next", "blend", 0.0)}
        if intent == MIX:
            return {
                f"{_BLEND}, discovery 0": self.contender("mix", "blend", 0.0),
                _BLEND: self.contender("mix", "blend", None),
            }
        return {
            "Tag cosine": self.contender("similar", "tag-cosine", None),
            _BLEND: self.contender("similar", "blend", None),
        }


def _cases(label: str, held_out: Split, runs: Runs, track_count: int) -> dict[str, list[Case]]:
    """Each case names its listener or playlist, over which intervals are resampled."""
    rng, cases, intents = np.random.default_rng(0), {}, _INTENTS.get(label, (SIMILAR, MIX, NEXT))
    if MIX in intents:
        entries = np.ones(len(runs.rows)), (runs.baskets[owners(runs.sizes)], runs.rows)
        baskets = sparse.csr_array(entries, shape=(runs.baskets.max() + 1, track_count))
        long_enough = np.flatnonzero(np.diff(baskets.indptr) >= holdout.LEAST_TRACKS).tolist()
        drawn = [holdout.draw_case(baskets, one, rng) for one in (long_enough * _MOST_DRAWS)[:_BASKET_CASES]]
        cases = cases_by_intent(drawn, runs.where(np.zeros(len(runs.baskets), np.bool_)), len(drawn), rng)
    if held_out.is_ordered:
        plays = [
            case
            for at, (basket, size) in enumerate(zip(runs.baskets.tolist(), runs.sizes.tolist(), strict=True))
            for case in next_cases(
                runs._replace(starts=np.array([0, size]), rows=runs.run(at)), size, rng, basket
            )
        ]
        cases[NEXT] = [plays[at] for at in rng.permutation(len(plays))[:_NEXT_CASES]]
    return {intent: own for intent, own in cases.items() if intent in intents}


def _unplayed_as_misses(cases: Sequence[Case], seen: Listening) -> list[Case]:
    """A log's catalogue has such a track only because it is played later, which gives the answer away."""
    played = np.bincount(seen.baskets.indices, minlength=seen.baskets.shape[1]) > 0
    return [case._replace(relevant=case.relevant[played[case.relevant]]) for case in cases]


def _record(
    bench: Bench,
    server: _Server,
    intent: str,
    cases: Sequence[Case],
    judge: Judge,
    rivals: Mapping[str, Contender],
) -> None:
    lists = {name: one.lists(cases) for name, one in {**rivals, **server.contenders(intent)}.items()}
    scores = {name: judge.scores(intent, cases, own) for name, own in lists.items()}
    groups = np.array([case.basket for case in cases], np.int32)

    def cells(own: Values, metric: str, *, with_ratio: bool = True) -> dict[str, str]:
        best = max((scores[name][metric] for name in rivals), key=np.nanmean)
        ratio = {f"{metric} ÷ best rival's": shown(estimate(own[metric], best, groups), 2)}
        return {metric: shown(estimate(own[metric], groups=groups), 3)} | (ratio if with_ratio else {})

    for name, own in scores.items():
        key = {"Data": bench.label, "Ranker": name}
        if intent == NEXT:
            bench.record("next", key, cells(own, MRR) | cells(own, HITS))
        elif intent == MIX:
            row = cells(own, NDCG) | {"÷ ALS": shown(estimate(own[NDCG], scores["ALS"][NDCG], groups), 2)}
            bench.record("mix", key, row | cells(own, TAIL_RECALL, with_ratio=False))
        else:
            row = cells(own, LIKENESS, with_ratio=False) | cells(own, NDCG, with_ratio=False)
            row["Top 20's share"] = f"{top_share(lists[name]):.1%}"
            row["Changed by the dial"] = _changed_by_dial(server, cases) if name == _BLEND else ""
            bench.record("similar", key, row)
        if name in rivals and rivals[name].settings:
            key = {"Data": bench.label, "Intent": intent, "Rival": name}
            bench.record("rivals' settings", key, {"Settings": rivals[name].settings})
    counts = {"Cases": f"{len(cases):,}", "Listeners or playlists": f"{len(set(groups.tolist())):,}"}
    bench.record("intent cases", {"Data": bench.label, "Intent": intent}, counts)
    if intent == SIMILAR:
        print(
            f"{np.isnan(scores[_BLEND][LIKENESS]).mean():.1%} of the seeds have no tags, and so no likeness."
        )
    print(f"Best for {intent}: {max(scores, key=lambda name: merit(intent, scores[name]))}.", flush=True)


def _changed_by_dial(server: _Server, cases: Sequence[Case]) -> str:
    """The share of top tens that gain a track, and in brackets of those that differ at least in order."""
    lists = (server.contender("similar", "blend", discovery).lists(cases[:1000]) for discovery in _DIAL)
    tops = [(one[:FIRST_SCREEN], other[:FIRST_SCREEN]) for one, other in zip(*lists, strict=True)]
    gained, moved = np.mean([(set(one) != set(other), one != other) for one, other in tops], axis=0)
    return f"{gained:.0%} ({moved:.0%})"


def _record_replays(
    bench: Bench, server: _Server, runs: Runs, user_ids: Sequence[str], asked_at: int
) -> None:
    cases = replays.replay_cases(runs, asked_at, _BASKET_CASES)
    heard = Filter(max_per_artist=0, one_version=False, heard=HEARD_ONLY)
    lists = [server.rows([Seed(user_id=user_ids[case.basket])], heard) for case in cases]
    scores = replays.score_replays(cases, {"deepcuts": lists})
    for name, own in scores.items():
        row = {
            NDCG: shown(estimate(own), 3),
            "÷ halved counts": shown(estimate(own, scores[replays.HALVED]), 2),
        }
        bench.record("replays", {"Data": bench.label, "Ranker": name}, row)
    counts = {"Cases": f"{len(cases):,}", "Listeners or playlists": f"{len(cases):,}"}
    bench.record("intent cases", {"Data": bench.label, "Intent": "replays"}, counts)


def _record_left_out(
    bench: Bench, fit: Fit, seen: Listening, cases: Mapping[str, Sequence[Case]], judge: Judge
) -> None:
    """These models are never published, so they and the whole blend run in this process."""
    corpus = Corpus.of(judge.catalogue, None)
    view = fit.view(corpus, seen)
    for intent, without in contenders.sources_left_out(corpus, fit, seen, cases, say).items():
        own, metric = cases[intent][:_LEFT_OUT_CASES], MRR if intent == NEXT else NDCG
        groups = np.array([case.basket for case in own], np.int32)
        whole = judge.scores(intent, own, contenders.served(view, Algorithm.BLEND, intent).lists(own))
        for source, contender in without.items():
            values = judge.scores(intent, own, contender.lists(own))
            row = {
                f"{intent.capitalize()}: {one}": shown(estimate(values[one], whole[one], groups), 2)
                for one in ((metric, LIKENESS) if intent == SIMILAR else (metric,))
            }
            bench.record("sources left out", {"Data": bench.label, "Without": source}, row)


def run(bench: Bench) -> None:
    held_out, _, client, training = trained(bench, own_rule(bench.data))
    with threadpoolctl.threadpool_limits(1):
        source = RemoteSource(client.tag_graph)
        catalogue = load_catalogue(source, current_log(source), PARTS)
        server, seen = _Server(client, catalogue), Listening.of(catalogue)
        row_of = {catalogue.track_ids[row]: row for row in range(len(catalogue.track_ids))}
        cases = _cases(bench.label, held_out, held_out.runs(row_of)[0], len(row_of))
        if NEXT in cases:
            cases[NEXT] = _unplayed_as_misses(cases[NEXT], seen)
        judge = Judge.of(catalogue, seen)
        rivals = fit_rivals(seen, cases, judge, progress=say)
        print(f"The blend is the default for: {', '.join(training.defaults)}.")
        if rivals.caveats:
            key = {"Data": bench.label, "Intent": "any", "Rival": "EASE"}
            bench.record("rivals' settings", key, {"Settings": " ".join(rivals.caveats)})
        for intent, own in cases.items():
            say(f"Ranking for {intent}")
            _record(
                bench,
                server,
                intent,
                own,
                judge,
                contenders.baselines(training.fit) | rivals.contenders[intent],
            )
        if held_out.time is not None:
            _record_replays(bench, server, *held_out.runs(row_of, whole=True), held_out.time)
        # The last step is slow, and these figures need not wait for it.
        bench.publish()
        if bench.label in _WITH_SOURCES_LEFT_OUT:
            _record_left_out(bench, training.fit, seen, cases, judge)
