"""All that a request reads, at one revision. The replica swaps in a new view after each batch of edits."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from deepcuts_core.catalogue import snapshot
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.vector_index.index import INDEX_PARTS
from deepcuts_recommender.pipeline.credits import Credits
from deepcuts_recommender.rankers.blend.model import Blend, load_blend
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.ranker import Allowed
from deepcuts_recommender.rankers.themes.playlists import TitledPlaylists

PARTS = snapshot.GRAPH_PARTS | snapshot.TRAIT_PARTS | snapshot.FACET_PARTS | snapshot.BASKET_PARTS
# An edit that leaves a track's genres and attributes alone is indexed with those that it had.
PARTS |= {"genres", "attributes"} | snapshot.HISTORY_PARTS | {"arrival_times"}
PARTS |= snapshot.EMBEDDED_TRACK_PARTS | INDEX_PARTS


@dataclass(frozen=True)
class View:
    corpus: Corpus
    # Until a ranker is trained, this one can only say what plays next.
    loaded_blend: Blend
    playlists: TitledPlaylists
    # What recent filters allowed.
    filtered: dict[Hashable, Allowed] = field(default_factory=dict)
    # For some of those, whether few listeners have played most of their tracks.
    unplayed: dict[Hashable, bool] = field(default_factory=dict)

    @property
    def catalogue(self) -> Catalogue:
        return self.corpus.catalogue

    @property
    def blend(self) -> Blend | None:
        """The trained one."""
        return self.loaded_blend if self.loaded_blend.model.mix else None


def prepare(catalogue: Catalogue, before: View | None) -> View:
    """`before` is a view from which edits alone lead to this catalogue. Its work is reused."""
    corpus = Corpus.of(catalogue, before.corpus if before else None)
    if not before:
        Credits(corpus).read_ahead(corpus.popularity.listeners + corpus.popularity.tag_counts)
    blend = before.loaded_blend if before else load_blend(corpus)
    playlists = TitledPlaylists.of(catalogue, before.playlists if before else None)
    return View(corpus, blend.following(corpus), playlists)
