"""Makes the golden stores of today's format: `python -m tests.harness.golden`.

Beside each store it writes an export of it, which later releases must still give.
"""

import gzip
import hashlib
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import numpy as np
from pyarrow import parquet

from deepcuts import Listen, Track
from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_core.catalogue.snapshot import FORMAT, RECENT_EVENTS
from deepcuts_core.ingest.export import export_tables
from deepcuts_core.vector_index import index
from deepcuts_language.methods.model import Method
from deepcuts_language.training.job import train
from deepcuts_language.training.tagging import tag
from deepcuts_tag_graph.store.contract import Write
from deepcuts_tag_graph.store.location import Location
from deepcuts_tag_graph.store.sqlite_store import FILE_NAME
from tests.harness.languages import TITLES, tracks_in
from tests.harness.node import Node
from tests.harness.sample import SAMPLE
from tests.harness.tables import compact_directly, exported, import_directly
from tests.harness.trained import households, train_quickly
from tests.harness.waiting import eventually

FOLDER = Path(__file__).parents[1] / "tag_graph/upkeep/formats"


def content(client):
    """Every file of an export, as its columns in plain JSON values."""
    with tempfile.TemporaryDirectory() as folder:
        export_tables(client.tag_graph, Path(folder))
        tables = {path.stem: parquet.ParquetFile(path).read().to_pydict() for path in Path(folder).iterdir()}
    return json.loads(json.dumps(tables, default=lambda time: time.timestamp()))


def _edit(client, when):
    """One edit of each kind that a client can make. Its ids and values begin with `when`."""
    new = Track(
        track_id=f"{when}-new",
        title=TITLES["de"],
        artist="Neu",
        artist_id="neu",
        album=when,
        album_artist="Various",
        release_date="2024-05-17",
        duration_ms=201_000,
        isrc="DEA012400001",
        tags=[{"tag": "jazz", "weight": 70}],
        genres=[{"genre": "krautrock", "distance": 0.25}],
        attributes=[{"name": "label", "value": when}],
        lyrics="zurück",
        embedding=[0, 1, 0.125 if when == "early" else -0.125, 0],
    )
    client.upsert_tracks([new, Track(track_id=f"{when}-gone", title="Gone", language="en")])
    client.upsert_tracks([Track(track_id="007", album=when)], fields="album")
    client.delete_tracks(f"{when}-gone")
    client.set_attributes("joga", {f"{when}-set": "yes"}, add={"territory": when})
    client.set_attributes("joga", remove={"territory": "IS" if when == "early" else "SE"})
    shown, user_id = client.recommend("so-what", variant=when).recommendation_id, f"{when}-fan"
    listens = [
        Listen(user_id=user_id, track_id="blue", played_at={"seconds": 5000}, recommendation_id=shown),
        Listen(user_id=user_id, track_id="naima", skipped=True, recommendation_id=shown),
        Listen(user_id=user_id, track_id="joga", plays=2, saved=True),
        Listen(user_id=user_id, track_id="yoru", disliked=True),
        Listen(user_id=f"{when}-leaver", track_id="blue"),
    ]
    client.add_listens(listens)
    client.erase_listener(f"{when}-leaver")
    client.upsert_playlists({when: ["yoru", f"{when}-new"]}, titles={when: f"Up {when}"})
    # The language service logs a prediction for the new track.
    eventually(lambda: any(row[0] == new.track_id for row in exported(client)["predicted_languages"]))


def _restore_an_erasure(location, user_id):
    """As tag-graph does after the store has gone backwards."""
    digest = hashlib.sha256(f"salt{hashlib.sha256(user_id.encode()).hexdigest()}".encode()).hexdigest()
    erasure = {"salt": "salt", "digest": digest, "erased_at": 10**15}
    edit = Edit(made_at=10**9, restore_erasures={"erasures": [erasure]})
    with closing(location.open()) as store:
        store.append(Write("restored", edit.SerializeToString(), "restored", ""), "")


def _everything(location):
    homes, songs = households(), tracks_in("en", 40) + tracks_in("de", 40)
    events = [("dee", "blue", None, None, None, 1000 + 300 * at) for at in range(RECENT_EVENTS + 2)]
    by_language = [
        (f"{language} fan {at}", f"{language}-{(at + step) % 40}")
        for language in ("en", "de")
        for at in range(40)
        for step in range(6)
    ]
    tables = SAMPLE | {
        "tracks": SAMPLE["tracks"] + homes["tracks"] + songs,
        "listens": SAMPLE["listens"] + homes["listens"] + by_language + events,
        "embeddings": [("so-what", [1, 0, 0, 0]), ("blue", [1, 0.5, 0, 0]), ("joga", [0, 1, 0, 0])],
    }
    import_directly(location, tables)
    import_directly(location, {"listens": [("cy", "naima", 4)]}, add_plays=True)
    with closing(Node(location, language=True, auto_tag=True)) as node:
        client = node.client
        train_quickly(client)
        train(client.tag_graph, Method.THESIS)
        train(client.tag_graph)
        tag(client.tag_graph)
        _edit(client, "early")
        compact_directly(location)
        _edit(client, "late")
    _restore_an_erasure(location, "fay")


def _quantised(location):
    """The index of a large catalogue, on few enough vectors to keep. Track N-a is nearest to N-b."""
    rng = np.random.default_rng(0)
    rows = [
        (f"{at}-{twin}", (centre + rng.integers(-1, 2, 8)).tolist())
        for at, centre in enumerate(rng.integers(-50, 50, (150, 8)))
        for twin in "ab"
    ]
    with patch.object(index, "MOST_EXACT", 100):
        import_directly(location, {"tracks": [(track_id, "") for track_id, _ in rows], "embeddings": rows})


def _keep(name, fill):
    path = FOLDER / f"{FORMAT}-{name}.sqlite.gz"
    if path.exists():
        print(f"{path.name} is there already.")
        return
    with tempfile.TemporaryDirectory() as folder:
        location, copy = Location(Path(folder, "store")), Path(folder, "copy")
        fill(location)
        with closing(sqlite3.connect(location.folder / FILE_NAME)) as db:
            db.execute("VACUUM INTO ?", [str(copy)])
        with closing(Node(location, recommender=False)) as node:
            text = json.dumps(content(node.client), sort_keys=True)
        export_beside(path).write_bytes(gzip.compress(text.encode()))
        path.write_bytes(gzip.compress(copy.read_bytes()))
    print(f"Wrote {path.name}.")


def export_beside(store):
    return store.with_name(store.name.replace(".sqlite.", ".json."))


if __name__ == "__main__":
    _keep("everything", _everything)
    _keep("quantised", _quantised)
