"""The calls of the recommender service."""

from collections.abc import Iterable, Sequence
from typing import Literal, get_args

import grpc

from deepcuts import errors
from deepcuts.client.arguments import listed
from deepcuts.client.base import BaseClient
from deepcuts.recommender.v1 import recommender_pb2
from deepcuts.recommender.v1.filter_pb2 import Filter
from deepcuts.recommender.v1.recommender_pb2 import RecommendRequest, RecommendResponse, Seed

AlgorithmName = Literal["tf", "tf-idf", "tag-cosine", "blend", "embedding"]
IntentName = Literal["similar", "mix", "next"]
Seeds = str | Seed | Iterable[str | Seed]


class RecommenderCalls(BaseClient):
    async def recommend(
        self,
        seeds: Seeds = (),
        *,
        intent: IntentName | None = None,
        algorithm: AlgorithmName | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        discovery: float | None = None,
        filter: Filter | None = None,
        explain: bool = False,
        page_size: int = 0,
        page_token: str = "",
        recent_track_ids: Iterable[str] = (),
        random_seed: int | None = None,
        smooth_order: bool = False,
        include_tags: bool = False,
        variant: str = "",
        min_revision: int = 0,
    ) -> RecommendResponse:
        """Tracks that go with the seeds, best first.

        Args:
            seeds: What to start from: one seed or up to 10,000. A plain string is a track id. A `Seed` can
                also name a query, artist, album, tag or listener, or hold a `text` such as a mood or a
                playlist's title, and carry a weight. With no seeds, `filter` is required, and the result is
                the most popular tracks that pass it.
            intent: "similar" asks what is like the seeds, "mix" what belongs with them, and "next" what
                should play now. For "next", the seeds are in the order played, the last one is playing, and a
                negative weight is a skip. By default it is "similar" for one track, query, artist or album,
                and otherwise "mix". The response names it. The traversals ignore it.
            algorithm: "tf" or "tf-idf" (the paper's traversals), "tag-cosine", "embedding", or "blend",
                which needs `deepcuts train`. By default, the best one that the catalogue supports.
            alpha: For the traversals, the share of each seed's tags to follow, in (0, 1]. The default is 0.5.
                With no `algorithm`, setting `alpha` or `beta` selects "tf-idf".
            beta: For the traversals, the share of each followed tag's tracks to visit, in (0, 1]. The default
                is 0.5.
            discovery: From the best-known tracks (0) to deep cuts (1). The default is 0.5. The traversals
                refuse it.
            filter: Which tracks may be returned, and caps on how many come from one artist or album. Its
                `heard` is `HEARD_EXCLUDE` (the default), `HEARD_ALLOW` or `HEARD_ONLY`, and says whether the
                seeds and a listener's own tracks may come again.
            explain: Gives each track the reasons for its score.
            page_size: How many tracks to return, up to 1,000. 0 means 30.
            page_token: The previous response's `next_page_token`, to get the next page.
            recent_track_ids: Up to 10,000 tracks that were just played. They and their other versions are
                left out, and they count toward the filter's caps.
            random_seed: Varies the results at random. The same value gives the same results. By default,
                nothing is varied.
            smooth_order: Orders the page so that neighbouring tracks are alike, instead of by score.
            include_tags: Also returns each track's tags, which makes the response much larger.
            variant: Your label for one arm of a test. The response's `recommendation_id` carries it.
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        request = RecommendRequest(
            seeds=_seeds(seeds),
            intent=intent_value(intent),
            algorithm=algorithm_value(algorithm),
            alpha=alpha,
            beta=beta,
            discovery=discovery,
            filter=filter,
            explain=explain,
            page_size=page_size,
            page_token=page_token,
            recent_track_ids=listed(recent_track_ids, str),
            random_seed=random_seed,
            smooth_order=smooth_order,
            include_tags=include_tags,
            variant=variant,
            min_revision=min_revision,
        )
        return await self._call(self.recommender, self._recommender_stub.Recommend, request)

    async def recommend_artists(
        self,
        seeds: Seeds,
        *,
        intent: IntentName | None = None,
        algorithm: AlgorithmName | None = None,
        discovery: float | None = None,
        filter: Filter | None = None,
        page_size: int = 0,
        variant: str = "",
        min_revision: int = 0,
    ) -> recommender_pb2.RecommendArtistsResponse:
        """Artists who go with the seeds, best first. The seeds' own artists are left out.

        Args:
            seeds: What to start from, as in `recommend`. At least one is required.
            intent: "similar", "mix" or "next", as in `recommend`.
            algorithm: "tf" or "tf-idf" (the paper's traversals), "tag-cosine", "embedding", or "blend",
                which needs `deepcuts train`. By default, the best one that the catalogue supports.
            discovery: From the best-known tracks (0) to deep cuts (1). The default is 0.5. The traversals
                refuse it.
            filter: Only tracks that pass it count toward an artist. Its caps are ignored.
            page_size: How many artists to return, up to 1,000. 0 means 30. There is only one page.
            variant: Your label for one arm of a test. The response's `recommendation_id` carries it.
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        request = recommender_pb2.RecommendArtistsRequest(
            seeds=_seeds(seeds),
            intent=intent_value(intent),
            algorithm=algorithm_value(algorithm),
            discovery=discovery,
            filter=filter,
            page_size=page_size,
            variant=variant,
            min_revision=min_revision,
        )
        return await self._call(self.recommender, self._recommender_stub.RecommendArtists, request)

    async def recommend_albums(
        self,
        seeds: Seeds,
        *,
        intent: IntentName | None = None,
        algorithm: AlgorithmName | None = None,
        discovery: float | None = None,
        filter: Filter | None = None,
        page_size: int = 0,
        variant: str = "",
        min_revision: int = 0,
    ) -> recommender_pb2.RecommendAlbumsResponse:
        """Albums that go with the seeds, best first. The seeds' own albums are left out.

        Args:
            seeds: What to start from, as in `recommend`. At least one is required.
            intent: "similar", "mix" or "next", as in `recommend`.
            algorithm: As in `recommend`. By default, the best one that the catalogue supports.
            discovery: From the best-known tracks (0) to deep cuts (1), as in `recommend`.
            filter: Only tracks that pass it count toward an album. Its `max_per_artist` counts albums, and
                is 3 by default. Its other caps are ignored.
            page_size: How many albums to return, up to 1,000. 0 means 30. There is only one page.
            variant: Your label for one arm of a test. The response's `recommendation_id` carries it.
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        request = recommender_pb2.RecommendAlbumsRequest(
            seeds=_seeds(seeds),
            intent=intent_value(intent),
            algorithm=algorithm_value(algorithm),
            discovery=discovery,
            filter=filter,
            page_size=page_size,
            variant=variant,
            min_revision=min_revision,
        )
        return await self._call(self.recommender, self._recommender_stub.RecommendAlbums, request)

    async def rank_tracks(
        self,
        seeds: Seeds,
        track_ids: Iterable[str],
        *,
        intent: IntentName | None = None,
        algorithm: AlgorithmName | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        discovery: float | None = None,
        explain: bool = False,
        include_tags: bool = False,
        variant: str = "",
        min_revision: int = 0,
    ) -> recommender_pb2.RankTracksResponse:
        """The given tracks, best first for the seeds. None is dropped, and ties keep their order.

        Args:
            seeds: What to start from, as in `recommend`. At least one is required.
            track_ids: Up to 10,000 tracks to order. Those that are not in the catalogue come back in the
                response's `unknown_track_ids`.
            intent: "similar", "mix" or "next", as in `recommend`.
            algorithm: As in `recommend`. By default, the best one that the catalogue supports.
            alpha: For the traversals, as in `recommend`.
            beta: For the traversals, as in `recommend`.
            discovery: From the best-known tracks (0) to deep cuts (1), as in `recommend`.
            explain: Gives each track the reasons for its score.
            include_tags: Also returns each track's tags, which makes the response much larger.
            variant: Your label for one arm of a test. The response's `recommendation_id` carries it.
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        request = recommender_pb2.RankTracksRequest(
            seeds=_seeds(seeds),
            track_ids=listed(track_ids, str),
            intent=intent_value(intent),
            algorithm=algorithm_value(algorithm),
            alpha=alpha,
            beta=beta,
            discovery=discovery,
            explain=explain,
            include_tags=include_tags,
            variant=variant,
            min_revision=min_revision,
        )
        return await self._call(self.recommender, self._recommender_stub.RankTracks, request)

    async def batch_recommend(
        self, requests: Iterable[RecommendRequest], *, distinct: bool = False
    ) -> list[RecommendResponse | errors.DeepcutsError]:
        """A response or an error for each request, in the same order. Errors are returned, not raised.

        Args:
            requests: Up to 10,000 requests, which ask for at most 500,000 tracks in all. Their fields are
                named like the parameters of `recommend`.
            distinct: No track, or version of it, comes in two responses. The earlier request keeps it. This
                takes up to 100 requests, which ask for at most 10,000 tracks in all.
        """
        batch = recommender_pb2.BatchRecommendRequest(requests=requests, distinct=distinct)
        results = (await self._call(self.recommender, self._recommender_stub.BatchRecommend, batch)).results
        statuses = {status.value[0]: status.name for status in grpc.StatusCode}
        return [
            errors.from_status(statuses[result.error.code], result.error.message)
            if result.HasField("error")
            else result.response
            for result in results
        ]

    async def replica(self, *, min_revision: int = 0) -> recommender_pb2.GetReplicaResponse:
        """The revision, default algorithm and model that a recommender is serving.

        Args:
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        request = recommender_pb2.GetReplicaRequest(min_revision=min_revision)
        return await self._call(self.recommender, self._recommender_stub.GetReplica, request)


def _seeds(seeds: Seeds) -> list[Seed]:
    return [Seed(track_id=seed) if isinstance(seed, str) else seed for seed in listed(seeds, Seed)]


def algorithm_value(name: str | None) -> recommender_pb2.Algorithm.ValueType:
    return recommender_pb2.Algorithm.Value(_member("algorithm", name, get_args(AlgorithmName)))


def intent_value(name: str | None) -> recommender_pb2.Intent.ValueType:
    return recommender_pb2.Intent.Value(_member("intent", name, get_args(IntentName)))


def _member(parameter: str, name: str | None, names: Sequence[str]) -> str:
    """The name that protobuf gives this value of the parameter's enum."""
    if name and str(name).lower().replace("_", "-") not in (*names, "unspecified"):
        raise errors.InvalidArgument(f"{parameter} must be one of {', '.join(names)}, not {name!r}")
    return f"{parameter}_{name or 'unspecified'}".upper().replace("-", "_")
