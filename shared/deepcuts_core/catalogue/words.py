"""The words by which search finds a track, and each one's term weight (BM25F), called its strength."""

import re
import unicodedata
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from deepcuts_core.catalogue.index import Entries, Strengths
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.tag_tracks import term_frequencies
from deepcuts_core.catalogue.track import Track
from deepcuts_core.kernels.arrays import Floats, Ints, coded, encode, numbers, owners, starts_of, texts, whole
from deepcuts_core.music.text import fold


class Field(NamedTuple):
    boost: float
    # Fixed, not measured, so that a track's entries depend on that track alone.
    average_length: float


FIELDS = {
    "title": Field(2.0, 3),
    "artist": Field(3.0, 2),
    "album": Field(1.0, 3),
    "tag": Field(1.0, 2),
    "text": Field(0.3, 150),
}
K1 = 1.2
B = 0.75
# Of two equal matches, the better tagged track is the better known one, and the better seed.
MOST_TAG_BONUS = 0.1
TAGS_FOR_FULL_BONUS = 100
# A tag of weight 0 can still be found.
LEAST_TAG_SHARE = 0.05
FULL_STRENGTH = 255
# A whole title or artist is a label too, which starts with a space. No word does.
NAME_COLUMNS = ("title", "artist")
NAME_START = " "
# Tracks are weighted this many at a time, since the working arrays far outweigh the entries.
_BLOCK_TRACKS = 2**17

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, where spaces do not mark every word.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]+)"
)
# As in "Portishead - Glory Box". Other signs, such as !!!, can be a name.
_SEPARATORS = frozenset("-–—/|:;,&+·")
_PUNCTUATION = re.compile("[\x00-/:-@\\[-`{-\xbf\u2000-\u206f\u3001\u3002\u30fb]+")


def name_key(name: str) -> str:
    """A title or an artist without case, accents, spaces or punctuation, however it was typed."""
    folded = fold(name)
    return _PUNCTUATION.sub("", folded.replace("&", "and")) or folded


def name_label(column: str, key: str) -> str:
    return f"{NAME_START}{key} {column[0]}"


def _pieces(token: str) -> list[str]:
    if token.isalnum():
        return [token]
    return "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in token).split()


def _spaced_words(token: str) -> list[str]:
    pieces = _pieces(token)
    if len(pieces) < 2:
        return pieces
    # People type AC/DC as "ac dc" or "acdc", and I'm as "im".
    return [piece for piece in pieces if len(piece) > 1] + ["".join(pieces)]


def words(text: str, *, indexing: bool = False) -> list[str]:
    """Scripts without spaces give pairs of characters. An index gets the single characters too."""
    found: list[str] = []
    for token in fold(text).split():
        before = len(found)
        for at, run in enumerate((token,) if token.isascii() else _UNSPACED.split(token)):
            if at % 2 == 0:
                found += _spaced_words(run)
                continue
            found += map("".join, pairwise(run))
            if indexing or len(run) == 1:
                found += run
        if len(found) == before:
            found.append(token)  # A band may be called !!!.
    return found


def required_words(query: str) -> list[tuple[str, ...]]:
    """The words that a track needs in order to have the whole query, each in the forms that will do."""
    return list(dict.fromkeys(forms for token in _tokens(query) for forms in _forms(token)))


def _tokens(query: str) -> list[str]:
    tokens = fold(query).split()
    return [token for token in tokens if token not in _SEPARATORS] or tokens


def _forms(token: str) -> list[tuple[str, ...]]:
    """`jay-z` needs `jayz`, or else both `jay` and `z`."""
    pieces = _pieces(token)
    if len(pieces) < 2 or _UNSPACED.search(token):
        return [(word,) for word in words(token)]
    return [(piece, "".join(pieces)) for piece in pieces]


def has_every_word(track: Track, query: str) -> bool:
    """Whether the track's title, artist, album and tags have the query's words between them.

    Long lyrics hold most common words by chance. So they count only if the query quotes them, with the
    missing words in one phrase. A single word is no quotation, unless it is the whole query.
    """
    fields = (track.title, track.artist, track.album, *(tag for tag, _ in track.tags))
    present, tokens = set(words(" ".join(fields), indexing=True)), _tokens(query)
    missing = [at for at, token in enumerate(tokens) if any(map(present.isdisjoint, _forms(token)))]
    if not missing or not track.lyrics:
        return not missing
    start, stop = missing[0], missing[-1] + 1
    quotations = [tokens[start:stop]]
    if stop - start == 1 < len(tokens):
        quotations = [tokens[at : at + 2] for at in (start - 1, start) if 0 <= at < len(tokens) - 1]
    lyrics = _phrase(track.lyrics)
    return any(_phrase(" ".join(quotation)) in lyrics for quotation in quotations)


def _phrase(text: str) -> str:
    """Without punctuation, and with a space around each word, or each character where words have none."""
    text = " ".join("".join(_pieces(token)) or token for token in _tokens(text))
    spaced = _UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", text)
    return f" {' '.join(spaced.split())} "


