"""Attributed listens, from live edits and files to the verdict, through real gRPC."""

import json
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pytest

from deepcuts import Client, Listen
from deepcuts.recommender.v1.recommender_pb2 import ALGORITHM_BLEND, ALGORITHM_TAG_COSINE
from deepcuts.tag_graph.v1.import_pb2 import ImportOptions
from deepcuts_core.ingest.export import export_tables
from deepcuts_core.ingest.upload import import_files
from deepcuts_core.outcomes.columns import split_ids
from deepcuts_core.outcomes.ids import Origin, new_recommendation_id, origin_of
from deepcuts_core.server.access import Tokens
from deepcuts_core.server.settings import ServerSettings
from tests.harness.commands import run_here
from tests.harness.node import refusal
from tests.harness.tables import compact_directly, exported, import_directly, write_files

A, A2, B = (new_recommendation_id(variant, ALGORITHM_TAG_COSINE) for variant in "AAB")
GARBLED = ["42", A[:12], A[:9] + A[10:], A + "0" * 18, A.swapcase(), "r" * 5000 + ".1", "é.1", f"\n{A}"]


@pytest.fixture
def node(serve, sample_location):
    return serve(sample_location, evaluation=True)


def listen(user, track, recommendation_id, second=None, **fields):
    time = second and {"seconds": second}
    return Listen(user_id=user, track_id=track, recommendation_id=recommendation_id, played_at=time, **fields)


def current(client, *variants):
    return client.outcomes(variants, min_revision=client.statistics().revision)


def counted(client):
    return {one.variant: (one.listens, one.plays, one.skips, one.saves) for one in current(client).outcomes}


def bring(node, rows, **options):
    summary = import_directly(node.location, {"listens": rows}, **options)
    node.client.statistics(min_revision=summary.revision)


def row(user, track, recommendation_id, plays=1):
    return user, track, plays, *[None] * 9, recommendation_id


@pytest.mark.parametrize("variant", ["", "new ranker", 'a,"b"\n.c', "=1+1", "試" * 64])
def test_an_id_carries_its_origin_and_needs_no_quoting(variant):
    origin = Origin(variant, ALGORITHM_BLEND, "2027-01-02T10:00:00Z")
    one, other = new_recommendation_id(*origin), new_recommendation_id(*origin)
    assert origin_of(one) == origin_of(other) == origin
    assert quote(one, safe="") == one != other


def test_one_id_and_a_column_of_them_are_read_alike():
    ids = [A, f" {B}\t", *GARBLED, A + "\n", ""]
    expected = [True, True] + [False] * (len(ids) - 2)
    assert [origin_of(one) is not None for one in ids] == split_ids(pa.array(ids))[0].tolist() == expected


def test_listens_count_with_or_without_a_time_and_an_event_counts_once(node, client):
    listens = [
        listen("eve", "blue", A, 1000),
        listen("eve", "tutu", A, 1200, skipped=True),
        listen("eve", "blue", A2, plays=2, saved=True),
        listen("fay", "blue", B, skipped=True),
        listen("gil", "blue", B, plays=0, saved=True),
        listen("gil", "tutu", ""),
    ]
    client.add_listens(listens)
    assert counted(client) == {"A": (4, 3, 1, 1), "B": (2, 0, 1, 1)}
    before = current(client).outcomes
    compact_directly(node.location)
    client.add_listens(listens[:2] * 2)
    assert current(client).outcomes == before
    client.add_listens([listen("eve", "blue", A, 1000, saved=True), listens[3]])
    assert counted(client) == {"A": (4, 3, 1, 2), "B": (3, 0, 2, 1)}


def test_a_foreign_or_garbled_id_never_loses_the_listen(node, client, tmp_path, capfd):
    client.add_listens([listen("eve", "blue", one) for one in GARBLED])
    bring(node, [row("fay", "blue", one) for one in GARBLED])
    rows = [
        {"user_id": "gil", "track_id": "blue", "recommendation_id": one} for one in [*GARBLED, {"a": 1}, 7, A]
    ]
    write_files(tmp_path, {"listens.jsonl": "\n".join(map(json.dumps, rows))})
    said = run_here(capfd, "import", tmp_path, "--address", node.address)
    assert "left recommendation_id out where it cannot be read (10 in all)" in said.out + said.err
    plays = {user: plays for user, track, plays, *_ in exported(client)["listens"] if track == "blue"}
    assert (plays["eve"], plays["fay"], plays["gil"]) == (8, 8, 11)
    assert counted(client) == {"A": (1, 1, 0, 0)}


