"""The calls of the recommender service."""

from collections.abc import Iterable
from typing import Literal, get_args

import grpc

from deepcuts import errors
from deepcuts.client.arguments import listed
from deepcuts.client.base import BaseClient
from deepcuts.recommender.v1 import recommender_pb2
from deepcuts.recommender.v1.filter_pb2 import Filter
from deepcuts.recommender.v1.recommender_pb2 import RecommendRequest, RecommendResponse, Seed

AlgorithmName = Literal["tf", "tf-idf", "tag-cosine", "blend"]
Seeds = str | Seed | Iterable[str | Seed]


class RecommenderCalls(BaseClient):
    def recommend(
        self,
        seeds: Seeds = (),
        *,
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
        min_revision: int = 0,
    ) -> RecommendResponse:
        """Tracks that go with the seeds, best first.

        Args:
            seeds: What to start from: one seed or up to 10,000. A plain string is a track id. A `Seed` can
                also name a query, artist, album, tag or listener, and carry a weight. With no seeds, `filter`
                is required, and the result is the most popular tracks that pass it.
            algorithm: "tf" or "tf-idf" (the paper's traversals), "tag-cosine", or "blend", which needs
                `deepcuts train`. By default, the best one that the catalogue supports.
            alpha: For the traversals, the share of each seed's tags to follow, in (0, 1]. The default is 0.5.
                With no `algorithm`, setting `alpha` or `beta` selects "tf-idf".
            beta: For the traversals, the share of each followed tag's tracks to visit, in (0, 1]. The default
                is 0.5.
            discovery: From the best-known tracks (0) to deep cuts (1). The default is 0.5. The traversals
                refuse it.
            filter: Which tracks may be returned, and caps on how many come from one artist or album.
            explain: Gives each track the reasons for its score.
            page_size: How many tracks to return, up to 1,000. 0 means 30.
            page_token: The previous response's `next_page_token`, to get the next page.
            recent_track_ids: Up to 10,000 tracks that were just played. They and their other versions are
                left out, and they count toward the filter's caps.
            random_seed: Varies the results at random. The same value gives the same results. By default,
                nothing is varied.
            smooth_order: Orders the page so that neighbouring tracks are alike, instead of by score.
            include_tags: Also returns each track's tags, which makes the response much larger.
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        request = RecommendRequest(
            seeds=_seeds(seeds),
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
            min_revision=min_revision,
        )
        return self._call(self.recommender, self._recommender_stub.Recommend, request)

    def recommend_artists(
        self,
        seeds: Seeds,
        *,
        algorithm: AlgorithmName | None = None,
        discovery: float | None = None,
        filter: Filter | None = None,
        page_size: int = 0,
        min_revision: int = 0,
    ) -> recommender_pb2.RecommendArtistsResponse:
        """Artists who go with the seeds, best first. The seeds' own artists are left out.

        Args:
            seeds: What to start from, as in `recommend`. At least one is required.
            algorithm: "tf" or "tf-idf" (the paper's traversals), "tag-cosine", or "blend", which needs
                `deepcuts train`. By default, the best one that the catalogue supports.
            discovery: From the best-known tracks (0) to deep cuts (1). The default is 0.5. The traversals
                refuse it.
            filter: Only tracks that pass it count toward an artist. Its caps are ignored.
            page_size: How many artists to return, up to 1,000. 0 means 30. There is only one page.
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        request = recommender_pb2.RecommendArtistsRequest(
            seeds=_seeds(seeds),
            algorithm=algorithm_value(algorithm),
            discovery=discovery,
            filter=filter,
            page_size=page_size,
            min_revision=min_revision,
        )
        return self._call(self.recommender, self._recommender_stub.RecommendArtists, request)

    def batch_recommend(
        self, requests: Iterable[RecommendRequest]
    ) -> list[RecommendResponse | errors.DeepcutsError]:
        """A response or an error for each request, in the same order. Errors are returned, not raised.

        Args:
            requests: Up to 10,000 requests, which ask for at most 500,000 tracks in all. Their fields are
                named like the parameters of `recommend`.
        """
        batch = recommender_pb2.BatchRecommendRequest(requests=requests)
        results = self._call(self.recommender, self._recommender_stub.BatchRecommend, batch).results
        statuses = {status.value[0]: status.name for status in grpc.StatusCode}
        return [
            errors.from_status(statuses[result.error.code], result.error.message)
            if result.HasField("error")
            else result.response
            for result in results
        ]

    def replica(self, *, min_revision: int = 0) -> recommender_pb2.GetReplicaResponse:
        """The revision, default algorithm and model that a recommender is serving.

        Args:
            min_revision: Answer from this revision or a later one, waiting up to 5 s for it. 0 accepts any.
        """
        request = recommender_pb2.GetReplicaRequest(min_revision=min_revision)
        return self._call(self.recommender, self._recommender_stub.GetReplica, request)


def _seeds(seeds: Seeds) -> list[Seed]:
    return [Seed(track_id=seed) if isinstance(seed, str) else seed for seed in listed(seeds, Seed)]


def algorithm_value(name: str | None) -> recommender_pb2.Algorithm.ValueType:
    member = f"ALGORITHM_{name or 'unspecified'}".upper().replace("-", "_")
    if member not in recommender_pb2.Algorithm.DESCRIPTOR.values_by_name:
        raise errors.InvalidArgument(
            f"algorithm must be one of {', '.join(get_args(AlgorithmName))}, not {name!r}"
        )
    return recommender_pb2.Algorithm.Value(member)
