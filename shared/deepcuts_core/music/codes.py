"""Language and country codes, from the ways in which people write them."""

import re
from collections.abc import Collection
from functools import cache, lru_cache

from deepcuts_core.music.text import fold

UNDETERMINED = "und"

# Withdrawn codes, and everyday names that ISO 639 and ISO 3166 do not list.
_LANGUAGE_ALIASES = {
    "iw": "he", "in": "id", "ji": "yi", "jw": "jv", "mo": "ro",
    "instrumental": "zxx", "no lyrics": "zxx", "unknown": "und", "multilingual": "mul",
    "greek": "el", "farsi": "fa", "punjabi": "pa", "pashto": "ps", "slovene": "sl", "flemish": "nl-BE",
    "mandarin": "zh", "cantonese": "yue", "brazilian portuguese": "pt-BR", "castilian": "es",
    "deutsch": "de", "francais": "fr", "espanol": "es", "italiano": "it", "portugues": "pt",
    "nederlands": "nl", "svenska": "sv", "norsk": "no", "dansk": "da", "suomi": "fi", "polski": "pl",
    "turkce": "tr", "русскии": "ru", "日本語": "ja", "中文": "zh", "한국어": "ko",
}  # fmt: skip
_COUNTRY_ALIASES = {
    "uk": "GB", "great britain": "GB", "britain": "GB", "england": "GB", "scotland": "GB", "wales": "GB",
    "russia": "RU", "turkey": "TR", "korea": "KR", "holland": "NL", "ivory coast": "CI", "uae": "AE",
    "palestine": "PS", "macedonia": "MK", "brunei": "BN", "cape verde": "CV", "macau": "MO",
    "kosovo": "XK", "xk": "XK",
}  # fmt: skip
_TAG = re.compile(
    r"(?P<language>[a-z]{2,3})(?:-(?P<script>[a-z]{4}))?(?:-(?P<region>[a-z]{2}|[0-9]{3}))?"
    r"(?P<variants>(?:-(?:[a-z0-9]{5,8}|[0-9][a-z0-9]{3}))*)"
)
# Macrolanguages whose members are national or written standards of one language, unlike those of Chinese.
_UMBRELLAS = ("no", "sh")
# The Unicode CLDR prefers the codes on the left, and language detectors those on the right.
_USUAL = {"nb": "no", "fil": "tl"}
_NAME_AND_PLACE = re.compile(r"(.+?) ?\((.+)\)")


@lru_cache(maxsize=4096)
def language_code(text: str) -> str | None:
    """The BCP 47 code for a code or a name: `ger`, `deu` and `German` give `de`. None if there is none."""
    key = fold(text).replace("_", "-").removesuffix(".")
    if code := _languages().get(key):
        return code
    if (tag := _TAG.fullmatch(key)) and (code := _languages().get(tag["language"])):
        parts = (code, (tag["script"] or "").title(), (tag["region"] or "").upper())
        return "-".join(filter(None, parts)) + tag["variants"]
    if named := _NAME_AND_PLACE.fullmatch(key):
        code, country = _languages().get(named[1]), country_code(named[2])
        if code and country:
            return f"{code.partition('-')[0]}-{country}"
    return _rare_tag(key)


def usual_code(code: str) -> str:
    """One code for all that name the same language, with no region: `cmn-Hans` gives `zh`, and `nb` `no`."""
    language = code.partition("-")[0]
    return _usual_codes().get(language, language)


@lru_cache(maxsize=4096)
def equivalent_codes(code: str) -> tuple[str, ...]:
    """A code from `language_code`, and then the others that a filter for it matches, with its region.

    `sh` matches `hr` and `sr`, and each of those matches `sh`, but not the other.
    """
    from langcodes.data_dicts import MACROLANGUAGES

    language, dash, rest = code.partition("-")
    usual = usual_code(language)
    same = {usual, *(other for other, its in _usual_codes().items() if its == usual)}
    if language in _UMBRELLAS:
        same |= {member for member, umbrella in MACROLANGUAGES.items() if umbrella == language}
    elif MACROLANGUAGES.get(language) in _UMBRELLAS:
        same.add(MACROLANGUAGES[language])
    return code, *(other + dash + rest for other in sorted(same - {language}))


def code_among(code: str, in_use: Collection[str]) -> str:
    """The code itself if it is in use, or else an equivalent one that is. Failing that, itself."""
    return next((one for one in equivalent_codes(code) if one in in_use), code)


def country_code(text: str) -> str | None:
    """The ISO 3166 two-letter code for a code or a name: `swe` and `Sweden` give `SE`."""
    return _countries().get(fold(text).replace(".", "").replace(" & ", " and ").removeprefix("the "))


def _rare_tag(text: str) -> str | None:
    """A valid tag of a rarer form, such as `zh-yue`, `no-bok` or `en-x-scouse`, in its preferred spelling."""
    import langcodes
    from langcodes.data_dicts import MACROLANGUAGES

    if text.startswith("x-") or not langcodes.tag_is_valid(text):
        return None
    tag = langcodes.Language.get(text)
    if not tag.extlangs:
        return tag.to_tag()
    # The library takes any three letters for a member of the first language, as in `en-usa`.
    is_member = tag.language in ("sgn", MACROLANGUAGES.get(tag.extlangs[0]))
    return language_code(text.partition("-")[2]) if is_member else None


@cache
def _usual_codes() -> dict[str, str]:
    from langcodes.data_dicts import LANGUAGE_REPLACEMENTS, NORMALIZED_MACROLANGUAGES

    # The others are spellings that are never stored (`deu`), or narrow the meaning (`sh` to `sr-Latn`).
    preferred = {old: new for old, new in LANGUAGE_REPLACEMENTS.items() if len(old) == len(new) <= 3}
    return {
        old: _USUAL.get(new, new) for old, new in (preferred | NORMALIZED_MACROLANGUAGES).items()
    } | _USUAL


@cache
def _languages() -> dict[str, str]:
    import pycountry

    names: dict[str, str] = {}
    codes: dict[str, str] = {}
    # Widely spoken languages have two-letter codes. They come last, so they win a shared name.
    for language in sorted(map(dict, pycountry.languages), key=lambda fields: "alpha_2" in fields):
        code = language.get("alpha_2", language["alpha_3"])
        codes |= {language[key]: code for key in ("alpha_2", "alpha_3", "bibliographic") if key in language}
        for name in filter(None, (language["name"], language.get("common_name"))):
            names[fold(name)] = code
            if "alpha_2" in language:
                names[fold(name.partition(" (")[0])] = code
    # Two letters are always a code, although small languages are called "En" and "Ak".
    return {name: code for name, code in names.items() if len(name) > 2} | codes | _LANGUAGE_ALIASES


@cache
def _countries() -> dict[str, str]:
    import pycountry

    return {
        fold(country[key]).replace(".", "").removeprefix("the "): country["alpha_2"]
        for country in map(dict, pycountry.countries)
        for key in ("official_name", "common_name", "name", "alpha_3", "alpha_2")
        if key in country
    } | _COUNTRY_ALIASES
