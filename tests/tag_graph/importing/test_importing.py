"""What an import does to each table, what it reports, and what it refuses."""

import math
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from threading import Event

import pyarrow as pa
import pytest

from deepcuts import Filter, Listen, Track
from deepcuts.errors import Aborted, FailedPrecondition, InvalidArgument
from deepcuts.tag_graph.v1.import_pb2 import ImportBatch, ImportOptions, ImportTablesRequest
from deepcuts_core.ingest.upload import import_files
from deepcuts_tag_graph.importing import session
from deepcuts_tag_graph.importing.intake import receive
from tests.harness.node import recommended, refusal, visits
from tests.harness.sample import AFTER_SO_WHAT, SAMPLE
from tests.harness.tables import (
    batch,
    batches,
    compact_directly,
    counts,
    exported,
    histories_of,
    import_directly,
    upload,
    write_files,
)
from tests.harness.waiting import PATIENCE_SECONDS

OPTIONS, COMMIT = ImportTablesRequest(options={}), ImportTablesRequest(commit={})
A_TRACK = ImportTablesRequest(batch=batches({"tracks": [("new", "New")]})[0])


def test_an_import_is_served_when_it_returns_and_a_second_run_changes_nothing(empty):
    first = upload(empty.client, SAMPLE)
    assert (first.applied, first.revision) == (True, 1)
    assert counts(first) == {name: {"added": len(rows)} for name, rows in SAMPLE.items()}
    assert empty.client.get_track("007").title == "Untagged"
    assert visits(empty.client, "so-what", min_revision=1) == AFTER_SO_WHAT

    second = upload(empty.client, SAMPLE)
    assert (second.applied, second.revision) == (False, 1)
    assert counts(second) == {name: {"unchanged": len(rows)} for name, rows in SAMPLE.items()}


def test_every_row_is_counted_once(sample_location):
    tables = {
        "tracks": [("new", "Draft"), ("new", "New"), ("tutu", "Tutu (live)"), ("blue", "Blue in Green")],
        "tags": [
            ("blue", "JAZZ", 95),
            ("blue", "modal", 1),
            ("blue", "modal", 2),
            ("blue", " "),
            ("nope", "a"),
        ],
        "listens": [("ann", "blue", 1), ("ann", "new", 1), ("ann", "tutu", 4, True), ("ann", "nope", 1)],
    }
    assert counts(import_directly(sample_location, tables)) == {
        "tracks": {"added": 1, "merged": 1, "changed": 1, "unchanged": 1},
        "tags": {"unchanged": 1, "changed": 1, "merged": 1, "rejected": 2, "removed": 1},
        "listens": {"unchanged": 1, "added": 2, "rejected": 1},
    }


def test_an_import_replaces_what_it_brings_and_keeps_the_rest(node, client):
    before = exported(client)
    tables = {
        "tracks": [("tutu", None, None, None, "", 1987)],
        "tags": [("yoru", "Anime", 3), ("yoru", "anime", 8)],
        "listens": [("ann", "so-what", 10), ("ann", "so-what", 20)],
        "playlists": [("evening", "tutu", 70), ("evening", "blue"), ("evening", "yoru", 5)],
    }
    import_directly(node.location, tables)
    after = exported(client)
    assert {name: set(after[name]) - set(before[name]) for name in after if after[name] != before[name]} == {
        "tracks": {("tutu", "Tutu", "Miles Davis", "miles", "", 1987, "")},
        "tags": {("yoru", "anime", 8)},
        "listens": {("ann", "so-what", 30, True, None)},
        "playlists": {("evening", "yoru", 0), ("evening", "tutu", 1), ("evening", "blue", 2)},
    }
    assert [len(after[name]) for name in tables] == [7, 12, 4, 3]


def test_add_plays_counts_each_distinct_source_once(node, client):
    monday, tuesday = {"listens": [("ann", "blue", 10)]}, {"listens": [("ann", "blue", 100)]}
    summaries = [import_directly(node.location, day, add_plays=True) for day in (monday, tuesday, monday)]
    assert [summary.repeated_sources for summary in summaries] == [[], [], ["listens.csv"]]
    assert counts(summaries[-1]) == {"listens": {"skipped": 1}}
    assert exported(client)["listens"][0] == ("ann", "blue", 111, False, None)


