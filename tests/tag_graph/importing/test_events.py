"""Play events, skips and dislikes, from files and live edits to an export."""

import random
import time
from contextlib import closing
from itertools import permutations

import pytest
from pyarrow import parquet

from deepcuts import Listen
from deepcuts.tag_graph.v1.import_pb2 import ImportOptions
from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.flattening import current_tables
from deepcuts_core.catalogue.packing import pack
from deepcuts_core.catalogue.snapshot import RECENT_EVENTS
from deepcuts_core.catalogue.totals import is_listening
from deepcuts_core.ingest.export import export_tables
from deepcuts_core.ingest.upload import import_files
from tests.harness.node import refusal
from tests.harness.sample import SAMPLE
from tests.harness.stored import part, rewrite
from tests.harness.tables import (
    compact_directly,
    counts,
    exported,
    histories_of,
    import_directly,
    write_files,
)
from tests.reference.catalogue import Model

DAY = 86_400


def event(track, second, *, user="eve", skipped=None):
    return user, track, None, skipped, None, second


def count(track, plays, second=None):
    return "eve", track, plays, None, None, second


def live(track, second=0, *, user="eve", **fields):
    return Listen(user_id=user, track_id=track, played_at={"seconds": second} if second else None, **fields)


def plays(client, user="eve"):
    return {row[1]: row[2] for row in exported(client)["listens"] if row[0] == user}


def bring(location, *rows, **options):
    return import_directly(location, {"listens": rows}, **options)


def test_overlapping_logs_add_up_and_count_each_play_once(client, tmp_path):
    header = "user,track_id,ts\n"
    logs = {
        "listens-1.csv": header + "eve,blue,2022-03-01T00:00:00Z\neve,tutu,2022-03-01T10:04:00Z\n",
        "listens-2.csv": header + "eve,tutu,2022-03-01T11:04:00+01:00\neve,blue,2022-03-01T10:08:00Z\n",
    }
    write_files(tmp_path, logs)
    import_files(client.tag_graph, [tmp_path / "listens-2.csv"])
    import_files(client.tag_graph, [tmp_path], ImportOptions(add_plays=True))
    assert plays(client) == {"blue": 2, "tutu": 1}
    assert len(exported(client)["play_events"]) == 3


def test_a_date_is_no_event_and_dislikes_and_skips_are_no_plays(client, tmp_path):
    files = {
        "listens-1.csv": "user,track,date\neve,blue,2022-03-01\neve,blue,2022-03-01\n",
        "listens-2.csv": "user,track,Thumbs Down,skip count\neve,tutu,yes,\neve,joga,,4\n",
    }
    import_files(client.tag_graph, [write_files(tmp_path, files)])
    tables = exported(client)
    assert (plays(client), "play_events" in tables) == ({"blue": 2, "tutu": 0, "joga": 0}, False)
    assert tables["feedback"] == [("eve", "joga", 4, False), ("eve", "tutu", 0, True)]
    assert client.statistics().listens == len(SAMPLE["listens"]) + 1


def test_a_dated_count_and_events_give_one_total_in_any_order(redis_server):
    sources = ([count("blue", 10, 2000)], [event("blue", 1000), event("blue", 3000)], [event("blue", 2000)])
    for order in permutations(sources):
        import_directly(location := redis_server.location(), {"tracks": SAMPLE["tracks"]})
        for rows in order:
            bring(location, *rows)
        [(totals, events)] = histories_of(location, "eve")
        assert (totals["blue"][0], len(events)) == (11, 3)


def test_a_live_event_keeps_its_plays_and_an_older_one_still_counts(node, client):
    client.add_listens([live("blue", 2000, plays=3)])
    compact_directly(node.location)
    client.add_listens([live("blue", 1000), live("blue", 2000, plays=3), live("blue", 1000)])
    assert plays(client) == {"blue": 4}
    assert not bring(node.location, event("blue", 2000), event("blue", 1000)).applied


def test_rows_of_a_log_that_lack_their_time_neither_hide_nor_lower_its_events(node, client, tmp_path):
    bring(node.location, event("blue", 1000), event("blue", 2000))
    write_files(tmp_path, {"listens.csv": "user,track,ts\neve,blue,\neve,blue,2022-03-01 10:00\n"})
    assert [import_files(client.tag_graph, [tmp_path]).summary.applied for _ in range(2)] == [True, False]
    assert plays(client) == {"blue": 4}
    assert "would lower stored counts" in refusal(bring, node.location, ("eve", "blue"), force=True)


