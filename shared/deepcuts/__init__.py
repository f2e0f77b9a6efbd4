"""The Python client for deepcuts. Importing it loads only grpcio and protobuf."""

from deepcuts.client import AsyncClient, Client
from deepcuts.credentials import Credentials
from deepcuts.errors import DeepcutsError
from deepcuts.language.v1.language_pb2 import Song
from deepcuts.recommender.v1.filter_pb2 import HEARD_ALLOW, HEARD_EXCLUDE, HEARD_ONLY, Filter
from deepcuts.recommender.v1.recommender_pb2 import (
    INTENT_MIX,
    INTENT_NEXT,
    INTENT_SIMILAR,
    RecommendRequest,
    Seed,
)
from deepcuts.tag_graph.v1.edit_pb2 import Listen
from deepcuts.type.v1.track_pb2 import AlbumKey, ArtistKey, Attribute, Genre, Tag, Track

__all__ = [
    "HEARD_ALLOW",
    "HEARD_EXCLUDE",
    "HEARD_ONLY",
    "INTENT_MIX",
    "INTENT_NEXT",
    "INTENT_SIMILAR",
    "AlbumKey",
    "ArtistKey",
    "AsyncClient",
    "Attribute",
    "Client",
    "Credentials",
    "DeepcutsError",
    "Filter",
    "Genre",
    "Listen",
    "RecommendRequest",
    "Seed",
    "Song",
    "Tag",
    "Track",
]
