"""Tag-graph finds damage in the store, although no replica has to read the part again."""

import pytest

from deepcuts_core.server.settings import ServerSettings
from deepcuts_tag_graph.recovery import scrubbing
from tests.harness.metrics import highest
from tests.harness.processes import free_address
from tests.harness.stored import behind, flip_a_bit, lose_chunks
from tests.harness.waiting import eventually


@pytest.mark.parametrize(("harm", "part"), [(lose_chunks, "tracks"), (flip_a_bit, "ranker.factors")])
def test_a_damaged_part_shows_in_the_metrics_and_the_status_until_it_is_restored(
    trained_location, serve, monkeypatch, harm, part
):
    monkeypatch.setattr(scrubbing, "RECHECK_SECONDS", 0)
    monkeypatch.setattr(scrubbing, "TICK_SECONDS", 0.1)
    settings = ServerSettings(metrics_listen=(metrics := free_address()))
    client = serve(trained_location, recommender=False, settings=settings).client
    backup = behind(trained_location).contents()
    harm(trained_location.open(), part)
    eventually(lambda: highest(metrics, "deepcuts_store_damaged_parts"), 1)
    eventually(lambda: f"part {part!r}" in "".join(client.statistics().store.warnings))
    behind(trained_location).replace_contents(backup)
    eventually(lambda: highest(metrics, "deepcuts_store_damaged_parts"), 0)
