"""Whose a track is, and which song it is, as the caps see it."""

from functools import lru_cache
from typing import TypeAlias

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import ArtistKey, artist_rows
from deepcuts_core.catalogue.joint_credits import artists_in, own_rows
from deepcuts_core.catalogue.track import Track
from deepcuts_core.music.credits import TITLE_CREDIT, credits, lead_id, main_artists, possible_names
from deepcuts_core.music.text import fold
from deepcuts_core.music.versions import song_name

# The song's name, and its lead artist's name or id.
Song: TypeAlias = tuple[str, str, str] | None


def lead_of(catalogue: Catalogue, track: Track) -> ArtistKey:
    """By id or else by name. Their name stays beside the id, to meet their guest credits."""
    return artists_on(catalogue, track)[0]


def artists_on(catalogue: Catalogue, track: Track) -> tuple[ArtistKey, ...]:
    """The lead, and then the guests."""
    title = track.title if _credits_anyone(track.title) else ""
    written, joint = _as_written(title, track.artist, track.artist_id)
    if not joint:
        return written
    facets, (credit, artist_id) = catalogue.indexes["facets"], written[0]
    names = [name for one, _ in written for name in (artists_in(facets, one) if one in joint else (one,))]
    if artist_id and names[0] != credit:
        if (is_leads := facets.memo.get(key := ("leads", names[0], artist_id))) is None:
            of_id, of_name = artist_rows(facets, ArtistKey("", artist_id)), own_rows(facets, names[0])
            is_leads = facets.memo[key] = not set(of_id.tolist()).isdisjoint(of_name.tolist())
        # An id of the partnership's own must not make its members other artists than themselves.
        names = names if is_leads else [credit, *names]
    return _keys(tuple(dict.fromkeys(names)), artist_id)


def song_of(catalogue: Catalogue, track: Track) -> Song:
    """With no artist, two tracks of one title are not known to be one song."""
    name, artist_id = lead_of(catalogue, track)
    song = (name or artist_id) and cached_song_name(track.title, track.album)
    return (song, "" if artist_id else name, artist_id) if song else None


@lru_cache(maxsize=2**15)
def _credits_anyone(title: str) -> bool:
    return TITLE_CREDIT.search(fold(title)) is not None


cached_song_name = lru_cache(maxsize=2**15)(song_name)


@lru_cache(maxsize=2**16)
def _as_written(title: str, artist: str, artist_id: str) -> tuple[tuple[ArtistKey, ...], tuple[str, ...]]:
    """With the credits that may be joint."""
    joint = tuple(filter(possible_names, main_artists(artist)))
    return _keys(credits(artist, title), lead_id(artist, artist_id)), joint


def _keys(names: tuple[str, ...], artist_id: str) -> tuple[ArtistKey, ...]:
    return ArtistKey(names[0], artist_id), *map(ArtistKey, names[1:])
