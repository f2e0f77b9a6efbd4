"""`Seed.text`: moods and titles. Every title here is generated or made up."""

from collections import Counter, defaultdict

import pytest
from pyarrow import parquet

from deepcuts import Filter, Seed, Tag, Track
from deepcuts.recommender.v1.recommender_pb2 import INTENT_MIX, REASON_KIND_PLAYLIST_TITLE
from deepcuts_cli.demo.fiction import write_catalogue
from deepcuts_recommender.rankers.themes.terms import stems
from tests.harness.node import refusal, scores
from tests.harness.tables import compact_directly, import_directly

PLAYLISTS = {
    "Sleep 😴": ["calm-1", "calm-2"],
    "sleepy time": ["calm-1", "calm-3"],
    "WORKOUT 2016": ["loud-1", "loud-2"],
    "work out!!": ["loud-1", "loud-3"],
    "🤠🤠": ["twang"],
    "": ["loud-2", "other"],
}


@pytest.fixture
def titled(serve, redis_server):
    """No track has a tag."""
    track_ids = sorted({track_id for own in PLAYLISTS.values() for track_id in own})
    rows = [
        (f"list-{number}", track_id, position, title)
        for number, (title, own) in enumerate(PLAYLISTS.items())
        for position, track_id in enumerate(own)
    ]
    tracks = [(track_id, track_id, f"Band {track_id}") for track_id in track_ids]
    import_directly(location := redis_server.location(), {"tracks": tracks, "playlists": rows})
    return serve(location)


def earned(page):
    return [entry.track.track_id for entry in page.recommendations if not entry.filler]


@pytest.mark.parametrize(
    "spellings",
    [
        ("sleep", "Music for SLEEPING", "s l e e p", "sleeeep songs!"),
        ("summer 2016", "Summer '16", "summer2016", "summer 2k16", "summer 16"),
        ("country <3", "country♥", "Country ❤️"),
        ("90s", "90's", "the 1990s"),
        ("R&B", "r & b"),
        ("🙌", "🙌🏽"),
    ],
)
def test_spellings_of_a_title_have_the_same_stems(spellings):
    (found,) = set(map(stems, spellings))
    assert found


def test_playlists_with_such_a_title_vote_for_their_tracks(titled):
    def ask(text):
        return earned(titled.client.recommend(Seed(text=text), discovery=0))

    assert ask("music for sleeping") == ["calm-1", "calm-2", "calm-3"]
    assert ask("Workouts <3")[0] == "loud-1"
    assert ask("🤠") == ["twang"]
    assert ask("band twang") == ["twang"]
    # Only an untitled playlist, which is like the others, has the last one.
    assert ask("workout")[3:] == ["other"]


def test_an_unknown_text_is_reported_and_gets_filler(titled):
    page = titled.client.recommend(Seed(text="polka"))
    assert (list(page.unknown_seeds), earned(page), page.intent) == ([Seed(text="polka")], [], INTENT_MIX)
    assert len(page.recommendations) == 8


def test_texts_are_limited(titled):
    for seeds in ([Seed(text=" ")], [Seed(text="z" * 1001)], [Seed(text="sleep")] * 101):
        assert refusal(titled.client.recommend, seeds).startswith("INVALID_ARGUMENT: seeds")


@pytest.mark.parametrize("intent", ["similar", "mix", "next"])
def test_a_text_mixes_with_other_seeds_and_its_reasons_add_up(titled, intent):
    titled.client.upsert_tracks([Track(track_id="twang-2", title="Two", artist="Band twang")])
    page = titled.client.recommend([Seed(text="sleep {0}"), "twang"], intent=intent, explain=True)
    assert set(earned(page)) >= {"calm-1", "calm-2", "twang-2"}
    for entry in page.recommendations:
        assert sum(reason.contribution for reason in entry.reasons) == pytest.approx(entry.score)
    reason = next(e.reasons[0] for e in page.recommendations if e.track.track_id == "calm-1")
    assert (reason.kind, reason.text) == (
        REASON_KIND_PLAYLIST_TITLE,
        "In playlists with titles like “sleep {0}”",
    )


