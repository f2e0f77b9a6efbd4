"""The canonical tables: their columns, and what makes two rows the same row."""

import time
from dataclasses import dataclass
from typing import Literal, TypeAlias

import pyarrow as pa

from deepcuts import limits
from deepcuts_core.catalogue import vectors

Tables: TypeAlias = dict[str, pa.Table]

TEXT = pa.string()
TIME = pa.timestamp("s", tz="UTC")
VECTOR = vectors.LISTS
_DAY = 24 * 60 * 60


def latest_time() -> int:
    """The latest `played_at` that is accepted. A day ahead allows for a local time taken for UTC."""
    return int(time.time()) + _DAY


@dataclass(frozen=True)
class Column:
    """A null means "not brought", so the stored value stays. Blank text is "", and no year is 0."""

    name: str
    type: pa.DataType = TEXT
    required: bool = False
    default: str | float | bool | None = ""
    # The longest text or vector, or the highest number. Single numbers are finite and never below 0.
    most: float = limits.TEXT_LENGTH
    # Which value survives when one import holds the same row twice.
    keep: Literal["last", "max", "min", "sum"] = "last"
    # Whether it is stored as `tag_identity` gives it, which can be longer. The limit holds for both forms.
    folded: bool = False
    # The kind of code that it is stored as, whether a code or a name was given.
    code: Literal["language", "country", "date"] | None = None


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    # Rows that agree on these columns are the same row.
    key: tuple[str, ...]
    # An import replaces all stored rows that share this many leading key columns with one of its own.
    scope: int = 1

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    @property
    def values(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.name not in self.key)


def _id(name: str) -> Column:
    return Column(name, required=True, most=limits.ID_LENGTH)


def _label(name: str, *, folded: bool = False) -> Column:
    return Column(name, required=True, folded=folded)


def _share(name: str) -> Column:
    return Column(name, pa.float64(), required=True, default=0.0, most=1)


def _microseconds(name: str) -> Column:
    return Column(name, pa.int64(), required=True, default=0, most=_MOST_EXACT)


def _count(name: str) -> Column:
    return Column(name, pa.int32(), default=None, most=limits.PLAYS, keep="sum")


# Large enough for any count, and small enough that 100 times it is still finite.
_HUGE = 1e300
_MOST_EXACT = 2**53
_TRACK_ID = _id("track_id")
_LANGUAGE = Column("language", required=True, code="language")

