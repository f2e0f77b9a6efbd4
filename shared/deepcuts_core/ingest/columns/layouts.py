"""Which of a file's columns give which tables."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from deepcuts_core.catalogue.schema import TABLES
from deepcuts_core.ingest.columns.headers import plain, table_named_by
from deepcuts_core.ingest.columns.headings import EXTRAS, WIDE, Heading, missing_columns
from deepcuts_core.ingest.options import LISTS

_PLAYLIST_NAMES = ("playlist", "playlistname", "playlisttitle", "name")


@dataclass(frozen=True)
class Layout:
    table: str
    # The position among the headers of each canonical column.
    columns: dict[str, int]
    # Whether one cell holds several tags or genres.
    listed: bool = False
    # A wide file's column, in which a blank only means that the track has no tags or lyrics.
    sparse: str | None = None
    # The columns that the file lacks, and their one value.
    constants: dict[str, str] = field(default_factory=dict)
    # Whether these are a track's details, repeated beside each of its listens or playlists.
    beside: bool = False


def layouts_of(heading: Heading, table: str) -> list[Layout]:
    """In the order in which to send them: tracks come before the rows that refer to them."""
    layouts = _track_layouts(heading) if table == "tracks" else _joined_layouts(heading, table)
    for layout in layouts:
        if not layout.beside:
            _refuse_twins(heading, layout)
    return layouts


def _layout(heading: Heading, table: str, columns: dict[str, int], wide: bool = False) -> Layout:
    label = LISTS.get(table, "")
    sparse = WIDE[table] if wide else None
    if label not in columns:
        return Layout(table, columns, sparse=sparse)
    header = plain(heading.headers[columns[label]])
    plural = table in heading.options.columns or header.endswith(("s", "list"))
    if wide and (plural or header != "tag"):
        # A score or a count beside a list describes the track, not each entry.
        columns = {name: index for name, index in columns.items() if name in ("track_id", label)}
    is_alone = columns.keys() <= {"track_id", label}
    return Layout(table, columns, listed=is_alone and (plural or wide), sparse=sparse)


def _track_layouts(heading: Heading) -> list[Layout]:
    track = heading.match("tracks")
    _require(heading, "tracks", track, can_make_ids="title" in track)
    if heading.is_chart() and heading.name(track, "year") == "date":
        track = _without(track, "year")
    layouts = _details(heading, track)
    # With a column left over, the title is more likely misnamed than absent.
    doubtful = unused_headers(heading, layouts) and heading.options.columns.get("title") != ""
    if "title" not in track and (doubtful or not layouts):
        raise heading.refusal(
            "has no title column",
            "Name it with --column title=HEADER, or pass --column title= to update other columns only.",
        )
    _require_artist(heading, layouts)
    return layouts


def _details(heading: Heading, track: dict[str, int], used: Collection[int] = ()) -> list[Layout]:
    """The tracks, and the tables that their further columns give."""
    if "date" in heading.name(track, "year"):
        track = {**track, "release_date": track.get("release_date", track["year"])}
    identity = {name: index for name, index in track.items() if name == "track_id"}
    layouts = [Layout("tracks", track)] if len(track) > len(identity) else []
    for table, label in WIDE.items():
        columns = _without(heading.match(table, vague=False, used=used), "track_id") | identity
        if label in columns:
            layouts.append(_layout(heading, table, columns, wide=True))
    return layouts + _attributes(heading, identity)


def _attributes(heading: Heading, identity: dict[str, int]) -> list[Layout]:
    names = [plain(header) for header in heading.headers]
    return [
        Layout(
            "attributes",
            identity | {"value": names.index(name)},
            sparse="value",
            constants={"name": header},
        )
        for name, header in {plain(header): header for header in heading.options.attributes}.items()
        if name in names
    ]


def _joined_layouts(heading: Heading, table: str) -> list[Layout]:
    """A table that refers to tracks, after any details of those tracks that its rows hold."""
    columns = heading.match(table)
    constants: dict[str, str] = {}
    if table == "listens":
        columns, constants = _listens(heading, columns)
    track = heading.match("tracks", used=set(columns.values()))
    is_activity = table in ("listens", "playlists")
    if is_activity and "track_id" not in columns and _is_id_of_track(heading, table, track):
        columns["track_id"] = track["track_id"]
    identity = {name: index for name, index in columns.items() if name == "track_id"}
    track = _without(track, "track_id") | identity
    is_joined = heading.is_titled(track) and table in TABLES and (is_activity or not identity)
    if table == "playlists":
        columns, constants = _playlists(heading, columns, is_joined)
    _require(heading, table, [*columns, *constants], can_make_ids=is_joined)
    main = replace(_layout(heading, table, columns), constants=constants)
    if not is_joined:
        attributes = _attributes(heading, identity) if identity else []
        return [main, *(replace(layout, beside=True) for layout in attributes)]
    track = _apart_from(heading, table, track)
    if "ms_played" in columns and "duration_ms" in track:
        main = replace(main, columns=columns | {"duration_ms": track["duration_ms"]})
    if "playlist_id" in columns and heading.named != table:
        # A catalogue may hold tracks that are in no playlist.
        main = replace(main, sparse="playlist_id")
    details = _details(heading, track, set(columns.values()))
    # A vector beside a listen may be the listener's.
    details = [layout for layout in details if layout.table not in (table, "embeddings")]
    layouts = [*(replace(layout, beside=True) for layout in details), main]
    _require_artist(heading, layouts)
    return layouts


def _is_id_of_track(heading: Heading, table: str, track: dict[str, int]) -> bool:
    """A bare `id` may number the rows, and a log has an ISRC or an MBID for only some of a song's plays."""
    if heading.name(track, "track_id") not in ("id", "mbid", "isrc"):
        return "track_id" in track
    if table == "playlists":
        return heading.named != table
    is_named = table_named_by(heading.source.place) == table
    return not (is_named or "user_id" in heading.match(table) or heading.is_log())


