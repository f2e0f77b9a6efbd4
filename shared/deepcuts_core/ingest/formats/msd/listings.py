"""The text files without a header: `unique_tracks.txt` and musiXmatch's bags of words."""

import re
from collections.abc import Callable, Iterator, Sequence

from deepcuts import limits
from deepcuts_core.ingest.formats.decoding import Text
from deepcuts_core.ingest.frames import Fault, Frame, frame_of_rows


def is_track_list(head: str) -> bool:
    return head.lstrip().partition("\n")[0].count("<SEP>") == 3


def is_bags_of_words(head: str) -> bool:
    return re.match(r"(?:#.*\n|\n)*%[^\n,]*(?:,.*)?\n\s*(?:\w+,\w*,\d+:\d+|\Z)", head) is not None


def track_list_frames(text: Text) -> Iterator[Frame]:
    return _frames(text, ("track_id", "song_id", "artist", "title"), _track)


def bag_frames(text: Text) -> Iterator[Frame]:
    """A bag has no word order, so the text is each word as often as it is sung."""
    words: dict[str, str] = {}

    def read(line: str) -> Sequence[str] | None:
        if line.startswith("%"):
            words.clear()
            words.update((str(index), f"{word} ") for index, word in enumerate(line[1:].split(","), 1))
        return None if line.startswith(("#", "%")) else _bag(line, words)

    return _frames(text, ("track_id", "text"), read)


def _track(line: str) -> Sequence[str]:
    cells = line.split("<SEP>", 3)
    if len(cells) < 4:
        raise ValueError("the line is not track<SEP>song<SEP>artist<SEP>title")
    return [cell.strip(" ") for cell in cells]


def _bag(line: str, words: dict[str, str]) -> Sequence[str]:
    track_id, *cells = line.rstrip().split(",")
    sung, length = [], 0
    for cell in cells[1:]:
        index, _, count = cell.partition(":")
        if index not in words or not count.isdecimal():
            raise ValueError(f'"{cell[:40]}" is not a listed word\'s number and a count')
        # The last word's space is dropped.
        if (length := length + len(words[index]) * int(count)) > limits.LYRICS_LENGTH + 1:
            raise ValueError(f"the words come to more than the limit of {limits.LYRICS_LENGTH:,} characters")
        sung.append(words[index] * int(count))
    return track_id, "".join(sung).rstrip()


def _frames(
    text: Text, headers: tuple[str, ...], read: Callable[[str], Sequence[str] | None]
) -> Iterator[Frame]:
    for first, lines in text.lines():
        rows: dict[int, Sequence[str]] = {}
        faults: list[Fault] = []
        for number, line in enumerate(lines, first):
            try:
                if line.strip() and (row := read(line)):
                    rows[number] = row
            except ValueError as error:
                faults.append((number, str(error)))
        yield frame_of_rows(headers, list(rows.values()), list(rows), faults)
