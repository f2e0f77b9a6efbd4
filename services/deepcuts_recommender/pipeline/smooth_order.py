"""Orders a page so that each track is like the one before."""

import numpy as np

from deepcuts_recommender.rankers.corpus import Corpus

_MOST_PASSES = 20


def smooth_order(corpus: Corpus, rows: list[int], *, by_embedding: bool) -> list[int]:
    """Places in `rows`, starting with the first: nearest neighbours, and then 2-opt."""
    if len(rows) < 3:
        return list(range(len(rows)))
    if by_embedding:
        embeddings = corpus.vector_space.vectors(np.array(rows, np.int32))
        cosines = embeddings @ embeddings.T
    else:
        vectors = corpus.profiles.vectors(rows)
        cosines = corpus.profiles.cosines(vectors, vectors)
    # One more track, like no other, stands for the end of the page.
    alike = np.pad(cosines, (0, 1))
    path, left = [0], list(range(1, len(rows)))
    while left:
        path.append(left.pop(int(alike[path[-1], left].argmax())))
    order = np.array([*path, len(rows)])
    for _ in range(_MOST_PASSES):
        before = order.copy()
        for first in range(1, len(rows) - 1):
            lasts, nexts = order[first:-1], order[first + 1 :]
            gains = alike[order[first - 1], lasts] + alike[order[first], nexts] - alike[lasts, nexts]
            last = first + int(gains.argmax())
            if gains[last - first] > alike[order[first - 1], order[first]] + 1e-6:
                order[first : last + 1] = order[first : last + 1][::-1]
        if (order == before).all():
            break
    places: list[int] = order[:-1].tolist()
    return places