def _counts(codes: Ints, lengths: Ints | list[int], width: int) -> sparse.csr_array:
    starts = starts_of(np.asarray(lengths))
    return sparse.csr_array((np.ones(len(codes), np.float32), codes, starts), shape=(len(lengths), width))


def _word_counts(phrases: pa.Array) -> tuple[sparse.csr_array, Ints, pa.Array]:
    """A phrase-by-word matrix, each phrase's length, and the words. Python sees each distinct token once."""
    split = pc.utf8_split_whitespace(phrases)
    token_codes, tokens = encode(split.flatten())
    token_words = [words(token, indexing=True) for token in tokens.to_pylist()]
    word_codes, vocabulary = encode(texts(chain.from_iterable(token_words)))
    lengths = numbers(pc.list_value_length(split))
    by_token = _counts(word_codes, list(map(len, token_words)), len(vocabulary))
    return _counts(token_codes, lengths, len(tokens)) @ by_token, lengths, vocabulary


def word_entries(tables: Tables) -> Entries:
    """Every track's words and names. Other tables name a track by its row in `tracks`, in that order."""
    parts = [_weighted_words(tables), *(_names(tables["tracks"], column) for column in NAME_COLUMNS)]
    labels, tracks, strengths = zip(*parts, strict=True)
    return Entries(coded(*encode(*labels)), np.concatenate(tracks), np.concatenate(strengths))


def _names(tracks: pa.Table, column: str) -> Entries:
    codes, names = encode(tracks[column])
    keys = list(map(name_key, names.to_pylist()))
    rows = np.flatnonzero(np.fromiter(map(bool, keys), np.bool_, len(keys))[codes]).astype(np.int32)
    labels = coded(codes[rows], texts(name_label(column, key) for key in keys))
    return Entries(labels, rows, np.full(len(rows), FULL_STRENGTH, np.uint8))


def _weighted_words(tables: Tables) -> Entries:
    tracks, tags, lyrics = tables["tracks"], tables["tags"], tables["lyrics"]
    every_track = np.arange(len(tracks), dtype=np.int32)
    tag_tracks = numbers(whole(tags["track_id"]).indices)
    tag_counts = np.bincount(tag_tracks, minlength=len(tracks))
    tag_shares = np.maximum(
        term_frequencies(starts_of(tag_counts), numbers(tags["weight"])) / 100, LEAST_TAG_SHARE
    )
    uses: list[tuple[pa.Table, str, Ints, Floats | None]] = [
        (tracks, "title", every_track, None),
        (tracks, "artist", every_track, None),
        (tracks, "album", every_track, None),
        (tags, "tag", tag_tracks, tag_shares),
        (lyrics, "text", numbers(whole(lyrics["track_id"]).indices), None),
    ]
    phrase_codes, phrases = encode(*(table[column] for table, column, _, _ in uses))
    by_phrase, lengths, vocabulary = _word_counts(phrases)
    by_use = np.split(phrase_codes, np.cumsum([len(rows) for _, _, rows, _ in uses[:-1]]))
    tag_bonus = np.minimum(np.log1p(tag_counts) / np.log1p(TAGS_FOR_FULL_BONUS), 1)
    scale = (FULL_STRENGTH * (1 + MOST_TAG_BONUS * tag_bonus) / (1 + MOST_TAG_BONUS)).astype(np.float32)

    def phrase_weights(first: int) -> sparse.csr_array:
        """By track of the block that starts there, and by phrase."""
        pieces = []
        for (_, column, rows, shares), codes in zip(uses, by_use, strict=True):
            own = slice(*rows.searchsorted(np.array([first, first + _BLOCK_TRACKS], np.int32)))
            share = 1.0 if shares is None else shares[own]
            relative_lengths = lengths[codes[own]] / FIELDS[column].average_length
            weights = FIELDS[column].boost * share / (1 - B + B * relative_lengths)
            pieces.append((weights.astype(np.float32), rows[own] - first, codes[own]))
        weights, rows, codes = map(np.concatenate, zip(*pieces, strict=True))
        size = min(_BLOCK_TRACKS, len(tracks) - first)
        return sparse.csr_array((weights, (rows, codes)), shape=(size, len(phrases)))

    def block(first: int) -> tuple[Ints, Ints, Strengths]:
        by_track = phrase_weights(first) @ by_phrase
        rows = owners(np.diff(by_track.indptr)) + first
        strengths = np.ceil(scale[rows] * by_track.data / (by_track.data + K1)).clip(1, FULL_STRENGTH)
        return by_track.indices.astype(np.int32), rows, strengths.astype(np.uint8)

    blocks = map(block, range(0, max(len(tracks), 1), _BLOCK_TRACKS))
    word_codes, rows, strengths = map(np.concatenate, zip(*blocks, strict=True))
    return Entries(coded(word_codes, vocabulary), rows, strengths)
