"""The `deepcuts` command, run as a process."""

import csv
import io
import json
import os
import subprocess

import pytest

from deepcuts import HEARD_ALLOW, Filter, Seed, Tag, Track
from tests.harness.node import scores, visits
from tests.harness.processes import COMMAND, free_address
from tests.harness.sample import SAMPLE
from tests.harness.stored import behind
from tests.harness.tables import import_directly, write_files
from tests.harness.trained import households
from tests.harness.waiting import PATIENCE_SECONDS

EVERY_VISIT = ("--algorithm", "tf", "--alpha", "1", "--beta", "1")
FILES = {
    "tracks.csv": "id,song\na,First\nb,Second\n",
    "tags.csv": "track_id,tag\na,jazz\nb,jazz\nnope,jazz\n",
}


@pytest.fixture
def deepcuts(sample, tmp_path):
    """Runs a command in an empty folder, against the sample server unless `on` names another."""

    def run(*arguments, on=sample.address, exit_code=0, **variables):
        plain = {name: value for name, value in os.environ.items() if name not in ("FORCE_COLOR", "COLUMNS")}
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=plain | {"DEEPCUTS_ADDRESS": on, "PYTHONUTF8": "1"} | variables,
            timeout=2 * PATIENCE_SECONDS,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == exit_code, done.stderr
        return done

    return run


def lines(done):
    return [" ".join(line.split()) for line in done.stdout.splitlines()]


def test_recommend_prints_a_table(deepcuts):
    header, _, best = lines(deepcuts("recommend", "so-what", *EVERY_VISIT, "-n", 1))
    assert (header, best) == ("# Artist Title Year Score Id", "1 Miles Davis Blue in Green 1959 2 blue")


def test_recommend_searches_for_what_is_no_id_and_says_what_matched_nothing(deepcuts):
    done = deepcuts("recommend", "john coltrane", "polka", *EVERY_VISIT)
    assert lines(done)[0] == "Seeds: John Coltrane – Naima"
    assert done.stderr == "Nothing matches 'polka'.\n"


def test_recommend_takes_a_mood_and_says_which_text_matched_nothing(deepcuts):
    done = deepcuts("recommend", "--text", "some ballads", "--text", "polka", "-n", 1, "--explain")
    assert "Tagged “ballad”" in " ".join(lines(done))
    assert done.stderr == "Nothing matches 'polka'.\n"


def test_recommend_mixes_kinds_of_seed_and_prints_json(deepcuts):
    done = deepcuts(
        "recommend", "tutu", "--artist", "bjork", "--album", "kind of blue", *EVERY_VISIT, "--json"
    )
    response = json.loads(done.stdout)
    ranked = [(entry["track"]["track_id"], entry["score"]) for entry in response["recommendations"]]
    assert (response["algorithm"], ranked) == ("ALGORITHM_TF", [("naima", 5), ("yoru", 2)])


def test_recommend_explains_itself_and_takes_filters_and_dislikes(deepcuts):
    done = deepcuts(
        "recommend", "so-what", "--explain", "--other-artists", "--max-year", 2000, "--dislike", "yoru"
    )
    header, _, best, filler = lines(done)
    assert header == "# Artist Title Year Language Score Why Id"
    assert best.endswith("Tagged “jazz”, like “So What” naima")
    assert filler == "2 Björk Jóga 1997 en filler Popular in this catalogue joga"


def test_recommend_with_only_a_filter_prints_a_shelf(deepcuts):
    done = deepcuts("recommend", "--language", "en", "--attribute", "territory=se")
    assert [line.split()[-1] for line in lines(done)[2:]] == ["joga"]


def test_recommend_lists_similar_artists(deepcuts):
    header, _, best, _ = lines(deepcuts("recommend", "--artist", "john coltrane", "--artists"))
    assert (header, best.split()[:3]) == ("# Artist Score Tracks", ["1", "Miles", "Davis"])
    assert "Blue in Green; " in best


