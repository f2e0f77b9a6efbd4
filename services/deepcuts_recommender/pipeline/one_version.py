"""Tells whether a track is another version of a song that was heard, barred or is on the page."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set

import numpy as np

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import ArtistKey
from deepcuts_core.catalogue.filtering import credited_rows
from deepcuts_core.kernels.arrays import Ints, Mask
from deepcuts_recommender.pipeline.identity import Heading, Song, artists_on, headings, outline, song_of


class OneVersion:
    """Taking a title apart is slow. That waits until two tracks share their lead artist and their initial."""

    def __init__(self, catalogue: Catalogue, taken: Set[Song]) -> None:
        self._catalogue, self._taken = catalogue, taken
        self._barred: set[Song] = set()
        self._heard: dict[Song, set[int]] = {}
        # Tracks that are in neither yet, each with whether it is barred. They wait by their lead's id or name
        # until that artist comes up, and then by initial too.
        self._by_lead: dict[str, list[tuple[Heading, bool]]] = defaultdict(list)
        self._by_initial: dict[tuple[str, str], list[tuple[Heading, bool]]] = defaultdict(list)
        # The rows of histories that are still unread, and the artists whose rows have been read.
        self._history: Mask | None = None
        self._looked_up: set[ArtistKey] = set()

    def note(self, rows: Iterable[int], *, barred: bool) -> None:
        """A track that is not barred may itself still come."""
        for heading in headings(self._catalogue, list(rows)):
            _, _, artist, artist_id, _ = heading
            owner = artist_id or artists_on(self._catalogue, "", artist, "")[0].name
            self._by_lead[owner].append((heading, barred))

    def note_histories(self, histories: Sequence[Ints]) -> None:
        """Like `note` for heard tracks. Histories are long, so they are read an artist at a time."""
        if histories:
            self._history = np.zeros(len(self._catalogue.track_ids), np.bool_)
            self._history[np.concatenate(histories)] = True

    def add(self, heading: Heading, lead: ArtistKey) -> None:
        """Bars a track that joins the page."""
        key = lead.artist_id or lead.name, outline(heading[1])[1]
        self._by_initial[key].append((heading, True))

    def refuses(self, heading: Heading, lead: ArtistKey) -> bool:
        row, title, _, _, album = heading
        if not (owner := lead.artist_id or lead.name):
            return False
        if self._history is not None and lead not in self._looked_up:
            self._read_history(self._history, lead)
        for noted in self._by_lead.pop(owner, ()):
            self._by_initial[owner, outline(noted[0][1])[1]].append(noted)
        waiting = self._by_initial.get((owner, outline(title)[1]))
        if waiting is None and not self._taken:
            return False
        while waiting:
            self._read(*waiting.pop())
        song = song_of(lead, title, album)
        return bool(song) and (
            song in self._barred or song in self._taken or row not in self._heard.get(song, (row,))
        )

    def _read_history(self, history: Mask, lead: ArtistKey) -> None:
        self._looked_up.add(lead)
        rows = credited_rows(self._catalogue, lead)
        if len(rows := rows[history.take(rows)]):
            history[rows] = False
            self.note(set(rows.tolist()), barred=False)

    def _read(self, heading: Heading, barred: bool) -> None:
        row, title, artist, artist_id, album = heading
        song = song_of(artists_on(self._catalogue, title, artist, artist_id)[0], title, album)
        if barred:
            self._barred.add(song)
        else:
            self._heard.setdefault(song, set()).add(row)
