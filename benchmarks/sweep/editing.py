"""The edits, and the call that counts their outcomes."""

import random

from benchmarks.sweep.cases import CASES, Call, Cases
from deepcuts import Client, Listen, Track
from deepcuts.tag_graph.v1.sync_pb2 import PredictedTrack, StorePredictionsRequest
from deepcuts.tag_graph.v1.sync_pb2_grpc import SyncServiceStub

_LISTENS_A_CASE = 400


def calls(client: Client, cases: Cases) -> dict[str, Call]:
    """Together they stay below the size that sets off a compaction."""
    seeds, tracks, _ = cases
    sync = SyncServiceStub(client.tag_graph.channel)
    rng = random.Random(0)

    def new(at: int, count: int) -> list[Track]:
        return [
            Track(track_id=f"sweep-{at}-{n}", title="New", tags=rng.choice(tracks).tags) for n in range(count)
        ]

    def predict(at: int) -> object:
        """Their checksums are of no name, so they are logged and replayed but never shown."""
        predicted = [
            PredictedTrack(track_id=one, languages=["en"], confidences=[0.9]) for one in seeds[at][:100]
        ]
        return sync.StorePredictions(StorePredictionsRequest(model="sweep", tracks=predicted))

    return {
        "UpsertTracks, 1": lambda at: client.upsert_tracks(new(at, 1)),
        "AddListens, 100": lambda at: client.add_listens(
            Listen(user_id=f"sweep-{at}", track_id=one) for one in seeds[at][:100]
        ),
        "UpsertPlaylists, 1": lambda at: client.upsert_playlists({"sweep": seeds[at][:30]}),
        "SetAttributes, 1": lambda at: client.set_attributes(seeds[at][0], {"sweep": "one"}),
        "SetAttributes, 1,000": lambda at: client.set_attributes(seeds[at], {"sweep": "many"}),
        "StorePredictions, 100": predict,
        "EraseListener": lambda at: client.erase_listener(f"sweep-{at}"),
        "UpsertTracks, 100": lambda at: client.upsert_tracks(new(at, 100)),
        "DeleteTracks, 100": lambda at: client.delete_tracks(f"sweep-{at}-{n}" for n in range(100)),
    }


def outcomes(catalogue: Client, ranker: Client, evaluation: Client, cases: Cases) -> dict[str, Call]:
    """It first adds the listens, in two variants."""
    ids = [
        ranker.recommend(own[0], variant="ab"[at % 2]).recommendation_id for at, own in enumerate(cases.seeds)
    ]
    revision = 0
    for at in range(CASES):
        revision = catalogue.add_listens(
            Listen(
                user_id=f"sweep-{at}-{n // 10}", track_id=one, skipped=n % 7 == 0, recommendation_id=ids[at]
            )
            for n, one in enumerate(cases.seeds[at][:_LISTENS_A_CASE])
        ).revision
    return {
        f"ListOutcomes, {_LISTENS_A_CASE * CASES:,} listens": lambda _: evaluation.outcomes(
            min_revision=revision
        )
    }
