"""The experiment and the comparison of rankers, from a running server to their files."""

import csv
import html
import json
import re
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from pyarrow import parquet

from deepcuts.errors import FailedPrecondition, InvalidArgument, NotFound
from deepcuts.tag_graph.v1.browse_pb2 import GetTagDistributionResponse
from deepcuts_core.metrics.holdout import Contender, Lineup
from deepcuts_core.reports.report import Report, Section, Table, refuse_foreign
from deepcuts_evaluation.comparison import job
from deepcuts_evaluation.comparison.winners import judge_winner
from deepcuts_evaluation.experiment import inputs, runs
from deepcuts_evaluation.experiment.write_up import _distribution, write_up
from deepcuts_recommender.pipeline.view import PARTS
from deepcuts_recommender.training import contenders, fitting, networks
from tests.harness.node import Node, ids
from tests.harness.sample import SAMPLE
from tests.harness.tables import import_directly
from tests.harness.trained import fictional_tables, tables_with, train_quickly


@pytest.fixture(scope="module")
def client(redis_server):
    location = redis_server.location()
    import_directly(location, fictional_tables())
    with closing(Node(location, evaluation=True)) as node:
        yield node.client


def written(report, folder):
    report.write(folder)
    return json.loads((folder / "report.json").read_text(encoding="utf-8"))


def experiment(client, queries, folder):
    done = runs.run(client, inputs.searched(client, queries), 0, lambda _: None)
    return written(write_up(done, client.tag_distribution(), "a test", 0), folder)


def test_the_experiment_reports_what_the_services_give(client, tmp_path):
    queries = inputs.sampled_queries(client, 20, 0)
    report = experiment(client, [*queries, "zzzz"], tmp_path)
    tables = report["tables"]
    assert sum(row["Method"].startswith("TF") for row in tables["scores"]) == 280
    assert "Left out, because they match no track: zzzz." in report["findings"]

    def playlist(query, metric):
        seeds = ids(client.search(query, page_size=10))
        return [
            one.track.track_id
            for one in client.recommend(seeds, algorithm=metric, alpha=0.2, beta=0.5).recommendations
        ]

    tf, tf_idf = ([playlist(query, metric) for query in queries] for metric in ("tf", "tf-idf"))
    scores = [score.co_listen_score for score in client.score_playlists(tf_idf).scores]
    row = tables["table3"][1]
    assert (row["α/β"], row["Paper's TF mean"], row["Paper's TF-IDF std. dev."]) == (
        "0.2/0.5",
        0.00171,
        0.00248,
    )
    assert (row["TF-IDF mean"], row["TF-IDF std. dev."]) == pytest.approx(
        (np.mean(scores), np.std(scores, ddof=1))
    )
    assert row["TF-IDF mean low"] < row["TF-IDF mean"] < row["TF-IDF mean high"]
    common = np.mean([len({*one} & {*other}) for one, other in zip(tf, tf_idf, strict=True)])
    assert tables["overlap"][1]["Mean tracks in common"] == pytest.approx(common)
    assert [row["Track id"] for row in tables["playlists"] if row["Method"] == "TF 0.2/0.5"] == sum(tf, [])  # noqa: RUF017
    assert sum(row["Tracks"] * row["Tags"] for row in tables["tag_distribution"]) == client.statistics().edges
    methods = {row["Method"]: row for row in tables["methods"]}
    assert (methods["Blend"]["Status"], methods["Blend"]["Novelty"]) == ("not run", None)
    assert methods["Most popular"]["Co-listen score"] > 10 * methods["Random"]["Co-listen score"]
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<svg") == 2


@pytest.mark.parametrize(
    ("counts", "labels"),
    [([1], "1 2 5 10"), ([3, 40], "1 2 5 10 20 50 100"), ([12, 70_000], "10 100 1,000 10,000 100,000")],
)
def test_figure_2_has_labelled_ticks_on_both_sides_of_its_points(counts, labels):
    figure = _distribution(GetTagDistributionResponse(document_counts=counts, tag_counts=counts[::-1])).figure
    assert re.findall(r">([\d,]+)</text>", figure) == labels.split() * 2