def test_plain_counts_add_to_a_store_that_has_skips(node, client):
    import_directly(node.location, {"listens": [("zed", "so-what", None, True), ("zed", "naima", 1)]})
    import_directly(node.location, {"listens": [("zed", "so-what", 2), ("zed", "naima", 3)]}, add_plays=True)
    [(totals, _)] = histories_of(node.location, "zed")
    assert {track: total[:2] for track, total in totals.items()} == {"so-what": (2, 1), "naima": (4, 0)}


def test_add_plays_knows_the_same_rows_in_another_order_or_with_blank_columns(node, client):
    rows = [("ann", "blue", 10), ("cy", "tutu", 1), ("ann", "blue", 5)]
    for day in (rows, rows[::-1], [(*row, False, None, None) for row in rows]):
        import_directly(node.location, {"listens": day}, add_plays=True)
    assert exported(client)["listens"][0] == ("ann", "blue", 16, False, None)


def test_add_plays_counts_a_rejected_row_once_its_track_has_come(node, client):
    day = {"listens": [("ann", "blue", 10), ("ann", "soon", 3)]}
    assert counts(import_directly(node.location, day, add_plays=True))["listens"]["rejected"] == 1
    client.upsert_tracks([Track(track_id="soon")])
    for _ in range(2):
        import_directly(node.location, day, add_plays=True)
    assert [row[1:3] for row in exported(client)["listens"][:3]] == [
        ("blue", 11),
        ("so-what", 3),
        ("soon", 3),
    ]


def test_a_label_that_grows_past_the_limit_when_normalised_is_never_stored(client, tmp_path):
    tag = "\ufdfa" * 300
    assert "5,400 characters once normalised" in refusal(
        client.upsert_tracks, [Track(track_id="blue", tags=[{"tag": tag}])]
    )
    folder = write_files(tmp_path, {"tags.csv": f"track_id,tag\nblue,{tag}\nblue,jazz\n"})
    assert "once normalised" in import_files(client.tag_graph, [folder]).rejects.examples[0]
    assert [one.tag for one in client.get_track("blue").tags] == ["jazz"]


@pytest.mark.parametrize("by", ["upsert", "import"])
def test_a_prediction_goes_when_its_track_becomes_another_song(node, client, by):
    def retitle(title):
        if by == "import":
            revision = import_directly(node.location, {"tracks": [("joga", title), ("new", "")]}).revision
        else:
            revision = client.upsert_tracks([Track(track_id="joga", title=title)], fields="title")
        page = client.recommend(filter=Filter(languages=["en"]), min_revision=revision)
        return recommended(page), "predicted_languages" in exported(client)

    client.upsert_tracks([Track(track_id="joga")], fields="language")
    assert retitle("JOGA") == (["joga"], True)
    assert retitle("Hjartað hamast") == ([], False)


def test_replace_empties_only_the_tables_that_it_brings(node, client):
    before = exported(client)
    summary = import_directly(node.location, {"listens": [("cy", "blue")]}, replace=True)
    assert counts(summary) == {"listens": {"added": 1, "removed": 4}}
    assert exported(client) == before | {"listens": [("cy", "blue", 1, False, None)]}


def test_replacing_the_tracks_removes_the_rows_of_those_that_go(node, client):
    import_directly(node.location, {"tracks": [("naima", "Naima")]}, replace=True, force=True)
    assert exported(client) == {
        "tracks": [("naima", "Naima", "", "", "", 0, "")],
        "tags": [("naima", "ballad", 100), ("naima", "jazz", 90)],
        "playlists": [("evening", "naima", 0)],
    }


def test_replace_all_leaves_only_what_it_brings(node, client):
    import_directly(node.location, {"tracks": [("naima", "")]}, replace_all=True)
    assert exported(client) == {"tracks": [("naima", "", "", "", "", 0, "")]}


