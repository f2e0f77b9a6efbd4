"""`SetAttributes`, and the pins that keep imports and rollbacks from undoing it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from deepcuts import Track
from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.export import export_tables
from tests.harness.commands import run_here
from tests.harness.node import recommended
from tests.harness.sample import SAMPLE
from tests.harness.stored import behind
from tests.harness.tables import compact_directly, counts, import_directly
from tests.harness.waiting import eventually


def attributes(client, track_id="joga", **options):
    return " ".join(f"{one.name}={one.value}" for one in client.get_track(track_id, **options).attributes)


def after_import(node, *territories, **options):
    rows = [("joga", "territory", territory) for territory in territories]
    summary = import_directly(node.location, SAMPLE | {"attributes": rows}, **options)
    return attributes(node.client, min_revision=summary.revision)


def test_one_attribute_changes_and_the_rest_of_the_track_stays(client):
    before = client.get_track("joga")
    assert client.set_attributes(["joga", "nothing"], {"Explicit": "true"}).unknown_track_ids == ["nothing"]
    client.set_attributes("joga", add={"territory": ["DE", "is"]}, remove={"territory": "se"})
    assert attributes(client) == "explicit=true territory=DE territory=IS"
    assert recommended(client.recommend(filter={"attributes": [{"name": "territory", "value": "DE"}]})) == [
        "joga"
    ]
    client.set_attributes("joga", {"territory": ["IS", "SE"], "explicit": []})
    assert client.get_track("joga") == before


def test_concurrent_changes_through_two_servers_all_hold(serve, location):
    import_directly(location, SAMPLE)
    clients = [serve(location, recommender=False).client for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        done = pool.map(
            lambda at: clients[at % 2].set_attributes("blue", add={"blocked": str(at)}), range(10)
        )
        last = max(response.revision for response in done)
    assert attributes(clients[0], "blue", min_revision=last) == " ".join(f"blocked={at}" for at in range(10))


@pytest.mark.parametrize("options", [{}, {"replace": True}, {"replace_all": True}], ids=str)
def test_imports_change_other_values_and_leave_the_pinned_ones_until_they_are_unpinned(node, client, options):
    client.set_attributes("joga", add={"blocked": "DE"}, remove={"territory": "SE"})
    compact_directly(node.location)
    assert after_import(node, "se", "NO", force=True, **options) == "blocked=DE territory=NO"
    client.set_attributes("joga", unpin="territory")
    assert after_import(node, "SE", force=True, **options) == "blocked=DE territory=SE"


def test_an_import_that_only_contradicts_a_pin_changes_nothing(node, client):
    client.set_attributes("joga", {"territory": "IS"})
    summary = import_directly(node.location, {"attributes": SAMPLE["attributes"]})
    assert (summary.applied, counts(summary)) == (False, {"attributes": {"unchanged": 1, "skipped": 1}})


def test_an_upsert_replaces_every_attribute_and_ends_only_the_pins_that_it_contradicts(node, client):
    client.set_attributes("joga", add={"blocked": "DE"}, remove={"territory": "SE"})
    client.upsert_tracks(
        [Track(track_id="joga", attributes=[{"name": "explicit", "value": "no"}])], fields="attributes"
    )
    assert attributes(client) == "explicit=no"
    assert after_import(node, "IS", "SE") == "explicit=no territory=IS"


def test_a_restored_export_keeps_the_pins(client, empty, tmp_path, capfd):
    client.set_attributes("joga", {"explicit": []}, remove={"territory": "SE"})
    export_tables(client.tag_graph, tmp_path)
    run_here(capfd, "import", tmp_path, "--replace-all", "--address", empty.address)
    assert after_import(empty, "NO", "SE") == "territory=NO"


@pytest.mark.parametrize("compacted", [False, True])
def test_pins_are_applied_again_after_a_rollback(serve, sample_location, compacted):
    location = sample_location
    node, backup = serve(location, recommender=False), behind(location).contents()
    node.client.set_attributes("joga", {"explicit": "true"}, unpin="territory")
    last = node.client.set_attributes("joga", remove={"territory": "SE"}).revision
    if compacted:
        compact_directly(location)
        eventually(lambda: node.services[0].replica.copy.unedited.revision, last)
    behind(location).replace_contents(backup)
    eventually(lambda: "pinned attributes 2" in "".join(node.client.statistics().store.warnings))
    eventually(lambda: attributes(node.client, min_revision=last + 1), "explicit=true territory=IS")
    assert after_import(node, "NO", "SE") == "explicit=true territory=NO"


@pytest.mark.parametrize("value", [True, [2027], None])
def test_the_client_names_an_attribute_whose_value_is_no_string(client, value):
    with pytest.raises(InvalidArgument, match="'explicit' takes a string"):
        client.set_attributes("joga", {"explicit": value})
