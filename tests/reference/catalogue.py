"""What imports and edits do to a catalogue, in dictionaries and with nothing from deepcuts.

Imports take tables of full rows, in which None means "not brought".
"""

from collections import Counter, defaultdict

from tests.reference.listens import Pair, Row
from tests.reference.outcomes import Outcomes
from tests.reference.traversal import TagGraph, tag_identity

BLANK_TRACK = {"title": "", "artist": "", "artist_id": "", "album": "", "year": 0, "language": ""}
# Tables that give a track one number for each label, and how two numbers for one label combine.
LABELS = {"tags": max, "genres": min, "regions": lambda _, last: last}
BY_TRACK = (*LABELS, "attributes", "lyrics", "embeddings")


def _labelled(table, pairs):
    numbers = {}
    for spelling, number in pairs:
        if label := spelling if table == "regions" else tag_identity(spelling):
            numbers[label] = LABELS[table](numbers.get(label, number), number)
    return numbers


def _identity(row):
    flags = (row.skipped, row.saved, row.disliked)
    return (
        *row[:2],
        1 if row.plays is None else row.plays,
        row.played_at,
        *map(bool, flags),
        row.recommendation_id,
    )


def _grouped(rows):
    groups = defaultdict(list)
    for first, *rest in rows:
        groups[first].append(tuple(rest))
    return groups.items()


