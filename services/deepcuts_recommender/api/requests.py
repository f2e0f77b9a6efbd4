"""Checks requests and turns them into plain values."""

import math
from enum import Enum
from typing import TypeVar

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts.recommender.v1 import filter_pb2, recommender_pb2
from deepcuts_core.server import fields
from deepcuts_core.server.filter_fields import read_selection
from deepcuts_recommender.api.page_token import read_token
from deepcuts_recommender.pipeline.algorithms import DEFAULT_FRACTION, Algorithm, Settings
from deepcuts_recommender.pipeline.filters import Filter, Heard
from deepcuts_recommender.pipeline.recommend import Request
from deepcuts_recommender.pipeline.seeds import Listener, SearchQuery, Seed, Tag, Theme
from deepcuts_recommender.rankers.popularity import DEFAULT_DISCOVERY, shelf_discovery
from deepcuts_recommender.rankers.ranker import Intent

Choice = TypeVar("Choice", bound=Enum)

_NO_FILTER = Filter()


def read_request(message: recommender_pb2.RecommendRequest) -> Request:
    settings = _settings(message)
    fields.text("variant", message.variant, limits.VARIANT_LENGTH)
    if not message.seeds and (
        not message.HasField("filter") or (settings.algorithm and settings.algorithm.is_traversal)
    ):
        raise InvalidArgument(
            "seeds must not be empty, unless a filter is set and the algorithm is not the paper's"
        )
    seeds = fields.each("seeds", message.seeds, _seed)
    for name, kind in (("query", SearchQuery), ("text", Theme)):
        fields.count(
            f"seeds.{name}", [seed for seed in seeds if isinstance(seed.subject, kind)], limits.QUERY_SEEDS
        )
    return Request(
        seeds,
        settings,
        _filter(message.filter) if message.HasField("filter") else _NO_FILTER,
        fields.page_size(message.page_size),
        read_token(message.page_token) if message.page_token else (),
        fields.each("recent_track_ids", message.recent_track_ids, fields.identifier),
        message.random_seed if message.HasField("random_seed") else None,
        message.explain,
        message.smooth_order,
    )


def as_recommend_request(
    message: recommender_pb2.RecommendArtistsRequest
    | recommender_pb2.RecommendAlbumsRequest
    | recommender_pb2.RankTracksRequest,
) -> recommender_pb2.RecommendRequest:
    """The other calls' fields are named after those of Recommend, but they all need seeds."""
    fields.count("seeds", message.seeds, limits.SEEDS, least=1)
    return recommender_pb2.RecommendRequest(
        **{field.name: value for field, value in message.ListFields() if field.name != "track_ids"}
    )


def check_batch(message: recommender_pb2.BatchRecommendRequest) -> None:
    name, most_requests, most_tracks = (
        ("requests with distinct", limits.DISTINCT_REQUESTS, limits.DISTINCT_TRACKS)
        if message.distinct
        else ("requests", limits.BATCH_SIZE, limits.BATCH_TRACKS)
    )
    fields.count(name, message.requests, most_requests)
    wanted = sum(fields.page_size(max(one.page_size, 0)) for one in message.requests)
    if wanted > most_tracks:
        raise InvalidArgument(f"{name} ask for {wanted:,} tracks in all, and the limit is {most_tracks:,}")


def _choice(field: str, choices: type[Choice], number: int) -> Choice | None:
    try:
        return choices(number) if number else None
    except ValueError:
        raise InvalidArgument(f"{field} {number} is not known to this server") from None


def _settings(message: recommender_pb2.RecommendRequest) -> Settings:
    algorithm = _choice("algorithm", Algorithm, message.algorithm)
    has_alpha, has_beta = message.HasField("alpha"), message.HasField("beta")
    has_discovery = message.HasField("discovery")
    if algorithm is None and (has_alpha or has_beta):
        algorithm = Algorithm.TF_IDF
    if algorithm and algorithm.is_traversal:
        weights = (f"seeds[{at}].weight" for at, seed in enumerate(message.seeds) if seed.HasField("weight"))
        if refused := "discovery" if has_discovery else next(weights, ""):
            raise InvalidArgument(
                f"{refused} cannot be used with the paper's algorithms, or with their alpha and beta"
            )
    return Settings(
        algorithm,
        _fraction("alpha", message.alpha) if has_alpha else DEFAULT_FRACTION,
        _fraction("beta", message.beta) if has_beta else DEFAULT_FRACTION,
        _discovery(message) if has_discovery else DEFAULT_DISCOVERY,
        _choice("intent", Intent, message.intent),
    )


def _discovery(message: recommender_pb2.RecommendRequest) -> float:
    dial = fields.number("discovery", message.discovery, 1)
    return dial if message.seeds else shelf_discovery(dial)


def _fraction(field: str, value: float) -> float:
    if not 0 < value <= 1:
        raise InvalidArgument(f"{field} must be above 0 and at most 1, not {value}")
    return value


def _seed(where: str, seed: recommender_pb2.Seed) -> Seed:
    weight = seed.weight if seed.HasField("weight") else 1.0
    if not math.isfinite(weight):
        raise InvalidArgument(f"{where}.weight must be a finite number, not {weight}")
    match seed.WhichOneof("kind"):
        case "query":
            return Seed(
                SearchQuery(fields.required(f"{where}.query", seed.query, limits.QUERY_LENGTH)), weight
            )
        case "text":
            return Seed(Theme(fields.required(f"{where}.text", seed.text, limits.QUERY_LENGTH)), weight)
        case "artist":
            return Seed(fields.artist(f"{where}.artist", seed.artist), weight)
        case "album":
            return Seed(fields.album(f"{where}.album", seed.album), weight)
        case "tag":
            return Seed(Tag(fields.tag(f"{where}.tag", seed.tag)), weight)
        case "user_id":
            return Seed(Listener(fields.identifier(f"{where}.user_id", seed.user_id)), weight)
    return Seed(fields.identifier(f"{where}.track_id", seed.track_id), weight)


def _filter(message: filter_pb2.Filter) -> Filter:
    has_cap = message.HasField("max_per_artist")
    return Filter(
        read_selection(message),
        message.exclude_seed_artists,
        int(fields.number("filter.max_per_artist", message.max_per_artist)) if has_cap else None,
        int(fields.number("filter.max_per_album", message.max_per_album)),
        message.one_version if message.HasField("one_version") else None,
        _choice("filter.heard", Heard, message.heard) or Heard.EXCLUDE,
    )
