"""What one listener has done with one track, worked out row by row and with nothing from deepcuts."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Row(NamedTuple):
    """A listen as it is sent. Times are in seconds."""

    user: str
    track: str
    plays: int | None = None
    skipped: bool | None = None
    saved: bool | None = None
    played_at: int | None = None
    after_erasure: None = None
    disliked: bool | None = None
    skips: None = None
    date_only: None = None
    event_plays: None = None
    counted_until: None = None
    recommendation_id: str | None = None

    @property
    def is_imported_event(self):
        return self.plays is None and bool(self.played_at)

    @property
    def played(self):
        if self.plays is not None or self.skipped:
            return 0 if self.skipped else self.plays
        return 0 if self.disliked and not self.played_at else 1

    @property
    def brings_something(self):
        return bool(self.played or self.skipped or self.saved or self.disliked is not None)


@dataclass
class Pair:
    # The last count and the plays with no time since, and the time up to which they take in events.
    count: int = 0
    counted_until: int = 0
    # Plays by time, with 0 for a skip.
    events: dict = field(default_factory=dict)
    # The plays of later events that the count took in all the same.
    absorbed: dict = field(default_factory=dict)
    untimed_skips: int = 0
    saved: bool = False
    disliked: bool = False
    played_at: int | None = None

    @property
    def plays(self):
        later = {time: plays for time, plays in self.events.items() if time > self.counted_until}
        return self.count + sum(plays - self.absorbed.get(time, 0) for time, plays in later.items())

    @property
    def skips(self):
        return self.untimed_skips + list(self.events.values()).count(0)

    @property
    def is_listening(self):
        return bool(self.plays or self.saved) and not self.disliked

    def _note(self, row, is_event):
        if is_event:
            self.events[row.played_at] = max(self.events.get(row.played_at, 0), row.played)
        if row.played_at and not row.skipped:
            self.played_at = max(self.played_at or 0, row.played_at)

    def add_live(self, row):
        is_event = row.played_at and (row.played or row.skipped)
        self._note(row, is_event)
        if not is_event:
            self.count += row.played
            self.untimed_skips += bool(row.skipped)
        self.saved |= bool(row.saved)
        if row.disliked is not None or row.saved:
            self.disliked = bool(row.disliked)

    def add_imported(self, rows, add_plays):
        """All of one import's rows for this pair. They have a `plays` column."""
        events = [row for row in rows if row.is_imported_event]
        others = [row for row in rows if not row.is_imported_event]
        counts = [row for row in others if row.played]
        total, until = sum(row.played for row in counts), max([0, *(row.played_at or 0 for row in counts)])
        if add_plays:
            self.count, self.absorbed = self.plays + total, dict(self.events)
            self.counted_until = max(self.counted_until, until)
        for row in rows:
            self._note(row, row.is_imported_event)
        if until and not add_plays:
            self.count, self.counted_until, self.absorbed = total, until, {}
        elif counts and not add_plays:
            own = sum(self.events[time] for time in {row.played_at for row in events})
            self.count, self.absorbed = total + own, dict(self.events)

        skips = sum(bool(row.skipped) for row in others)
        self.untimed_skips = self.untimed_skips + skips if add_plays else max(self.untimed_skips, skips)
        is_unsaved = not add_plays and any(row.saved is False and row.played for row in others)
        self.saved = any(row.saved for row in rows) or (self.saved and not is_unsaved)
        is_forgiven = any(row.disliked is False for row in others)
        self.disliked = any(row.disliked for row in rows) or (self.disliked and not is_forgiven)
