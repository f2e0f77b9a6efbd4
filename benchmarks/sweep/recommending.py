"""The recommender's calls."""

from benchmarks.sweep.cases import CASES, Call, Cases
from deepcuts import HEARD_ONLY, ArtistKey, Client, Filter, RecommendRequest, Seed

_DEEP_PAGES = 20


def calls(client: Client, cases: Cases) -> dict[str, Call]:
    seeds, tracks, user_ids = cases

    def token(at: int) -> str:
        found = ""
        for _ in range(_DEEP_PAGES):
            found = client.recommend(seeds[at][:10], page_size=100, page_token=found).next_page_token
        return found

    tokens = list(map(token, range(CASES)))

    def asking(count: int = 10, **options: object) -> Call:
        return lambda at: client.recommend(seeds[at][:count], **options)  # type: ignore[arg-type]

    def batch(at: int) -> list[RecommendRequest]:
        return [RecommendRequest(seeds=[Seed(track_id=seed)]) for seed in seeds[at][-20:]]

    return {
        "Recommend, 1 seed": asking(1),
        "Recommend, 10 seeds": asking(),
        "Recommend, 500 seeds": asking(500),
        "Recommend, next": asking(intent="next"),
        "Recommend, radio after 50 tracks": lambda at: client.recommend(
            seeds[at][0], intent="next", recent_track_ids=seeds[at][1:51]
        ),
        "Recommend, a listener": lambda at: client.recommend(Seed(user_id=user_ids[at])),
        "Recommend, on repeat": lambda at: client.recommend(
            Seed(user_id=user_ids[at]), filter=Filter(heard=HEARD_ONLY)
        ),
        "Recommend, explained": asking(explain=True),
        "Recommend, smooth order": asking(smooth_order=True),
        "Recommend, a page of 1,000": asking(page_size=1000),
        "Recommend, after 2,000 tracks": lambda at: client.recommend(seeds[at][:10], page_token=tokens[at]),
        "Recommend, a filter that few pass": lambda at: client.recommend(
            seeds[at][:10], filter=Filter(languages=["sv"], min_year=1980 + at, max_year=1980 + at)
        ),
        "Recommend, a tag": lambda at: client.recommend(Seed(tag=tracks[at].tags[0].tag)),
        "Recommend, a query": lambda at: client.recommend(Seed(query=tracks[at].title or "love")),
        "Recommend, only a filter": lambda at: client.recommend(filter=Filter(min_year=1980 + at)),
        "Recommend, a mood": lambda at: client.recommend(
            Seed(text=f"{tracks[at].tags[0].tag} for the evening")
        ),
        "Recommend, new releases": lambda at: client.recommend(
            seeds[at][:10], filter=Filter(released_since=f"2008-01-{at + 1:02}")
        ),
        "Recommend, next after 500 seeds": asking(500, intent="next"),
        "TF-IDF, 1 seed": asking(1, algorithm="tf-idf"),
        "TF-IDF, 500 seeds": asking(500, algorithm="tf-idf"),
        "TF-IDF, α = β = 1": asking(algorithm="tf-idf", alpha=1, beta=1),
        "TF-IDF, explained": asking(algorithm="tf-idf", explain=True),
        "RecommendArtists": lambda at: client.recommend_artists(
            Seed(artist=ArtistKey(name=tracks[at].artist))
        ),
        "RecommendAlbums": lambda at: client.recommend_albums(seeds[at][:10]),
        "RecommendAlbums, 1,000": lambda at: client.recommend_albums(seeds[at][:10], page_size=1000),
        "RankTracks, 10": lambda at: client.rank_tracks(seeds[at][:10], seeds[at][-10:]),
        "RankTracks, 1,000": lambda at: client.rank_tracks(Seed(user_id=user_ids[at]), seeds[at]),
        "BatchRecommend, 20": lambda at: client.batch_recommend(batch(at)),
        "BatchRecommend, 20 distinct": lambda at: client.batch_recommend(batch(at), distinct=True),
    }
