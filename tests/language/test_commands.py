"""`deepcuts language`. It runs in this process, so that Lingua and the word lists load only once."""

import csv
import io
import json
from pathlib import Path

import pytest

from deepcuts.language.v1.language_pb2 import METHOD_TEXT_ONLY
from deepcuts_language.training import forests
from tests.harness.commands import run_here
from tests.harness.languages import TITLES, WORDS, labelled_fiction, tracks_in

MARKUP = "=1+1 [/bold]<script>x</script>"
STUDIES = {
    "methods",
    "features",
    "combinations",
    "classifiers",
    "thresholds",
    "calibration",
    "disagreements",
} | {f"{method}-{study}" for method in ("thesis", "default") for study in ("languages", "confusion")}


@pytest.fixture
def language(capfd, monkeypatch, tmp_path):
    """Runs a subcommand in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(node, *arguments, exit_code=0):
        return run_here(capfd, "language", *arguments, "--address", node.address, exit_code=exit_code)

    return run


@pytest.fixture
def evaluate(language, serve_tables, monkeypatch, tmp_path):
    """Gives the report's JSON and its page. The studies fit dozens of forests, so these are small."""
    monkeypatch.setattr(forests, "TREES", 10)

    def run(tables, *options):
        node = serve_tables(tables)
        language(node, "evaluate", "--out", "out", *options)
        assert node.client.statistics().revision == 1
        report, page = ((tmp_path / "out" / f"report.{kind}").read_text("utf-8") for kind in ("json", "html"))
        return json.loads(report), page

    return run


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_train_publishes_unless_it_is_a_dry_run_and_tag_then_uses_the_model(language, serve_tables):
    node = serve_tables({"tracks": [track for code in WORDS for track in tracks_in(code, 30)]})
    dry = json.loads(language(node, "train", "--languages", "German,pt-BR", "--dry-run", "--json").out)
    assert (dry["languages"], dry["given_labels"], dry["revision"]) == (["de", "pt"], 60, None)
    assert node.client.language_replica().model.method == METHOD_TEXT_ONLY
    assert "from text alone" in language(node, "tag").lines[-1]

    assert language(node, "train").lines[0] == "Learned 3 languages from 90 labelled songs."
    version = node.client.language_replica().model.version
    tagged = json.loads(language(node, "tag", "--json").out)
    assert (tagged["model"], sum(tagged["answers"].values()), tagged["revision"]) == (version, 90, 4)


def test_predict_prints_a_table_and_says_why_it_abstains(language, trained_server):
    done = language(trained_server, "predict", TITLES["de"], "1999")
    assert done.lines[0] == "Title Language Confidence Alternatives Abstention"
    assert done.lines[2].startswith(f"{TITLES['de']} de ")
    assert (done.lines[3].split()[:2], done.lines[3].endswith("no evidence"), done.err) == (
        ["1999", "und"],
        True,
        "",
    )


def test_predict_warns_of_no_model_without_spoiling_its_json(language, untrained_server):
    done = language(untrained_server, "predict", TITLES["pt"], "--track-id", "gone", "--json")
    response = json.loads(done.out)
    assert [(one["id"], one["language"]) for one in response["predictions"]] == [("gone", "und"), ("", "pt")]
    assert (response["unknown_track_ids"], "from text alone" in done.err) == (["gone"], True)


@pytest.mark.parametrize("server", ["untrained_server", "trained_server"])
def test_lyrics_in_two_languages_get_und_whichever_comes_first(language, request, server):
    songs = Path(__file__).parents[1] / "cases" / "bilingual-lyrics" / "songs.csv"
    found = json.loads(language(request.getfixturevalue(server), "predict", songs, "--json").out)[
        "predictions"
    ]
    assert [one["language"] for one in found] == ["und", "und"]
    for one in found:
        shares = {other["language"]: other["confidence"] for other in one["alternatives"]}
        assert shares == pytest.approx({"en": 0.5, "fr": 0.5}, abs=0.1)


def test_predict_answers_every_row_of_a_long_file_in_order(language, trained_server, tmp_path):
    rows = [f"{at:04};{title}" for at, title in enumerate([*TITLES.values()] * 110)]
    (tmp_path / "mine.csv").write_text("\n".join(["id;Lied", *rows]), "utf-8")
    found = csv_rows(language(trained_server, "predict", "mine.csv", "--column", "title=Lied", "--csv").out)
    assert [f"{row['id']};{row['title']}" for row in found] == rows
    assert [row["language"] for row in found] == [*TITLES] * 110


def test_a_path_is_read_whatever_its_suffix_and_a_bare_word_is_a_title(language, trained_server, tmp_path):
    for name in ("Home", "list.tab"):
        (tmp_path / name).write_text("title\nInside\n")
    titles = ["Home", "AC/DC", "Mr.Blue", ".", "la." * 200]
    found = csv_rows(language(trained_server, "predict", "./Home", "list.tab", *titles, "--csv").out)
    assert [row["title"] for row in found] == ["Inside", "Inside", *titles]


