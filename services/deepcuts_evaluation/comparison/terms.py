"""What the comparison's measures and rankers are, for a reader who has only the report."""

from collections.abc import Iterable

from deepcuts_core.metrics.intents import HITS, LIKENESS, MRR, NDCG, RECALL, TAIL_RECALL
from deepcuts_core.metrics.ranking import NEXT_CUTOFF

_TERMS = {
    NDCG: "Accuracy, from 0 to 1. A list scores for each hidden track that it finds, and more if that is "
    "near the top. Higher is better.",
    RECALL: "The share of the hidden tracks that the list finds. Higher is better.",
    TAIL_RECALL: "Recall of the less known tracks: those outside the hits that take half of all listens.",
    "Novelty": "How little known the recommended tracks are, in bits. One more bit means half as many "
    "listeners. Random tracks score well, so read it beside accuracy.",
    "Coverage": "The share of the catalogue that appears in any list.",
    LIKENESS: "How alike the tags of the seed and of its top ten are, from 0 to 1. Higher is better.",
    "Top 20's share": "The share of all top-ten places that the 20 most recommended tracks take. Near 1, "
    "every seed gets the same list.",
    MRR: "Mean reciprocal rank: 1 if the track that really followed comes first, ½ if it is second, and so "
    f"on, or 0 if it is not in the top {NEXT_CUTOFF}. Higher is better.",
    HITS: f"How often the track that really followed is in the top {NEXT_CUTOFF}. Higher is better.",
    "Blend": "deepcuts' trained ranker, which learns from listening and tags. Its discovery runs from the "
    "best-known tracks (0) to deep cuts (1), and is 0.5 by default.",
    "Tag cosine": "Tracks with similar tags, genres and artists. It needs no training.",
    "TF traversal": "A walk from the seeds through their strongest tags.",
    "TF-IDF traversal": "The same walk, preferring rare tags.",
    "ALS": "Matrix factorisation by alternating least squares, the usual baseline.",
    "Item neighbours": "Tracks that share listeners or playlists with the seeds.",
    "Playlist neighbours": "The tracks of the listeners and playlists that are most like the seeds.",
    "RP3beta": "A random walk from the seeds through listeners and playlists that holds back the hits.",
    "EASE": "A linear model that predicts each track from all the others.",
    "Sequential rules": "Tracks that often followed the seeds.",
}


def explained(names: Iterable[str]) -> dict[str, str]:
    return {name: _TERMS[name] for name in names if name in _TERMS}