def test_only_a_clear_lead_wins_and_the_advice_names_a_ranker_that_is_served():
    noise = np.random.default_rng(0).random((2, 200))
    lineup = {
        name: Contender(list, discovery)
        for name, discovery in (("Blend", 0.5), ("Blend, discovery 0", 0), ("EASE", None))
    }

    def verdict(*ndcg):
        return judge_winner(
            "mix", {name: {"NDCG": own} for name, own in zip(lineup, ndcg, strict=True)}, lineup
        )

    clear = verdict(noise[0] + 0.1, noise[0] + 0.1 + 1e-9, noise[0])
    assert (clear.marks, "clearly ahead of EASE" in clear.finding) == ({"Blend, discovery 0": "winner"}, True)
    assert "--intent mix --algorithm blend --discovery 0`" in clear.advice
    close = verdict(noise[0], noise[0] - 0.1, noise[0][::-1] + 0.001)
    assert (close.marks, "no clear winner" in close.finding) == ({"EASE": "narrow lead"}, True)
    assert "The best that you can ask deepcuts for is Blend:" in close.advice


def test_too_few_listens_are_said_plainly(serve, sample_location, tmp_path):
    client = serve(sample_location, evaluation=True).client
    report = experiment(client, ["miles davis", "björk"], tmp_path)
    assert report["findings"][0].startswith("There are too few listens to conclude anything")
    assert {row["Verdict"] for row in report["tables"]["claims"]} == {"too little data to say"}
    with pytest.raises(NotFound, match="none of the inputs matches a track"):
        experiment(client, ["zzzz"], tmp_path)


def test_a_sample_is_repeatable_and_holds_only_living_tracks_with_enough_tags(node):
    node.client.delete_tracks(["tutu"])
    drawn = node.client.sample_tracks(100, random_seed=1, min_tags=2)
    assert sorted(drawn) == ["blue", "joga", "naima", "so-what", "yoru"]
    assert node.client.sample_tracks(3, random_seed=1, min_tags=2) == drawn[:3]
    assert len({node.client.sample_tracks(1, random_seed=seed)[0] for seed in range(60)}) == 6


