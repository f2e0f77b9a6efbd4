"""Tags that say what a listener thought of a track or did with it, and nothing of how it sounds."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.kernels.arrays import Mask

# One of these makes a whole tag a list of somebody's.
_LISTS = (
    r"fav(?:ou?rit\w*|e?s?)|loved|seen live|heard on|playlists?|wishlist|streamable|i own|i (?:love|like)"
)
# A tag that has only these words. "best of the 80s" and "cool jazz" have others.
_WORDS = """
    a about absolutely addictive again album albums all alltime amazing and artist artists ass at awesome
    awesomeness bad badass band bands beautiful beloved best brilliant buy by check collection cool cover
    covered covers damn damned download ever excellent fantastic first fucking genius good gorgeous great
    greatest guilty hear i in interesting is it its kick kickass library like liked likes list listen
    listened live love lovely loves lyrics masterpiece me memories mine misc miscellaneous mp3 music must my
    new nice of ok on other out own owned perfect perfection personal pleasure pleasures radio rated really
    repeat seen shit so song songs special spotify star stars stream stuff super tag test that the this time
    to top track tracks tune tunes underrated unknown version versions very want wonderful wow yeah yes
""".split()  # noqa: SIM905
# Ratings and years. Decades, such as "80s", are styles.
_NUMBERS = r"\d{1,2}|100|(?:19|20)\d\d"
_WORD, _GAP = f"(?:{'|'.join(_WORDS)}|{_NUMBERS})", r"[\s[:punct:]♥❤★]"
_PERSONAL = rf"\b(?:{_LISTS})\b|^{_GAP}*{_WORD}(?:{_GAP}+{_WORD})*{_GAP}*$|^[♥❤★*]+$"
# These are made of such words, and still name a kind of music.
_STYLES = r"^(?:love songs?|new music|library music|beautiful music|top 40)$"


def are_personal(tags: pa.Array) -> Mask:
    """For tags in their identity form."""
    matches = (pc.match_substring_regex(tags, pattern) for pattern in (_PERSONAL, _STYLES))
    return np.asarray(pc.and_not(*matches), np.bool_)
