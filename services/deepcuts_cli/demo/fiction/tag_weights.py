"""Tag weights as on Last.fm: votes as a percentage of the track's top tag, so few votes make many ties."""

import numpy as np

from deepcuts_cli.demo.fiction.arrays import Floats, Ints, places

TOP_WEIGHT = 100
# A track's top tag has about 1 + VOTE_SCALE × tags^VOTE_POWER votes.
VOTE_SCALE = 0.035
VOTE_POWER = 1.6
VOTE_SPREAD = 0.8
# The range of the exponent with which votes fall from a track's first tag to its last.
FALL = (0.65, 1.15)
# A track's tags rank by how common they are and how well they fit, give or take this many powers of e.
RANK_NOISE = 3.0
FIT_POWER = 1.5
# On this share of the tracks that have several votes for their top tag, a single vote has weight 0.
ZEROED_SHARE = 0.25
ZEROED_FROM_VOTES = 4


def tag_weights(track: Ints, tag: Ints, fit: Floats, rng: np.random.Generator) -> tuple[Ints, Ints, Ints]:
    """The edges with their weights, by track and then by falling weight."""
    rank_score = np.log(np.bincount(tag)[tag] * fit**FIT_POWER) + rng.normal(0, RANK_NOISE, len(tag))
    # One sort key does for two: the whole part is the track, and the fraction orders its edges.
    order = np.argsort(track + (rank_score.max() - rank_score) / (np.ptp(rank_score) + 1))
    track, tag = track[order], tag[order]

    sizes = np.bincount(track)
    top = np.rint(1 + VOTE_SCALE * sizes**VOTE_POWER * rng.lognormal(0, VOTE_SPREAD, len(sizes)))
    fall = rng.uniform(*FALL, len(sizes))
    votes = np.maximum(1, np.rint(top[track] / (1 + places(sizes)) ** fall[track]))
    zeroed = (rng.random(len(sizes)) < ZEROED_SHARE) & (top >= ZEROED_FROM_VOTES)
    votes[zeroed[track] & (votes == 1)] = 0
    return track, tag, (TOP_WEIGHT * votes // top[track]).astype(np.int64)
