"""The labelled songs of a catalogue. Predictions are never among them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deepcuts.errors import FailedPrecondition
from deepcuts_core.catalogue.flattening import current_tables
from deepcuts_core.catalogue.names import tie_keys_of
from deepcuts_core.kernels.arrays import LONG_TEXT, Ints, Mask, map_distinct, positions, whole
from deepcuts_core.music.codes import UNDETERMINED, code_among
from deepcuts_core.music.text import checksum
from deepcuts_language.methods.catalogue_songs import CatalogueSongs
from deepcuts_language.methods.inputs.listening import ListeningFeatures
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.lyrics import lyrics_languages
from deepcuts_language.methods.predict import SONGS_PER_PIECE
from deepcuts_language.methods.stored_tracks import stored_tracks
from deepcuts_language.text.tokenising import artist_key

_NO_LANGUAGE = ("", UNDETERMINED, "mul", "mis")
LEAST_SONGS = 50
# With fewer given labels than this, songs are also labelled from their lyrics.
FEW_LABELS = 2000
MOST_SONGS = 200_000


@dataclass(frozen=True)
class Examples:
    track_ids: NDArray[np.object_]
    songs: NDArray[np.object_]
    languages: NDArray[np.str_]
    # A hash of the lead artist, or of the track where there is none.
    artists: NDArray[np.uint32]
    model_labelled: Mask

    def __len__(self) -> int:
        return len(self.songs)

    def __getitem__(self, places: Mask | NDArray[np.intp]) -> "Examples":
        return Examples(**{name: column[places] for name, column in vars(self).items()})

    def with_listening(self, listening: ListeningFeatures | None) -> list[Song]:
        songs: list[Song] = self.songs.tolist()
        if listening is None:
            return songs
        return [
            song._replace(listening=listening.get(key))
            for key, song in zip(self.track_ids, songs, strict=True)
        ]

    def codes(self) -> tuple[tuple[str, ...], Ints]:
        """The languages, and each song's index among them."""
        names, places = np.unique(self.languages, return_inverse=True)
        return tuple(names.tolist()), places.astype(np.int32)

    def check(self, required: Collection[str] = ()) -> None:
        names = self.codes()[0]
        if absent := [code for code in sorted(required) if code_among(code, names) not in names]:
            raise FailedPrecondition(f"no song is labelled {', '.join(absent)}. Choose other --languages")
        if len(self) < LEAST_SONGS or len(names) < 2:
            has = f"{len(self):,} in {len(names)}" if len(self) else "none"
            raise FailedPrecondition(
                f"training needs {LEAST_SONGS} labelled songs in two languages or more, and has {has}. "
                "Import "
                "tracks with a language column, or their lyrics. Until then, predictions are from text alone"
            )


def labelled_songs(
    source: CatalogueSongs,
    languages: Collection[str] = (),
    from_lyrics: bool | None = None,
    most: int = MOST_SONGS,
) -> Examples:
    """`from_lyrics` left unset takes labels from lyrics if few are given."""
    tables = current_tables(source.catalogue, ["tracks", "lyrics"])
    track_ids = whole(tables["tracks"]["track_id"]).cast(LONG_TEXT)
    primary = map_distinct(tables["tracks"]["language"], lambda code: code.partition("-")[0])
    labels = np.array(primary.cast(pa.string()).to_pylist(), "U3")
    given = ~np.isin(labels, _NO_LANGUAGE)
    if given.sum() < FEW_LABELS if from_lyrics is None else from_lyrics:
        _label_by_lyrics(labels, given, track_ids, tables["lyrics"])
    labels = _merged(labels, given, languages)
    places = np.flatnonzero(np.isin(labels, list(languages)) if languages else ~np.isin(labels, _NO_LANGUAGE))
    # In order of id, so that the model does not depend on the order in which the catalogue was edited.
    places = places[np.asarray(pa.compute.sort_indices(track_ids.take(places)))]
    places = places[_at_most(labels[places], most)]
    ids, songs = track_ids.take(places).to_pylist(), np.empty(len(places), np.object_)
    for start in range(0, len(ids), SONGS_PER_PIECE):
        rows = source.catalogue.rows(ids[start : start + SONGS_PER_PIECE])
        for at, song in enumerate(map(source.song, stored_tracks(source.catalogue, rows)), start):
            # Lyrics that gave the label would give it away.
            songs[at] = song if given[places[at]] else song._replace(lyrics="")
    artists = [checksum(artist_key(song.artist) or key) for key, song in zip(ids, songs, strict=True)]
    return Examples(
        np.array(ids, np.object_), songs, labels[places], np.array(artists, np.uint32), ~given[places]
    )


def _label_by_lyrics(labels: NDArray[np.str_], given: Mask, track_ids: pa.Array, lyrics: pa.Table) -> None:
    tracks = positions(lyrics["track_id"], track_ids)
    unlabelled = np.flatnonzero(~given[tracks])
    if len(unlabelled) > MOST_SONGS:
        # By hash, since the most tagged tracks come first, and their languages are not everyone's.
        unlabelled = unlabelled[np.argsort(tie_keys_of(track_ids.take(tracks[unlabelled])))[:MOST_SONGS]]
    for start in range(0, len(unlabelled), SONGS_PER_PIECE):
        some = unlabelled[start : start + SONGS_PER_PIECE]
        labels[tracks[some]] = [
            found[0][0] if len(found) == 1 else ""
            for found in lyrics_languages(lyrics["text"].take(some).to_pylist())
        ]


def _merged(labels: NDArray[np.str_], given: Mask, chosen: Collection[str]) -> NDArray[np.str_]:
    """Equivalent labels become one: the chosen one, or else the one that was given most often."""
    names, places = np.unique(labels, return_inverse=True)
    uses = Counter(labels[given].tolist())
    kept: dict[str, str] = {}
    for name in sorted({*names.tolist(), *chosen}, key=lambda name: (name not in chosen, -uses[name], name)):
        kept[name] = code_among(name, kept.values())
    return np.array([kept[name] for name in names.tolist()], labels.dtype)[places]


def _at_most(labels: NDArray[np.str_], most: int) -> Mask:
    """A proportional sample, except that small languages keep all of their songs."""
    _, places, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    odds = np.maximum(most / max(len(labels), 1), most / 200 / sizes)
    return np.random.default_rng(0).random(len(labels)) < odds[places]
