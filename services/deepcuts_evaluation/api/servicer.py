"""EvaluationService: protobuf in, plain values to the logic, protobuf out."""

import grpc

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts.evaluation.v1 import evaluation_pb2 as messages
from deepcuts.evaluation.v1 import evaluation_pb2_grpc
from deepcuts_core.replica.replica import Replica
from deepcuts_core.server import fields
from deepcuts_core.server.admission.long_requests import LongRequestLimiter
from deepcuts_evaluation.outcomes.arms import Arm
from deepcuts_evaluation.outcomes.verdict import judge
from deepcuts_evaluation.scores.scoring import choose_ground_truth, score
from deepcuts_evaluation.scores.view import View

# A long request is scored in pieces of about this many tracks, and dropped if its caller has gone.
_TRACKS_PER_PIECE = 20_000


class EvaluationServicer(evaluation_pb2_grpc.EvaluationServiceServicer):
    def __init__(self, replica: Replica[View]) -> None:
        self._replica, self._long_requests = replica, LongRequestLimiter()

    def ScorePlaylists(
        self, request: messages.ScorePlaylistsRequest, context: grpc.ServicerContext
    ) -> messages.ScorePlaylistsResponse:
        playlists = _playlists(request)
        threshold = (
            fields.number("play_threshold", request.play_threshold)
            if request.HasField("play_threshold")
            else None
        )
        view = self._replica.view(request.min_revision, context.time_remaining())
        ground_truth = choose_ground_truth(view, threshold)
        response = messages.ScorePlaylistsResponse(
            listener_count=ground_truth.audience.size,
            play_threshold=max(ground_truth.threshold, 0),
            playlists_stand_in=ground_truth.playlists_stand_in,
            revision=view.catalogue.revision,
        )
        step = max(_TRACKS_PER_PIECE // max(1, *map(len, playlists)), 1)

        def answer(piece: slice) -> None:
            for one in score(view, ground_truth, playlists[piece]):
                response.scores.add(**one._asdict())

        self._long_requests.run(context, len(playlists), step, answer)
        return response

    def ListOutcomes(
        self, request: messages.ListOutcomesRequest, context: grpc.ServicerContext
    ) -> messages.ListOutcomesResponse:
        fields.count("variants", request.variants, limits.COMPARED_VARIANTS)
        view = self._replica.view(request.min_revision, context.time_remaining())
        chosen = set(request.variants)
        arms = [arm for arm in view.arms if arm.variant in chosen or not chosen]
        winner, verdict = judge([arm for arm in arms if arm.variant or chosen])
        return messages.ListOutcomesResponse(
            outcomes=[_outcome(arm, arm.variant == winner) for arm in arms],
            verdict=verdict
            if view.arms
            else "No winner yet: no listen has come back with a recommendation_id.",
            revision=view.catalogue.revision,
        )

    def GetReplica(
        self, request: messages.GetReplicaRequest, context: grpc.ServicerContext
    ) -> messages.GetReplicaResponse:
        view = self._replica.view(request.min_revision, context.time_remaining())
        return messages.GetReplicaResponse(revision=view.catalogue.revision)


def _outcome(arm: Arm, has_won: bool) -> messages.Outcome:
    outcome = messages.Outcome(
        variant=arm.variant,
        listeners=arm.listeners,
        listens=arm.listens,
        plays=arm.plays,
        skips=arm.skips,
        saves=arm.saves,
        skip_rate=arm.skip_rate.value,
        save_rate=arm.save_rate.value,
        winner=has_won,
    )
    outcome.skip_rate_interval.low, outcome.skip_rate_interval.high = arm.skip_rate.interval
    outcome.save_rate_interval.low, outcome.save_rate_interval.high = arm.save_rate.interval
    for origin, listens in arm.sources:
        outcome.sources.add(algorithm=origin.algorithm, model_version=origin.model_version, listens=listens)
    return outcome


def _playlists(request: messages.ScorePlaylistsRequest) -> list[list[str]]:
    fields.count("playlists", request.playlists, limits.BATCH_SIZE, least=1)
    total = sum(len(playlist.track_ids) for playlist in request.playlists)
    if total > limits.SCORED_TRACKS:
        raise InvalidArgument(
            f"playlists have {total:,} tracks in all, and the limit is {limits.SCORED_TRACKS:,}"
        )
    for at, playlist in enumerate(request.playlists):
        fields.count(f"playlists[{at}].track_ids", playlist.track_ids, limits.BATCH_SIZE)
    return [playlist.track_ids[:] for playlist in request.playlists]
