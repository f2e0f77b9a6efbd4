"""What the summary says about how a file's columns were read."""

from collections.abc import Iterator

from deepcuts_core.ingest.columns.headers import plain
from deepcuts_core.ingest.columns.headings import Heading, quoted
from deepcuts_core.ingest.columns.layouts import Layout, lacks_artist, unused_headers


def remarks_on(heading: Heading, layouts: list[Layout]) -> Iterator[str]:
    renamed = {
        f'"{heading.headers[index]}" as {column}': None
        for layout in layouts
        for column, index in layout.columns.items()
        if plain(heading.headers[index]) not in (plain(column), layout.table)
        and "name" not in layout.constants
    }
    if renamed:
        yield f"read {', '.join(renamed)}"
    first = layouts[0]
    if unused := unused_headers(heading, layouts):
        advice = ". To keep one for filters, pass --attribute HEADER." if first.table == "tracks" else ""
        yield f"ignored columns: {quoted(unused)}{advice}"
    if lacks_artist(heading, first):
        yield "no artist column was found. If there is one, name it with --column artist=HEADER."
    for layout in layouts:
        if layout.table == "genres" and heading.clues.are_numbers(index := layout.columns["genre"]):
            yield (
                f'the genres in "{heading.headers[index]}" are bare numbers. '
                "If another column has their names, pass --column genres=HEADER."
            )
        if "playlist_id" in layout.constants:
            yield f'read as one playlist, "{layout.constants["playlist_id"]}"'
        if layout.table == "listens" and heading.options.listener and "user_id" in layout.columns:
            yield "names its own listeners, so --listener applies only if you add --column user_id="
    if not heading.named and first.table == "tracks" and not first.beside and heading.is_counted():
        yield "if these are one person's plays, pass --listener NAME to import them as listens"