def test_a_dry_run_reports_what_the_import_would_do_and_writes_nothing(location, store):
    dry = import_directly(location, SAMPLE, dry_run=True)
    assert (dry.applied, store.read(0, 0)[0].revision, store.blobs()) == (False, 0, [])
    assert counts(dry) == counts(import_directly(location, SAMPLE))


TWENTY = [f"t{number}" for number in range(20)]
STOCK = {
    "tracks": [(key, f"Café {key}", "Band") for key in TWENTY],
    "tags": [(key, tag) for key in TWENTY for tag in ("music", f"{key} a", f"{key} b")],
    "listens": [("ann", key, 5) for key in TWENTY] + [("bob", key, 1) for key in TWENTY],
}
SHUFFLED = [(TWENTY[TWENTY.index(key) - 7], tag) for key, tag in STOCK["tags"]]
# Most of its counts match the stored ones.
A_DAY = [("ann", key, 1) for key in TWENTY[:12]] + [("bob", key, 1) for key in TWENTY]


@pytest.fixture
def stocked(redis_server):
    location = redis_server.location()
    import_directly(location, STOCK)
    return location


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        (
            {"tracks": [(key, "Other", "Other") for key in TWENTY]},
            {},
            "20 of 20 .* title or artist.*--replace-all",
        ),
        ({"listens": [("ann", key, 1) for key in TWENTY]}, {}, "20 of 20 .* would fall.*--add-plays"),
        ({"tracks": STOCK["tracks"][:9]}, {"replace": True}, "11 of 20 rows of tracks.*--replace-all"),
        ({"tracks": [(key, "Other") for key in TWENTY]}, {}, "20 of 20 .* title or artist.*--replace-all"),
        ({"tracks": [(key, None, "Other") for key in TWENTY]}, {}, "20 of 20 .* title or artist"),
        ({"tags": [row for row in SHUFFLED[:36] if row[1].endswith("a")]}, {}, "12 of the 36 tags"),
        ({"listens": A_DAY}, {}, "12 of 32 .* by 48 of their 80 plays.*--add-plays"),
        ({"tags": SHUFFLED}, {}, "40 of the 60 tags .* swapped.*--force"),
    ],
    ids=[
        "other songs",
        "falling plays",
        "lost rows",
        "no artists",
        "no titles",
        "a few shuffled tags",
        "a day's plays",
        "shuffled tags",
    ],
)
@pytest.mark.parametrize("consent", ["force", "replace_all"])
def test_a_likely_mistake_is_refused_until_it_is_meant(stocked, tables, options, message, consent):
    with pytest.raises(FailedPrecondition, match=message):
        import_directly(stocked, tables, **options)
    whole = {"tracks": STOCK["tracks"]} | tables
    assert import_directly(stocked, whole, **options, **{consent: True}).revision == 2


def test_another_catalogue_is_refused_over_one_that_has_no_artists(redis_server):
    import_directly(location := redis_server.location(), {"tracks": [(key, key) for key in TWENTY]})
    with pytest.raises(FailedPrecondition, match="20 of 20"):
        import_directly(location, {"tracks": [(key, "Other", "Band") for key in TWENTY]})
    assert import_directly(location, {"tracks": [(key, key, "Band") for key in TWENTY]}).applied


def test_a_blank_count_lowers_no_count(stocked):
    with pytest.raises(FailedPrecondition, match=r"by 4 plays.*--add-plays"):
        import_directly(stocked, {"listens": [("ann", "t0", None), ("cy", "t0", 2)]})


@pytest.mark.parametrize("options", [{}, {"force": True}], ids=str)
@pytest.mark.parametrize("others", [[], [("bob", "t1", 2)]], ids=["alone", "beside counts"])
def test_rows_with_no_count_never_lower_one(stocked, serve, tmp_path, options, others):
    client = serve(stocked, recommender=False).client
    files = {"listens-1.csv": "user_id,track_id\nann,t0\nann,t0\n"}
    files |= {"listens-2.csv": "user_id,track_id,plays\nbob,t1,2\n"} if others else {}
    with pytest.raises(FailedPrecondition, match=r"by 3 plays.*--add-plays"):
        import_files(client.tag_graph, [write_files(tmp_path, files)], ImportOptions(**options))
    assert client.statistics().revision == 1


