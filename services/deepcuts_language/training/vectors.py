"""The thesis's track, playlist and user vectors (its sections 4.5 and 4.6), and their k-means clusters."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.cluster import MiniBatchKMeans
from sklearn.preprocessing import normalize

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.flattening import current_tables
from deepcuts_core.catalogue.names import tie_keys_of
from deepcuts_core.catalogue.totals import is_listening
from deepcuts_core.kernels.arrays import (
    LONG_TEXT,
    Ints,
    Longs,
    Mask,
    Singles,
    encode,
    numbers,
    positions,
    starts_of,
    whole,
)
from deepcuts_core.kernels.hashing import draws
from deepcuts_core.kernels.ordering import order_by
from deepcuts_core.music.text import checksum
from deepcuts_language.methods.inputs.listening import ListeningFeatures
from deepcuts_language.methods.thesis import DIMENSIONS, VECTOR_GROUPS

# The thesis publishes no weights. A listen's weight is ln(1 + plays), adjusted by these.
SAVED_FACTOR = 2.0
HALF_LIFE_DAYS = 90
WINDOW_DAYS = 183
_DAY = 86_400
_MOST_WORDS = 10_000_000
_TRACKS_PER_CLUSTER, _MOST_CLUSTERS = 60, 1000


def listening_vectors(catalogue: Catalogue, *, listeners_stand_in: bool = False) -> ListeningFeatures | None:
    """None without playlists, unless listeners' histories may stand in for them."""
    playlists = current_tables(catalogue, ["playlists"])["playlists"]
    if not len(playlists) and not listeners_stand_in:
        return None
    tables = current_tables(catalogue, ["tracks", "listens"])
    track_ids, listens = whole(tables["tracks"]["track_id"]).cast(LONG_TEXT), tables["listens"]
    listens = listens.filter(is_listening(listens))
    lists, listed = encode(playlists["playlist_id"])[0], positions(playlists["track_id"], track_ids)
    (users, user_ids), heard = encode(listens["user_id"]), positions(listens["track_id"], track_ids)
    if len(playlists):
        order = order_by(lists, numbers(playlists["position"]))
        tracks = _word2vec(lists[order], listed[order], len(track_ids))
    elif len(listens):
        some = np.random.default_rng(0).permutation(_sampled_listens(users, user_ids))
        some = some[order_by(users[some])]
        tracks = _word2vec(users[some], heard[some], len(track_ids))
    else:
        return None
    groups = [
        tracks,
        _mean_of_owner_means(
            tracks, lists, listed, np.ones(len(lists), np.float32), np.ones(len(lists), np.bool_)
        ),
        _mean_of_owner_means(tracks, users, heard, *_listen_weights(listens)),
    ]
    vectors = np.hstack(groups, dtype=np.float16)
    has = ~np.isnan(vectors[:, ::DIMENSIONS]).all(axis=1)
    return ListeningFeatures.of(track_ids.filter(has), vectors[has]) if has.any() else None


def _sampled_listens(users: Ints, user_ids: pa.Array) -> Longs:
    """The listens of whole listeners, taken by the hash of their ids until there are enough."""
    order = np.argsort(draws(tie_keys_of(user_ids), 0))
    taken = np.empty(len(order), np.bool_)
    taken[order] = starts_of(np.bincount(users, minlength=len(order))[order])[:-1] < _MOST_WORDS
    return np.flatnonzero(taken[users])


def _word2vec(lists: Ints, tracks: Ints, track_count: int) -> Singles:
    """Each playlist is a document, and each track a word. NaN for a track in none."""
    from gensim.models.word2vec import MAX_WORDS_IN_BATCH, Word2Vec

    # gensim drops what a document has beyond its limit.
    documents = [
        words[start : start + MAX_WORDS_IN_BATCH].tolist()
        for words in np.split(tracks, np.flatnonzero(np.diff(lists)) + 1)
        for start in range(0, len(words), MAX_WORDS_IN_BATCH)
    ]
    epochs = int(np.clip(_MOST_WORDS // len(tracks), 2, 20))
    # One worker, so that a run repeats.
    model = Word2Vec(
        documents, vector_size=DIMENSIONS, sg=1, min_count=1, epochs=epochs, workers=1, hashfxn=checksum
    )
    vectors = np.full((track_count, DIMENSIONS), np.nan, np.float32)
    vectors[model.wv.index_to_key] = model.wv.vectors
    return vectors


def _listen_weights(listens: pa.Table) -> tuple[Singles, Mask]:
    """Each listen's weight, and whether it is in the window. Ages count from the newest listen."""
    weights, recent = np.log1p(numbers(listens["plays"]), dtype=np.float32), np.ones(len(listens), np.bool_)
    if "saved" in listens.column_names:
        weights[numbers(listens["saved"].fill_null(False))] *= SAVED_FACTOR
    if "played_at" in listens.column_names and listens["played_at"].null_count < len(listens):
        seconds = listens["played_at"].cast(pa.int64())
        days = numbers(pc.subtract(pc.max(seconds), seconds).fill_null(0)) / _DAY
        weights *= np.maximum(0.5 ** (days / HALF_LIFE_DAYS), 1e-20)
        recent = days <= WINDOW_DAYS
    return weights, recent


def _mean_of_owner_means(
    vectors: Singles, owners: Ints, tracks: Ints, weights: Singles, counted: Mask
) -> Singles:
    """Each owner's weighted mean of track vectors, and then each track's plain mean of its owners'."""
    shape = (owners.max(initial=0) + 1, len(vectors))
    of_owners = _means(sparse.csr_array((weights, (owners, tracks)), shape), vectors)
    having = sparse.csr_array((counted, (owners, tracks)), shape).astype(np.float32)
    return _means(having.T, of_owners)


def _means(weights: sparse.csr_array | sparse.csc_array, vectors: Singles) -> Singles:
    totals = weights @ (~np.isnan(vectors[:, :1])).astype(np.float32)
    means: Singles = weights @ np.nan_to_num(vectors) / np.where(totals > 0, totals, np.nan)
    return means


def clusters(listening: ListeningFeatures) -> ListeningFeatures:
    """Each vector's cluster in a coarse and in a fine k-means. -1 where there is no vector."""
    vectors = listening.values.reshape(-1, len(VECTOR_GROUPS), DIMENSIONS)
    found = np.full((len(vectors), len(VECTOR_GROUPS), 2), -1, np.int16)
    for group in range(len(VECTOR_GROUPS)):
        has = np.flatnonzero(~np.isnan(vectors[:, group, 0]))
        if not len(has):
            continue
        points = vectors[has, group].astype(np.float32)
        points = normalize(points - points.mean(axis=0))
        sample = points[:: len(points) // 100_000 + 1]
        fine = min(len(points) // _TRACKS_PER_CLUSTER + 1, _MOST_CLUSTERS)
        for level, count in enumerate((fine // 4 + 1, fine)):
            means = MiniBatchKMeans(count, init="random", n_init=1, batch_size=4096, random_state=0).fit(
                sample
            )
            found[has, group, level] = means.predict(points) + (2 * group + level) * _MOST_CLUSTERS
    return ListeningFeatures.of(whole(listening.table["track_id"]), found.reshape(len(found), -1))
