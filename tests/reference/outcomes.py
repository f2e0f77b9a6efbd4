"""Which listens count towards which response, worked out row by row and with nothing from deepcuts."""

from operator import add


def _serial(recommendation_id):
    return int(recommendation_id.partition(".")[2])


class Outcomes:
    """In these tests, an id is valid if it has a dot."""

    def __init__(self):
        # (user, track, time) -> (id, plays, skips, saves), and (user, track, id) -> (plays, skips, saves)
        self.events, self.untimed = {}, {}

    def add(self, rows, adding):
        sent = {}
        for row in rows:
            counts = row.played, int(bool(row.skipped)), int(bool(row.saved))
            if "." not in (row.recommendation_id or "") or not any(counts):
                continue
            if row.played_at:
                self._add_event((*row[:2], row.played_at), row.recommendation_id, counts)
            else:
                key = *row[:2], row.recommendation_id
                sent[key] = tuple(map(add, sent.get(key, (0, 0, 0)), counts))
        for key, counts in sent.items():
            self.untimed[key] = tuple(map(add if adding else max, self.untimed.get(key, (0, 0, 0)), counts))

    def _add_event(self, key, recommendation_id, counts):
        earlier_id, *earlier = self.events.get(key, (recommendation_id, *counts))
        plays, skips, saves = map(max, earlier, counts)
        self.events[key] = (
            min(earlier_id, recommendation_id, key=_serial),
            plays,
            0 if plays else skips,
            saves,
        )

    def keep(self, pairs):
        self.events = {key: event for key, event in self.events.items() if key[:2] in pairs}
        self.untimed = {key: counts for key, counts in self.untimed.items() if key[:2] in pairs}

    def rows(self):
        untimed = [(*key[:2], 0, key[2], *counts) for key, counts in self.untimed.items()]
        return [(*key, *event) for key, event in self.events.items()] + untimed