def test_formulas_and_line_breaks_stay_text_in_playlist_files(deepcuts, node):
    odd = Track(track_id="#1\n/x", title='=1+1\n"two",\u2028#EXTINF', artist="@夜", tags=[Tag(tag="j-pop")])
    node.client.replica(min_revision=node.client.upsert_tracks([odd]))
    as_csv, as_m3u = (
        deepcuts("recommend", "yoru", "-n", 1, "--format", format_, on=node.address).stdout
        for format_ in ("csv", "m3u")
    )
    (row,) = csv.DictReader(io.StringIO(as_csv))
    assert (row["track_id"], row["title"], row["artist"]) == (odd.track_id, f"'{odd.title}", "'@夜")
    assert (row["year"], row["filler"], float(row["score"]) > 0) == ("", "false", True)
    assert as_m3u.splitlines() == ["#EXTM3U", '#EXTINF:-1,@夜 - =1+1 "two", #EXTINF', "%231%0A%2Fx"]


def test_recommend_takes_a_history_in_order_with_its_skips(deepcuts, sample):
    def asked(*arguments):
        response = json.loads(deepcuts("recommend", *arguments, "--json").stdout)
        return response["intent"], [
            (one["track"]["track_id"], one.get("score", 0)) for one in response["recommendations"]
        ]

    seeds, allowed = ["so-what", Seed(track_id="naima", weight=-1), "blue"], Filter(heard=HEARD_ALLOW)
    expected = scores(sample.client.recommend(seeds, intent="next", filter=allowed))
    intent, listed = asked("so-what", "skip:naima", "blue", "--intent", "next", "--heard", "allow")
    assert (intent, dict(listed)) == ("INTENT_NEXT", pytest.approx(dict(expected)))
    assert {"so-what", "blue"} & dict(listed).keys() == {"so-what"}
    intent, listed = asked("so-what", "--recent", "blue")
    assert (intent, {"naima", "blue"} & dict(listed).keys()) == ("INTENT_SIMILAR", {"naima"})


def test_train_prints_the_baselines_and_returns_once_the_model_is_served(deepcuts, empty):
    import_directly(empty.location, households())
    dry_run = deepcuts("train", "--dry-run", "--json", on=empty.address)
    assert dry_run.stderr.startswith("[0:0")
    report = json.loads(dry_run.stdout)
    assert (report["baskets"], report["held_out"], report["revision"]) == (60, 12, None)
    assert report["scores"]["Blend"]["ndcg"]["low"] > report["scores"]["Most popular"]["ndcg"]["value"]

    shown = lines(deepcuts("train", on=empty.address))
    assert empty.client.replica().ranker_version
    assert (list(report["intents"]), report["is_default"]) == (["similar", "mix"], True)
    assert report["intents"]["similar"]["Blend"]["likeness"]["value"] is None
    mix = shown.index("Mix: the top 30 for 12 held-out listeners and playlists, with 95% intervals:")
    rankers = " ".join(line.split()[0] for line in shown[mix + 3 : -2])
    assert rankers == "Most TF TF-IDF Tag ALS Item Playlist RP3beta EASE Blend, Blend"
    assert shown[-2] == "Nothing held out has an order, so the next track could not be validated."
    assert shown[-1] == "Published as revision 2. The blend is now the default algorithm."


def test_search_prints_a_table_or_says_that_nothing_matches(deepcuts):
    assert lines(deepcuts("search", "駆ける"))[2:] == ["1 YOASOBI 夜に駆ける 2019 The Book yoru"]
    assert lines(deepcuts("search", "polka")) == ["No track matches."]


def test_search_takes_a_filter_and_can_ask_for_every_word(deepcuts):
    def found(*arguments):
        return [
            track["track_id"]
            for track in json.loads(deepcuts("search", *arguments, "--json").stdout)["tracks"]
        ]

    assert found("bjor", "--attribute", "territory=SE") == ["joga"]
    assert found("bjor", "--without-attribute", "territory=SE") == []
    assert found("miles", "tutu", "--every-word") == ["tutu"]


