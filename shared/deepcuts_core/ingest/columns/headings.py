"""Which table a file holds, going by its name, its headers and its first values."""

from collections.abc import Collection, Sequence

from deepcuts.errors import InvalidArgument
from deepcuts_core.catalogue.schema import IMPORTABLE, TABLES
from deepcuts_core.ingest.columns.clues import Clues
from deepcuts_core.ingest.columns.headers import (
    match_columns,
    plain,
    table_named_by,
    tables_mentioned_by,
)
from deepcuts_core.ingest.frames import Frame
from deepcuts_core.ingest.options import LISTS, ReadOptions
from deepcuts_core.ingest.sources import Source

# The tables that a wide file of tracks may hold as one more column.
WIDE = {**LISTS, "lyrics": "text", "embeddings": "vector"}
# A track is worth having without these, so one that cannot be read costs no row.
EXTRAS = ("release_date", "album_artist", "album_artist_id", "duration_ms", "isrc")
# Any table may have a timestamp, but only a log of listens has one of these.
_LOG_TIMES = ("playedat", "listenedat", "uts", "utctime", "playedatutc", "scrobbledat", "scrobbletime")


class Heading:
    """A file's headers, and what else tells how to read them."""

    def __init__(self, source: Source, frame: Frame, options: ReadOptions) -> None:
        self.source, self.headers, self.options = source, frame.headers, options
        self.clues = Clues(frame)
        self.chosen = self.clues.choices(options.columns) if options.needs_ids else options.columns
        self.named = options.table or table_named_by(source.place)
        if self.named != "embeddings" or not options.needs_ids:
            self.chosen = {"vector": self.clues.vectors() if options.needs_ids else "", **self.chosen}

    def table(self) -> str:
        if self.named == "tracks" and not self.options.table and self.is_titled(self.match("tracks")):
            return self._activity() or "tracks"
        return self.named or self._evident_table()

    def identifies_songs(self) -> bool:
        """Whether a list of songs has ids. One with no titles is refused."""
        track = self.match("tracks")
        if "title" not in track and self.options.columns.get("title") != "":
            raise self.refusal(
                "has no title column",
                'The first row must name the columns, as in "title,artist". '
                "Another header takes --column title=HEADER.",
            )
        return "track_id" in track

    def match(self, table: str, vague: bool = True, used: Collection[int] = ()) -> dict[str, int]:
        headers = ["" if index in used else header for index, header in enumerate(self.headers)]
        return match_columns(table, headers, self.chosen, vague)

    def name(self, columns: dict[str, int], column: str) -> str:
        return plain(self.headers[columns[column]]) if column in columns else ""

    def is_titled(self, track: dict[str, int]) -> bool:
        """With no artist, a `name` could be anybody's."""
        is_vague = self.name(track, "title") == "name" and "title" not in self.chosen
        return "title" in track and ("artist" in track or not is_vague)

    def is_counted(self) -> bool:
        return self.name(self.match("listens"), "plays") not in ("", "streams", "weight")

    def is_chart(self) -> bool:
        """A chart's date is neither a listen's nor a release's."""
        names = set(map(plain, self.headers))
        is_ranked = "date" in names and bool(names & {"rank", "position"})
        return is_ranked and "track_id" not in self.match("tracks") and not self.is_log()

    def is_log(self) -> bool:
        """Whether each row is one listen."""
        listen = self.match("listens")
        time = self.name(listen, "played_at")
        if "ms_played" in listen or time in _LOG_TIMES:
            return True
        if not time or time.startswith("last"):
            return False
        has_owner = "user_id" in listen or bool(self.options.listener)
        has_ids = self.name(self.match("tracks"), "track_id") not in ("", "mbid")
        has_times = self.clues.has_times_of_day(listen["played_at"])
        return (has_times and (has_owner or not has_ids)) or self.clues.clock() is not None

    def refusal(self, problem: str, advice: str) -> InvalidArgument:
        return InvalidArgument(
            f"{self.source.name} {problem}: its header is {quoted(self.headers)}. {advice}"
        )

    def _fits(self, table: str, vague: bool = False) -> bool:
        return not missing_columns(table, self.match(table, vague))

    def _evident_table(self) -> str:
        track = self.match("tracks")
        titled = self.is_titled(track)
        mentioned = tables_mentioned_by(self.source.place) - {"tracks"} - (set(WIDE) if titled else set())
        if len(fitting := [table for table in mentioned if self._fits(table, vague=True)]) == 1:
            return fitting[0]
        fitting = [table for table in TABLES if table not in ("tracks", *WIDE) and self._fits(table)]
        names_tracks = titled and self.match("listens").get("track_id") != track["title"]
        if (names_tracks or (not fitting and (titled or "track_id" in track))) and (
            activity := self._activity()
        ):
            return activity
        if (
            titled
            and self.name(track, "title") != "name"
            and fitting
            and not {"listens", "playlists"} & set(fitting)
        ):
            fitting.append("tracks")
        if "listens" in fitting and self._fits("tags"):
            fitting.append("tags")
        if len(fitting) > 1:
            raise self.refusal(f"could hold {' or '.join(fitting)}", "Say which with --table.")
        if fitting:
            return fitting[0]
        wide = [table for table in WIDE if self._fits(table)]
        if "track_id" in track and len(track.keys() - set(EXTRAS if wide else ())) > 1:
            return "tracks"
        if wide and not (titled and "artist" in track):
            return wide[0] if len(wide) == 1 else "tracks"
        if titled:
            return "tracks"
        raise self.refusal(
            "fits no table",
            f"The first row must name the columns. Choose --table from {', '.join(TABLES)}, "
            "and name columns as in --column track_id=HEADER.",
        )

    def _activity(self) -> str | None:
        """Whether rows that describe songs are also listens, or places in playlists."""
        track, listen = self.match("tracks"), self.match("listens")
        playlist = self.match("playlists", vague=False)
        if self.is_chart() and "user_id" not in listen and "playlist_id" not in playlist:
            return None
        if "user_id" in listen:
            # In a catalogue, a user beside the row's own id is whoever uploaded the track.
            is_upload = self.named == "tracks" and "track_id" not in listen and "track_id" in track
            is_listening = not is_upload and (self.is_log() or self.is_counted())
        elif self.options.listener and not self.named:
            is_listening = self.is_counted() or bool(listen.keys() & {"played_at", "ms_played", "saved"})
        else:
            is_listening = not self.named and self.is_log()
        if is_listening:
            return "listens"
        is_ordered = (
            "track_id" not in track and self.name(playlist, "position") == "position" and not self.named
        )
        if "playlist_id" in playlist or is_ordered:
            # `pid` is also how some catalogues abbreviate a product's id.
            return None if self.name(playlist, "playlist_id") == "pid" and self.named else "playlists"
        return "listens" if "user_id" in listen and "track_id" not in track and not self.named else None


def missing_columns(table: str, columns: Collection[str]) -> list[str]:
    return [
        column.name for column in IMPORTABLE[table].columns if column.required and column.name not in columns
    ]


def quoted(headers: Sequence[str]) -> str:
    shown = [repr(header[:40])[1:-1] for header in headers[:30]]
    return ", ".join(f'"{header}"' for header in shown) + (", …" if len(headers) > len(shown) else "")
