"""Tells "Ann & Bob", who are two artists, from "Simon & Garfunkel", who are one.

The index holds every name that a credit may hold, and the decision is made from its counts when asked. An
edit therefore changes the entries of its own tracks alone, and gives the answers that an import would.
"""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from deepcuts_core.catalogue.index import Index
from deepcuts_core.kernels.arrays import Ints, distinct, frozen
from deepcuts_core.music.credits import main_artists, possible_names
from deepcuts_core.music.text import fold

_ARTIST, _PART = "artist:", "artist_part:"
_EPITHET = re.compile(r"[^ ,]+, (the [^ ,]+)")
_BACKING = re.compile(
    r"(?:his|her|their) .*|(?:the )?(?:orchestra|band|choir|chorus|ensemble|friends|guests|co\.?)|"
)


def artist_labels(artist: str) -> list[str]:
    """The whole text, its main artists, and each name that a joint one may hold, beside that credit."""
    credits = main_artists(artist)
    labels = [_ARTIST + name for name in (fold(artist), *credits) if name]
    # Names have single spaces only, so the tab cannot be part of one.
    labels += [
        f"{_PART}{name}\t{credit}" for credit in credits for names in possible_names(credit) for name in names
    ]
    return list(dict.fromkeys(labels))


def own_rows(facets: Index, name: str) -> Ints:
    """The tracks on which a folded name stands by itself as a main artist."""
    return facets.rows(_ARTIST + name)


def main_rows(facets: Index, name: str) -> Ints:
    """Those tracks, and the ones whose joint credit holds the name."""
    own, joint = own_rows(facets, name), joint_rows(facets, name)
    return distinct(np.concatenate([own, joint])) if len(joint) else own


def joint_rows(facets: Index, name: str) -> Ints:
    """A row may come twice."""
    if (rows := facets.memo.get(key := (_PART, name))) is None:
        credits = list(_credits_with(facets, name))
        found = [own_rows(facets, credit) for credit in credits if name in artists_in(facets, credit)]
        rows = frozen(np.concatenate([facets.stored.rows[:0], *found]))
        # Callers may ask for any name, and the memo must not outgrow the index.
        if credits or facets.labels.number(_ARTIST + name) is not None:
            facets.memo[key] = rows
    return rows


def artists_in(facets: Index, credit: str) -> tuple[str, ...]:
    """The artists in one of `main_artists`: several if one of them has more tracks than the whole credit."""
    if (names := facets.memo.get(key := (_ARTIST, credit))) is None:
        names = tuple(dict.fromkeys(_names(facets, credit)))
        names = facets.memo[key] = names if names and _is_joint(facets, credit, names) else (credit,)
    return names


def _names(facets: Index, credit: str) -> Iterator[str]:
    """Takes the longest known name at each point, so that "Simon & Garfunkel & Ann" is two."""
    possible, at = possible_names(credit), 0
    while at < len(possible):
        joins = max((n for n, name in enumerate(possible[at]) if n and _is_a_name(facets, name)), default=0)
        name = possible[at][joins]
        if joins:
            yield from artists_in(facets, name)
        elif not _BACKING.fullmatch(name):
            yield name
        at += joins + 1


def _is_a_name(facets: Index, name: str) -> bool:
    return len(own_rows(facets, name)) > 0 or _has_epithet(facets, name)


def _has_epithet(facets: Index, name: str) -> bool:
    """True of "Tyler, The Creator", and not of "Drake, The Weeknd" if The Weeknd has tracks."""
    return (found := _EPITHET.fullmatch(name)) is not None and not len(own_rows(facets, found[1]))


def _is_joint(facets: Index, credit: str, names: tuple[str, ...]) -> bool:
    if _has_epithet(facets, credit):
        return False
    tracks = len(own_rows(facets, credit))
    known = {name: own for name in names if (own := len(own_rows(facets, name)))}

    def has_partners(name: str, least: int) -> bool:
        others = (one for one in _credits_with(facets, name) if credit not in one and one not in credit)
        return len(list(islice((one for one in others if len(own_rows(facets, one))), least))) == least

    # Someone who mostly records with others gains a track for each further partner after the first.
    return any(own > tracks or has_partners(name, tracks - own + 2) for name, own in known.items())


def _credits_with(facets: Index, name: str) -> Iterator[str]:
    """Edits may have left some of them with no tracks."""
    prefix = f"{_PART}{name}\t"
    for number in facets.labels.with_prefix(prefix).tolist():
        yield facets.labels[number].removeprefix(prefix)
