"""Tracks' artists as numbers, which caps and turns count far faster than names.

Most tracks have one artist, whose id and name are among their traits. Only the others' text is taken apart.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import count
from typing import TypeAlias, cast

import numpy as np

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.adjacency import TagLists, gathered
from deepcuts_core.catalogue.facets import ArtistKey
from deepcuts_core.catalogue.names import SEPARATOR, Bytes
from deepcuts_core.catalogue.track import Track
from deepcuts_core.catalogue.traits import ARTIST, ARTIST_ID, LEAD_WEIGHT
from deepcuts_core.kernels.arrays import Ints, Longs, distinct
from deepcuts_core.kernels.jit import kernel
from deepcuts_recommender.pipeline.identity import artists_on
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.trait_kinds import IS_GENRE, IS_ID, IS_JOINT_NAME

# The lead's id and name, and the guests' names. No id has the number of a name.
Credit: TypeAlias = tuple[int, int, tuple[int, ...]]
# A row, its credit, and its song's initial as a code point, or 0 where that takes more to tell.
Credited: TypeAlias = tuple[int, Credit, int]

# In place of an id or a name.
BLANK = -1
_ALONE, _JOINT, _WITH_GUESTS = range(3)
# Tracks are read a piece at a time. The first is enough for most pages, and the others grow.
_FIRST_PIECE, _LARGEST_PIECE = 56, 448
_READ_AHEAD, _MOST_REMEMBERED = 2**16, 2**17
_NO_METADATA = np.frombuffer(b"", np.uint8)
_END, _COLUMNS = ord(SEPARATOR), len(schema.TRACKS.columns)
_TITLE, _ARTIST = (Track._fields.index(name) for name in ("title", "artist"))
# By a title's first byte.
_INITIALS = np.array([ord(own.lower()) if (own := bytes([byte])).isalnum() else 0 for byte in range(256)])


class Credits:
    def __init__(self, corpus: Corpus) -> None:
        self.catalogue, self._kinds = corpus.catalogue, corpus.trait_kinds
        self._traits = corpus.profiles.traits
        # An edit can change what a joint name stands for, and then the memo is empty again.
        memo = self.catalogue.indexes["facets"].memo
        if (known := memo.get("credits")) is None:
            known = memo.setdefault("credits", _Known(len(self._kinds)))
        self._known: _Known = known

    def of(self, rows: Sequence[int]) -> Iterator[Credited]:
        """Tracks are read only as far as this is."""
        known, at = self._known.credits, 0
        while piece := rows[at : at + min(max(at, _FIRST_PIECE), _LARGEST_PIECE)]:
            at += len(piece)
            for row, artist_id, name, form, initial in zip(piece, *self._read(piece).tolist(), strict=True):
                if form == _ALONE:
                    yield row, (artist_id, name, ()), initial
                else:
                    key = (artist_id, name) if form == _JOINT else row
                    yield row, known.get(key) or self._known.add(key, self._taken_apart(row)), initial

    def read_ahead(self, renown: Ints) -> None:
        """Takes the best-known tracks' credits apart, which would slow the first calls after a load."""
        rows = np.flatnonzero(renown)
        if len(rows) > _READ_AHEAD:
            rows = rows[np.argpartition(renown[rows], -_READ_AHEAD)[-_READ_AHEAD:]]
        deque(self.of(np.sort(rows).tolist()), maxlen=0)

    def initials(self, rows: Sequence[int]) -> list[int]:
        initials: list[int] = self._read(rows)[-1].tolist()
        return initials

    def owners(self, rows: Ints) -> Longs:
        """The id of each track's lead, or else their name."""
        ids, names, forms, _ = _leads(self._traits.lists, self._kinds, rows, _NO_METADATA)
        if (ids != BLANK).all():
            return cast(Longs, ids)
        owners: Longs = np.where(ids == BLANK, names, ids)
        if len(doubtful := np.flatnonzero((ids == BLANK) & (forms != _ALONE) & (names != BLANK))):
            written = distinct(names[doubtful])
            examples, places = np.empty(len(written), np.int32), written.searchsorted(names[doubtful])
            examples[places] = rows[doubtful]
            is_joint = self._kinds[written] == IS_JOINT_NAME
            written[is_joint] = [name for _, (_, name, _), _ in self.of(examples[is_joint].tolist())]
            owners[doubtful] = written[places]
        return owners

    def numbered(self, lead: ArtistKey, *guests: ArtistKey) -> Credit:
        names = tuple([self._number(ARTIST, guest.name) for guest in guests])
        return self._number(ARTIST_ID, lead.artist_id), self._number(ARTIST, lead.name), names

    def artist(self, number: int) -> ArtistKey:
        """By id alone or by name alone."""
        trait = self._known.other_traits.get(number) or self._traits.tags[number]
        text = trait.partition(":")[2]
        return ArtistKey("", text) if trait.startswith(ARTIST_ID) else ArtistKey(text)

    def _read(self, rows: Sequence[int]) -> Longs:
        metadata = np.frombuffer(self.catalogue.joined_metadata(rows), np.uint8)
        return _leads(self._traits.lists, self._kinds, np.array(rows, np.int32), metadata)

    def _taken_apart(self, row: int) -> Credit:
        return self.numbered(*artists_on(self.catalogue, self.catalogue.metadata(row)))

    def _number(self, prefix: str, text: str) -> int:
        if not text:
            return BLANK
        number = self._traits.tags.number(prefix + text)
        return self._known.other_number(prefix + text) if number is None else number


