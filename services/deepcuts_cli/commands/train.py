"""`deepcuts train`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from deepcuts import Client
from deepcuts_cli.connecting import await_replicas, connect
from deepcuts_cli.options import Address, AsJson, PublishNothing
from deepcuts_cli.output import print_json, print_table, progress, say

if TYPE_CHECKING:
    from deepcuts_core.metrics.ranking import Estimate
    from deepcuts_recommender.training.job import Training


def train(
    dry_run: PublishNothing = False,
    json: AsJson = False,
    address: Address = None,
) -> None:
    """Learn the blend from listens and playlists, validate it, and publish it."""
    with connect(address, "tag_graph") as client:
        training = train_with_progress(client, publish=not dry_run)
    if json:
        scores = {
            name: {metric: _known(one._asdict()) for metric, one in row.items()}
            for name, row in _estimates(training).items()
        }
        print_json({**vars(training), "scores": scores})
        return
    print_validation(training)
    if training.revision is None:
        say("Dry run: nothing was published.")
    elif training.is_default:
        say(f"Published as revision {training.revision}. The blend is now the default algorithm.")
    else:
        say(f"Published as revision {training.revision}. The tag cosine did better, and stays the default.")


def train_with_progress(client: Client, *, publish: bool = True, examples: int | None = None) -> Training:
    from deepcuts_recommender.training.fitting import EXAMPLES
    from deepcuts_recommender.training.job import train

    with progress("Training") as report:
        training = train(client.tag_graph, publish=publish, examples=examples or EXAMPLES, progress=report)
        if training.revision is not None:
            await_replicas(client, training.revision)
    return training


def _estimates(training: Training) -> dict[str, dict[str, Estimate]]:
    from deepcuts_core.metrics.ranking import estimate

    return {
        name: {metric: estimate(values) for metric, values in scores._asdict().items()}
        for name, scores in training.scores.items()
    }


def _known(values: dict[str, float]) -> dict[str, float | None]:
    """JSON has no NaN."""
    return {name: None if math.isnan(value) else value for name, value in values.items()}


def print_validation(training: Training) -> None:
    say(f"The top 30 for {training.held_out:,} held-out listeners and playlists, with 95% intervals:")
    rows = [
        (
            name,
            *(
                "-" if math.isnan(value) else f"{value:.3f} ({low:.3f}–{high:.3f})"
                for value, low, high in row.values()
            ),
        )
        for name, row in _estimates(training).items()
    ]
    print_table(("Ranker", "NDCG", "Recall", "Tail recall"), rows)
