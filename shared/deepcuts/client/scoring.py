"""The calls of the evaluation service."""

from collections.abc import Iterable

from deepcuts import errors
from deepcuts.client.base import BaseClient
from deepcuts.evaluation.v1 import evaluation_pb2


class EvaluationCalls(BaseClient):
    async def score_playlists(
        self,
        playlists: Iterable[Iterable[str]],
        *,
        play_threshold: float | None = None,
        min_revision: int = 0,
    ) -> evaluation_pb2.ScorePlaylistsResponse:
        """Scores for each playlist, in the same order.

        Args:
            playlists: Up to 10,000 playlists, each a list of track ids, with at most 2,000,000 tracks in all.
            play_threshold: A listener likes a track if they played it more often than this. The default is
                the mean of all stored play counts, or 0 if those are all equal.
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        request = evaluation_pb2.ScorePlaylistsRequest(
            play_threshold=play_threshold, min_revision=min_revision
        )
        for track_ids in playlists:
            if isinstance(track_ids, str):
                raise errors.InvalidArgument("playlists must be a list of lists of track ids")
            request.playlists.add(track_ids=track_ids)
        return await self._call(self.evaluation, self._evaluation_stub.ScorePlaylists, request)

    async def outcomes(
        self, variants: Iterable[str] = (), *, min_revision: int = 0
    ) -> evaluation_pb2.ListOutcomesResponse:
        """Plays, skips and saves by variant, and which variant won. It needs the listener token.

        Args:
            variants: The arms of one test, at most 100. By default every variant is listed, and those that
                have a name are compared.
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        request = evaluation_pb2.ListOutcomesRequest(
            variants=[variants] if isinstance(variants, str) else variants, min_revision=min_revision
        )
        return await self._call(self.evaluation, self._evaluation_stub.ListOutcomes, request)

    async def evaluation_replica(self, *, min_revision: int = 0) -> evaluation_pb2.GetReplicaResponse:
        """What an evaluation service is serving.

        Args:
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        return await self._call(
            self.evaluation,
            self._evaluation_stub.GetReplica,
            evaluation_pb2.GetReplicaRequest(min_revision=min_revision),
        )