class _Known:
    """What the requests on one index have worked out. They share it without a lock."""

    def __init__(self, trait_count: int) -> None:
        # By the numbers of an id and a joint name, or by the row of a track with guests.
        self.credits: dict[tuple[int, int] | int, Credit] = {}
        # Someone who is credited only within joint names has no trait.
        self.other_traits: dict[int, str] = {}
        self._other_numbers: dict[str, int] = {}
        self._unused = count(trait_count)

    def add(self, key: tuple[int, int] | int, credit: Credit) -> Credit:
        if len(self.credits) >= _MOST_REMEMBERED:
            self.credits.clear()
        self.credits[key] = credit
        return credit

    def other_number(self, trait: str) -> int:
        number = self._other_numbers.get(trait) or self._other_numbers.setdefault(trait, next(self._unused))
        self.other_traits[number] = trait
        return number


def owner_of(credit: Credit) -> int:
    return credit[1] if credit[0] == BLANK else credit[0]


def marks_left(credit: Credit) -> tuple[int, ...]:
    """Two tracks share an artist if one seeks a mark that the other leaves.

    Two ids of one name are two artists. A bare name may be either, so it leaves a second, negative mark.
    """
    artist_id, name, bare = credit
    lead: tuple[int, ...] = () if name == BLANK else (name,)
    if artist_id == BLANK:
        bare, lead = lead + bare, ()
    else:
        lead += (artist_id,)
    return (*lead, *bare, *[_bare(one) for one in bare]) if bare else lead


def marks_sought(credit: Credit) -> tuple[int, ...]:
    artist_id, name, guests = credit
    return (name, *guests) if artist_id == BLANK else (artist_id, _bare(name), *guests)


def _bare(name: int) -> int:
    return 2 * BLANK - 1 - name


@kernel
def _leads(lists: TagLists, kinds: Bytes, rows: Ints, metadata: Bytes) -> Longs:
    """Ids, names, forms and initials. Among guests, traits tell the lead's name only if it has no id.

    The initials, and the form of a track with a blank artist, need the rows' joined metadata.
    """
    starts, traits, weights = gathered(lists, rows)
    leads = np.zeros((4, len(rows)), np.int64)
    for track in range(len(rows)):
        artist_id, name, names, form = BLANK, BLANK, 0, _ALONE
        # Each track's highest weight comes first, so an id comes before the names.
        for edge in range(starts[track], starts[track + 1]):
            kind = kinds[traits[edge]]
            if kind == IS_ID:
                artist_id = traits[edge]
            elif kind != IS_GENRE:
                names += 1
                if names == 1 and (artist_id != BLANK or weights[edge] == LEAD_WEIGHT):
                    name, form = traits[edge], _JOINT if kind == IS_JOINT_NAME else _ALONE
                else:
                    form = _WITH_GUESTS
        leads[0, track], leads[1, track], leads[2, track] = artist_id, name, form
    ended = 0
    for at in range(len(metadata) - 1):
        if metadata[at] == _END:
            ended += 1
            track, column, first = ended // _COLUMNS, ended % _COLUMNS, metadata[at + 1]
            if column == _TITLE:
                leads[3, track] = _INITIALS[first]
            # Beside an id and a blank artist, a lone name is a guest from the title.
            elif column == _ARTIST and (first == _END or first <= ord(" ")) and leads[1, track] != BLANK:
                leads[2, track] = _WITH_GUESTS
    return leads
