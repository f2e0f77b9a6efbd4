"""The search kernels against a plain reference, on a snapshot and after edits."""

import random

import numpy as np
import pytest

from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.packing import pack
from deepcuts_core.catalogue.track import Track, tables_of, write_track
from deepcuts_core.catalogue.words import FULL_STRENGTH, K1, words
from deepcuts_core.kernels.arrays import frozen
from deepcuts_tag_graph.search import bm25, terms
from deepcuts_tag_graph.search.searching import search
from tests.reference import search as reference


def random_words(rng, count, letters="abc"):
    return " ".join("".join(rng.choices(letters, k=rng.randint(2, 5))) for _ in range(count))


def random_track(rng, number, letters="abc"):
    title, artist, tag = (random_words(rng, rng.randint(1, 2), letters) for _ in range(3))
    return Track(str(number), title, artist, tags=((tag, 1.0),))


def imported(tracks):
    return Catalogue.load(pack(tables_of(list(tracks))))


def edited_and_imported(rng):
    """The same tracks twice. Edits bring the letter d, and so words that the snapshot lacks."""
    tracks = {str(number): random_track(rng, number) for number in range(300)}
    before, upsert, delete = imported(tracks.values()), Edit(), Edit()
    for number in range(270, 330):
        tracks[str(number)] = random_track(rng, number, "abcd")
        write_track(tracks[str(number)], upsert.upsert_tracks.tracks.add())
    for number in (*range(20), 280, 320):
        delete.delete_tracks.track_ids.append(tracks.pop(str(number)).track_id)
    return before.apply([upsert]).apply([delete]), imported(tracks.values())


def strengths(catalogue):
    index, tracks = catalogue.indexes["words"], {}
    for number in range(len(index.labels)):
        for at in range(*index.starts[number : number + 2]):
            own = tracks.setdefault(catalogue.track_ids[index.stored.rows[at]], {})
            own[index.labels[number]] = int(index.stored.strengths[at])
    return tracks


def named(catalogue, found):
    return [(catalogue.track_ids[row], score) for row, score in zip(*found, strict=True)]


@pytest.mark.parametrize("every_term", [False, True])
def test_scores_order_and_filter_match_the_reference(every_term):
    rng = random.Random(1)
    catalogues, matched = edited_and_imported(rng), 0
    tracks = strengths(catalogues[1])
    for _ in range(150):
        asked = [
            random_words(rng, rng.choice([1, 1, 2, 30]), "abcd").split() for _ in range(rng.randint(1, 3))
        ]
        first, barred = set(rng.sample(sorted(tracks), 3)), set(rng.sample(sorted(tracks), 60))
        points = reference.points(tracks, asked, every_term)
        with_all = reference.points(tracks, asked, True)
        points = ({} if every_term else dict.fromkeys(first, 1)) | points
        points = {key: own for key, own in points.items() if key not in barred}
        best_other = max([0, *(own for key, own in points.items() if key not in first)])
        for catalogue in catalogues:
            index, count = catalogue.indexes["words"], rng.choice([2, 20, 400])
            ties = {key: catalogue.track_ids.tie_keys[catalogue.row(key)] for key in points}
            order = sorted(points, key=lambda key: (key not in first, -points[key], ties[key]))[:count]
            expected = [max(points[key], best_other) if key in first else points[key] for key in order]
            allowed = np.ones(len(catalogue.track_ids), np.bool_)
            allowed[catalogue.rows(barred)] = False
            weighted = bm25.weigh(catalogue, [terms.in_any_form(index, *term) for term in asked])
            leading = frozen(np.array(catalogue.rows(first), np.int32))
            rows, scores = bm25.best(
                catalogue, weighted, leading, frozen(allowed), count, every_term=every_term
            )
            assert [catalogue.track_ids[row] for row in rows] == order
            assert (scores * FULL_STRENGTH * bm25.IDF_STEPS / (K1 + 1)).round().tolist() == expected
            assert [bm25.has_terms(index, weighted, row, len(asked)) for row in rows.tolist()] == [
                key in with_all for key in order
            ]
        matched += bool(points)
    assert matched > 50


@pytest.mark.parametrize("letters", ["abc", "абв", "αβγ"])
def test_the_words_one_typo_away_match_the_reference(letters):
    rng = random.Random(2)
    tracks = [random_track(rng, number, letters) for number in range(100)]
    index = imported(tracks).indexes["words"]
    known = {word for track in tracks for word in words(f"{track.title} {track.artist} {track.tags[0][0]}")}
    for typed in [word for word in random_words(rng, 100, letters).split() if len(word) > 3]:
        found = {index.labels[label] for label in terms.one_typo_away(index, typed)}
        assert found == {word for word in known if reference.is_one_typo(typed, word)}


@pytest.mark.parametrize("every_word", [False, True])
def test_results_are_the_same_after_edits_as_after_an_import_and_at_any_depth(every_word):
    rng = random.Random(3)
    edited, fresh = edited_and_imported(rng)
    for _ in range(300):
        query = random_words(rng, rng.randint(1, 3), "abcd")
        whole = named(fresh, search(fresh, query, 400, every_word=every_word))
        for count in (1, 7, 400):
            assert named(edited, search(edited, query, count, every_word=every_word)) == whole[:count]