def test_markup_and_formulas_stay_text(tmp_path):
    table = Table("titles", ("Title", "Score"), [("<b>x</b>", -1.5), ("=1+1", None)])
    report = written(Report("<i>", {"Source": "<u>"}, ["<script>"], [Section("S", table=table)]), tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert not any(tag in page for tag in ("<b>", "<i>", "<u>", "<script>"))
    with (tmp_path / "titles.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["Title", "Score"], ["<b>x</b>", "-1.5"], ["'=1+1", ""]]
    assert report["tables"]["titles"][1] == {"Title": "=1+1", "Score": None}


def test_a_report_replaces_only_an_earlier_report(tmp_path):
    Report("Earlier", {}, [], [Section("S", table=Table("titles", ("Title",), [("x",)]))]).write(tmp_path)
    refuse_foreign(tmp_path)
    (tmp_path / "playlists.csv").write_text("mine")
    with pytest.raises(FailedPrecondition, match="not a report"):
        refuse_foreign(tmp_path)


def test_the_comparison_trains_its_own_blend_and_publishes_nothing(client, tmp_path, monkeypatch):
    monkeypatch.setattr(contenders, "fit", partial(fitting.fit, examples=550))
    monkeypatch.setattr(networks, "_LEAST_STEPS", 400)
    rankers = job.Rankers(PARTS, contenders.fit_contenders, contenders.ALS)
    report = written(job.compare(client.tag_graph, rankers, job.Settings(60, 0), lambda _: None), tmp_path)
    rows = {row["Ranker"]: row for row in report["tables"]["rankers"]}
    assert rows["Blend"]["NDCG low"] > rows["Most popular"]["NDCG high"]
    assert rows["Most popular"]["NDCG"] > rows["Random"]["NDCG"]
    assert (
        rows["Blend, discovery 1"]["Novelty"]
        > rows["Blend"]["Novelty"]
        > rows["Blend, discovery 0"]["Novelty"]
    )
    blend = next(row for row in report["tables"]["differences"] if row["Ranker"] == "Blend")
    assert blend["Coverage"] == pytest.approx(rows["Blend"]["Coverage"] - rows["ALS"]["Coverage"])
    assert blend["Coverage low"] < blend["Coverage"] < blend["Coverage high"]
    assert blend["NDCG"] == pytest.approx(rows["Blend"]["NDCG"] - rows["ALS"]["NDCG"])
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.findall("<td>([^<]+) <mark>", page)[::2] == [
        max(report["tables"][table], key=lambda row: row[measure])["Ranker"]
        for table, measure in (("rankers", "NDCG"), ("next", "MRR"))
    ]
    named = {
        word
        for table in ("rankers", "similar", "next")
        for row in report["tables"][table]
        for word in (row["Ranker"], *row)
    }
    unexplained = named - set(re.findall("<dt>(.+?)\\.</dt>", html.unescape(page)))
    assert {word for word in unexplained if not re.search(" low| high|, discovery", word)} == {
        "Ranker",
        "Random",
        "Most popular",
    }
    assert page.count("<code>deepcuts recommend SEED --intent") == 3
    similar, next_ = ({row["Ranker"]: row for row in report["tables"][name]} for name in ("similar", "next"))
    assert rows["EASE"]["NDCG"] > rows["Most popular"]["NDCG"]
    assert similar["Blend"]["Likeness"] > similar["Most popular"]["Likeness high"]
    assert similar["Most popular"]["Top 20's share"] == 1 > similar["Blend"]["Top 20's share"]
    assert next_["Blend"]["Hits"] > next_["Blend"]["MRR"] > 0 < next_["Sequential rules"]["MRR"]
    changes = [row for row in report["tables"]["sources"] if row["Intent"] == "mix"]
    assert {"als", "content"} <= {row["Without"] for row in changes if row["Change"]}
    assert [row["Value"] - row["Change"] for row in changes] == pytest.approx(
        [rows["Blend"]["NDCG"]] * len(changes)
    )
    assert (
        report["settings"]["Held out"],
        client.statistics().revision,
        client.replica().ranker_version,
    ) == (60, 1, "")


def test_timed_listens_are_split_by_time_and_replays_know_nothing_later(
    serve, redis_server, tmp_path, monkeypatch
):
    monkeypatch.setattr(contenders, "fit", partial(fitting.fit, examples=100))
    monkeypatch.setattr(networks, "_LEAST_STEPS", 50)
    # Everyone plays their group's first tracks daily. One that they had played once takes over at the end.
    start, listens = 1_600_000_000, []
    for user in range(60):
        group = "abc"[user % 3]
        early = [f"{group}{(user + at) % 8}" for at in range(4)]
        days = [[f"own {user}", early[0]], *[early] * 7, *[[f"own {user}", early[0]] * 20] * 2]
        listens += [
            (f"user {user}", track_id, None, None, None, start + 86_400 * day + 60 * at)
            for day, played in enumerate(days)
            for at, track_id in enumerate(played)
        ]
    import_directly(location := redis_server.location(), tables_with(listens))
    rankers = job.Rankers(PARTS, contenders.fit_contenders, contenders.ALS)
    report = job.compare(serve(location).client.tag_graph, rankers, job.Settings(60, 0), lambda _: None)
    tables = written(report, tmp_path)["tables"]
    replays, next_ = ({row["Ranker"]: row for row in tables[name]} for name in ("replays", "next"))
    # Only the last days could put a listener's own track, or the step to it, first.
    assert 0.5 < replays["Play counts"]["NDCG"] < 0.9
    assert 0.5 < replays["deepcuts"]["NDCG"] < 0.9
    assert next_["Sequential rules"]["MRR"] < 0.5


def test_another_system_is_scored_on_an_exported_split(client, tmp_path):
    folder = tmp_path / "split"
    assert job.export_split(client.tag_graph, job.Settings(50, 3), folder) == 50
    assert folder.stat().st_mode & 0o077 == 0
    seeds, wanted = (
        parquet.ParquetFile(folder / f"{role}.parquet").read().to_pylist() for role in ("seeds", "wanted")
    )
    held_out = {row["case_id"].partition("/")[2] for row in seeds}
    tables = fictional_tables()
    for name, column in (("listens", "user_id"), ("playlists", "playlist_id")):
        owners = set(parquet.ParquetFile(folder / "train" / f"{name}.parquet").read()[column].to_pylist())
        assert owners == {row[0] for row in tables[name]} - held_out

    # It gives the seeds back too, which cost it nothing. The other one knows a single case.
    oracle, lazy = tmp_path / "oracle.csv", tmp_path / "lazy.csv"
    oracle.write_text(
        "Case_ID;Track_ID\n" + "".join(f"{row['case_id']};{row['track_id']}\n" for row in seeds + wanted)
    )
    lazy.write_text(
        f"case_id,track_id,rank\n{wanted[0]['case_id']},{wanted[0]['track_id']},2\n{wanted[0]['case_id']},nope,1\n"
    )
    seen_sizes = []

    def fit(_, seen, *__):
        seen_sizes.append(seen.baskets.shape[0])
        return Lineup({"mix": {"Nothing": Contender.one_by_one(lambda _: [])}})

    def compare(*files):
        settings = job.Settings(50, 0, folder, files)
        return job.compare(client.tag_graph, job.Rankers(PARTS, fit, "Nothing"), settings, lambda _: None)

    report = written(compare(oracle, lazy), tmp_path / "out")
    nothing, best, worst = report["tables"]["rankers"]
    statistics = client.statistics()
    assert seen_sizes == [statistics.listeners + statistics.playlists - 50]
    assert (nothing["NDCG"], best["NDCG"], nothing["Novelty"]) == (0, pytest.approx(1), None)
    own = sum(row["case_id"] == wanted[0]["case_id"] for row in wanted)
    assert worst["Recall"] == pytest.approx(1 / own / 50)
    assert "lazy.csv: 49 cases have no list, and score 0." in report["findings"]
    lazy.write_text("case_id,track_id\nstranger,nope\n")
    with pytest.raises(InvalidArgument, match="none of the split's case ids"):
        compare(lazy)


def test_the_experiment_includes_a_trained_blend(serve, redis_server, tmp_path):
    location = redis_server.location()
    import_directly(location, fictional_tables())
    client = serve(location, evaluation=True).client
    client.replica(min_revision=train_quickly(client).revision)
    methods = {row["Method"]: row for row in experiment(client, ["rock"], tmp_path)["tables"]["methods"]}
    assert methods["Blend"]["Status"] == "run"
    assert methods["Blend"]["Novelty"] < methods["Random"]["Novelty"]


def test_without_any_listening_the_experiment_still_gives_playlists_and_overlap(
    serve, redis_server, tmp_path
):
    import_directly(location := redis_server.location(), {name: SAMPLE[name] for name in ("tracks", "tags")})
    report = experiment(serve(location, evaluation=True).client, ["coltrane"], tmp_path)
    assert report["findings"][0].startswith("There are too few listens to conclude anything")
    assert (report["tables"]["table3"][0]["TF mean"], report["tables"]["scores"]) == (None, [])
    assert report["tables"]["overlap"][-1]["Mean tracks in common"] == 4
