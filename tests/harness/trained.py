"""A fictional catalogue with a trained ranker, and the same rows in the plain reference model."""

import tempfile
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import pytest
from pyarrow import parquet

from deepcuts_cli.demo.fiction import write_catalogue
from deepcuts_core.catalogue.schema import TABLES
from deepcuts_recommender.training import networks
from deepcuts_recommender.training.job import train
from tests.reference.catalogue import Model

# Fewer than one page can hold, so that a test can see every result at once.
_TRACKS = 900
# Beside the generated tracks. "lonely" has nothing in common with any other.
_EXTRA_TRACKS = [
    ("lonely", "Lonely", None, None, None, None, None),
    ("samba", "Samba", "Zé Ninguém", None, "Único", 1971, "pt-BR"),
    ("tide", "Tide", "Harbour", None, "Shore", 1990, None),
    ("tide-live", "Tide (Live)", "Harbour", None, "On Stage", 1992, None),
    ("tide-cover", "Tide", "Lighthouse", None, "Beam", 1999, None),
    ("gull", "Gull", "Harbour", None, "Shore", 1990, None),
    ("gull-2011", "Gull - 2011 Remaster", "HARBOUR", None, "Best Of", 2011, None),
    ("rope", "Rope", "Harbour", None, "Shore", 1990, None),
    ("net", "Net", "Harbour", None, "Shore", 1990, None),
    ("duet", "Duet", "Lighthouse feat. Harbour", None, "Beam", 1999, None),
    ("cameo", "Cameo (feat. Harbour)", "Ferry", None, "Crossing", 2005, None),
    ("shanty", "Shanty", "Crew", None, "Deck", 1980, None),
]
SHANTIES = {track[0] for track in _EXTRA_TRACKS[2:]}
_EXTRA_TAGS = [("samba", "rock", 100), *((track_id, "sea shanty", 100) for track_id in sorted(SHANTIES))]


def train_quickly(client, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(networks, "_LEAST_STEPS", 400)
        return train(client.tag_graph, examples=550, **options)


@cache
def fictional_tables():
    tables = {}
    with tempfile.TemporaryDirectory() as folder:
        names = ("tracks", "tags", "genres", "attributes", "listens", "playlists")
        for name in write_catalogue(Path(folder), _TRACKS, tables=names):
            rows = parquet.ParquetFile(Path(folder, f"{name}.parquet")).read().to_pylist()
            tables[name] = [tuple(row.get(column.name) for column in TABLES[name].columns) for row in rows]
    return tables | {"tracks": tables["tracks"] + _EXTRA_TRACKS, "tags": tables["tags"] + _EXTRA_TAGS}


class Fiction(Model):
    """The catalogue once `taken_down`, its three most popular tracks, are deleted."""

    def __init__(self):
        super().__init__()
        self.import_tables(fictional_tables())
        baskets = defaultdict(set, {key: set(track_ids) for key, track_ids in self.playlists.items()})
        for user, track_id in self.listens:
            baskets[user].add(track_id)
        # By listener or playlist, and by track.
        self.baskets = dict(baskets)
        self.listeners = Counter(track_id for basket in baskets.values() for track_id in basket)
        by_fame = sorted(self.listeners, key=lambda track_id: (-self.listeners[track_id], track_id))
        self.taken_down, self.by_fame = by_fame[:3], by_fame[3:]
        self.delete_tracks(self.taken_down)
        self.seeds = [track_id for track_id in self.by_fame if len(self.tags.get(track_id, ())) >= 10][:5]
        self.listener = min(user for user, _ in self.listens if 20 <= len(baskets[user]) <= 40)

    def where(self, **columns):
        return {key for key, track in self.tracks.items() if columns.items() <= track.items()}

    def labelled(self, name):
        """The tracks that have this tag or genre."""
        return {key for labels in (self.tags, self.genres) for key, own in labels.items() if name in own}


def households(count=60):
    """Listeners in three groups with no track in common. Each has four of their group's eight tracks."""
    listens = [
        (f"listener {number}", f"{'abc'[number % 3]}{(number + step * (1 + number % 2)) % 8}")
        for number in range(count)
        for step in range(4)
    ]
    return tables_with(listens)


def tables_with(listens):
    return {"tracks": [(track_id, "") for track_id in {row[1] for row in listens}], "listens": listens}
