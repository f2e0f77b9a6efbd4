"""Which titles are versions of one song."""

import re

from deepcuts_core.music import title_words
from deepcuts_core.music.credits import TITLE_CREDIT
from deepcuts_core.music.text import fold

_ASIDE = re.compile(r"\(([^()]*)\)|\[([^\[\]]*)\]| [-–—] ([^(\[]*)")
# Every title with an aside or a credit passes this quicker test.
_MAY_HAVE_ASIDE = re.compile(r"[(\[–—-]|feat|ft\.")
_BRACKETED = re.compile(
    r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|【[^【】]*】|<[^<>]*>|[~〜][^~〜]+[~〜]| -[^ -][^-]*-(?!\S)"
)
_DASH = re.compile(r" (?:--?|\||//) ")
_NOT_A_LETTER = re.compile(r"[\s!-/:-@\[-`{-~]+")


def without_asides(title: str) -> str:
    """The title in lower case, without its credits and the commonest marks of a version.

    Trained language models must go on seeing what they were trained on, so its results must not change.
    """
    if not _MAY_HAVE_ASIDE.search(title := title.lower()):
        return title

    def without_version(aside: re.Match[str]) -> str:
        text = (aside[1] or aside[2] or aside[3] or "").strip()
        return (
            " ".join(title_words.PART.findall(text)) if title_words.COMMON_VERSION.search(text) else aside[0]
        )

    return _ASIDE.sub(without_version, TITLE_CREDIT.sub("", title))


def _without_bracketed_version(aside: re.Match[str]) -> str:
    text = aside[0].strip()[1:-1].strip()
    return f" {_movements(text)}" if title_words.VERSION.search(text) else aside[0]


def _movements(version: str) -> str:
    return " ".join(title_words.MOVEMENT.findall(version))


def plain_title(folded: str) -> str:
    """A folded title without its credits and what marks it as a version. Its part or movement stays."""
    title = _BRACKETED.sub(_without_bracketed_version, TITLE_CREDIT.sub("", folded))
    kept, *others = _DASH.split(title)
    is_version = False
    for text in map(str.strip, others):
        # What follows "- Live" says where and when.
        is_version = is_version or bool(title_words.VERSION.search(text))
        kept += f" {_movements(text) if is_version else text}"
        is_version = is_version and not title_words.WORK_VERSION.fullmatch(text)
    return title_words.BARE_VERSION.sub("", " ".join(kept.split()))


def has_plain_title(folded: str, plain: str) -> bool:
    """Most titles are ruled out by their first word, which `plain_title` keeps."""
    first = folded.partition(" ")[0]
    return (plain.startswith(first) or not first.isalnum()) and plain_title(folded) == plain


def song_title(title: str) -> str:
    """What the titles of a song's live, remastered and re-released versions have in common."""
    folded = fold(title)
    return _letters(plain_title(folded)) or folded


def song_name(title: str, album: str) -> str:
    """What one artist's versions of a song have in common. Blank if the title and album cannot tell."""
    folded = fold(title)
    plain = plain_title(folded)
    if not (generic := title_words.GENERIC.fullmatch(plain)):
        return _letters(plain) or folded
    # One album may hold several Allegros, or the themes from several films.
    if generic["movement"] or not album.strip():
        return ""
    return "\n".join((_letters(plain), song_title(album), *map(_letters, title_words.SOURCE.findall(folded))))


def song_initial(folded: str) -> str:
    """The first character of a folded title's `song_name` on any album, unless that is blank."""
    first = folded[:1]
    # Credits and marks of a version start with a space or with punctuation.
    return first if first.isalnum() else (_letters(plain_title(folded)) or folded)[:1]


def _letters(title: str) -> str:
    letters = title.replace(" ", "")
    return letters if letters.isalnum() else _NOT_A_LETTER.sub("", letters.replace("&", "and"))