@pytest.mark.parametrize("options", [{}, {"replace": True}, {"replace_all": True}], ids=str)
def test_a_source_whose_rows_are_all_rejected_fails_the_import(stocked, options):
    tables = {"tracks": STOCK["tracks"], "listens": [("ann", "nope", 1)]}
    with pytest.raises(
        FailedPrecondition, match=r"all 1 rows .* listens.csv .* not in the catalogue.*--force"
    ):
        import_directly(stocked, tables, **options)
    assert counts(import_directly(stocked, tables, **options, force=True))["listens"]["rejected"] == 1


def test_no_import_empties_the_catalogue_without_force(stocked):
    with pytest.raises(FailedPrecondition, match=r"none of the 20 tracks.*--force"):
        import_directly(stocked, {"tracks": []}, replace_all=True)
    assert import_directly(stocked, {"tracks": []}, replace_all=True, force=True).applied


@pytest.mark.parametrize("ids", ["the same", "other"])
def test_another_catalogue_retires_the_models_and_a_pruned_one_keeps_them(trained_location, serve, ids):
    client = serve(trained_location).client
    tracks = exported(client)["tracks"]
    kept = tracks[: len(tracks) // 3]
    pruned = import_directly(trained_location, {"tracks": kept}, replace=True, force=True)
    assert not pruned.retired_models
    assert client.replica(min_revision=pruned.revision).ranker_version

    others = [(row[0] if ids == "the same" else f"new {row[0]}", "Other", "Other") for row in kept]
    swapped = import_directly(trained_location, {"tracks": others}, replace=True, force=True)
    assert swapped.retired_models == ["ranker"]
    assert not client.replica(min_revision=swapped.revision).ranker_version


@pytest.mark.parametrize(
    ("tables", "options"),
    [
        ({"tracks": [(key, f"CAFE {key}", "BAND") for key in TWENTY]}, {}),
        ({"tracks": [(key, "Remastered", "Band") for key in TWENTY]}, {}),
        ({"tracks": [("t0", "Other", "Other")]}, {}),
        ({"listens": [("ann", key, 1) for key in TWENTY]}, {"add_plays": True}),
        ({"tracks": STOCK["tracks"][:10]}, {"replace": True}),
        ({"tags": STOCK["tags"] + [(key, f"{key} {n}") for key in TWENTY for n in range(9)]}, {}),
        ({"tags": [("t0", f"new {n}") for n in range(30)]}, {}),
        ({"listens": [("bob", key) for key in TWENTY * 2]}, {}),
    ],
    ids=[
        "case and accents",
        "titles alone",
        "one correction",
        "added plays",
        "half the rows",
        "more tags",
        "one track's tags",
        "a longer log",
    ],
)
def test_an_ordinary_change_is_not_questioned(stocked, tables, options):
    assert import_directly(stocked, tables, **options).applied


def test_edits_acknowledged_during_an_import_win_over_it(client):
    def edit():
        client.upsert_tracks([Track(track_id="blue", title="Edited")], fields="title")
        client.delete_tracks("tutu")
        client.add_listens([Listen(user_id="ann", track_id="blue")])

    tables = {
        "tracks": [("blue", "Imported", "Importer"), ("tutu", "Imported")],
        "listens": [("ann", "blue", 10)],
    }
    assert upload(client, tables, edit, replace_all=True).revision == 5
    assert exported(client) == {
        "tracks": [("blue", "Edited", "Importer", "", "", 0, "")],
        "listens": [("ann", "blue", 11, False, None)],
    }


def test_imports_on_two_servers_apply_in_the_order_that_they_began(node, serve):
    other, waiting = serve(node.location), Event()

    def later_import():
        tables = {"tracks": [("both", "Second"), ("second", "")]}
        return upload(other.client, tables, at_stage=lambda stage: "Waiting" in stage and waiting.set())

    with ThreadPoolExecutor(1) as pool:
        futures = []

        def start_the_other():
            futures.append(pool.submit(later_import))
            assert waiting.wait(PATIENCE_SECONDS)

        first = upload(node.client, {"tracks": [("both", "First"), ("first", "")]}, start_the_other)
        assert (first.revision, futures[0].result().revision) == (2, 3)
    assert node.client.get_track("both", min_revision=3).title == "Second"
    assert node.client.statistics().tracks == 10


def test_a_stalled_import_lets_another_go_first_and_then_finishes(node, monkeypatch):
    monkeypatch.setattr(session, "STALL_SECONDS", 0.2)
    stages = []

    def overtake():
        assert import_directly(node.location, {"tracks": [("quick", "")]}).revision == 2

    assert upload(node.client, {"tracks": [("slow", "")]}, overtake, stages.append).revision == 3
    assert "Waiting for input that has stalled" in stages
    assert node.client.statistics().tracks == 9


def test_a_stalled_import_does_not_hold_up_an_erasure_or_undo_it(node, monkeypatch):
    monkeypatch.setattr(session, "STALL_SECONDS", 0.2)

    def erase():
        node.client.erase_listener("bob")
        compact_directly(node.location)

    with pytest.raises(Aborted, match="stalled"):
        upload(node.client, SAMPLE, erase)
    assert node.client.statistics().listeners == 1


def test_an_import_whose_input_never_comes_is_ended(sample, monkeypatch):
    monkeypatch.setattr(session, "STALL_SECONDS", 0.1)
    monkeypatch.setattr(session, "GIVE_UP_SECONDS", 0.1)
    requests = SimpleQueue()
    requests.put(OPTIONS)
    assert "no input came" in refusal(list, sample.tag_graph.ImportTables(iter(requests.get, None)))
    requests.put(None)


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([], "INVALID_ARGUMENT: the first message"),
        ([A_TRACK, COMMIT], "INVALID_ARGUMENT: the first message"),
        ([OPTIONS, OPTIONS], "INVALID_ARGUMENT: after `options`"),
        ([OPTIONS, A_TRACK], "ABORTED: the import ended without `commit`"),
        (
            [OPTIONS, ImportTablesRequest(batch={"table": "songs"}), *[A_TRACK] * 2000, COMMIT],
            "INVALID_ARGUMENT: batch.table",
        ),
    ],
    ids=["empty", "no options", "options twice", "no commit", "bad batch"],
)
def test_a_broken_stream_changes_nothing(sample, messages, expected):
    assert refusal(list, sample.tag_graph.ImportTables(iter(messages))).startswith(expected)
    assert sample.client.statistics().revision == 1


