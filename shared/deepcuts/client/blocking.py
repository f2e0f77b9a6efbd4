"""The client that blocks. It runs the coroutines of `AsyncClient`, so each call is written once.

They await only `_call` and `_edit`, which never suspend here. So they need no event loop and no thread.
"""

from collections.abc import Callable, Coroutine, Iterator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from deepcuts.channels import Connection, Endpoint
from deepcuts.client.asynchronous import AsyncClient
from deepcuts.client.base import BaseClient
from deepcuts.client.listing import Item, Listing

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def _run(coroutine: Coroutine[Any, Any, Result]) -> Result:
    try:
        coroutine.send(None)
    except StopIteration as finished:
        return finished.value  # type: ignore[no-any-return]
    raise RuntimeError("a call of Client awaited something that needs an event loop")


def _blocking(
    method: Callable[Concatenate[Any, Parameters], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate["Client", Parameters], Result]:
    @wraps(method)
    def call(self: "Client", /, *arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        return _run(method(self, *arguments, **options))

    return call


def _blocking_listing(
    method: Callable[Concatenate[Any, Parameters], Listing[Item]],
) -> Callable[Concatenate["Client", Parameters], Iterator[Item]]:
    @wraps(method)
    def items(self: "Client", /, *arguments: Parameters.args, **options: Parameters.kwargs) -> Iterator[Item]:
        listing = method(self, *arguments, **options)
        while listing.has_more_pages:
            yield from _run(listing.next_page())

    return items


class Client(BaseClient):
    """Calls all four services. It is safe to share between threads.

    A call that fails raises `deepcuts.errors.DeepcutsError` or a subclass of it.
    Every read shows the edits that this client has made, whichever replica answers.
    """

    tag_graph: Connection
    recommender: Connection
    evaluation: Connection
    language: Connection

    recommend = _blocking(AsyncClient.recommend)
    recommend_artists = _blocking(AsyncClient.recommend_artists)
    recommend_albums = _blocking(AsyncClient.recommend_albums)
    rank_tracks = _blocking(AsyncClient.rank_tracks)
    batch_recommend = _blocking(AsyncClient.batch_recommend)
    replica = _blocking(AsyncClient.replica)

    outcomes = _blocking(AsyncClient.outcomes)
    score_playlists = _blocking(AsyncClient.score_playlists)
    evaluation_replica = _blocking(AsyncClient.evaluation_replica)

    predict_languages = _blocking(AsyncClient.predict_languages)
    language_replica = _blocking(AsyncClient.language_replica)

    get_track = _blocking(AsyncClient.get_track)
    get_tag = _blocking(AsyncClient.get_tag)
    statistics = _blocking(AsyncClient.statistics)
    tag_distribution = _blocking(AsyncClient.tag_distribution)
    sample_tracks = _blocking(AsyncClient.sample_tracks)
    search = _blocking(AsyncClient.search)
    tags = _blocking_listing(AsyncClient.tags)
    tag_tracks = _blocking_listing(AsyncClient.tag_tracks)
    artist_albums = _blocking_listing(AsyncClient.artist_albums)
    artist_tracks = _blocking_listing(AsyncClient.artist_tracks)

    upsert_tracks = _blocking(AsyncClient.upsert_tracks)
    set_attributes = _blocking(AsyncClient.set_attributes)
    delete_tracks = _blocking(AsyncClient.delete_tracks)
    add_listens = _blocking(AsyncClient.add_listens)
    upsert_playlists = _blocking(AsyncClient.upsert_playlists)
    erase_listener = _blocking(AsyncClient.erase_listener)

    models = _blocking(AsyncClient.models)
    use_model = _blocking(AsyncClient.use_model)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the connections. Leaving a `with` block does the same."""
        for connection in (self.tag_graph, self.recommender, self.evaluation, self.language):
            connection.close()

    def _connect(self, address: str) -> Endpoint:
        return Connection(address, self.credentials)

    async def _call(self, connection: Endpoint, method: Any, request: Any) -> Any:
        with connection:
            return method(request, timeout=self.timeout, metadata=self._writes.metadata())
