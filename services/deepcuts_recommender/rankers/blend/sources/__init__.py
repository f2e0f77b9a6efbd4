"""The sources that training uses. To add one, write its file and list it here."""

from typing import Any

from deepcuts_recommender.rankers.blend.source import Source
from deepcuts_recommender.rankers.blend.sources import (
    als,
    artists,
    content,
    embedding,
    neighbours,
    popularity,
    sequence,
)

SOURCES: list[Source[Any]] = [
    als.AlsSource(),
    neighbours.NeighbourSource(),
    content.ContentSource(),
    popularity.PopularitySource(),
    sequence.SequenceSource(),
    artists.ArtistSource(),
    embedding.EmbeddingSource(),
]
