"""The calls of tag-graph that read, and those of evaluation and language."""

from collections.abc import Iterable
from itertools import islice

from benchmarks.sweep.cases import Call, Cases
from deepcuts import Client, Filter, Song


def _first(items: Iterable[object]) -> object:
    return list(islice(items, 100))


def browsing(client: Client, cases: Cases) -> dict[str, Call]:
    seeds, tracks, _ = cases
    return {
        "GetTrack": lambda at: client.get_track(seeds[at][1]),
        "GetTag": lambda at: client.get_tag(tracks[at].tags[-1].tag),
        "SearchTracks": lambda at: client.search(f"{tracks[at].title} {tracks[at].artist}"),
        "SearchTracks, 1,000": lambda at: client.search(tracks[at].tags[0].tag, page_size=1000),
        "SearchTracks, unfinished": lambda at: client.search((tracks[at].artist or "love")[:3]),
        "SearchTracks, every word": lambda at: client.search(
            f"{tracks[at].title} {tracks[at].artist}", every_word=True
        ),
        "SearchTracks, a filter that few pass": lambda at: client.search(
            tracks[at].tags[0].tag, filter=Filter(languages=["sv"], min_year=1980 + at, max_year=1980 + at)
        ),
        "ListTags": lambda at: _first(client.tags(tracks[at].tags[0].tag[: at % 3])),
        "ListTagTracks": lambda at: _first(client.tag_tracks(tracks[at].tags[0].tag)),
        "ListArtistAlbums": lambda at: _first(client.artist_albums(tracks[at].artist)),
        "ListArtistTracks": lambda at: _first(client.artist_tracks(tracks[at].artist)),
        "GetTagDistribution": lambda _: client.tag_distribution(),
        "SampleTracks": lambda at: client.sample_tracks(100, random_seed=at, min_tags=1),
        "GetStatistics": lambda _: client.statistics(),
        "ListModels": lambda _: client.models(),
    }


def scoring_and_languages(client: Client, cases: Cases) -> dict[str, Call]:
    seeds, tracks, _ = cases
    return {
        "ScorePlaylists, 1 of 30": lambda at: client.score_playlists([seeds[at][:30]]),
        "ScorePlaylists, 1 of 500": lambda at: client.score_playlists([seeds[at][:500]]),
        "ListOutcomes, none": lambda _: client.outcomes(),
        "PredictLanguages, 1 inline": lambda at: client.predict_languages(Song(title=tracks[at].title)),
        "PredictLanguages, 500 ids": lambda at: client.predict_languages(seeds[at][:500]),
    }
