"""Wires the language service together."""

from collections.abc import Mapping

import grpc

from deepcuts.credentials import Credentials
from deepcuts.language.v1 import language_pb2_grpc
from deepcuts_core.replica.cache import Cache
from deepcuts_core.replica.follower import RESCUE_THREADS, Follower
from deepcuts_core.replica.replica import WARMING_NAME
from deepcuts_language.api.servicer import LanguageServicer
from deepcuts_language.following.predictor import Predictor
from deepcuts_language.methods.answers import answers
from deepcuts_language.methods.catalogue_songs import PARTS
from deepcuts_language.methods.model import MODEL_NAME
from deepcuts_language.methods.stored_tracks import stored_tracks
from deepcuts_language.methods.view import View, prepare


class LanguageService(Follower[View]):
    threads: Mapping[str, int] = RESCUE_THREADS | {"deepcuts.language.v1.LanguageService": 16}

    def __init__(
        self,
        cache: Cache,
        tag_graph_address: str,
        credentials: Credentials | None = None,
        *,
        auto_tag: bool = True,
    ) -> None:
        parts = PARTS | {MODEL_NAME} | ({"predicted_languages"} if auto_tag else set())
        super().__init__("language", cache, tag_graph_address, credentials, parts, prepare, _warm_up)
        self._auto_tag, self._predictor = auto_tag, Predictor(self.replica, self.tag_graph)

    def start(self) -> None:
        super().start()
        if self._auto_tag:
            self._predictor.start()

    def drain(self) -> None:
        self._predictor.stop()
        super().drain()

    def stop(self) -> None:
        # Closing the channel ends a write that is waiting.
        super().stop()
        self._predictor.join()

    def model_versions(self) -> Mapping[str, str]:
        return {MODEL_NAME: view.model.version} if (view := self.replica.latest) else {}

    def register(self, server: grpc.Server) -> None:
        super().register(server)
        language_pb2_grpc.add_LanguageServiceServicer_to_server(LanguageServicer(self.replica), server)


def _warm_up(view: View) -> None:
    # A snapshot's track is read by other kernels than an edited one.
    rows = [0, *view.songs.catalogue.rows([WARMING_NAME])]
    tracks = stored_tracks(view.songs.catalogue, rows)
    answers(view, [view.songs.song(track)._replace(lyrics=WARMING_NAME) for track in tracks], tracks)