def test_a_time_over_a_day_ahead_is_rejected(node, client):
    soon, late = int(time.time()) + DAY - 60, int(time.time()) + DAY + 60
    summary = bring(node.location, event("blue", soon), event("blue", late), count("tutu", 2, late))
    assert counts(summary) == {"listens": {"added": 1, "rejected": 2}}
    assert refusal(client.add_listens, [live("blue", soon), live("blue", late)]) == (
        "INVALID_ARGUMENT: listens[1].played_at must lie between 1970 and a day from now"
    )


def test_a_dislike_holds_through_plays_until_it_is_taken_back(node, client):
    def listens_after(*listens):
        revision = client.add_listens(listens).revision
        served = client.statistics(min_revision=revision).listens
        compact_directly(node.location)
        return served - len(SAMPLE["listens"])

    assert listens_after(live("blue"), live("tutu"), live("joga", skipped=True)) == 2
    assert listens_after(live("blue", disliked=True), live("tutu", disliked=True)) == 0
    assert listens_after(live("blue", 1000)) == 0
    assert listens_after(live("blue", plays=0, disliked=False), live("tutu", plays=0, saved=True)) == 2
    assert plays(client) == {"blue": 2, "tutu": 1, "joga": 0}


@pytest.mark.parametrize("from_replica", [False, True])
def test_a_restore_doubles_nothing_and_loses_nothing(node, client, empty, tmp_path, from_replica):
    bring(node.location, count("tutu", 5, 2000), event("blue", 500, user="bob"))
    client.erase_listener("bob")
    heard = [live("blue", 2000, plays=2), live("tutu", 3000), live("joga", 4000, skipped=True)]
    client.add_listens([*heard, live("naima", skipped=True), live("blue", 700, user="bob")])
    compact_directly(node.location)
    client.statistics(min_revision=client.add_listens([live("yoru", disliked=True)]).revision)
    export_tables(client.tag_graph, tmp_path, from_replica=from_replica)
    assert len(parquet.read_table(tmp_path / "listens.parquet")) == 2 + 5 + 1
    assert import_files(empty.client.tag_graph, [tmp_path]).rejects.examples == []
    assert exported(empty.client) == exported(client)
    assert ("bob", "blue", 500, 1) not in exported(client)["play_events"]
    # The restored catalogue still knows which older plays its counts hold.
    bring(empty.location, event("blue", 1000), event("tutu", 1000), event("tutu", 2500))
    assert plays(empty.client) == {"blue": 3, "tutu": 7, "joga": 0, "naima": 0, "yoru": 0}


def test_after_an_erasure_imports_accept_only_later_events(node, client):
    bring(node.location, event("blue", 1000))
    client.erase_listener("eve")
    later = int(time.time()) + 60
    summary = bring(node.location, event("blue", 1000), count("tutu", 3, later), event("joga", later))
    assert counts(summary) == {"listens": {"added": 1, "rejected": 2}}
    assert exported(client)["play_events"] == [("eve", "joga", later, 1)]


def test_replacing_listens_replaces_their_events(node, client):
    bring(node.location, event("blue", 1000), event("blue", 3000), replace=True)
    assert bring(node.location, event("blue", 2000), event("blue", 3000), replace=True).applied
    assert [row[2] for row in exported(client)["play_events"]] == [2000, 3000]
    bring(node.location, *(event("blue", second) for second in range(1, 20)))
    assert "rows of play events would be lost" in refusal(
        bring, node.location, count("blue", 30), replace=True
    )


def test_the_store_keeps_the_events_that_a_replica_leaves_out(node, client):
    total = RECENT_EVENTS + 10
    bring(node.location, event("tutu", 1, skipped=True), *(event("blue", 1 + at) for at in range(total)))
    client.add_listens([live("blue", 2), live("tutu", 1, skipped=True), live("blue", 9000)])
    [(totals, events)] = histories_of(node.location, "eve")
    assert (totals["blue"][0], totals["tutu"][1]) == (total + 1, 1)
    assert (len(events), events[-1][0]) == (RECENT_EVENTS, 9000)
    assert (plays(client)["blue"], len(exported(client)["play_events"])) == (total + 1, total + 2)


