"""What labelled songs teach: how each language spells titles and names, and what it goes with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Ints, Singles, frozen, numbers
from deepcuts_language.methods.default import labels
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text import lexicon
from deepcuts_language.text.lookup import Entries, Lookup, letters_of, word_entries
from deepcuts_language.text.reading import Memo, Readers
from deepcuts_language.text.spelling import spelling_entries
from deepcuts_language.text.tokenising import artist_words, lyrics_words, title_words

TITLE_SEED, NAME_SEED = 3, 4
_COMMON_WORDS = 30_000
# Fields whose mere presence may say something. Their absence never does, since a caller may leave them out.
OPTIONAL = ("album", "genres")


@dataclass(frozen=True)
class Knowledge:
    # The catalogue's languages come first, and then the lexicon's others.
    languages: tuple[str, ...]
    # By language: its songs, those with each optional field, and its labels of each kind.
    sizes: Singles
    having: Singles
    totals: Singles
    lookup: Lookup
    common_words: list[str]

    @classmethod
    def learn(cls, languages: Sequence[str], songs: Sequence[Song], sung: Ints) -> "Knowledge":
        """`sung` gives each song's place in `languages`."""
        covered = set(map(lexicon.column, languages))
        names = (*languages, *(code for at, code in enumerate(lexicon.LANGUAGES) if at not in covered))
        pairs = list(zip(songs, sung.tolist(), strict=True))
        titles = [(title_words(text), at) for song, at in pairs for text in (song.title, song.album)]
        titles += [(lyrics_words(song.lyrics), at) for song, at in pairs if song.lyrics]
        pieces = _spellings(TITLE_SEED, titles)
        pieces += _spellings(NAME_SEED, [(artist_words(song.artist), at) for song, at in pairs])
        totals, texts = np.zeros((len(labels.KINDS), len(names)), np.float32), [[""] * len(labels.KINDS)]
        for language in range(len(names)):
            own = texts + [labels.label_texts(songs[at]) for at in np.flatnonzero(sung == language).tolist()]
            for kind, column in enumerate(zip(*own, strict=True)):
                letters = letters_of(list(column))
                pieces.append(word_entries(labels.FIRST_SEED + kind, letters, np.ones(len(own)), language))
                totals[kind, language] = pieces[-1].values.sum()
        uses = Counter(" ".join(text for text, _ in titles).split())
        common = [word for word, _ in uses.most_common(_COMMON_WORDS)]
        sizes = np.bincount(sung, minlength=len(names)).astype(np.float32)
        has = [[bool(getattr(song, field)) for song in songs] for field in OPTIONAL]
        having = np.array([np.bincount(sung, own, len(names)) for own in has], np.float32)
        return cls(names, frozen(sizes), frozen(having), frozen(totals), Lookup.of(pieces), common)

    @classmethod
    def load(cls, parts: Tables) -> "Knowledge":
        table = parts["languages"]
        totals = frozen(np.array([numbers(table[kind]) for kind in labels.KINDS]))
        having = frozen(np.array([numbers(table[f"with_{field}"]) for field in OPTIONAL]))
        languages = tuple(table["language"].to_pylist())
        return cls(
            languages,
            numbers(table["songs"]),
            having,
            totals,
            Lookup.load(parts["lookup"]),
            parts["words"]["word"].to_pylist(),
        )

    def parts(self) -> Tables:
        totals = dict(zip(labels.KINDS, self.totals, strict=True))
        totals |= {f"with_{field}": counts for field, counts in zip(OPTIONAL, self.having, strict=True)}
        languages = pa.table({"language": self.languages, "songs": self.sizes, **totals})
        words = pa.table({"word": pa.array(self.common_words, pa.string())})
        return {"languages": languages, "lookup": self.lookup.table(), "words": words}

    @cached_property
    def trained(self) -> tuple[str, ...]:
        return self.languages[: np.flatnonzero(self.sizes).max(initial=-1) + 1]

    @cached_property
    def readers(self) -> Readers:
        columns = frozen(np.array(list(map(lexicon.column, self.languages)), np.int32))
        return Readers(lexicon.lexicon(), self.lookup, columns)

    @cached_property
    def memo(self) -> Memo:
        return Memo.of(self.common_words, TITLE_SEED, self.readers)

    @cached_property
    def places(self) -> dict[str, int]:
        return {language: at for at, language in enumerate(self.languages)}


def _spellings(seed: int, texts: list[tuple[str, int]]) -> list[Entries]:
    """A text counts once however many songs have it, and is shared out among their languages."""
    uses = Counter(text for text, _ in texts)
    by_language: dict[int, dict[str, float]] = {}
    for (text, language), count in Counter(texts).items():
        by_language.setdefault(language, {})[text] = count / uses[text]
    return [
        spelling_entries(seed, letters_of(list(own)), np.array(list(own.values())), language)
        for language, own in by_language.items()
    ]
