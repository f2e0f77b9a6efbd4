"""Blind votes, one JSON object a line, and their tally."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from math import sqrt
from pathlib import Path

from deepcuts.errors import FailedPrecondition
from deepcuts_cli.playground.choices import Fields

# What each verdict means for list A and for list B.
VERDICTS = {"a": ("won", "lost"), "b": ("lost", "won"), "tie": ("tied", "tied")}
# A vote on shorter lists is about a song or two, and says little of the algorithms.
LEAST_TRACKS = 5
_Z_95 = 1.96


class VoteLog:
    """The file is the only state, so several playgrounds can share one."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def add(self, vote: Fields) -> None:
        line = json.dumps({"time": datetime.now(UTC).isoformat(timespec="seconds")} | vote)
        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with open(self._path, "a+b", opener=partial(os.open, mode=0o600)) as file:
                # A crash or an editor may have left the last line open.
                file.seek(max(file.tell() - 1, 0))
                start = "" if file.read(1) in (b"", b"\n") else "\n"
                file.write(f"{start}{line}\n".encode())
        except OSError as error:
            raise self._failure(error) from None

    def tally(self) -> Fields:
        """Each contender's record, and each pair's from the side of its leader, best first."""
        overall: defaultdict[str, Counter[str]] = defaultdict(Counter)
        against: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for a, b, outcomes in self._read():
            for pair, outcome in zip(((a, b), (b, a)), outcomes, strict=True):
                overall[pair[0]][outcome] += 1
                against[pair][outcome] += 1
        return {
            "votes": sum(counts.total() for counts in overall.values()) // 2,
            "contenders": _best_first([_record([name], counts) for name, counts in overall.items()]),
            "pairs": _best_first(
                [
                    _record([name, rival], counts)
                    for (name, rival), counts in against.items()
                    if (counts["won"], name) > (counts["lost"], rival)
                ]
            ),
        }

    def _read(self) -> Iterator[tuple[str, str, tuple[str, str]]]:
        try:
            lines = self._path.read_bytes().splitlines()
        except FileNotFoundError:
            return
        except OSError as error:
            raise self._failure(error) from None
        for line in lines:
            # One damaged line is no reason to lose the rest.
            with suppress(ValueError, LookupError, TypeError):
                vote = json.loads(line)
                if "a_track_ids" not in vote or len(vote["a_track_ids"]) >= LEAST_TRACKS:
                    yield str(vote["a"]), str(vote["b"]), VERDICTS[vote["preferred"]]

    def _failure(self, error: OSError) -> FailedPrecondition:
        return FailedPrecondition(
            f"cannot keep votes in {self._path}: {error.strerror}. Start the playground with another file"
        )


def _record(names: list[str], counts: Counter[str]) -> Fields:
    """Ties are left out of the share and of its Wilson interval."""
    record: Fields = {"names": names} | {outcome: counts[outcome] for outcome in ("won", "lost", "tied")}
    if not (decided := counts["won"] + counts["lost"]):
        return record
    share, padded = counts["won"] / decided, decided + _Z_95**2
    middle = (counts["won"] + _Z_95**2 / 2) / padded
    margin = _Z_95 * sqrt(decided * share * (1 - share) + _Z_95**2 / 4) / padded
    return record | {"share": share, "interval": [max(middle - margin, 0), min(middle + margin, 1)]}


def _best_first(records: list[Fields]) -> list[Fields]:
    return sorted(records, key=lambda record: (-record.get("share", 0.5), -record["won"], record["names"]))
