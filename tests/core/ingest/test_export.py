"""An export imports back to the same catalogue."""

import pytest

from deepcuts import Listen, Track
from deepcuts.errors import FailedPrecondition
from deepcuts_core.ingest.export import export_tables
from deepcuts_core.ingest.upload import import_files
from tests.harness.sample import SAMPLE
from tests.harness.tables import counts, exported


def test_every_table_with_rows_gets_a_file(sample, tmp_path):
    revision, written, _ = export_tables(sample.client.tag_graph, tmp_path / "new" / "folder")
    assert (revision, written) == (1, {name: len(rows) for name, rows in SAMPLE.items()})
    assert {path.name for path in (tmp_path / "new/folder").iterdir()} == {
        f"{name}.parquet" for name in SAMPLE
    }


def test_awkward_values_survive_the_round_trip(client, empty, tmp_path):
    awkward = Track(
        track_id=" 0042 ",
        title='NULL,\t"=1+1"\n\\N',
        artist="\x00 🎷",
        language="pt-BR",
        tags=[
            {"tag": "a|b, c", "weight": 0},
            {"tag": "[1]", "weight": 1 / 3},
            {"tag": "na", "weight": 1e300},
        ],
        genres=[{"genre": "r&b; soul", "distance": 2}],
        attributes=[{"name": "Territory", "value": " NA "}],
        lyrics="line one\r\nline two ",
    )
    client.upsert_tracks([awkward, Track(track_id="blank")])
    client.add_listens(
        [
            Listen(user_id="None", track_id=" 0042 ", skipped=True, saved=True),
            Listen(user_id="007", track_id="blank", played_at={"seconds": 1_700_000_000}),
        ]
    )
    client.upsert_playlists({"1": ["blank", " 0042 ", "blank"]})
    export_tables(client.tag_graph, tmp_path)
    assert import_files(empty.client.tag_graph, [tmp_path]).rejects.examples == []
    assert exported(empty.client) == exported(client)
    assert empty.client.get_track(" 0042 ") == client.get_track(" 0042 ")


def test_an_edited_catalogue_finds_nothing_new_in_its_own_export(client, tmp_path):
    client.delete_tracks("blue")
    written = export_tables(client.tag_graph, tmp_path).rows
    summary = import_files(client.tag_graph, [tmp_path]).summary
    assert counts(summary) == {name: {"unchanged": rows} for name, rows in written.items()}


def test_an_earlier_export_is_replaced_only_on_request_and_then_wholly(sample, empty, tmp_path):
    (tmp_path / "notes.txt").touch()
    export_tables(sample.client.tag_graph, tmp_path)
    with pytest.raises(FailedPrecondition, match="--force"):
        export_tables(empty.client.tag_graph, tmp_path)
    assert export_tables(empty.client.tag_graph, tmp_path, overwrite=True) == (0, {"tracks": 0}, None)
    assert {path.name for path in tmp_path.iterdir()} == {"notes.txt", "tracks.parquet"}
