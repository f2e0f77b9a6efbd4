"""Who is credited on a track."""

import re
from functools import lru_cache

from deepcuts_core.music.text import fold

# A cheap test, also valid in Arrow, that every title with a credit passes.
MAY_CREDIT = r"(?i)feat|ft|w/|with|[^\x00-\x7f]"

_FEATURING = r"(?:feat\b\.?|featuring\b|ft\b\.?|w/)"
# In "Little Feat feat. Bonnie Raitt", only the second is a separator.
_BEFORE_GUESTS = re.compile(rf" [(\[]?{_FEATURING}(?! [(\[]?{_FEATURING}) ?(?=\S)")
_IN_A_LIST = re.compile(r" vs\b\.? | / | ?; ?")
_BETWEEN_ARTISTS = re.compile(f"{_BEFORE_GUESTS.pattern}|{_IN_A_LIST.pattern}", re.IGNORECASE)
# These stand between artists, but also within "Simon & Garfunkel", "AC/DC" and "Sleeping with Sirens".
# The X of "Lil Nas X & Bob" and the commas of "10,000 Maniacs" and "Hank Williams, Jr." are never joins.
_JOIN = re.compile(
    r",? (?:&|and|with|\+|x(?! (?:&|and|with|x) )) | ?[、×] ?| [|•·] |/|(?<![ -~])&|&(?![ -~])"
    r"|,(?!\d{3}| ?(?:[js]r|ii+|inc|the)\.?(?:$|,| &| and )) ?",
    re.IGNORECASE,
)
# Most names fail this quicker test, which Arrow can run too.
MAY_JOIN = re.compile("[,&+/、×|•·]| (?:and|with|x) ", re.IGNORECASE)
# A name holds at most this many joins, as "Dave Dee, Dozy, Beaky, Mick & Tich" does.
_MOST_JOINS = 4
# A credit past either limit stays whole, since the index would repeat it for each possible name.
_MOST_PARTS, _LONGEST_CREDIT = 25, 600
# "I'm in Love (With You)" and "A Feat of Clay" credit nobody.
_NOBODY = r"(?! (?:you|u|me|him|her|it|us|them|my|your|of)\b)"
TITLE_CREDIT = re.compile(
    rf"[(\[](?:{_FEATURING}|(?:duet )?with\b{_NOBODY}) ?([^)\]]+)[)\]]"
    rf"| (?:- )?(?:feat\.|feat\b{_NOBODY}|featuring\b|ft\.) ?(?![ .])((?:(?! - )[^()\[\]])+)"
)
_BETWEEN_GUESTS = re.compile(r", ?| & | and | x (?!& |and |x )| ?[、×] ?")
# What players and shops write where they have no artist.
_PLACEHOLDER = re.compile(
    r"[(\[<]?(?:various(?: artists?)?|v[./]? ?a\.?|unknown(?: artists?)?|artist unknown|no artist|n/a"
    r"|verschiedene(?: interpreten| kunstler)?|diverse(?: interpreten| artiesten| artister)|blandade artister"
    r"|unbekannt(?:er (?:interpret|kunstler))?|varios(?: artistas| interpretes)?|artistas varios"
    r"|(?:artista |interprete )?(?:desconocido|desconhecido|sconosciuto)|artisti vari|aa\.? ?vv\.?"
    r"|artistes (?:divers|varies)|multi-interpretes|(?:artiste|interprete) inconnu|onbekende artiest"
    r"|various composers|rozni wykonawcy|nieznany wykonawca|eri esittajia|cesitli sanatcilar|okand artist"
    r"|(?:разные|различные) исполнители|неизвестныи исполнитель|群星|未知(?:艺术家|歌手|藝人)"
    r"|ヴァリアス・?アーティスト|不明なアーティスト|여러 아티스트)[)\]>]?"
)


@lru_cache(maxsize=2**15)
def _artists(artist: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The main artists, and the guests."""
    folded = fold(artist)
    if not _BETWEEN_ARTISTS.search(folded):
        return (folded,) if folded and not _PLACEHOLDER.fullmatch(folded) else (), ()
    main, *featured = _BEFORE_GUESTS.split(folded)
    names = (name for name in _IN_A_LIST.split(main) if name and not _PLACEHOLDER.fullmatch(name))
    guests = (
        guest for text in featured for name in _IN_A_LIST.split(text) for guest in _guests(name.rstrip(")]"))
    )
    return tuple(dict.fromkeys(names)), tuple(guests)


def _guests(text: str) -> list[str]:
    """The whole text too, since a guest may be "Earth, Wind & Fire"."""
    names = map(str.strip, (text, *_BETWEEN_GUESTS.split(text)))
    return [name for name in names if not _PLACEHOLDER.fullmatch(name)]


def main_artists(artist: str) -> tuple[str, ...]:
    """The folded names before any "feat.". A joint credit such as "Ann & Bob" is one name here."""
    return _artists(artist)[0]


def credits(artist: str, title: str = "") -> tuple[str, ...]:
    """Folded names, the lead artist first. The lead is blank if the artist is, or is a placeholder."""
    main, guests = _artists(artist)
    lead, *others = (*(main or ("",)), *guests)
    for bracketed, bare in TITLE_CREDIT.findall(fold(title)):
        others += _guests(bracketed or bare)
    return tuple(dict.fromkeys((lead, *filter(None, others)))) if others else (lead,)


def lead_id(artist: str, artist_id: str) -> str:
    """Blank for the id that some databases give to "Various Artists"."""
    return artist_id if artist_id and (main_artists(artist) or not artist.strip()) else ""


def possible_names(credit: str) -> list[list[str]]:
    """For each part of a joint credit, the names that may start there, from the part alone to the longest.

    It is empty for a credit with no join.
    """
    joins = list(_JOIN.finditer(credit)) if MAY_JOIN.search(credit) else []
    if not 0 < len(joins) < _MOST_PARTS or len(credit) > _LONGEST_CREDIT:
        return []
    starts, stops = [0, *(join.end() for join in joins)], [*(join.start() for join in joins), len(credit)]
    return [
        [name for stop in stops[at : at + _MOST_JOINS + 1] if (name := credit[start:stop]) != credit]
        for at, start in enumerate(starts)
    ]


def lead_as_written(artist: str) -> str:
    return _BETWEEN_ARTISTS.split(artist)[0]


def as_written(name: str, artist: str) -> str:
    """How a credit spells one of its folded names."""
    listed = _BETWEEN_ARTISTS.split(artist)
    parts = (part for credit in listed for parts in possible_names(credit) for part in parts)
    return next((one for one in (*listed, *parts) if fold(one) == name), listed[0])
