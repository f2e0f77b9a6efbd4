"""`deepcuts train`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, get_args

from deepcuts import Client
from deepcuts.client import IntentName
from deepcuts_cli.connecting import await_replicas, connect
from deepcuts_cli.options import Address, AsJson, PublishNothing
from deepcuts_cli.output import print_json, print_table, progress, say

if TYPE_CHECKING:
    from deepcuts_core.metrics.ranking import Estimate
    from deepcuts_recommender.training.job import Training

_TITLES = {
    "similar": "Similar: the top 30 from one track of {:,} held-out listeners and playlists",
    "mix": "Mix: the top 30 for {:,} held-out listeners and playlists",
    "next": "Next: the top 20 for {:,} held-out plays",
}


def train(
    dry_run: PublishNothing = False,
    json: AsJson = False,
    address: Address = None,
) -> None:
    """Learn the blend from listens and playlists, validate it, and publish it."""
    with connect(address, "tag_graph") as client:
        training = train_with_progress(client, publish=not dry_run, logged=True)
    if json:
        print_json(_as_json(training))
        return
    print_validation(training)
    if training.revision is None:
        say("Dry run: nothing was published.")
        return
    lost = [intent for intent in get_args(IntentName) if intent not in training.defaults]
    if not lost:
        outcome = "The blend is now the default algorithm."
    elif not training.defaults:
        outcome = "The tag cosine did better, and stays the default."
    else:
        outcome = (
            f"The blend is now the default algorithm for {' and '.join(training.defaults)}. "
            f"The tag cosine did better for {' and '.join(lost)}."
        )
    say(f"Published as revision {training.revision}. {outcome}")


def train_with_progress(
    client: Client, *, publish: bool = True, examples: int | None = None, logged: bool = False
) -> Training:
    from deepcuts_recommender.training.fitting import EXAMPLES
    from deepcuts_recommender.training.job import train

    with progress("Training", logged=logged) as report:
        training = train(client.tag_graph, publish=publish, examples=examples or EXAMPLES, progress=report)
        if training.revision is not None:
            report("Waiting for the replicas")
            await_replicas(client, training.revision)
    return training


def _estimates(training: Training) -> dict[str, dict[str, dict[str, Estimate]]]:
    """By intent, ranker and metric."""
    from deepcuts_core.metrics.ranking import estimate

    return {
        intent: {
            name: {metric: estimate(one) for metric, one in own.items()} for name, own in rankers.items()
        }
        for intent, rankers in training.intents.items()
    }


def _as_json(training: Training) -> dict[str, object]:
    intents = {
        intent: {
            name: {metric.lower().replace(" ", "_"): _known(one._asdict()) for metric, one in row.items()}
            for name, row in rankers.items()
        }
        for intent, rankers in _estimates(training).items()
    }
    plain = {name: value for name, value in vars(training).items() if name != "fit"}
    return plain | {"intents": intents, "scores": intents["mix"], "is_default": "mix" in training.defaults}


def _known(values: dict[str, float]) -> dict[str, float | None]:
    """JSON has no NaN."""
    return {name: None if math.isnan(value) else value for name, value in values.items()}


def print_validation(training: Training) -> None:
    for intent, rankers in _estimates(training).items():
        metrics = next(iter(training.intents[intent].values()))
        say(f"{_TITLES[intent].format(len(next(iter(metrics.values()))))}, with 95% intervals:")
        rows = [(name, *map(_shown, row.values())) for name, row in rankers.items()]
        print_table(("Ranker", *metrics), rows)
    if "next" not in training.intents:
        say("Nothing held out has an order, so the next track could not be validated.", "dim")
    for caveat in training.caveats:
        say(caveat, "dim")


def _shown(one: Estimate) -> str:
    return "-" if math.isnan(one.value) else f"{one.value:.3f} ({one.low:.3f}–{one.high:.3f})"
