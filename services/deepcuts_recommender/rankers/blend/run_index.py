"""The runs of a catalogue, indexed by track or by artist, and kept current through edits."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.runs import Runs, live_runs, stored_runs
from deepcuts_core.kernels.arrays import Ints, Longs, Mask, frozen
from deepcuts_recommender.rankers.blend.transitions import END_OF_RUN, Occurrences, Transitions, marked
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.ranker import HISTORY_DECAY

_NO_RUNS = frozen(np.array([END_OF_RUN], np.int32))


@dataclass(frozen=True)
class RunIndex:
    occurrences: Occurrences
    # By item: how often the stored runs have it.
    plays: Longs
    # By basket: an erased listener or a replaced playlist. Edits only ever add to the names behind it.
    hidden: Mask
    hidden_names: int = 0
    # The runs that edits have added: by owner, what they were made from and their marked items as bytes.
    live: Mapping[tuple[str, str], tuple[object, bytes]] = field(default_factory=dict)
    recent: Ints = field(default_factory=lambda: _NO_RUNS)

    @classmethod
    def load(cls, corpus: Corpus, items: Ints | None, item_count: int, most: int) -> "RunIndex":
        """`items` has the item of each row. Without it, rows are the items."""
        runs = corpus.training_runs or stored_runs(corpus.catalogue)
        own = runs.rows if items is None else items[runs.rows]
        baskets = sum(len(baskets.names) for baskets in corpus.catalogue.baskets.values())
        hidden = np.zeros(max(baskets, int(runs.baskets.max(initial=0)) + 1), np.bool_)
        plays = np.bincount(own[own >= 0], minlength=item_count)
        return cls(Occurrences.of(runs, own, np.minimum(plays, most)), plays, frozen(hidden))

    def following(self, catalogue: Catalogue, items: Ints | None) -> "RunIndex":
        live, changed = {}, False
        for owner, (origin, runs_of) in live_runs(catalogue).items():
            if (known := self.live.get(owner)) is None or known[0] is not origin:
                known, changed = (origin, _as_bytes(runs_of(origin), items)), True
            live[owner] = known
        after = self._hiding(catalogue)
        if not changed and len(live) == len(self.live):
            return after
        recent = b"".join([_NO_RUNS.tobytes(), *(data for _, data in live.values())])
        return replace(after, live=live, recent=np.frombuffer(recent, np.int32))

    def _hiding(self, catalogue: Catalogue) -> "RunIndex":
        erased, replaced = catalogue.overlay.erased_listeners, catalogue.overlay.playlists
        if len(erased) + len(replaced) == self.hidden_names:
            return self
        listeners, playlists = catalogue.baskets["listeners"].names, catalogue.baskets["playlists"].names
        hidden = np.zeros_like(self.hidden)
        for names, first, gone in ((listeners, 0, erased), (playlists, len(listeners), replaced)):
            hidden[[first + number for number in map(names.number, gone) if number is not None]] = True
        return replace(self, hidden=frozen(hidden), hidden_names=len(erased) + len(replaced))

    @property
    def is_empty(self) -> bool:
        return not len(self.occurrences.places) and len(self.recent) == 1

    def plays_of(self, items: Ints) -> Longs:
        """0 for no item, and for one that the stored runs do not know."""
        known = (items >= 0) & (items < len(self.plays))
        return np.where(known, self.plays.take(items, mode="clip") if len(self.plays) else 0, 0)

    def around(self, history: Ints, item_count: int) -> Transitions:
        return Transitions.around(
            self.occurrences, self.hidden, self.recent, history, HISTORY_DECAY, item_count
        )


def _as_bytes(runs: Runs, items: Ints | None) -> bytes:
    return marked(runs, runs.rows if items is None else items[runs.rows])[1:].tobytes()
