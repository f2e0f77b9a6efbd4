"""The calls of the language service."""

from collections.abc import Iterable

from deepcuts.client.arguments import listed
from deepcuts.client.base import BaseClient
from deepcuts.language.v1 import language_pb2
from deepcuts.language.v1.language_pb2 import Song


class LanguageCalls(BaseClient):
    async def predict_languages(
        self,
        songs: str | Song | Iterable[str | Song],
        *,
        min_confidence: float | None = None,
        min_revision: int = 0,
    ) -> language_pb2.PredictLanguagesResponse:
        """The language of each song, in the same order.

        Args:
            songs: One song or up to 10,000. A plain string is a track id. A `Song` can describe a track that
                is not in the catalogue.
            min_confidence: From 0 to 1. Below this confidence, the answer is "und" (undetermined). 0 turns
                off every kind of abstention. The default is the threshold that training picked.
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        request = language_pb2.PredictLanguagesRequest(
            songs=[Song(track_id=song) if isinstance(song, str) else song for song in listed(songs, Song)],
            min_confidence=min_confidence,
            min_revision=min_revision,
        )
        return await self._call(self.language, self._language_stub.PredictLanguages, request)

    async def language_replica(self, *, min_revision: int = 0) -> language_pb2.GetReplicaResponse:
        """What a language service is serving.

        Args:
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        request = language_pb2.GetReplicaRequest(min_revision=min_revision)
        return await self._call(self.language, self._language_stub.GetReplica, request)