def test_a_repeated_import_and_a_restore_change_nothing(serve, redis_server, client, tmp_path):
    log = f"""user_id,track_id,played_at,skipped,saved,recommendationId
eve,blue,2022-03-01T10:00:00Z,,yes,{A}
eve,tutu,2022-03-01T10:04:00Z,yes,,{A}
fay,blue,,,,{B}
fay,blue,,,,{B}
fay,tutu,2022-03-02,yes,,{B}
fay,joga,,,,
"""
    path = write_files(tmp_path, {"outcomes.csv": log}) / "outcomes.csv"
    import_files(client.tag_graph, [path])
    assert counted(client) == {"A": (2, 1, 1, 1), "B": (3, 2, 1, 0)}
    revision = client.statistics().revision
    import_files(client.tag_graph, [path])
    assert client.statistics().revision == revision

    client.erase_listener("gil")
    client.add_listens([listen("gil", "blue", B, saved=True), listen("eve", "blue", A2, 5000, plays=3)])
    tables, outcomes = exported(client), current(client).outcomes
    export_tables(client.tag_graph, tmp_path / "export")
    other = serve(redis_server.location(), evaluation=True).client
    for restored, options in ((other, ImportOptions(replace_all=True)), (client, ImportOptions())):
        import_files(restored.tag_graph, [tmp_path / "export"], options)
        assert (exported(restored), current(restored).outcomes) == (tables, outcomes)


def test_files_that_differ_only_in_their_ids_both_count(node, client):
    for recommendation_id in (A, B, A):
        bring(node, [row("eve", "blue", recommendation_id)], add_plays=True)
    assert counted(client) == {"A": (1, 1, 0, 0), "B": (1, 1, 0, 0)}


def test_an_erased_listener_and_a_deleted_track_leave_the_outcomes(node, client):
    rows = [row("eve", "blue", A), row("fay", "blue", B), row("fay", "tutu", B)]
    bring(node, rows)
    client.add_listens([listen("eve", "joga", A, 1000)])
    client.erase_listener("eve")
    client.delete_tracks("tutu")
    assert counted(client) == {"B": (1, 1, 0, 0)}
    bring(node, rows)
    compact_directly(node.location)
    assert exported(client)["outcomes"] == [("fay", "blue", 0, B, 1, 0, 0)]


def simulate(client, skip_rates):
    """Each listener is in one arm, and has a habit of skipping that is their own."""
    rng, listens = np.random.default_rng(0), []
    for variant, skip_rate in skip_rates.items():
        for listener in range(80):
            response = client.recommend("blue", variant=variant)
            habit = rng.beta(5 * skip_rate, 5 * (1 - skip_rate))
            for at in range(rng.integers(3, 40)):
                track = response.recommendations[at % len(response.recommendations)].track.track_id
                reaction = {"skipped": bool(rng.random() < habit), "saved": bool(rng.random() < 0.1)}
                second = 1000 + at if listener % 2 else None
                listens.append(
                    listen(f"{variant}{listener}", track, response.recommendation_id, second, **reaction)
                )
    client.add_listens(listens)
    return listens


def test_the_better_arm_wins_and_equal_arms_have_no_winner(node, client, capfd):
    assert "no listen has come back" in run_here(capfd, "outcomes", "--address", node.address).out
    listens = simulate(client, {"": 0.1, "new": 0.25, "old": 0.45, "twin": 0.45})
    assert current(client).verdict.startswith('"new" wins: it has fewer skips than "old"')
    listed = json.loads(run_here(capfd, "outcomes", "--json", "--address", node.address).out)
    assert [(one["variant"], one["winner"]) for one in listed if one["variant"]] == [
        ("new", True),
        ("old", False),
        ("twin", False),
    ]
    own = [one for one in listens if one.user_id.startswith("new")]
    new = listed[1]
    assert (new["listeners"], new["listens"]) == (80, len(own))
    assert new["skip_rate"] == pytest.approx(np.mean([one.skipped for one in own]))
    assert new["save_rate"] == pytest.approx(np.mean([one.saved for one in own]))
    assert new["skip_rate_interval"]["low"] < new["skip_rate"] < new["skip_rate_interval"]["high"]
    assert new["sources"] == [{"algorithm": "ALGORITHM_TAG_COSINE", "model_version": "", "listens": len(own)}]
    chosen = ("--variant", "old", "--variant", "twin", "--variant", "typo")
    said = run_here(capfd, "outcomes", *chosen, "--address", node.address)
    assert said.lines[-1] == "No winner yet: the differences could be chance."
    assert "'typo'" in said.err


def test_the_read_token_cannot_see_outcomes(serve, sample_location):
    settings = ServerSettings(Tokens(read="reader", listener="backend"))
    node = serve(sample_location, evaluation=True, settings=settings)
    with Client(node.address, token="reader") as reader, Client(node.address, token="backend") as backend:
        assert refusal(reader.outcomes).startswith("PERMISSION_DENIED")
        assert backend.outcomes().verdict.startswith("No winner yet")