@pytest.mark.parametrize("add_plays", [False, True])
def test_a_log_that_format_1_counted_is_learned_and_not_counted_again(sample_location, add_plays):
    log = [event("blue", 1000), event("blue", 2000), event("tutu", 3000), event("joga", 4000)]
    bring(sample_location, *log, add_plays=add_plays, replace=True)
    with closing(sample_location.open()) as store:
        old = part(store, "listen_counts").select(["plays", "played_at"])
        rewrite(store, listen_counts=old, recent_events=None, older_events=None, feedback=None)
    assert histories_of(sample_location, "eve")[0][1] == []
    assert bring(sample_location, *log, add_plays=add_plays).applied
    [(totals, events)] = histories_of(sample_location, "eve")
    assert ([totals[track][0] for track in ("blue", "tutu", "joga")], len(events)) == ([2, 1, 1], 4)


def _catalogue(location):
    with closing(location.open()) as store:
        return Catalogue.load({name: part(store, name) for name in pack({})})


def test_listens_that_format_1_logged_all_count(sample_location):
    bring(sample_location, count("blue", 5, 2000))
    listens = [live("blue", 1000, plays=1), live("blue", 1000, plays=1), live("blue", 10**11, plays=1)]
    edited = _catalogue(sample_location).apply([Edit(add_listens={"listens": listens})])
    for catalogue in (edited, Catalogue.load(pack(current_tables(edited)))):
        assert (catalogue.histories.of("eve").plays.tolist(), catalogue.histories.newest) == ([8], 2000)


def test_a_replica_tells_stored_events_from_live_ones(sample_location):
    def added(*listens):
        return Edit(add_listens={"listens": listens}, counts_events_once=True)

    bring(sample_location, event("blue", 2000), event("tutu", 1000), event("joga", 1500, user="bob"))
    first = _catalogue(sample_location).apply(
        [added(live("blue", 2000, plays=1), live("joga", 3000, plays=1))]
    )
    second = first.apply([Edit(erase_listener={"user_id": "bob"}), added(live("joga", 3000, plays=1))])
    assert first.histories.live_events["eve"].times.tolist() == [3000]
    assert second.histories.live_events["eve"] is first.histories.live_events["eve"]
    listeners, events = first.histories.stored_events()
    assert [first.baskets["listeners"].names[number] for number in listeners] == ["bob", "eve", "eve"]
    assert (events.times.tolist(), first.histories.newest) == ([1500, 1000, 2000], 3000)
    assert second.histories.stored_events()[1].times.tolist() == [1000, 2000]
    assert sorted(second.histories.stored_last_played()[1]) == [1000, 2000]
    assert is_listening(current_tables(second, ["listens"])["listens"]).sum() == second.statistics.listens


@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_counts_events_and_feedback_agrees_with_the_model(serve, redis_server, seed):
    rng, model, tracks = (
        random.Random(seed),
        Model(),
        {"tracks": [(one, *[None] * 6) for one in "abcdefgh"]},
    )
    import_directly(location := redis_server.location(), tracks)
    model.import_tables(tracks)
    client, flags = serve(location, recommender=False).client, (None, None, None, False, True)
    choices = (
        "uv",
        "abcdefgh",
        (None, None, None, 0, 1, 3),
        flags,
        flags,
        (None, 1, 2, 3, 4),
        (None,),
        flags,
    )
    for step in range(24):
        rows = [tuple(map(rng.choice, choices)) for _ in range(12)]
        if rng.random() < 0.5:
            # A play with neither a count nor a time may be refused, which other tests cover.
            rows = [
                row if row[2] is not None or row[5] or row[7] else (*row[:2], 1, *row[3:]) for row in rows
            ]
            options = {"replace": step % 12 == 11, "add_plays": rng.random() < 0.3}
            bring(location, *rows, force=True, **options)
            model.import_tables({"listens": rows}, **options)
        else:
            client.add_listens(
                [
                    live(t, at, user=u, plays=n, skipped=s, saved=v, disliked=d)
                    for u, t, n, s, v, at, _, d in rows
                ]
            )
            model.add_listens(rows)
        assert histories_of(location, *"uv") == list(map(model.history, "uv"))
        assert exported(client) == model.tables()
