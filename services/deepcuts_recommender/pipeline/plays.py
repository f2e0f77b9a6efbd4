"""What plays and skips, in their order, count for when the question is what plays next."""

from collections.abc import Sequence
from typing import NamedTuple

from deepcuts_recommender.rankers.ranker import HISTORY_DECAY

# Of recent tracks or a listener's run. Earlier ones would count for next to nothing.
TRACKS_FOLLOWED = 50
# A skip counts half as much as a play, and fades more slowly, so that what was skipped stays away.
_SKIP_WEIGHT = 0.5
_SKIP_DECAY = 0.85
# All skips together count at most this share of the likes. More would leave nothing to play.
_MOST_SKIP_SHARE = 0.4


class Play(NamedTuple):
    row: int
    # Below 0 for a skip.
    weight: float = 1.0


def weigh_plays(plays: Sequence[Play]) -> tuple[list[int], dict[int, float]]:
    """The rows that were played, in order, and each row's weight.

    The last word on a track holds, so one that was skipped and then played counts as played.
    """
    is_liked = {row: weight > 0 for row, weight in plays}
    history: list[int] = []
    weights = dict.fromkeys(is_liked, 0.0)
    for age, (row, weight) in enumerate(reversed(plays)):
        if weight > 0 and is_liked[row]:
            weights[row] += weight * HISTORY_DECAY ** len(history)
            history.append(row)
        elif weight < 0 and not is_liked[row]:
            weights[row] += weight * _SKIP_WEIGHT * _SKIP_DECAY**age
    return history[::-1], weights


def with_skips_bounded(weights: dict[int, float], liked_tags: float) -> dict[int, float]:
    most = _MOST_SKIP_SHARE * (liked_tags + sum(weight for weight in weights.values() if weight > 0))
    against = -sum(weight for weight in weights.values() if weight < 0)
    if against <= most:
        return weights
    return {row: weight * most / against if weight < 0 else weight for row, weight in weights.items()}
