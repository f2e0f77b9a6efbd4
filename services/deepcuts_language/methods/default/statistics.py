"""What is counted in the labelled songs, by language: character n-grams and categorical values."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Ints, Singles, frozen, numbers
from deepcuts_core.music.codes import usual_code
from deepcuts_language.methods.default.categorical import count_values
from deepcuts_language.methods.default.values import KINDS, LABEL_KINDS, NAMES, values_of
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text import detector, lexicon
from deepcuts_language.text.char_ngrams import ngram_entries
from deepcuts_language.text.lookup import Entries, Lookup, letters_of
from deepcuts_language.text.scoring import LanguageModels, WordCache, readings_of, score_alike
from deepcuts_language.text.tokenising import artist_key, artist_words, lyrics_words, title_words

TITLE_SEED, NAME_SEED = 3, 4
_COMMON_WORDS = 30_000
_PIECE = 2000
SMOOTHING = 0.03
# Fields whose mere presence may say something. Their absence never does, since a caller may leave them out.
OPTIONAL = ("album", "genres")


@dataclass(frozen=True)
class LanguageStatistics:
    # The catalogue's languages come first, and then the lexicon's others.
    languages: tuple[str, ...]
    # By language: its code in the detector, and its list in the lexicon or -1.
    detected_as: tuple[str, ...]
    columns: Ints
    # By language: its songs, those with each optional field, and its categorical values of each kind.
    song_counts: Singles
    field_counts: Singles
    totals: Singles
    lookup: Lookup
    common_words: list[str]

    @classmethod
    def untrained(cls, languages: Sequence[str]) -> "LanguageStatistics":
        """These languages and the lexicon's others, with no song counted."""
        covered = {lexicon.column(usual_code(code)) for code in languages}
        names = (*languages, *(code for code in lexicon.LANGUAGES if lexicon.column(code) not in covered))
        # The detector has two-letter codes wherever there are any.
        detected_as = tuple(usual if len(usual := usual_code(code)) == 2 else code for code in names)
        no_values = np.empty(0, np.float32)
        nothing = Entries(np.empty(0, np.uint32), np.empty(0, np.uint16), no_values, no_values)
        return cls(
            names,
            detected_as,
            frozen(np.array(list(map(lexicon.column, detected_as)), np.int32)),
            frozen(np.zeros(len(names), np.float32)),
            frozen(np.zeros((len(OPTIONAL), len(names)), np.float32)),
            frozen(np.zeros((0, len(names)), np.float32)),
            Lookup.of([nothing]),
            [],
        )

    @classmethod
    def fit(cls, languages: Sequence[str], songs: Sequence[Song], targets: Ints) -> "LanguageStatistics":
        """`targets` gives each song's index in `languages`."""
        blank = cls.untrained(languages)
        names, columns = blank.languages, blank.columns
        pairs = list(zip(songs, targets.tolist(), strict=True))
        titles = [(title_words(text), at) for song, at in pairs for text in (song.title, song.album)]
        titles += [(lyrics_words(song.lyrics), at) for song, at in pairs if song.lyrics]
        pieces = _ngram_models(TITLE_SEED, titles)
        pieces += _ngram_models(NAME_SEED, [(artist_words(song.artist), at) for song, at in pairs])
        uses = Counter(" ".join(text for text, _ in titles).split())
        common = [word for word, _ in uses.most_common(_COMMON_WORDS)]
        # Readings come from the word lists alone.
        no_ngrams = Lookup.of(_ngram_models(TITLE_SEED, [("", 0)]))
        readings = _readings(songs, LanguageModels(lexicon.lexicon(), no_ngrams, columns))
        numbered: dict[str | int, int] = {}
        keys = (artist_key(song.artist) or at for at, song in enumerate(songs))
        artists = np.array([numbered.setdefault(key, len(numbered)) for key in keys], np.int32)
        totals = np.zeros((len(KINDS), len(names)), np.float32)
        for language in range(len(names)):
            own = np.flatnonzero(targets == language)
            values = values_of([songs[at] for at in own.tolist()], readings[own])
            entries, totals[:, language] = count_values(values, artists[own], language)
            pieces.append(entries)
        song_counts = np.bincount(targets, minlength=len(names)).astype(np.float32)
        has = [[bool(getattr(song, field)) for song in songs] for field in OPTIONAL]
        field_counts = np.array([np.bincount(targets, marks, len(names)) for marks in has], np.float32)
        return cls(
            names,
            blank.detected_as,
            columns,
            frozen(song_counts),
            frozen(field_counts),
            frozen(totals),
            Lookup.of(pieces),
            common,
        )

    @classmethod
    def load(cls, parts: Tables) -> "LanguageStatistics":
        table = parts["languages"]
        kinds = KINDS if KINDS[-1] in table.column_names else LABEL_KINDS
        totals = frozen(np.array([numbers(table[kind]) for kind in kinds]))
        field_counts = frozen(np.array([numbers(table[f"with_{field}"]) for field in OPTIONAL]))
        languages = tuple(table["language"].to_pylist())
        if "list" in table.column_names:
            detected_as, columns = tuple(table["detected_as"].to_pylist()), table["list"].to_pylist()
        else:
            # A model of format 1 was trained on these inputs.
            detected_as, columns = languages, [lexicon.column(code, both_scripts=False) for code in languages]
        return cls(
            languages,
            detected_as,
            frozen(np.array(columns, np.int32)),
            numbers(table["songs"]),
            field_counts,
            totals,
            Lookup.load(parts["lookup"]),
            parts["words"]["word"].to_pylist(),
        )

    def parts(self) -> Tables:
        totals = dict(zip(KINDS, self.totals, strict=False))
        totals |= {f"with_{field}": counts for field, counts in zip(OPTIONAL, self.field_counts, strict=True)}
        codes = {"language": self.languages, "detected_as": self.detected_as, "list": self.columns}
        languages = pa.table({**codes, "songs": self.song_counts, **totals})
        words = pa.table({"word": pa.array(self.common_words, pa.string())})
        return {"languages": languages, "lookup": self.lookup.table(), "words": words}

    @cached_property
    def trained(self) -> tuple[str, ...]:
        return self.languages[: np.flatnonzero(self.song_counts).max(initial=-1) + 1]

    @cached_property
    def models(self) -> LanguageModels:
        return LanguageModels(lexicon.lexicon(), self.lookup, self.columns)

    @cached_property
    def word_cache(self) -> WordCache:
        cache = WordCache(self.models)
        cache.add(self.common_words, TITLE_SEED)
        return cache

    @cached_property
    def detected_places(self) -> Ints:
        """For each of the detector's languages: its place in `languages`, or the one after the last."""
        places = {language: at for at, language in enumerate(self.detected_as)}
        return frozen(
            np.array([places.get(code, len(self.columns)) for code in detector.LANGUAGES], np.int32)
        )

    @cached_property
    def log_shares(self) -> Singles:
        """By language: the share of its songs with each optional field, and then its share of all songs."""
        songs = self.song_counts.astype(np.float64)
        presence = SMOOTHING + (self.field_counts + 1) / (songs + 2)
        return frozen(np.log(np.vstack([presence, (songs + 1) / (songs.sum() + 1)])).astype(np.float32))