def _listens(heading: Heading, columns: dict[str, int]) -> tuple[dict[str, int], dict[str, str]]:
    if "ms_played" not in columns:
        columns = _without(columns, "reason_end")
    has_dates = "played_at" in columns and not heading.clues.has_times_of_day(columns["played_at"])
    if has_dates and "duration_ms" not in heading.chosen and (clock := heading.clues.clock()) is not None:
        columns = columns | {"time_of_day": clock}
    if "user_id" in columns:
        return columns, {}
    if heading.options.listener is None:
        raise heading.refusal(
            "holds listens, but has no user_id column",
            "Say whose they are with --listener NAME, or name the column with --column user_id=HEADER.",
        )
    return columns, {"user_id": heading.options.listener}


def _apart_from(heading: Heading, table: str, track: dict[str, int]) -> dict[str, int]:
    """Drops what may describe the row and not its track: a date, a year beside a month, a listen's length."""
    if table == "listens" and "duration_ms" not in heading.match("tracks", vague=False):
        track = _without(track, "duration_ms")
    year = heading.name(track, "year")
    is_of_row = year == "date" or (year == "year" and "month" in map(plain, heading.headers))
    return _without(track, "year") if is_of_row else track


def _playlists(
    heading: Heading, columns: dict[str, int], is_joined: bool
) -> tuple[dict[str, int], dict[str, str]]:
    if "playlist_id" not in columns and "playlist_title" in columns:
        columns = columns | {"playlist_id": columns["playlist_title"]}
    if "playlist_id" in columns:
        owner = heading.match("listens").get("user_id")
        is_name = heading.name(columns, "playlist_id") in _PLAYLIST_NAMES
        if is_name and owner is not None and "track_id" not in columns:
            return columns | {"owner": owner, "playlist_title": columns["playlist_id"]}, {}
        return columns, {}
    # With a column left over beside bare ids, the playlist's is more likely misnamed than absent.
    is_doubtful = (
        not is_joined and len(columns) < len(heading.headers) and heading.chosen.get("playlist_id") != ""
    )
    if is_doubtful or table_named_by(heading.source.place) == "playlists":
        return columns, {}
    name = PurePath(heading.source.name).name[: len(heading.source.place.stem) or None]
    listener = heading.options.listener
    return columns, {
        "playlist_id": f"{listener}/{name}" if listener else name,
        "playlist_title": name.replace("_", " "),
    }


def unused_headers(heading: Heading, layouts: list[Layout]) -> list[str]:
    used = {index for layout in layouts for index in layout.columns.values()}
    return [header for index, header in enumerate(heading.headers) if header and index not in used]


def _require(heading: Heading, table: str, columns: Collection[str], can_make_ids: bool) -> None:
    if missing := missing_columns(table, [*columns, "track_id"] if can_make_ids else columns):
        raise heading.refusal(
            f"has no {' or '.join(missing)} column, which {table} needs",
            f"Name it with --column {missing[0]}=HEADER, or choose another --table.",
        )


def lacks_artist(heading: Heading, layout: Layout) -> bool:
    return "title" in layout.columns and "artist" not in layout.columns and heading.chosen.get("artist") != ""


def _require_artist(heading: Heading, layouts: list[Layout]) -> None:
    """Ids made from titles alone merge different artists' songs, and a column left over may name them."""
    has_ids = "track_id" in layouts[0].columns
    if not has_ids and lacks_artist(heading, layouts[0]) and unused_headers(heading, layouts):
        raise heading.refusal(
            "has no track_id column, and no artist column to tell its songs apart",
            "Name one with --column track_id=HEADER or --column artist=HEADER, "
            "or pass --column artist= to go by titles alone.",
        )


def _refuse_twins(heading: Heading, layout: Layout) -> None:
    for column, index in layout.columns.items():
        header = heading.headers[index]
        twins = [other for other in heading.headers if plain(other) == plain(header)]
        if (
            len(twins) > 1
            and column not in EXTRAS
            and (twins.count(header) > 1 or header not in heading.options.columns.values())
        ):
            raise heading.refusal(
                f"has {len(twins)} columns for {column}",
                f"Rename one, or choose with --column {column}=HEADER.",
            )


def _without(columns: dict[str, int], column: str) -> dict[str, int]:
    return {name: index for name, index in columns.items() if name != column}