def test_the_artist_option_fills_in_for_a_files_blanks(language, trained_server, tmp_path):
    (tmp_path / "mine.csv").write_text("title,artist\nA,Own\nB,\n")
    found = csv_rows(language(trained_server, "predict", "mine.csv", "C", "--artist", "Usual", "--csv").out)
    assert [row["artist"] for row in found] == ["Own", "Usual", "Usual"]


def test_markup_and_formulas_in_a_title_stay_text(language, trained_server):
    assert language(trained_server, "predict", f"{MARKUP}\x1b[2J").lines[2].startswith(f"{MARKUP} [2J ")
    assert csv_rows(language(trained_server, "predict", MARKUP, "--csv").out)[0]["title"] == f"'{MARKUP}"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict"], "give a title"),
        (["predict", "missing.csv"], "missing.csv cannot be read"),
        (["predict", "--track-id", "gone"], "no track 'gone'"),
        (["train", "--languages", "de,nonsense"], "not 'nonsense'"),
        (["tag", "--min-confidence", "0.5"], "--min-confidence must be from"),
        (["evaluate", "--languages", "de,fi"], "no song is labelled fi"),
        (["evaluate", "--balance", "3"], "--balance leaves only 18 songs"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_a_mistake_gets_one_clear_line(language, trained_server, arguments, message):
    done = language(trained_server, *arguments, exit_code=1)
    (line,) = done.err.strip().splitlines()
    assert (done.out, line.startswith("Error: ")) == ("", True)
    assert message in line


def test_evaluate_runs_every_study_that_has_data(evaluate):
    tables = labelled_fiction()
    # The audio classifier is always right.
    audio = [(track[0], track[6], 0.99) for track in tables["tracks"] if track[6]]
    options = ("--languages", "en,es,pt", "--balance", 60, "--split", "random")
    report, page = evaluate(tables | {"audio_languages": audio}, *options)
    found, settings = report["tables"], report["settings"]
    assert (set(found), "not run" in page.lower()) == (STUDIES | {"unseen", "audio"}, False)
    assert (settings["languages"], settings["training songs"], settings["held-out songs"]) == (
        "en, es, pt",
        144,
        36,
    )
    assert (len(found["features"]), len(found["combinations"]), len(found["classifiers"])) == (7, 32, 4)
    assert {row["Language"] for row in found["unseen"] if row["Trained on"] == "no"} == {
        "All",
        "de",
        "ja",
        "sv",
    }
    accuracy = {row["Classifier"]: row["Accuracy"] for row in found["audio"]}
    assert accuracy["Audio"] == 1 >= accuracy["Thesis and audio"] >= accuracy["Thesis"]
    assert "stands in for the thesis&#39;s XGBoost" in page


def test_evaluate_marks_studies_without_data_as_not_run_and_lists_wrong_labels_as_text(evaluate, tmp_path):
    # This artist falls in the held-out fifth.
    wrong = [("wrong", f"{MARKUP} {WORDS['de']}", "Lichtjahr", "", "", 0, "en")]
    report, page = evaluate({"tracks": tracks_in("en", 70) + tracks_in("de", 70) + wrong})
    assert set(report["tables"]) == STUDIES
    assert [row["Feature"] for row in report["tables"]["features"] if not row["Note"]] == ["Song name"]
    assert "Not run: it takes three languages" in page
    assert "Not run: 0 held-out songs have rows in the audio_languages table" in page
    listed = csv_rows((tmp_path / "out" / "disagreements.csv").read_text("utf-8"))
    assert {(row["Title"], row["Label"], row["Answer"]) for row in listed} == {
        (f"'{wrong[0][1]}", "en", "de")
    }
    assert ("&lt;script&gt;x" in page, "<script>x" in page) == (True, False)


def test_evaluate_withholds_a_language_itself_and_copes_with_one_of_a_single_song(evaluate):
    tracks = (
        tracks_in("en", 60)
        + tracks_in("de", 55)
        + tracks_in("pt", 40)
        + [("yksi", "Yö", "", "", "", 0, "fi")]
    )
    unseen = evaluate({"tracks": tracks})[0]["tables"]["unseen"]
    assert [row["Language"] for row in unseen if row["Trained on"] == "no"] == ["All", "pt"]


def test_evaluate_asks_for_a_random_split_when_there_is_one_artist(language, serve_tables):
    node = serve_tables({"tracks": tracks_in("en", 40, artist="Solo") + tracks_in("de", 40, artist="Solo")})
    assert "Use --split random" in language(node, "evaluate", exit_code=1).err
