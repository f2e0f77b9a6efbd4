"""Everything that the page can ask for. Each call takes and gives JSON values, and none edits."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from deepcuts import Client, Credentials, Filter, limits
from deepcuts.errors import DeepcutsError, FailedPrecondition, NotFound, Unavailable
from deepcuts.recommender.v1.recommender_pb2 import ALGORITHM_EMBEDDING, Recommendation
from deepcuts_cli.output import as_json, say
from deepcuts_cli.playground import messages, snippets
from deepcuts_cli.playground.blind import BlindTest
from deepcuts_cli.playground.choices import (
    ALGORITHMS,
    Choices,
    Fields,
    count,
    language,
    languages,
    one_of,
    text,
)
from deepcuts_cli.playground.seeds import current_tracks
from deepcuts_cli.playground.votes import VERDICTS, VoteLog
from deepcuts_cli.playlist_files import playlist_file
from deepcuts_core.music.codes import UNDETERMINED

Call = Callable[[Fields], Any]

_SHOWN = 8
_PROBE_SECONDS = 0.3


class Calls:
    def __init__(self, client: Client, votes: Path, fictional: bool) -> None:
        self._client, self._votes, self._fictional = client, VoteLog(votes), fictional
        self._blind = BlindTest(client, self._votes)
        # The page asks every few seconds, and neither is worth doing again until something has changed.
        self._languages_at = lru_cache(1)(lambda *_: self._languages())
        self._say_once = lru_cache(1)(say)

    def by_path(self) -> dict[str, Call]:
        calls = (self.catalogue, self.popular, self.search, self.language, self.recommend)
        calls_of_blind_test = (self.round, self.vote, self.tally)
        return {
            f"/api/{call.__name__}": partial(self._with_clear_errors, call)
            for call in (*calls, *calls_of_blind_test)
        }

    def _with_clear_errors(self, call: Call, fields: Fields) -> Any:
        try:
            return call(fields)
        except DeepcutsError as error:
            if isinstance(error, Unavailable):
                self._say_once(f"The playground is waiting: {self._cause(error)}")
            raise type(error)(messages.reworded(error, self._client.recommender.address)) from None

    def _cause(self, error: Unavailable) -> Unavailable:
        """A probe says which server is missing and what to check. gRPC's own errors only list sockets."""
        try:
            self._client.recommender.wait(_PROBE_SECONDS)
            self._client.tag_graph.wait(_PROBE_SECONDS)
        except Unavailable as cause:
            return cause
        return error

    def catalogue(self, fields: Fields) -> Fields:
        replica = self._client.replica()
        seeds = current_tracks(self._client, fields.get("seeds", []))
        return {
            "revision": replica.revision,
            "tracks": replica.tracks,
            "trained": bool(replica.ranker_version),
            "embedded": replica.default_algorithm == ALGORITHM_EMBEDDING,
            "fictional": self._fictional,
            "languages": self._languages_at(replica.revision, replica.tracks),
            "seeds": [None if track is None else as_json(track) for track in seeds],
        }

    def _languages(self) -> list[str]:
        # No call lists the languages, so the best-known tracks suggest them.
        popular = self._most_popular(Filter(max_per_artist=0), limits.PAGE_SIZE)
        codes = Counter((e.track.language or e.predicted_language).partition("-")[0] for e in popular)
        return [code for code, _ in codes.most_common() if code not in ("", UNDETERMINED)][:_SHOWN]

    def popular(self, fields: Fields) -> list[Fields]:
        popular = self._most_popular(Filter(languages=languages(fields), max_per_artist=1), _SHOWN)
        return [as_json(entry) for entry in popular]

    def _most_popular(self, filter_: Filter, length: int) -> Sequence[Recommendation]:
        return self._client.recommend(filter=filter_, page_size=length).recommendations

    def search(self, fields: Fields) -> Fields:
        wanted = count(fields, "count", _SHOWN, limits.PAGE_SIZE)
        found = self._client.search(text(fields, "query"), page_size=min(wanted + 1, limits.PAGE_SIZE))
        return {"matches": [{"track": as_json(t)} for t in found[:wanted]], "more": len(found) > wanted}

    def language(self, fields: Fields) -> str:
        return language(text(fields, "name"))

    def recommend(self, fields: Fields) -> Fields:
        """The files come with the list, so that a download is what the page shows."""
        choices, algorithm = Choices.read(fields), one_of(fields, "algorithm", ALGORITHMS)
        if algorithm == "blend" and not self._client.replica().ranker_version:
            raise FailedPrecondition(
                "the blend has not been trained yet. Run “deepcuts train”, and its list will appear here."
            )
        if algorithm == "embedding" and not self._client.replica().embedded_tracks:
            raise FailedPrecondition("no track has an embedding yet. Import some, and this list will appear.")
        arguments: Fields = choices.arguments(algorithm) | {"explain": True}
        try:
            response = self._client.recommend(**arguments)
        except NotFound:
            raise NotFound("the catalogue no longer has these seeds") from None
        address = self._client.recommender.address
        return as_json(response) | {
            "remark": messages.remark(self._client, choices, algorithm, response),
            "csv": playlist_file(response.recommendations, "csv").decode(),
            "m3u": playlist_file(response.recommendations, "m3u").decode(),
            "python": snippets.python(arguments, address),
            "grpcurl": snippets.grpcurl(arguments, address, Credentials.from_environment()),
        }

    def round(self, fields: Fields) -> Fields:
        return self._blind.new_round(Choices.read(fields))

    def vote(self, fields: Fields) -> Fields:
        return self._blind.vote(text(fields, "round"), one_of(fields, "preferred", VERDICTS))

    def tally(self, _: Fields) -> Fields:
        return self._votes.tally()
