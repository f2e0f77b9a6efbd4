"""How much a list resembles its seed, by tags alone."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.kernels.arrays import Floats, owners
from deepcuts_core.metrics.ranking import FIRST_SCREEN


def likeness(catalogue: Catalogue, seeds: Sequence[int], lists: Sequence[Sequence[int]]) -> Floats:
    """The mean cosine between the tag TF-IDF vectors of each seed and its top ten.

    It is NaN for a seed without tags. A result without tags counts as 0.
    """
    tops = [ranked[:FIRST_SCREEN] for ranked in lists]
    sizes, idf = np.array(list(map(len, tops))), catalogue.graph.idf(catalogue.track_count)

    def vectors(rows: Sequence[int]) -> tuple[sparse.csr_array, Floats]:
        # A track's TF is its weight over its highest, which a cosine cancels.
        starts, tags, weights = catalogue.graph.of_tracks(rows)
        matrix = sparse.csr_array((weights * idf[tags], tags.copy(), starts), shape=(len(rows), len(idf)))
        return matrix, np.sqrt(matrix.multiply(matrix).sum(axis=1))

    (asked, seed_norms), (found, norms) = vectors(seeds), vectors([row for top in tops for row in top])
    cases = owners(sizes)
    cosines = asked[cases].multiply(found).sum(axis=1) / np.maximum(seed_norms[cases] * norms, 1e-300)
    return np.where(seed_norms > 0, np.bincount(cases, cosines, len(tops)) / np.maximum(sizes, 1), np.nan)
