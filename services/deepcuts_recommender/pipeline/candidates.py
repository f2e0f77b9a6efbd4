"""A ranker's results as a stream of batches, which goes on for as long as re-ranking wants more."""

from collections.abc import Callable, Iterator

from deepcuts_core.kernels.arrays import Ints
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, Ranker

_LARGEST_BATCH = 2**16


class Candidates:
    """One batch is nearly always enough. `refused` gives rows that a further one need not offer."""

    def __init__(
        self, ranker: Ranker, allowed: Allowed, count: int, refused: Callable[[], list[Ints]]
    ) -> None:
        self._ranker, self._count, self._refused = ranker, count, refused
        # Once the stream has run dry: what is allowed, without all that was offered.
        self._rest = allowed

    def followed_by(self, ranker: Callable[[], Ranker]) -> Iterator[Ranked]:
        """Another ranker's stream of the remaining rows. Read it only once this one has run dry."""
        yield from Candidates(ranker(), self._rest, self._count, self._refused)

    def __iter__(self) -> Iterator[Ranked]:
        count = self._count
        while True:
            ranked = self._ranker.top(count, self._rest)
            yield ranked
            if len(ranked.rows) < count:
                self._rest = self._rest.without(ranked.rows)
                return
            self._rest, count = (
                self._rest.without(ranked.rows, *self._refused()),
                min(2 * count, _LARGEST_BATCH),
            )