TRACKS = Table(
    "tracks",
    (
        _TRACK_ID,
        Column("title"),
        Column("artist"),
        Column("artist_id", most=limits.ID_LENGTH),
        Column("album"),
        Column("year", pa.int32(), default=0, most=limits.YEAR),
        Column("language", code="language"),
        # `release_dates.py` keeps it in step with the year.
        Column("release_date", code="date"),
        Column("album_artist"),
        Column("duration_ms", pa.int32(), default=0, most=2**31 - 1),
        Column("isrc", most=limits.ID_LENGTH),
    ),
    key=("track_id",),
)
TAGS = Table(
    "tags",
    (
        _TRACK_ID,
        _label("tag", folded=True),
        Column("weight", pa.float64(), default=100.0, most=_HUGE, keep="max"),
    ),
    key=("track_id", "tag"),
)
LISTENS = Table(
    "listens",
    (
        _id("user_id"),
        _TRACK_ID,
        Column("plays", pa.int32(), default=1, most=limits.PLAYS, keep="sum"),
        Column("skipped", pa.bool_(), default=None),
        Column("saved", pa.bool_(), default=None, keep="max"),
        Column("played_at", TIME, default=None, keep="max"),
        # An export marks what an erased listener has played since with the time of that erasure.
        Column("after_erasure", pa.int64(), default=None, most=_MOST_EXACT),
        Column("disliked", pa.bool_(), default=None, keep="max"),
        # Skips that are no events, since they have no time.
        _count("skips"),
        # The reader of files sets this where `played_at` was a date with no time of day.
        Column("date_only", pa.bool_(), default=None),
        # An export gives its events these two: their plays, and their pair's `counted_until`.
        _count("event_plays"),
        Column("counted_until", pa.int64(), default=None, most=_MOST_EXACT, keep="max"),
        # It has no limit, since an id that deepcuts did not write is ignored and must not cost the listen.
        Column("recommendation_id", default=None, most=2**31 - 1),
        # An export's outcomes have these three, and add nothing to the totals, which hold them already.
        *map(_count, ("outcome_plays", "outcome_skips", "outcome_saves")),
    ),
    key=("user_id", "track_id"),
    scope=2,
)
# Listens are stored as the next two tables, and `totals.py` keeps them in step.
TOTALS = Table(
    "listens",
    (
        *map(LISTENS.column, (*LISTENS.key, "plays", "saved", "played_at", "disliked", "skips")),
        # Events up to this second are taken as counted in `plays`.
        LISTENS.column("counted_until"),
        # What the pair's events add up to.
        _count("timed_plays"),
        _count("timed_skips"),
    ),
    key=LISTENS.key,
    scope=2,
)
# An event with no plays is a skip.
PLAY_EVENTS = Table(
    "play_events",
    tuple(map(LISTENS.column, (*LISTENS.key, "played_at", "plays"))),
    key=(*LISTENS.key, "played_at"),
)
# The listens that came back with a recommendation id, whose two halves are `origin` and `serial`.
OUTCOMES = Table(
    "outcomes",
    (
        *map(LISTENS.column, LISTENS.key),
        Column("origin"),
        Column("serial", pa.int64(), default=0),
        # In seconds since 1970, or 0 for no time.
        Column("played_at", pa.int64(), default=0),
        *map(_count, ("plays", "skips", "saves")),
    ),
    key=(*LISTENS.key, "origin", "serial", "played_at"),
)
PLAYLISTS = Table(
    "playlists",
    (
        _id("playlist_id"),
        _TRACK_ID,
        Column("position", pa.int64(), default=None, most=_MOST_EXACT),
        # A playlist takes the first title that its rows give.
        Column("playlist_title", default=None),
    ),
    key=("playlist_id", "position"),
)
ATTRIBUTES = Table(
    "attributes",
    (_TRACK_ID, _label("name", folded=True), _label("value")),
    key=("track_id", "name", "value"),
    scope=2,
)
GENRES = Table(
    "genres",
    (
        _TRACK_ID,
        _label("genre", folded=True),
        Column("distance", pa.float64(), default=0.0, most=_HUGE, keep="min"),
    ),
    key=("track_id", "genre"),
)
REGIONS = Table(
    "regions",
    (
        _TRACK_ID,
        Column("country", required=True, code="country"),
        Column("popularity", pa.float64(), required=True, default=0.0, most=_HUGE),
    ),
    key=("track_id", "country"),
)
LYRICS = Table(
    "lyrics", (_TRACK_ID, Column("text", required=True, most=limits.LYRICS_LENGTH)), key=("track_id",)
)
AUDIO_LANGUAGES = Table(
    "audio_languages", (_TRACK_ID, _LANGUAGE, _share("probability")), key=("track_id", "language")
)
PREDICTED_LANGUAGES = Table(
    "predicted_languages",
    (_TRACK_ID, _LANGUAGE, _share("confidence"), _label("model")),
    key=("track_id", "language"),
)
EMBEDDINGS = Table(
    "embeddings",
    (_TRACK_ID, Column("vector", VECTOR, required=True, most=limits.EMBEDDING_LENGTH)),
    key=("track_id",),
)

# Tables that only describe a track. They are all stored alike.
DETAILS = (ATTRIBUTES, GENRES, REGIONS, LYRICS, AUDIO_LANGUAGES, PREDICTED_LANGUAGES, EMBEDDINGS)
TABLES = {table.name: table for table in (TRACKS, TAGS, LISTENS, PLAYLISTS, *DETAILS)}
STORED = TABLES | {table.name: table for table in (TOTALS, PLAY_EVENTS, OUTCOMES)}
# An erasure takes a listener's rows from all of these.
BY_LISTENER = (TOTALS.name, PLAY_EVENTS.name, OUTCOMES.name)

# What imports must remember. An export holds these too, and `records.py` says what they mean.
DELETED_TRACKS = Table(
    "deleted_tracks",
    (
        _TRACK_ID,
        _microseconds("changed_at"),
        Column("deleted", pa.bool_(), required=True, default=True),
        *map(TRACKS.column, ("artist", "title", "album")),
    ),
    key=("track_id",),
)
ERASED_LISTENERS = Table(
    "erased_listeners", (_id("salt"), _id("digest"), _microseconds("erased_at")), key=("salt", "digest")
)
COUNTED_SOURCES = Table(
    "counted_sources",
    (_id("digest"), Column("uncounted_track_id", most=limits.ID_LENGTH)),
    key=("digest", "uncounted_track_id"),
)
PINNED_ATTRIBUTES = Table(
    "pinned_attributes",
    (
        _TRACK_ID,
        ATTRIBUTES.column("name"),
        _microseconds("changed_at"),
        Column("value"),
        Column("allowed", pa.bool_(), required=True, default=True),
    ),
    key=ATTRIBUTES.key,
)
ARRIVAL_TIMES = Table("arrival_times", (_TRACK_ID, _microseconds("arrived_at")), key=("track_id",))
RECORDS = {
    table.name: table
    for table in (DELETED_TRACKS, ERASED_LISTENERS, COUNTED_SOURCES, PINNED_ATTRIBUTES, ARRIVAL_TIMES)
}
IMPORTABLE = TABLES | RECORDS
