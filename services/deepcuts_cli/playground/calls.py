"""Everything that the page can ask for. Each call takes and gives JSON values, and none edits."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from deepcuts import Client, Credentials, Filter, limits
from deepcuts.errors import InvalidArgument, Unavailable
from deepcuts.recommender.v1.recommender_pb2 import Recommendation
from deepcuts_cli.output import as_json
from deepcuts_cli.playground import snippets
from deepcuts_cli.playground.blind import BlindTest
from deepcuts_cli.playground.choices import ALGORITHMS, Choices, Fields, one_of, text, texts
from deepcuts_cli.playground.votes import VERDICTS, VoteLog
from deepcuts_cli.playlist_files import playlist_file
from deepcuts_core.music.codes import UNDETERMINED, language_code

Call = Callable[[Fields], Any]

_SHOWN = 8
_PROBE_SECONDS = 0.3


class Calls:
    def __init__(self, client: Client, votes: Path) -> None:
        self._client, self._votes = client, VoteLog(votes)
        self._blind = BlindTest(client, self._votes)

    def by_path(self) -> dict[str, Call]:
        calls = (self.catalogue, self.popular, self.search, self.language, self.recommend, self.playlist)
        calls_of_blind_test = (self.round, self.vote, self.tally)
        return {
            f"/api/{call.__name__}": partial(self._with_clear_errors, call)
            for call in (*calls, *calls_of_blind_test)
        }

    def _with_clear_errors(self, call: Call, fields: Fields) -> Any:
        try:
            return call(fields)
        except Unavailable:
            # These raise errors that say how to start a missing server. gRPC's own only list socket errors.
            self._client.recommender.wait(_PROBE_SECONDS)
            self._client.tag_graph.wait(_PROBE_SECONDS)
            raise

    def catalogue(self, _: Fields) -> Fields:
        # No call lists the languages, so the best-known tracks suggest them.
        popular = self._most_popular(Filter(max_per_artist=0), limits.PAGE_SIZE)
        languages = Counter((e.track.language or e.predicted_language).partition("-")[0] for e in popular)
        replica = self._client.replica()
        return {
            "tracks": replica.tracks,
            "trained": bool(replica.ranker_version),
            "languages": [code for code, _ in languages.most_common() if code not in ("", UNDETERMINED)][
                :_SHOWN
            ],
        }

    def popular(self, fields: Fields) -> list[Fields]:
        popular = self._most_popular(Filter(languages=texts(fields, "languages"), max_per_artist=1), _SHOWN)
        return [as_json(entry) for entry in popular]

    def _most_popular(self, filter_: Filter, length: int) -> Sequence[Recommendation]:
        return self._client.recommend(filter=filter_, page_size=length).recommendations

    def search(self, fields: Fields) -> list[Fields]:
        return [{"track": as_json(t)} for t in self._client.search(text(fields, "query"), page_size=_SHOWN)]

    def language(self, fields: Fields) -> str:
        name = text(fields, "name")[: limits.QUERY_LENGTH]
        if not (code := language_code(name)):
            raise InvalidArgument(f'"{name}" is no language. Give a name or a code, such as Swedish or sv')
        return code

    def recommend(self, fields: Fields) -> Fields:
        arguments: Fields = _arguments(fields) | {"explain": True}
        address = self._client.recommender.address
        return as_json(self._client.recommend(**arguments)) | {
            "python": snippets.python(arguments, address),
            "grpcurl": snippets.grpcurl(arguments, address, Credentials.from_environment()),
        }

    def playlist(self, fields: Fields) -> str:
        format_ = one_of(fields, "format", ("csv", "m3u"))
        return playlist_file(self._client.recommend(**_arguments(fields)).recommendations, format_).decode()

    def round(self, fields: Fields) -> Fields:
        return self._blind.new_round(Choices.read(fields))

    def vote(self, fields: Fields) -> Fields:
        return self._blind.vote(text(fields, "round"), one_of(fields, "preferred", VERDICTS))

    def tally(self, _: Fields) -> Fields:
        return self._votes.tally()


def _arguments(fields: Fields) -> dict[str, Any]:
    return Choices.read(fields).arguments(one_of(fields, "algorithm", ALGORITHMS))
