"""The blend's short cuts in finding candidates never end a list early, or drop a loan that counts."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from deepcuts_core.kernels.arrays import frozen, texts
from deepcuts_recommender.rankers.blend.features import LoadedSources
from deepcuts_recommender.rankers.blend.heads import Head
from deepcuts_recommender.rankers.blend.model import Blend
from deepcuts_recommender.rankers.blend.model import Model as BlendModel
from deepcuts_recommender.rankers.blend.queries import likes_and_dislikes
from deepcuts_recommender.rankers.blend.ranker import BlendRanker
from deepcuts_recommender.rankers.blend.source import Context, Query, Retrieval
from deepcuts_recommender.rankers.blend.sources.als import AlsSource
from deepcuts_recommender.rankers.blend.sources.content import ContentSource
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.ranker import Allowed, Intent, WeightedSeeds
from deepcuts_recommender.rankers.stand_ins import with_stand_ins
from tests.harness.in_process import catalogue_from
from tests.reference.catalogue import BLANK_TRACK, Model

TRACKS = 500


@pytest.fixture(scope="module")
def corpus():
    """All are rock but the first. The second is its artist's only other track."""
    model, ids = Model(), [f"{number:03}" for number in range(TRACKS)]
    model.tracks = dict.fromkeys(ids, BLANK_TRACK) | dict.fromkeys(ids[:2], BLANK_TRACK | {"artist": "Nina"})
    model.tags = {track: {"rock": 100} for track in ids[1:]}
    return Corpus.of(catalogue_from(model), None)


@pytest.mark.parametrize(("source", "feature"), [(AlsSource(), "score"), (ContentSource(), "mean_cosine")])
@pytest.mark.parametrize("count", [121, 400])
def test_one_source_alone_gives_as_many_tracks_as_are_asked_for(corpus, source, feature, count):
    values = pa.FixedSizeListArray.from_arrays(
        np.random.default_rng(0).integers(1, 99, 4 * TRACKS, np.int8), 4
    )
    tables = {"factors": pa.table({"scale": np.full(TRACKS, 1e-3, np.float32), "values": values})}
    model = BlendModel(texts([]), (source,), tables, Head(terms={f"{source.name}.{feature}": 1.0}))
    sources = LoadedSources.load([source], tables, Context(corpus, np.arange(TRACKS, dtype=np.int32)))
    ranker = BlendRanker(Blend(model, sources, {}), Intent.MIX, WeightedSeeds({7: 1.0}), 0.5)
    assert len(ranker.top(count, Allowed.among(corpus.living)).rows) == count


@pytest.mark.parametrize("excluded", [0, 2800])
def test_content_finds_many_tracks_even_if_all_that_it_reaches_first_are_excluded(excluded):
    model, ids = Model(), list(map(str, range(3600)))
    model.tracks, model.tags = dict.fromkeys(ids, BLANK_TRACK), {track: {"rock": 100} for track in ids[1:]}
    corpus = Corpus.of(catalogue_from(model), None)
    rock = corpus.catalogue.graph.rows("rock")
    query = Query(frozen(rock[:1].copy()), np.ones(1))
    search = ContentSource().search(None, Context(corpus, rock[:0]), query)
    (rows,) = search.retrieve(Retrieval(corpus, 700, Allowed.among(corpus.living).without(rock[:excluded])))
    assert len(set(rows.tolist()) & set(rock[excluded:].tolist())) == 700


@pytest.mark.parametrize(("weight", "borrows"), [(0.1, True), (0.01, False), (-0.01, True)])
def test_a_like_that_hardly_counts_borrows_nothing(corpus, weight, borrows):
    untagged, lender, other = corpus.catalogue.rows(["000", "001", "007"])
    assert (lender in with_stand_ins(corpus, {untagged: weight, other: 1.0}, few_listeners=20)) == borrows


@pytest.mark.parametrize(
    ("intent", "listeners", "borrows"),
    [(Intent.MIX, 2, True), (Intent.MIX, 3, False), (Intent.NEXT, 3, True), (Intent.NEXT, 20, False)],
)
def test_a_seed_with_enough_listeners_borrows_nothing(corpus, intent, listeners, borrows):
    untagged, lender = corpus.catalogue.rows(["000", "001"])
    popularity = replace(corpus.popularity, listeners=np.full(TRACKS, listeners, np.int32))
    seeds = WeightedSeeds({untagged: 1.0})
    query, _ = likes_and_dislikes(replace(corpus, popularity=popularity), intent, seeds)
    assert (lender in query.seeds) == borrows
