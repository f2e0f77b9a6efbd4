"""Which tables a file holds, and in which of its columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from deepcuts.errors import InvalidArgument
from deepcuts_core.catalogue.schema import IMPORTABLE, TABLES
from deepcuts_core.ingest.columns.headers import match_columns, plain, table_named_by, tables_mentioned_by
from deepcuts_core.ingest.options import LISTS, ReadOptions
from deepcuts_core.ingest.sources import Source

# The tables that a wide file of tracks may hold as one more column.
_WIDE = {**LISTS, "lyrics": "text"}


@dataclass(frozen=True)
class Layout:
    table: str
    # The position among the headers of each canonical column.
    columns: dict[str, int]
    # Whether one cell holds several tags or genres.
    listed: bool = False
    # A wide file's column, in which a blank only means that the track has no tags or lyrics.
    sparse: str | None = None


@dataclass(frozen=True)
class Heading:
    """A file's headers, and what else tells how to read them."""

    source: Source
    headers: Sequence[str]
    options: ReadOptions

    def table(self) -> str:
        return self.options.table or table_named_by(self.source.place) or self._evident_table()

    def layouts(self, table: str) -> list[Layout]:
        layouts = self._track_layouts() if table == "tracks" else [self._layout(table, self._match(table))]
        for layout in layouts:
            self._require(layout.table, layout.columns)
            self._refuse_twins(layout)
        return layouts

    def identifies_songs(self) -> bool:
        """Whether a list of songs has ids. One with no titles is refused."""
        track = self._match("tracks")
        if "title" not in track and self.options.columns.get("title") != "":
            raise self._refusal(
                "has no title column",
                'The first row must name the columns, as in "title,artist". '
                "Another header takes --column title=HEADER.",
            )
        return "track_id" in track

    def remarks(self, layouts: list[Layout]) -> Iterator[str]:
        renamed = {
            f'"{self.headers[index]}" as {column}': None
            for layout in layouts
            for column, index in layout.columns.items()
            if plain(self.headers[index]) not in (plain(column), layout.table)
        }
        if renamed:
            yield f"read {', '.join(renamed)}"
        if unused := self._unused(layouts):
            yield f"ignored columns: {_quoted(unused)}"

    def _match(self, table: str, vague: bool = True) -> dict[str, int]:
        return match_columns(table, self.headers, self.options.columns, vague)

    def _fits(self, table: str, vague: bool = False) -> bool:
        return not _missing(table, self._match(table, vague))

    def _evident_table(self) -> str:
        track = self._match("tracks")
        titled = "title" in track and plain(self.headers[track["title"]]) != "name"
        mentioned = tables_mentioned_by(self.source.place) - {"tracks"} - (set(_WIDE) if titled else set())
        if len(fitting := [table for table in mentioned if self._fits(table, vague=True)]) == 1:
            return fitting[0]
        fitting = [table for table in TABLES if table not in ("tracks", *_WIDE) and self._fits(table)]
        if titled and fitting and not {"listens", "playlists"} & set(fitting):
            fitting.append("tracks")
        if "listens" in fitting and self._fits("tags"):
            fitting.append("tags")
        if len(fitting) > 1:
            raise self._refusal(f"could hold {' or '.join(fitting)}", "Say which with --table.")
        if fitting:
            return fitting[0]
        if "track_id" in track and len(track) > 1:
            return "tracks"
        wide = [table for table in _WIDE if self._fits(table)]
        if wide:
            return wide[0] if len(wide) == 1 else "tracks"
        raise self._refusal(
            "fits no table",
            f"The first row must name the columns. Choose --table from {', '.join(TABLES)}, "
            "and name columns as in --column track_id=HEADER.",
        )

    def _layout(self, table: str, columns: dict[str, int], wide: bool = False) -> Layout:
        label = LISTS.get(table, "")
        sparse = _WIDE[table] if wide else None
        if label not in columns:
            return Layout(table, columns, sparse=sparse)
        header = plain(self.headers[columns[label]])
        plural = table in self.options.columns or header.endswith(("s", "list"))
        if wide and (plural or header != "tag"):
            # A score or a count beside a list describes the track, not each entry.
            columns = {"track_id": columns["track_id"], label: columns[label]}
        return Layout(table, columns, listed=len(columns) == 2 and (plural or wide), sparse=sparse)

    def _track_layouts(self) -> list[Layout]:
        track = self._match("tracks")
        self._require("tracks", track)
        layouts = [Layout("tracks", track)] if len(track) > 1 else []
        for table, label in _WIDE.items():
            columns = self._match(table, vague=False) | {"track_id": track["track_id"]}
            if label in columns:
                layouts.append(self._layout(table, columns, wide=True))
        # With a column left over, the title is more likely misnamed than absent.
        doubtful = self._unused(layouts) and self.options.columns.get("title") != ""
        if "title" not in track and (doubtful or not layouts):
            raise self._refusal(
                "has no title column",
                "Name it with --column title=HEADER, or pass --column title= to update other columns only.",
            )
        return layouts

    def _unused(self, layouts: list[Layout]) -> list[str]:
        used = {index for layout in layouts for index in layout.columns.values()}
        return [header for index, header in enumerate(self.headers) if header and index not in used]

    def _require(self, table: str, columns: dict[str, int]) -> None:
        if missing := _missing(table, columns):
            raise self._refusal(
                f"has no {' or '.join(missing)} column, which {table} needs",
                f"Name it with --column {missing[0]}=HEADER, or choose another --table.",
            )

    def _refuse_twins(self, layout: Layout) -> None:
        for column, index in layout.columns.items():
            header = self.headers[index]
            twins = [other for other in self.headers if plain(other) == plain(header)]
            if len(twins) > 1 and (twins.count(header) > 1 or header not in self.options.columns.values()):
                raise self._refusal(
                    f"has {len(twins)} columns for {column}",
                    f"Rename one, or choose with --column {column}=HEADER.",
                )

    def _refusal(self, problem: str, advice: str) -> InvalidArgument:
        return InvalidArgument(
            f"{self.source.name} {problem}: its header is {_quoted(self.headers)}. {advice}"
        )


def _missing(table: str, columns: dict[str, int]) -> list[str]:
    return [
        column.name for column in IMPORTABLE[table].columns if column.required and column.name not in columns
    ]


def _quoted(headers: Sequence[str]) -> str:
    shown = [repr(header[:40])[1:-1] for header in headers[:30]]
    return ", ".join(f'"{header}"' for header in shown) + (", …" if len(headers) > len(shown) else "")