def names_of(song: Song) -> list[str]:
    title, album = title_words(song.title), title_words(song.album)
    # A single is named after its song, and says nothing more.
    return [title, album * (album != title), artist_words(song.artist)]


def _readings(songs: Sequence[Song], models: LanguageModels) -> Ints:
    """By song and name."""
    places: dict[str, int] = {}
    names = [places.setdefault(name, len(places)) for song in songs for name in names_of(song)]
    texts, found = list(places), np.empty(len(places), np.int32)
    cache = WordCache(models)
    for start in range(0, len(texts), _PIECE):
        scores = score_alike(texts[start : start + _PIECE], TITLE_SEED, cache)
        found[start : start + _PIECE] = readings_of(scores, 1, 1).ravel()
    return found[names].reshape(-1, NAMES)


def _ngram_models(seed: int, texts: list[tuple[str, int]]) -> list[Entries]:
    """A text counts once however many songs have it, and is shared out among their languages."""
    uses = Counter(text for text, _ in texts)
    by_language: dict[int, dict[str, float]] = {}
    for (text, language), count in Counter(texts).items():
        by_language.setdefault(language, {})[text] = count / uses[text]
    return [
        ngram_entries(seed, letters_of(list(own)), np.array(list(own.values())), language)
        for language, own in by_language.items()
    ]