def tags(**columns):
    return [batch("tags", pa.table({"track_id": ["a"], "tag": ["jazz"]} | columns))]


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([], "no batches"),
        ([ImportBatch(table="tags", arrow=b"junk")], "batch.arrow"),
        ([ImportBatch(table="tags", continued=True)], "continued"),
        ([batch("tags", pa.table({"track_id": ["a"]}))], "tags.tag is required"),
        (tags(colour=["red"]), "colour"),
        (tags(track_id=[7]), "tags.track_id must have the type"),
        (tags(track_id=["x" * 513]), "tags.track_id .* has 513 characters"),
        (tags(tag=pa.array([None], pa.string())), "tags.tag has nulls"),
        (tags(tag=["\ufdfa" * 300]), "once normalised"),
        (tags(weight=[-1.0]), "tags.weight"),
        (tags(weight=[math.nan]), "tags.weight"),
        (
            [
                batch(
                    "listens",
                    pa.table(
                        {
                            "user_id": ["u"],
                            "track_id": ["a"],
                            "played_at": pa.array([2**60], pa.timestamp("s", "UTC")),
                        }
                    ),
                )
            ],
            "listens.played_at .* is outside the years",
        ),
        (batches({"regions": [("a", "Atlantis", 1)]}), "Atlantis"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_batch_that_breaks_the_schema_is_named(messages, expected):
    with pytest.raises(InvalidArgument, match=expected):
        receive(messages)
