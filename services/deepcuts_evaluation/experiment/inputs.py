"""The input playlists."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from deepcuts import Client, limits
from deepcuts_core.music.text import checksum
from deepcuts_evaluation.experiment.paper import INPUT_TRACKS

_TAGS_PER_QUERY = 2


class Input(NamedTuple):
    name: str
    track_ids: Sequence[str]


def searched(client: Client, queries: Iterable[str]) -> list[Input]:
    return [
        Input(query, [track.track_id for track in client.search(query, page_size=INPUT_TRACKS)])
        for query in queries
    ]


def sampled_queries(client: Client, count: int, random_seed: int) -> list[str]:
    """Up to `count` distinct queries. Like the paper's, each names an artist and a style."""
    queries: dict[str, None] = {}
    for track_id in client.sample_tracks(
        min(4 * count, limits.BATCH_SIZE), random_seed=random_seed, min_tags=1
    ):
        if len(queries) < count:
            track = client.get_track(track_id)
            # Ties go by hash, or unweighted tags would always give the first of the alphabet.
            tags = sorted(track.tags, key=lambda tag: (-tag.weight, checksum(track_id) ^ checksum(tag.tag)))
            words = (track.artist, *(tag.tag for tag in tags[:_TAGS_PER_QUERY]))
            queries[" ".join(words).strip()[: limits.QUERY_LENGTH]] = None
    return list(queries)