def test_a_text_obeys_dislikes_and_can_be_one(titled):
    titled.client.upsert_tracks([Track(track_id="more", title="More", artist="Band calm-1")])
    page = titled.client.recommend([Seed(text="sleep"), Seed(track_id="more", weight=-1)])
    assert earned(page)[-1] == "calm-1"
    page = titled.client.recommend([Seed(text="sleep"), Seed(text="workout", weight=-1)])
    assert not any(track_id.startswith("loud") for track_id, _ in scores(page))


def test_votes_follow_edits_and_are_the_same_after_a_compaction(titled, serve):
    client = titled.client
    client.upsert_tracks([Track(track_id="new", title="New")])
    client.upsert_playlists(
        {"list-0": ["calm-2", "new"], "list-1": [], "list-9": ["new", "twang"]},
        titles={"list-9": "Deep sleep"},
    )
    before = scores(client.recommend(Seed(text="sleep"), discovery=0, page_size=3))
    assert [track_id for track_id, _ in before] == ["new", "calm-2", "twang"]
    compact_directly(titled.location)
    after = scores(serve(titled.location).client.recommend(Seed(text="sleep"), discovery=0, page_size=3))
    assert dict(after) == pytest.approx(dict(before))


def test_the_first_title_may_come_in_an_edit(client):
    client.upsert_playlists({"first": ["naima", "joga"]}, titles={"first": "Sunday morning"})
    assert sorted(earned(client.recommend(Seed(text="sundays"), page_size=2))) == ["joga", "naima"]


def test_a_text_finds_the_tags_and_genres_that_it_speaks_of(empty):
    tags = {"nap": "sleep", "doze": "sleep music", "riff": "hard rock", "roll": "rock", "rhyme": "hip-hop"}
    tracks = [Track(track_id=key, tags=[Tag(tag=tag)]) for key, tag in (tags | {"year": "2016"}).items()]
    empty.client.upsert_tracks([*tracks, Track(track_id="gym", genres=[{"genre": "Workout"}])])
    expected = {
        "music for sleeping": {"nap", "doze"},
        "Hard Rock!": {"riff"},
        "hiphop to sleep to": {"rhyme", "nap", "doze"},
        "work out 2016": {"gym"},
    }
    assert {text: set(earned(empty.client.recommend(Seed(text=text)))) for text in expected} == expected
    assert earned(empty.client.recommend(Seed(text="hard rock"), algorithm="tf")) == ["riff"]


def test_a_text_works_beside_a_trained_blend(trained, fiction):
    text, track = Seed(text="heavy metal"), fiction.seeds[0]
    by_text, by_track, by_both = (
        set(earned(trained.client.recommend(seeds, algorithm="blend", intent="mix", explain=True)))
        for seeds in (text, track, [text, track])
    )
    assert min(len(by_both & by_text - by_track), len(by_both & by_track - by_text)) >= 3
    assert not (by_text | by_both) & set(fiction.taken_down)


def test_titles_find_more_of_held_out_playlists_than_the_chart_does(serve, redis_server, tmp_path):
    write_catalogue(tmp_path, 10_000, tables=["playlists"])
    rows = [
        tuple(row.values()) for row in parquet.ParquetFile(tmp_path / "playlists.parquet").read().to_pylist()
    ]
    kept, held_out = [row for row in rows if row[0][-2:] not in ("00", "25", "50", "75")], defaultdict(set)
    tables = {"tracks": sorted({(row[1], "") for row in rows}), "playlists": kept}
    for playlist_id, track_id, _, title in set(rows) - set(kept):
        held_out[playlist_id, title].add(track_id)
    import_directly(location := redis_server.location(), tables)
    client, hits = serve(location).client, Counter()
    for (_, title), wanted in held_out.items():
        for name, seeds in (("titles", [Seed(text=title)]), ("chart", [])):
            page = client.recommend(seeds, discovery=0, filter=Filter(max_per_artist=0), page_size=10)
            hits[name] += len(wanted & dict(scores(page)).keys())
    assert hits["titles"] > 1.2 * hits["chart"]
