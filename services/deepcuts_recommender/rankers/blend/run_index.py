"""The runs of a catalogue, indexed by track or by artist, and kept current through edits."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.runs import Runs, live_orders, runs_of, stored_runs
from deepcuts_core.kernels.arrays import Ints, Mask, Singles, frozen
from deepcuts_recommender.rankers.blend.transitions import (
    END_OF_RUN,
    Occurrences,
    Sampling,
    Transitions,
    marked,
)
from deepcuts_recommender.rankers.changes import changed_keys
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.ranker import HISTORY_DECAY

_NO_RUNS = np.int32(END_OF_RUN).tobytes()


@dataclass(frozen=True)
class RunIndex:
    occurrences: Occurrences
    # By item: how often the stored runs have it. A 0 at each end stands for the items out of range.
    plays: Singles
    # By basket: an erased listener or a replaced playlist. Edits only ever add to the names behind it.
    hidden: Mask
    hidden_names: int = 0
    # By kind of basket and by name: what edits have added, and its runs' marked items as bytes.
    orders: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    live: Mapping[tuple[str, str], bytes] = field(default_factory=dict)
    # All of those, end to end.
    recent: Ints = field(default_factory=lambda: np.frombuffer(_NO_RUNS, np.int32))

    @classmethod
    def load(cls, corpus: Corpus, items: Ints | None, item_count: int, most: int) -> "RunIndex":
        """`items` has the item of each row. Without it, rows are the items."""
        runs = corpus.training_runs or stored_runs(corpus.catalogue)
        own = runs.rows if items is None else items[runs.rows]
        baskets = sum(len(baskets.names) for baskets in corpus.catalogue.baskets.values())
        hidden = np.zeros(max(baskets, int(runs.baskets.max(initial=0)) + 1), np.bool_)
        plays = np.bincount(own[own >= 0], minlength=item_count)
        padded = frozen(np.pad(plays.astype(np.float32), 1))
        return cls(Occurrences.of(runs, own, np.minimum(plays, most)), padded, frozen(hidden))

    def following(self, catalogue: Catalogue, items: Ints | None) -> "RunIndex":
        orders, erased = live_orders(catalogue), catalogue.overlay.erased_listeners
        changed = {
            (kind, name): _as_bytes(runs_of(own[name]), items)
            for kind, own in orders.items()
            for name in changed_keys(self.orders.get(kind, {}), own)
        }
        changed |= {
            ("listeners", name): b""
            for name in erased
            if name not in orders["listeners"] and self.live.get(("listeners", name))
        }
        after = replace(self._hiding(catalogue), orders=orders)
        if not changed:
            return after
        live = {**self.live, **changed}
        return replace(after, live=live, recent=np.frombuffer(b"".join([_NO_RUNS, *live.values()]), np.int32))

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
        return not len(self.occurrences.places) and not any(self.live.values())

    def plays_of(self, items: Ints) -> Singles:
        """0 for no item, and for one that the stored runs do not know."""
        return self.plays.take(items + 1, mode="clip")

    def around(self, history: Ints, sampling: Sampling, item_count: int) -> Transitions:
        return Transitions.around(
            self.occurrences, self.hidden, self.recent, history, sampling, HISTORY_DECAY, item_count
        )


def _as_bytes(runs: Runs, items: Ints | None) -> bytes:
    return marked(runs, runs.rows if items is None else items[runs.rows])[1:].tobytes()
