"""`deepcuts recommend`."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from deepcuts import (
    HEARD_ALLOW,
    HEARD_EXCLUDE,
    HEARD_ONLY,
    AlbumKey,
    ArtistKey,
    Client,
    Filter,
    Seed,
    limits,
)
from deepcuts.client import AlgorithmName, IntentName
from deepcuts.errors import InvalidArgument, NotFound
from deepcuts.recommender.v1.filter_pb2 import HEARD_UNSPECIFIED
from deepcuts.recommender.v1.recommender_pb2 import (
    RankTracksResponse,
    RecommendAlbumsResponse,
    RecommendArtistsResponse,
    RecommendResponse,
)
from deepcuts_cli.commands import filter_options as filters
from deepcuts_cli.connecting import connect
from deepcuts_cli.options import Address, AsJson, PageSize, option
from deepcuts_cli.output import as_json, complain, print_json, print_table, print_tracks, say
from deepcuts_cli.playlist_files import write_playlist

Many = list[str] | None

_SEEDS_SHOWN = 3
_SKIP = "skip:"
_HEARD = {"exclude": HEARD_EXCLUDE, "allow": HEARD_ALLOW, "only": HEARD_ONLY}


def recommend(
    seeds: Annotated[
        Many, typer.Argument(help='Track ids, or words to search for, such as "miles davis".')
    ] = None,
    artist: Annotated[Many, option("--artist", "Start from an artist.")] = None,
    album: Annotated[Many, option("--album", "Start from an album.")] = None,
    tag: Annotated[Many, option("--tag", "Start from a tag or a genre.")] = None,
    text: Annotated[
        Many, option("--text", 'Start from a mood or a playlist\'s title, such as "music for sleeping".')
    ] = None,
    listener: Annotated[
        Many, option("--listener", "Start from a listener's tracks.", metavar="USER_ID")
    ] = None,
    dislike: Annotated[Many, option("--dislike", "Steer away from a track id or from some words.")] = None,
    intent: Annotated[
        IntentName | None,
        option("--intent", "Like the seeds, a mix with them, or next after them. Unset goes by the seeds."),
    ] = None,
    heard: Annotated[
        Literal["exclude", "allow", "only"] | None,
        option(
            "--heard",
            "Whether the seeds and a listener's own tracks may come again. "
            "Unset excludes them, unless that leaves a listener nothing.",
        ),
    ] = None,
    recent: Annotated[
        Many, option("--recent", "A track that was just played, oldest first.", metavar="TRACK_ID")
    ] = None,
    algorithm: Annotated[AlgorithmName | None, option("--algorithm", "Unset is the best available.")] = None,
    discovery: Annotated[float | None, option("--discovery", "From best-known (0) to deep cuts (1).")] = None,
    alpha: Annotated[float | None, option("--alpha", "The share of each seed's tags to follow.")] = None,
    beta: Annotated[float | None, option("--beta", "The share of each tag's tracks to visit.")] = None,
    language: filters.Language = None,
    with_tag: filters.WithTag = None,
    without_tag: filters.WithoutTag = None,
    attribute: filters.WithAttribute = None,
    without_attribute: filters.WithoutAttribute = None,
    without_artist: filters.WithoutArtist = None,
    other_artists: Annotated[bool, option("--other-artists", "No tracks by the seeds' artists.")] = False,
    min_year: filters.MinYear = 0,
    max_year: filters.MaxYear = 0,
    released_since: filters.ReleasedSince = "",
    max_per_artist: Annotated[
        int | None, option("--max-per-artist", "0 lifts the cap.", min=0, max=limits.PAGE_SIZE)
    ] = None,
    random_seed: Annotated[
        int | None, option("--random-seed", "Vary the results.", min=0, max=2**64 - 1)
    ] = None,
    smooth: Annotated[bool, option("--smooth", "Order the tracks for smooth transitions.")] = False,
    explain: Annotated[bool, option("--explain", "Say why each track was chosen.")] = False,
    artists: Annotated[bool, option("--artists", "List similar artists, not tracks.")] = False,
    albums: Annotated[bool, option("--albums", "List similar albums, not tracks.")] = False,
    rank: Annotated[
        typer.FileText | None,
        option(
            "--rank",
            "Order these track ids, one on each line, and drop none. - reads standard input.",
            metavar="FILE",
            encoding="utf-8-sig",
            errors="replace",
        ),
    ] = None,
    variant: Annotated[str, option("--variant", "Your label for one arm of a test.")] = "",
    page_size: PageSize = 30,
    format_: Annotated[
        Literal["table", "csv", "m3u"], option("--format", "How to print the tracks.")
    ] = "table",
    music_folder: Annotated[
        Path | None,
        option(
            "--music-folder",
            "The folder that was scanned. With it, an M3U file plays wherever it is saved.",
            metavar="FOLDER",
        ),
    ] = None,
    json: AsJson = False,
    address: Address = None,
) -> None:
    """Recommend tracks that go with some seeds. With only a filter, list popular tracks.

    Options that name a seed or a filter value may be repeated. With --intent next, give the tracks in the
    order played, the playing one last, and write a skipped one as skip:ID.
    """
    filter_ = filters.filter_of(
        language,
        with_tag,
        without_tag,
        attribute,
        without_attribute,
        without_artist,
        min_year,
        max_year,
        released_since,
    )
    filter_.MergeFrom(
        Filter(
            exclude_seed_artists=other_artists,
            max_per_artist=max_per_artist,
            heard=_HEARD[heard] if heard else HEARD_UNSPECIFIED,
        )
    )
    named = [Seed(artist=ArtistKey(name=name)) for name in artist or ()]
    named += [Seed(album=AlbumKey(title=title)) for title in album or ()]
    named += [Seed(tag=name) for name in tag or ()] + [Seed(user_id=user_id) for user_id in listener or ()]
    named += [Seed(text=own) for own in text or ()]
    if not (seeds or dislike or named or filter_.ByteSize()):
        raise InvalidArgument('give a track id or some words, as in: deepcuts recommend "miles davis"')
    if artists + albums + bool(rank) > 1:
        raise InvalidArgument("give only one of --artists, --albums and --rank")
    groups = "--artists" if artists else "--albums" if albums else ""
    if groups and format_ != "table":
        raise InvalidArgument(f"{groups} prints a table or JSON, and not {format_}")
    if groups and recent:
        raise InvalidArgument(f"--recent applies to tracks, and not to {groups}")
    if rank and (filter_.ByteSize() or recent or smooth or random_seed is not None):
        raise InvalidArgument(
            "--rank keeps every track and orders by score, so it takes no filter, --recent, --smooth "
            "or --random-seed"
        )
    with connect(address, "recommender") as client:
        in_order, disliked = _seeds(client, seeds or [], None), _seeds(client, dislike or [], -1.0)
        # For the next track, the last seed is the one that is playing.
        all_seeds = [*named, *disliked, *in_order] if intent == "next" else [*in_order, *named, *disliked]
        response: RecommendResponse | RankTracksResponse | RecommendArtistsResponse | RecommendAlbumsResponse
        if rank:
            response = client.rank_tracks(
                all_seeds,
                filter(None, map(str.strip, rank)),
                intent=intent,
                algorithm=algorithm,
                alpha=alpha,
                beta=beta,
                discovery=discovery,
                explain=explain,
                variant=variant,
            )
        elif groups:
            response = (client.recommend_artists if artists else client.recommend_albums)(
                all_seeds,
                intent=intent,
                algorithm=algorithm,
                discovery=discovery,
                filter=filter_,
                page_size=page_size,
                variant=variant,
            )
        else:
            ask = partial(
                client.recommend,
                all_seeds,
                intent=intent,
                algorithm=algorithm,
                alpha=alpha,
                beta=beta,
                discovery=discovery,
                explain=explain,
                page_size=page_size,
                variant=variant,
                recent_track_ids=recent or (),
                random_seed=random_seed,
                smooth_order=smooth,
            )
            response = ask(filter=filter_)
            # A catalogue that was made from one person's history holds nothing new to them.
            if listener and not heard and not response.recommendations:
                filter_.heard = HEARD_ALLOW
                if (response := ask(filter=filter_)).recommendations:
                    complain("No unheard track was found, so these are heard ones, as with --heard allow.")
    for seed in response.unknown_seeds:
        name = seed.query or seed.text or seed.tag or seed.user_id or seed.artist.name or seed.album.title
        complain(f"Nothing matches {name!r}.")
    if isinstance(response, RankTracksResponse):
        for track_id in response.unknown_track_ids:
            complain(f"No track has the id {track_id!r}.")
    else:
        filters.report_unknown(response.unknown_attributes)
    if json:
        print_json(as_json(response))
    elif isinstance(response, RecommendArtistsResponse):
        _print_artists(response)
    elif isinstance(response, RecommendAlbumsResponse):
        _print_albums(response)
    elif format_ == "table":
        print_recommendations(response)
    else:
        write_playlist(response.recommendations, format_, music_folder)


def _seeds(client: Client, words: list[str], weight: float | None) -> list[Seed]:
    """Whatever is not a track id is searched for. `skip:` marks a skip, unless it is part of an id."""
    known, either = set(), [*words, *(word.removeprefix(_SKIP) for word in words)]
    with suppress(NotFound):
        if ids := [word for word in dict.fromkeys(either) if 0 < len(word) <= limits.ID_LENGTH]:
            unknown = client.recommend(ids, algorithm="tf", page_size=1).unknown_seeds
            known = set(ids) - {seed.track_id for seed in unknown}
    weighted = [
        (word.removeprefix(_SKIP), -1.0) if word.startswith(_SKIP) and word not in known else (word, weight)
        for word in words
    ]
    return [
        Seed(track_id=word, weight=own) if word in known else Seed(query=word, weight=own)
        for word, own in weighted
    ]


def print_recommendations(response: RecommendResponse | RankTracksResponse) -> None:
    if matched := response.matched_tracks:
        shown = "; ".join(" – ".join(filter(None, (t.artist, t.title))) for t in matched[:_SEEDS_SHOWN])
        more = f"; and {len(matched) - _SEEDS_SHOWN} more" if len(matched) > _SEEDS_SHOWN else ""
        say(f"Seeds: {shown}{more}", "dim")
    if not (entries := response.recommendations):
        is_ranking = isinstance(response, RankTracksResponse)
        say("No track to rank." if is_ranking else "No track both goes with the seeds and passes the filter.")
        return
    print_tracks(
        [entry.track for entry in entries],
        Language=[
            f"{entry.predicted_language} (predicted)" if entry.predicted_language else entry.track.language
            for entry in entries
        ],
        Score=["filler" if entry.filler else f"{entry.score:.4g}" for entry in entries],
        Why=[
            "; ".join(
                [reason.text for reason in entry.reasons if reason.label or reason.seed_track_id][:2]
                or [reason.text for reason in entry.reasons[:1]]
            )
            for entry in entries
        ],
    )


def _print_artists(response: RecommendArtistsResponse) -> None:
    rows = [
        (
            place,
            entry.artist.name or entry.artist.artist_id,
            f"{entry.score:.4g}",
            "; ".join(t.title for t in entry.tracks),
        )
        for place, entry in enumerate(response.artists, 1)
    ]
    print_table(("#", "Artist", "Score", "Tracks"), rows, numeric=("#", "Score"))


def _print_albums(response: RecommendAlbumsResponse) -> None:
    if not response.albums:
        say("No album both goes with the seeds and passes the filter.")
        return
    rows = [
        (
            place,
            entry.album.artist.name or entry.album.artist.artist_id,
            entry.album.title,
            entry.year or "",
            f"{entry.score:.4g}",
            "; ".join(track.title for track in entry.tracks),
        )
        for place, entry in enumerate(response.albums, 1)
    ]
    print_table(("#", "Artist", "Album", "Year", "Score", "Tracks"), rows, numeric=("#", "Year", "Score"))
