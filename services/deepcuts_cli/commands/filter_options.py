"""The options that say which tracks `deepcuts recommend` and `deepcuts search` may list."""

from collections.abc import Iterable
from typing import Annotated

from deepcuts import ArtistKey, Attribute, Filter, limits
from deepcuts_cli.options import option, pairs
from deepcuts_cli.output import complain

Many = list[str] | None

Language = Annotated[Many, option("--language", "Only songs in this language.")]
WithTag = Annotated[Many, option("--with-tag", "Only tracks with this tag or genre.")]
WithoutTag = Annotated[Many, option("--without-tag", "No tracks with this tag or genre.")]
WithAttribute = Annotated[
    Many, option("--attribute", "Only tracks with this attribute.", metavar="NAME=VALUE")
]
WithoutAttribute = Annotated[Many, option("--without-attribute", "No tracks with it.", metavar="NAME=VALUE")]
WithoutArtist = Annotated[Many, option("--without-artist", "No tracks that credit this artist.")]
MinYear = Annotated[int, option("--min-year", "Only tracks from this year on.", min=0, max=limits.YEAR)]
MaxYear = Annotated[int, option("--max-year", "Only tracks up to this year.", min=0, max=limits.YEAR)]
ReleasedSince = Annotated[
    str, option("--released-since", "Only tracks released on or after this day.", metavar="YYYY-MM-DD")
]


def filter_of(
    language: Many,
    with_tag: Many,
    without_tag: Many,
    attribute: Many,
    without_attribute: Many,
    without_artist: Many,
    min_year: int,
    max_year: int,
    released_since: str,
) -> Filter:
    return Filter(
        languages=language,
        tags=with_tag,
        exclude_tags=without_tag,
        attributes=_attributes("--attribute", attribute),
        exclude_attributes=_attributes("--without-attribute", without_attribute),
        exclude_artists=[ArtistKey(name=name) for name in without_artist or ()],
        min_year=min_year,
        max_year=max_year,
        released_since=released_since,
    )


def _attributes(flag: str, given: Many) -> list[Attribute]:
    return [Attribute(name=name, value=value) for name, value in pairs(flag, given, "territory=SE")]


def report_unknown(attributes: Iterable[str]) -> None:
    for name in attributes:
        complain(f"No track has an attribute named {name!r}.")
