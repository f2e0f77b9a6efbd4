"""Knows a track by its artist and title, where a file gives it no id."""

import hashlib
import re
from unicodedata import normalize

# Also valid in Arrow.
MADE_ID = r"^made-[0-9a-f]{20}$"

# Stores hold made ids, so these two never change, and `made_id` uses no rule from another file.
_TYPOGRAPHY = str.maketrans("‐‑‒–—―−‘’“”", "-------''\"\"")
_ON_MANY_ALBUMS = re.compile(
    r"[(\[]?(?:[ivx]+\. |\d+\. )?(?:intro|introduction|outro|interlude|intermission|skit|untitled|prelude|overture"
    r"|prologue|epilogue|finale|reprise|(?:hidden |bonus )?track|main titles?|end credits"
    r"|(?:allegro|allegretto|andante|andantino|adagio|largo|larghetto|lento|moderato|presto|vivace|scherzo"
    r"|menuetto|rondo)(?: (?:ma|non|troppo|molto|assai|con|brio|moto|moderato|vivace|cantabile))*) ?\d*[)\]]?"
)


def made_id(artist: str, title: str, album: str = "") -> str:
    """The id of a track that has none. Pass the album if there is one: it tells an artist's Intros apart."""
    artist, title, album = (
        " ".join(normalize("NFKC", text).casefold().translate(_TYPOGRAPHY).split())
        for text in (artist, title, album)
    )
    name = "\n".join((artist, title, album if _ON_MANY_ALBUMS.fullmatch(title) else ""))
    return f"made-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:20]}"
