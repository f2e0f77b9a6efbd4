"""The calls of tag-graph that read the catalogue."""

from collections.abc import Iterable, Sequence

from deepcuts.client.base import BaseClient
from deepcuts.client.listing import Listing
from deepcuts.recommender.v1.filter_pb2 import Filter
from deepcuts.tag_graph.v1 import browse_pb2
from deepcuts.type.v1.track_pb2 import ArtistKey, Track


class SearchResults(list[Track]):
    """Tracks, best first. `unknown_attributes` lists the filter's attribute names that no track has."""

    def __init__(self, tracks: Iterable[Track], unknown_attributes: Iterable[str]) -> None:
        super().__init__(tracks)
        self.unknown_attributes = list(unknown_attributes)


class BrowsingCalls(BaseClient):
    async def get_track(self, track_id: str, *, min_revision: int = 0) -> Track:
        """One track in full. Searches and listings give only a track's metadata.

        Args:
            track_id: The track's id. Raises `NotFound` if the catalogue does not have it.
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        request = browse_pb2.GetTrackRequest(track_id=track_id, min_revision=min_revision)
        return (await self._call(self.tag_graph, self._tag_graph_stub.GetTrack, request)).track

    async def get_tag(self, tag: str, *, min_revision: int = 0) -> browse_pb2.TagStatistics:
        """How many tracks have a tag, and its IDF.

        Args:
            tag: The tag, in any case or spacing. Raises `NotFound` if no track has it.
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        return (
            await self._call(
                self.tag_graph,
                self._tag_graph_stub.GetTag,
                browse_pb2.GetTagRequest(tag=tag, min_revision=min_revision),
            )
        ).tag

    async def statistics(self, *, min_revision: int = 0) -> browse_pb2.GetStatisticsResponse:
        """The catalogue's counts, and the state of its store.

        Args:
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        return await self._call(
            self.tag_graph,
            self._tag_graph_stub.GetStatistics,
            browse_pb2.GetStatisticsRequest(min_revision=min_revision),
        )

    async def tag_distribution(self) -> browse_pb2.GetTagDistributionResponse:
        """How many tags are on one track, how many on two, and so on."""
        return await self._call(
            self.tag_graph, self._tag_graph_stub.GetTagDistribution, browse_pb2.GetTagDistributionRequest()
        )

    async def sample_tracks(self, count: int, *, random_seed: int = 0, min_tags: int = 0) -> Sequence[str]:
        """The ids of distinct tracks, drawn at random.

        Args:
            count: How many, from 1 to 10,000. A smaller catalogue gives all that it has.
            random_seed: The same value gives the same tracks from the same catalogue.
            min_tags: Draws only tracks with at least this many tags.
        """
        request = browse_pb2.SampleTracksRequest(count=count, random_seed=random_seed, min_tags=min_tags)
        return (await self._call(self.tag_graph, self._tag_graph_stub.SampleTracks, request)).track_ids

    async def search(
        self,
        query: str,
        *,
        filter: Filter | None = None,
        every_word: bool = False,
        page_size: int = 0,
        min_revision: int = 0,
    ) -> SearchResults:
        """The tracks that match a query, best first, as a list that also has `unknown_attributes`.

        Args:
            query: Plain words, up to 1,000 characters. Case and accents do not matter. The last word may
                be unfinished, and a word may have a typo.
            filter: Which tracks may be returned. Its caps and its rules about seeds are ignored.
            every_word: Returns only tracks that have every word, whole and as spelled.
            page_size: How many tracks to return, up to 1,000. 0 means 30.
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        request = browse_pb2.SearchTracksRequest(
            query=query, filter=filter, every_word=every_word, page_size=page_size, min_revision=min_revision
        )
        response = await self._call(self.tag_graph, self._tag_graph_stub.SearchTracks, request)
        return SearchResults(response.tracks, response.unknown_attributes)

    def tags(self, prefix: str = "") -> Listing[browse_pb2.TagStatistics]:
        """Tags, the most used first. Fetches pages as you iterate.

        Args:
            prefix: Lists only tags that start with this, in any case or spacing. By default, all of them.
        """
        return self._listing(
            self._tag_graph_stub.ListTags, browse_pb2.ListTagsRequest(prefix=prefix), lambda page: page.tags
        )

    def tag_tracks(self, tag: str) -> Listing[Track]:
        """The tracks that have a tag. Fetches pages as you iterate.

        Args:
            tag: The tag, in any case or spacing. Raises `NotFound` if no track has it.
        """
        return self._listing(
            self._tag_graph_stub.ListTagTracks,
            browse_pb2.ListTagTracksRequest(tag=tag),
            lambda page: page.tracks,
        )

    def artist_albums(self, artist: str | ArtistKey) -> Listing[browse_pb2.Album]:
        """An artist's albums. Fetches pages as you iterate.

        Args:
            artist: The artist's name, or an `ArtistKey`. Raises `NotFound` if the artist has no tracks.
        """
        request = browse_pb2.ListArtistAlbumsRequest(artist=_artist(artist))
        return self._listing(self._tag_graph_stub.ListArtistAlbums, request, lambda page: page.albums)

    def artist_tracks(self, artist: str | ArtistKey, *, album: str = "") -> Listing[Track]:
        """An artist's tracks. Fetches pages as you iterate.

        Args:
            artist: The artist's name, or an `ArtistKey`. Raises `NotFound` if the artist has no tracks.
            album: Lists only the album with this title. Case and accents do not matter.
        """
        request = browse_pb2.ListArtistTracksRequest(artist=_artist(artist), album=album)
        return self._listing(self._tag_graph_stub.ListArtistTracks, request, lambda page: page.tracks)


def _artist(artist: str | ArtistKey) -> ArtistKey:
    return ArtistKey(name=artist) if isinstance(artist, str) else artist
