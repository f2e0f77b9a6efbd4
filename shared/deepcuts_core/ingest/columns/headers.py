"""The names under which tables and columns appear in people's files."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from deepcuts_core.catalogue.schema import IMPORTABLE, RECORDS
from deepcuts_core.ingest.columns import exportify
from deepcuts_core.ingest.options import LISTS, ReadOptions
from deepcuts_core.music.text import fold


@lru_cache(maxsize=4096)
def plain(header: str) -> str:
    """`Track ID`, `track_id` and `trackId` are one name. `Date#ava` is `date`, as lastfmstats writes it."""
    return re.sub(r"(?<=^date)#.*|[\W_]", "", fold(header)) or header.strip()


_EXPORTIFY = {column: " ".join(map(plain, headers)) for column, headers in exportify.HEADERS.items()}
# The best name comes first. A name after "/" is too vague to show which table a file holds.
_TRACK_ID = (
    "trackid songid itemid tid trackuri recordingid msdtrackid track song item "
    f"spotifytrackuri spotifytrackid {_EXPORTIFY['track_id']}"
)
_LANGUAGE = "language lang languagecode langcode songlanguage lyricslanguage"
_RELEASE_DATE = (
    "releasedate released albumreleasedate trackalbumreleasedate datereleased albumdatereleased "
    f"{_EXPORTIFY['release_date']}"
)
_NAMES = {
    "tracks": {
        "title": "title tracktitle songtitle trackname songname song track name traname "
        f"mastermetadatatrackname recordingname titel titre titulo titolo {_EXPORTIFY['title']}",
        "track_id": f"trackid id {_TRACK_ID} uri spotifyid isrc mbid",
        "artist": "artist artistname artists artistnames trackartist performer singer band albumartist "
        "artistsname artistsnames trackartists trackartistname artistcreditname artname "
        f"mastermetadataalbumartistname interpret kunstler artiste artista artiest {_EXPORTIFY['artist']}",
        "artist_id": "artistid artisturi artistmbid artistids artistsids idartists "
        f"{_EXPORTIFY['artist_id']}",
        "album": "album albumname albumtitle release releasename releasetitle trackalbum trackalbumname "
        f"mastermetadataalbumalbumname {_EXPORTIFY['album']}",
        "year": "year releaseyear yearreleased releasedate released albumreleasedate date releasedyear "
        f"{_RELEASE_DATE} jahr annee ano anno jaar",
        "language": f"{_LANGUAGE} tracklanguagecode",
        "release_date": _RELEASE_DATE,
        "album_artist": f"albumartist albumartists albumartistname {_EXPORTIFY['album_artist']}",
        "album_artist_id": f"albumartistid albumartistids {_EXPORTIFY['album_artist_id']}",
        "duration_ms": f"durationms {_EXPORTIFY['duration_ms']} lengthms songdurationms milliseconds "
        "mediadurationinmilliseconds "
        "trackduration songduration tracklength songlength / durations durationsec durationsecs "
        "durationseconds durationmin durationminutes duration length lengthduration totaltime",
        "isrc": "isrc trackisrc isrccode",
    },
    "tags": {
        "track_id": f"{_TRACK_ID} id",
        "tag": "tag tags tagname taglist keyword keywords / label name value genre genres",
        "weight": "weight tagweight count tagcount score val value relevance strength votes",
    },
    "listens": {
        "user_id": "userid user listenerid listener username uid customerid accountid memberid",
        "track_id": _TRACK_ID,
        "plays": "plays playcount playcounts listencount listens count streams scrobbles timesplayed "
        "numplays totalplays weight",
        "skipped": "skipped skip isskipped wasskipped",
        "saved": "saved issaved liked isliked loved favorite favourite",
        "played_at": "playedat lastplayedat lastplayed listenedat timestamp ts datetime playdate playedon "
        "uts unixtime unixtimestamp date utctime playedatutc scrobbledat scrobbletime eventstarttimestamp",
        "ms_played": "msplayed playedms millisecondsplayed playdurationms playdurationmilliseconds "
        "secondsplayed minutesplayed",
        "reason_end": "reasonend",
        "disliked": "disliked dislike isdisliked thumbsdown thumbeddown downvoted banned hated",
        "skips": "skips skipcount numskips timesskipped",
        "recommendation_id": "recommendationid",
        # Only exports hold these.
        "after_erasure": "aftererasure",
        "event_plays": "eventplays",
        "counted_until": "counteduntil",
        "outcome_plays": "outcomeplays",
        "outcome_skips": "outcomeskips",
        "outcome_saves": "outcomesaves",
    },
    "playlists": {
        "playlist_id": "playlistid playlist pid playlisturi listid playlistname playlisttitle / name",
        "track_id": _TRACK_ID,
        "position": "position pos trackposition rank order sortorder index sequence seq",
        "playlist_title": "playlisttitle playlistname",
    },
    "attributes": {
        "track_id": f"{_TRACK_ID} id",
        "name": "name attribute attributename key property",
        "value": "value attributevalue val",
    },
    "genres": {
        "track_id": f"{_TRACK_ID} id",
        "genre": "genre genres genrename genrelist trackgenre trackgenres genretop topgenre primarygenre "
        f"maingenre {_EXPORTIFY['genre']} albumgenres / style styles name label tag tags",
        "distance": "distance dist depth",
    },
    "regions": {
        "track_id": f"{_TRACK_ID} id",
        "country": "country countrycode countryname region market territory",
        "popularity": "popularity / score share streams plays count weight value",
    },
    "lyrics": {"track_id": f"{_TRACK_ID} id", "text": "lyrics lyric lyricstext text / words body"},
    "audio_languages": {
        "track_id": f"{_TRACK_ID} id",
        "language": _LANGUAGE,
        "probability": "probability prob / confidence score p",
    },
    "predicted_languages": {
        "track_id": f"{_TRACK_ID} id",
        "language": _LANGUAGE,
        "confidence": "confidence / probability prob score",
        "model": "model modelid modelname modelversion",
    },
    "embeddings": {
        "track_id": f"{_TRACK_ID} id",
        "vector": "vector embedding embeddings emb vec audioembedding trackembedding itemembedding "
        "embeddingvector featurevector / features factors itemfactors latent values",
    },
    # Only exports hold these.
    **{name: {c.name: c.name.replace("_", "") for c in table.columns} for name, table in RECORDS.items()},
}
# These may be read from a header that also gives another column, as a release date gives the year.
_SHARING = ("release_date", "album_artist", "isrc", "playlist_title")
# These are read only if their values show what they are.
TIME_NAMES = ("time", "endtime", "starttime", "playtime")
_KNOWN = {name for table in _NAMES.values() for names in table.values() for name in names.split()}
_OTHER_NAMES = {
    name
    for table in _NAMES.values()
    for column, names in table.items()
    if column != "vector"
    for name in (*names.split(), *TIME_NAMES)
}
_OTHER_TABLE_NAMES = {
    "tracks": "songs catalog catalogue",
    "tags": "tracktags songtags",
    "listens": "plays playcounts playevents listenoutcomes scrobbles listeninghistory",
    "playlists": "playlisttracks",
    "genres": "trackgenres songgenres",
    "embeddings": "vectors trackembeddings songembeddings itemembeddings audioembeddings itemfactors",
}
_TABLE_NAMES = {
    name: table
    for table in IMPORTABLE
    for plural in (table.replace("_", ""), *_OTHER_TABLE_NAMES.get(table, "").split())
    for name in (plural, plural.removesuffix("s"))
}


def is_known(header: str, options: ReadOptions) -> bool:
    """Whether some table could use this column."""
    name = plain(header)
    chosen = map(plain, (*options.columns.values(), *options.attributes))
    return bool(name) and (name in _KNOWN or name in TIME_NAMES or name in chosen)


def is_only_for_vectors(header: str, options: ReadOptions) -> bool:
    """Whether no other column could be read from this one."""
    chosen = {plain(own) for column, own in options.columns.items() if column != "vector"}
    names = {*spellings("embeddings", "vector", vague=True), plain(options.columns.get("vector", ""))}
    return plain(header) in names - chosen - _OTHER_NAMES


def is_exported_playlist(headers: Sequence[str]) -> bool:
    """Only a playlist says who added each song, and when."""
    names = set(map(plain, headers))
    return all(names.intersection(_EXPORTIFY[column].split()) for column in ("added_by", "added_at"))


def spellings(table: str, column: str, vague: bool = False) -> list[str]:
    names = _NAMES[table][column]
    return (names.replace("/", "") if vague else names.partition("/")[0]).split()


def match_columns(
    table: str, headers: Sequence[str], chosen: Mapping[str, str], vague: bool = True
) -> dict[str, int]:
    """The position among the headers of each of the table's columns that is there."""
    names = [plain(header) for header in headers]
    chosen = {LISTS.get(column, column): header for column, header in chosen.items()}
    found = {
        column: headers.index(header) if header in headers else names.index(plain(header))
        for column, header in chosen.items()
        if column in _NAMES[table] and header and plain(header) in names
    }
    free = set(names) - set(map(plain, chosen.values()))
    taken: set[str] = set()
    for column in _NAMES[table]:
        if column in found or chosen.get(column) == "":
            continue
        usable = free if column in _SHARING else free - taken
        if name := next((name for name in spellings(table, column, vague) if name in usable), None):
            found[column] = names.index(name)
            taken.add(name)
    return found


def table_named_by(place: PurePosixPath) -> str | None:
    """`Tags.csv`, `tags-002.csv` and `tags/part-0.parquet` are all named after `tags`."""
    stem = re.sub(r"([-_ ](part)?[-_ ]?\d+)+$", "", place.name.partition(".")[0])
    if table := _TABLE_NAMES.get(plain(stem)):
        return table
    if re.match(r"part|data|chunk|\d", place.name):
        folders = [part for part in place.parent.parts if "=" not in part]
        return _TABLE_NAMES.get(plain(folders[-1].partition(".")[0])) if folders else None
    return None


def tables_mentioned_by(place: PurePosixPath) -> set[str]:
    return {_TABLE_NAMES[word] for word in re.findall("[a-z]+", place.stem) if word in _TABLE_NAMES}
