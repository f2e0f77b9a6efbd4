"""Keeps the best few of many scored rows, for use inside kernels."""

from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, TieKeys
from deepcuts_core.kernels.jit import inlined, kernel


class TopKHeap(NamedTuple):
    """A heap with its worst entry first. A higher score wins, and then a lower tie."""

    scores: Floats
    ties: TieKeys
    rows: Ints


@kernel
def empty_heap(size: int) -> TopKHeap:
    return TopKHeap(np.full(size, -np.inf), np.zeros(size, np.uint64), np.full(size, -1, np.int32))


@kernel
def beats(score: float, tie: np.uint64, other_score: float, other_tie: np.uint64) -> bool:
    return score > other_score or (score == other_score and bool(tie < other_tie))


@inlined
def replace_worst(heap: TopKHeap, size: int, score: float, tie: np.uint64, row: int) -> None:
    scores, ties, rows = heap
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and beats(scores[child], ties[child], scores[child + 1], ties[child + 1]):
            child += 1
        if not beats(score, tie, scores[child], ties[child]):
            break
        scores[at], ties[at], rows[at] = scores[child], ties[child], rows[child]
        at = child
    scores[at], ties[at], rows[at] = score, tie, row


@kernel
def ranked(heap: TopKHeap) -> tuple[Ints, Floats]:
    """The rows and their scores, best first. This uses the heap up."""
    scores, ties, rows = heap
    for last in range(len(rows) - 1, 0, -1):
        worst_score, worst_row = scores[0], rows[0]
        replace_worst(heap, last, scores[last], ties[last], rows[last])
        scores[last], rows[last] = worst_score, worst_row
    filled = 0
    while filled < len(rows) and rows[filled] >= 0:
        filled += 1
    return rows[:filled], scores[:filled]
