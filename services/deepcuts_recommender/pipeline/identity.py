"""Whose a track is, and which song it is, as the caps see it."""

from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import ArtistKey, artist_rows
from deepcuts_core.catalogue.joint_credits import artists_in, own_rows
from deepcuts_core.catalogue.track import Track
from deepcuts_core.music.credits import credits, lead_id, main_artists, possible_names
from deepcuts_core.music.versions import song_name

# The song's name, and its lead artist's name or id.
Song: TypeAlias = tuple[str, str, str] | None


class Identity(NamedTuple):
    # The lead artist, by id or else by name. Their name stays beside the id, to meet their guest credits.
    lead: ArtistKey
    guests: tuple[ArtistKey, ...]
    song: Song


def identity_of(catalogue: Catalogue, track: Track) -> Identity:
    written, joint = _as_written(track.title, track.artist, track.artist_id, track.album)
    if not joint:
        return written
    facets, (credit, artist_id) = catalogue.indexes["facets"], written.lead
    names = [
        name
        for one in (credit, *(guest.name for guest in written.guests))
        for name in (artists_in(facets, one) if one in joint else (one,))
    ]
    if artist_id and names[0] != credit:
        if (is_leads := facets.memo.get(key := ("leads", names[0], artist_id))) is None:
            shared = np.intersect1d(artist_rows(facets, ArtistKey("", artist_id)), own_rows(facets, names[0]))
            is_leads = facets.memo[key] = len(shared) > 0
        # An id of the partnership's own must not make its members other artists than themselves.
        names = names if is_leads else [credit, *names]
    return _identity(tuple(dict.fromkeys(names)), artist_id, written.song[0] if written.song else "")


@lru_cache(maxsize=2**15)
def _as_written(title: str, artist: str, artist_id: str, album: str) -> tuple[Identity, tuple[str, ...]]:
    """With the credits that may be joint."""
    identity = _identity(credits(artist, title), lead_id(artist, artist_id), song_name(title, album))
    return identity, _joined(artist)


@lru_cache(maxsize=2**15)
def _joined(artist: str) -> tuple[str, ...]:
    return tuple(filter(possible_names, main_artists(artist)))


def _identity(names: tuple[str, ...], artist_id: str, song: str) -> Identity:
    """With no artist, two tracks of one title are not known to be one song."""
    owner = "" if artist_id else names[0]
    known = (song, owner, artist_id) if song and (owner or artist_id) else None
    return Identity(ArtistKey(names[0], artist_id), tuple(map(ArtistKey, names[1:])), known)


def owner_of(catalogue: Catalogue, track: Track) -> str:
    """The lead's id or else their name, without the cost of taking the title apart."""
    if artist_id := lead_id(track.artist, track.artist_id):
        return artist_id
    lead, *_ = main_artists(track.artist) or ("",)
    return artists_in(catalogue.indexes["facets"], lead)[0] if _joined(track.artist) else lead