def test_options_can_come_from_variables(deepcuts):
    done = deepcuts("search", "miles", "tutu", DEEPCUTS_JSON="1", DEEPCUTS_PAGE_SIZE="1")
    assert [track["track_id"] for track in json.loads(done.stdout)["tracks"]] == ["tutu"]


def test_status_shows_the_catalogue_and_the_services(deepcuts, empty):
    status = json.loads(deepcuts("status", "--json").stdout)
    assert (status["revision"], status["tracks"], status["edges"], status["store"]["kind"]) == (
        1,
        7,
        13,
        "redis",
    )
    shown = lines(deepcuts("status", "--address", empty.address))
    assert {"Tracks 0", "Recommender serving revision 0, tag-cosine by default, no trained ranker"} <= set(
        shown
    )
    assert "`deepcuts import PATH`" in shown[-1]


def test_markup_and_control_characters_stay_text(deepcuts, node):
    title = "[/bold][red]x[/] :smile: \x1b[2J\x9b\x07\nend"
    node.client.upsert_tracks(
        [Track(track_id="[/id]", title=title, artist="[/odd]", tags=[Tag(tag="modal")])]
    )
    node.client.replica(min_revision=2)
    for arguments in (("search", "odd"), ("recommend", "so-what", *EVERY_VISIT), ("recommend", "odd")):
        done = deepcuts(*arguments, on=node.address)
        assert any("[/bold][red]x[/] :smile: [2J end" in line for line in lines(done))
        assert not set(done.stdout) & set("\x1b\x9b\x07")
    assert (
        json.loads(deepcuts("search", "odd", "--json", on=node.address).stdout)["tracks"][0]["title"] == title
    )


def test_import_summarises_lists_rejects_and_returns_once_it_is_served(deepcuts, empty, tmp_path):
    shown = lines(deepcuts("import", write_files(tmp_path / "dump", FILES), on=empty.address))
    assert visits(empty.client, "a") == {"b": 1}
    assert {"Table Added Changed Rejected", "tracks 2 0 0", "tags 2 0 1"} <= set(shown)
    assert any(line.endswith("tags.csv line 4: the track is not in the catalogue") for line in shown)
    assert shown[-1].startswith("Imported as revision 1")
    assert "nope" in (tmp_path / "deepcuts-rejects.csv").read_text()


def test_a_dry_run_prints_json_and_takes_reading_options(deepcuts, tmp_path):
    write_files(tmp_path, {"mine.csv": "track_id,Stimmung\nblue,calm\n"})
    done = deepcuts(
        "import", "mine.csv", "--table", "tags", "--column", "tag=Stimmung", "--dry-run", "--json"
    )
    report = json.loads(done.stdout)
    (table,) = report["tables"]
    assert (report["applied"], report["revision"], report["rejects_file"]) == (False, 1, None)
    assert (table["table"], table["added"], table["removed"]) == ("tags", 1, 3)