class Model:
    def __init__(self):
        self.tracks = {}
        self.tags, self.genres, self.regions = {}, {}, {}  # track -> label -> number
        self.attributes = {}  # track -> {(name, value)}
        self.lyrics, self.embeddings = {}, {}
        self.listens = {}  # (user, track) -> Pair
        self.outcomes = Outcomes()
        self.playlists = {}
        self.deleted, self.erased, self.counted = set(), set(), {}
        self.pins = defaultdict(
            dict
        )  # (track, name) -> value -> whether it is there. None is any other value.

    def upsert_tracks(self, tracks, mask):
        for track in tracks:
            track_id = track["track_id"]
            self.deleted.discard(track_id)
            self.tracks.setdefault(track_id, dict(BLANK_TRACK))
            cleaned = track | {"genres": _labelled("genres", track["genres"])}
            given = [name for name in ("genres", "attributes", "lyrics", "embedding") if cleaned[name]]
            for name in track if "*" in mask else mask or [*BLANK_TRACK, "tags", *given]:
                if name in BLANK_TRACK:
                    self.tracks[track_id][name] = track[name]
                elif name == "embedding":
                    self._embed(track_id, list(track[name]))
                elif name in LABELS:
                    getattr(self, name)[track_id] = _labelled(name, track[name])
                elif name in BY_TRACK:
                    getattr(self, name)[track_id] = set(track[name]) if name == "attributes" else track[name]
                    if name == "attributes":
                        self._end_contradicted_pins(track_id, track[name])

    @property
    def embedding_length(self):
        return max(map(len, self.embeddings.values()), default=0)

    def _embed(self, track_id, vector):
        """An edit that is replayed over an import can meet vectors of another length."""
        if not vector:
            self.embeddings.pop(track_id, None)
        elif self.embedding_length in (0, len(vector)):
            self.embeddings[track_id] = vector

    def set_attributes(self, track_ids, change):
        for track_id in track_ids:
            for name, values in change.get("remove", {}).items():
                self._pin(track_id, name, dict.fromkeys(values, False))
            for name, values in change.get("attributes", {}).items():
                self._pin(track_id, name, {None: False} | dict.fromkeys(values, True))
            for name, values in change.get("add", {}).items():
                self._pin(track_id, name, dict.fromkeys(values, True))
            for name in change.get("unpin", ()):
                self.pins[track_id, name] = {}
        self._drop_orphans()

    def _pin(self, track_id, name, pins):
        self.pins[track_id, name] = pins if None in pins else self.pins[track_id, name] | pins
        self._apply_pins(track_id, name, pins)

    def _apply_pins(self, track_id, name, pins):
        had = self.attributes.get(track_id, ())
        kept = {pair for pair in had if pair[0] != name or pins.get(pair[1], None not in pins)}
        self.attributes[track_id] = kept | {(name, value) for value, is_there in pins.items() if is_there}

    def _end_contradicted_pins(self, track_id, attributes):
        for (key, name), pins in self.pins.items():
            values = {value for own, value in attributes if own == name}
            agreeing = {value: there for value, there in pins.items() if value and there == (value in values)}
            is_exact = None in pins and values == {value for value, there in pins.items() if there}
            if key == track_id and not is_exact:
                self.pins[key, name] = agreeing

    def delete_tracks(self, track_ids):
        self.deleted.update(track_ids)
        for track_id in track_ids:
            self._end_contradicted_pins(track_id, ())
        self.tracks = {key: track for key, track in self.tracks.items() if key not in track_ids}
        self._drop_orphans()

    def add_listens(self, listens):
        for row in (Row(*listen) for listen in listens):
            if row.brings_something:
                self.listens.setdefault(row[:2], Pair()).add_live(row)
                self.outcomes.add([row], adding=True)
        self._drop_orphans()

    def upsert_playlists(self, playlists):
        self.playlists |= playlists
        self._drop_orphans()

    def erase_listener(self, user):
        self.erased.add(user)
        self.listens = {key: listen for key, listen in self.listens.items() if key[0] != user}
        self.outcomes.keep(self.listens)

    def _drop_orphans(self):
        for name in BY_TRACK:
            setattr(
                self, name, {key: rows for key, rows in getattr(self, name).items() if key in self.tracks}
            )
        self.listens = {key: listen for key, listen in self.listens.items() if key[1] in self.tracks}
        self.outcomes.keep(self.listens)
        known = {key: [track for track in ids if track in self.tracks] for key, ids in self.playlists.items()}
        self.playlists = {key: ids for key, ids in known.items() if ids}

    def import_tables(self, tables, replace=False, replace_all=False, add_plays=False, dry_run=False):
        if dry_run:
            return
        emptied = ("tracks", "listens", "playlists", *BY_TRACK) if replace_all else tables if replace else ()
        for name in emptied:
            setattr(self, name, {})
        if "listens" in emptied:
            self.counted, self.outcomes = {}, Outcomes()

        for track_id, *values in tables.get("tracks", ()):
            if track_id not in self.deleted:
                brought = {
                    n: value for n, value in zip(BLANK_TRACK, values, strict=False) if value is not None
                }
                self.tracks[track_id] = self.tracks.get(track_id, BLANK_TRACK) | brought
        for name in LABELS:
            for track_id, pairs in _grouped(tables.get(name, ())):
                if numbers := _labelled(name, pairs):
                    getattr(self, name)[track_id] = numbers
        for track_id, pairs in _grouped(tables.get("attributes", ())):
            kept = {pair for pair in self.attributes.get(track_id, ()) if pair[0] not in dict(pairs)}
            self.attributes[track_id] = kept | set(pairs)
        for (track_id, name), pins in self.pins.items():
            self._apply_pins(track_id, name, pins)
        self.embeddings |= dict(tables.get("embeddings", ()))
        self.lyrics |= dict(tables.get("lyrics", ()))
        for key, entries in _grouped(row for row in tables.get("playlists", ()) if row[1] in self.tracks):
            self.playlists[key] = [track for track, *_ in sorted(entries, key=lambda entry: entry[1])]
        if "listens" in tables:
            self._import_listens(tuple(tables["listens"]), add_plays)
        self._drop_orphans()

    def _import_listens(self, rows, add_plays):
        """Every time in these tests lies before any erasure."""
        rows = [Row(*row[: len(Row._fields)]) for row in rows]
        if add_plays:
            source = frozenset(Counter(map(_identity, rows)).items())
            uncounted = self.counted.get(source, {row.track for row in rows})
            rows = [row for row in rows if row.track in uncounted or row.is_imported_event]
            self.counted[source] = uncounted - self.tracks.keys()
        usable = [(row[:2], row) for row in rows if row.user not in self.erased and row.brings_something]
        self.outcomes.add([row for _, row in usable], adding=add_plays)
        for key, group in _grouped(usable):
            self.listens.setdefault(key, Pair()).add_imported([row for (row,) in group], add_plays)

    def tables(self):
        """Every table that has rows, sorted. `feedback` holds two more columns of `listens`."""
        pairs = self.listens.items()
        tables = {
            "tracks": [(key, *track.values()) for key, track in self.tracks.items()],
            "listens": [(*key, pair.plays, pair.saved, pair.played_at) for key, pair in pairs],
            "feedback": [
                (*key, pair.untimed_skips, pair.disliked)
                for key, pair in pairs
                if pair.untimed_skips or pair.disliked
            ],
            "play_events": [(*key, *event) for key, pair in pairs for event in pair.events.items()],
            "outcomes": self.outcomes.rows(),
            "playlists": [(key, t, at) for key, ids in self.playlists.items() for at, t in enumerate(ids)],
            "attributes": [(key, *pair) for key, own in self.attributes.items() for pair in own],
            "lyrics": [(key, text) for key, text in self.lyrics.items() if text],
            "embeddings": list(self.embeddings.items()),
        }
        for name in LABELS:
            tables[name] = [
                (key, *pair) for key, rows in getattr(self, name).items() for pair in rows.items()
            ]
        return {name: sorted(rows) for name, rows in tables.items() if rows}

    def history(self, user):
        """The listener's totals by track, and their events as (time, track, skipped)."""
        own = {track: pair for (listener, track), pair in self.listens.items() if listener == user}
        totals = {t: (p.plays, p.skips, p.saved, p.disliked, p.played_at or 0) for t, p in own.items()}
        return totals, sorted(
            (time, t, not plays) for t, p in own.items() for time, plays in p.events.items()
        )

    def graph(self):
        return TagGraph(self.tracks, self.tables().get("tags", ()))

    def statistics(self):
        graph, listens = self.graph(), [key for key, pair in self.listens.items() if pair.is_listening]
        return {
            "tracks": len(self.tracks),
            "tagged_tracks": sum(map(bool, graph.weights.values())),
            "tags": len(graph.tf),
            "edges": sum(map(len, graph.weights.values())),
            "listeners": len({user for user, _ in listens}),
            "listens": len(listens),
            "playlists": len(self.playlists),
            "embeddings": len(self.embeddings),
            "embedding_length": self.embedding_length,
        }

    def matching(self, word):
        """The tracks that search finds for one plain lower-case word."""

        def words(key, track):
            texts = (track["title"], track["artist"], track["album"], self.lyrics.get(key, ""))
            return " ".join((*texts, *self.tags.get(key, ()))).lower().split()

        return {key for key, track in self.tracks.items() if word in words(key, track)}