def test_export_writes_parquet_tables(deepcuts, tmp_path):
    shown = lines(deepcuts("export", "out"))
    assert ("tags 13" in shown, shown[-1]) == (True, "Exported revision 1 to out.")
    assert {path.stem for path in (tmp_path / "out").glob("*.parquet")} == set(SAMPLE)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["recommend"], "give a track id or some words"),
        (["recommend", "[/polka]"], "none of the seeds is in the catalogue; the first is '[/polka]'"),
        (["recommend", "blue", "--alpha", "2"], "alpha must be above 0 and at most 1"),
        (["recommend", "blue", "--algorithm", "blend"], "Run `deepcuts train`"),
        (["recommend", "blue", "--artists", "--format", "csv"], "--artists prints a table or JSON"),
        (["train"], "this needs at least 50 listeners or playlists"),
        (["search", "\udcff"], "not valid text"),
        (["import", "missing.csv"], "missing.csv"),
        (["import", "file", "--column", "title"], "--column takes a name, = and a value"),
        (["import", "file", "--rejects", "file"], "--rejects"),
        (["export", "file/out"], "file/out: Not a directory"),
        (["serve", "--listen", "127.0.0.1:0", "--redis", "nonsense"], "redis[s]://"),
        (["serve", "--listen", "127.0.0.1:0", "--redis", "nonsense", "--data", "here"], "not both"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_a_mistake_gets_one_clear_line(deepcuts, tmp_path, arguments, message):
    (tmp_path / "file").touch()
    done = deepcuts(*arguments, exit_code=1)
    (line,) = done.stderr.splitlines()
    assert (done.stdout, line.startswith("Error: ")) == ("", True)
    assert message in line


def test_without_a_server_the_error_says_how_to_start_one(deepcuts):
    error = deepcuts("status", on=(nowhere := free_address()), exit_code=1).stderr
    assert f"no deepcuts server answers at {nowhere}. Start one with `deepcuts serve`" in error


def test_serve_refuses_a_newer_format(deepcuts, redis_server):
    import_directly(location := redis_server.location(), SAMPLE)
    behind(location).set_format(99)
    before = behind(location).contents()
    arguments = ("--listen", "127.0.0.1:0", "--redis", location.redis_url, "--prefix", location.prefix)
    assert "format 99" in deepcuts("serve", *arguments, exit_code=1).stderr
    assert behind(location).contents() == before


def test_the_demo_says_that_it_is_fiction_shows_an_edit_and_leaves_no_files(deepcuts, tmp_path):
    done = deepcuts("demo", "--tracks", 1000, TMPDIR=str(tmp_path))
    assert lines(done)[0].startswith("A fictional catalogue of 1,000 tracks")
    assert "tracks 1,000 0 0 0" in lines(done)
    assert any(line.startswith("Blend 0.") for line in lines(done))
    assert any("listeners or playlists have both this and" in line for line in lines(done))
    assert any("The Newcomers Out Today" in line for line in lines(done))
    _, portuguese = " \n".join(lines(done)).split("Deep cuts in Portuguese")
    assert (portuguese.count(" pt "), " pt (predicted) " in portuguese) == (8, True)
    assert (done.stderr, list(tmp_path.iterdir())) == ("", [])


def test_score_and_experiment_run_from_files(deepcuts, serve, sample_location, tmp_path):
    on = serve(sample_location, evaluation=True).address
    files = {
        "mine.m3u": "#EXTINF:1,Miles Davis - So What\na.mp3\n#EXTINF:1,Bjork - Joga\nb\nNobody - Nothing\n",
        "lists.csv": "playlist,track_id\nmine,so-what\nmine,naima\n",
    }
    write_files(tmp_path, files)
    done = deepcuts("score", "mine.m3u", "so-what", "blue", "--play-threshold", 1, "--json", on=on)
    scores = {one["playlist"]: one["co_listen_score"] for one in json.loads(done.stdout)["scores"]}
    assert (scores, done.stderr) == (
        {"ids": 0, "mine.m3u": 0.5},
        "mine.m3u: no track matches 'Nobody - Nothing'.\n",
    )
    assert "missing.m3u" in deepcuts("score", "missing.m3u", on=on, exit_code=1).stderr

    assert "too few listens" in deepcuts("experiment", "--out", "out", "--seeds", "lists.csv", on=on).stdout
    assert (tmp_path / "out" / "inputs.csv").read_text().split() == [
        '"Input","Track',
        'id"',
        '"mine","so-what"',
        '"mine","naima"',
    ]
    assert "needs at least 50 listeners" in deepcuts("evaluate", on=on, exit_code=1).stderr
