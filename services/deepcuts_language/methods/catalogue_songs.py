"""Builds a `Song` from a catalogue's track, in the same way for training, tagging and serving."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from deepcuts_core.catalogue import snapshot
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.kernels.arrays import encode, numbers
from deepcuts_language.methods.artist_samples import CONTEXT_TITLES, ArtistSamples
from deepcuts_language.methods.default.values import MOST_VALUES, top_values
from deepcuts_language.methods.inputs.listening import ListeningFeatures
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.stored_tracks import StoredTrack
from deepcuts_language.text.tokenising import title_words

PARTS = snapshot.GRAPH_PARTS | snapshot.FACET_PARTS | {"genres", "regions", "lyrics", "audio_languages"}
_CONTEXT_LETTERS = 200


@dataclass(frozen=True)
class CatalogueSongs:
    catalogue: Catalogue
    # The highest popularity in each country.
    peaks: Mapping[str, float]

    @classmethod
    def of(cls, catalogue: Catalogue) -> "CatalogueSongs":
        regions = catalogue.snapshot.parts["regions"]
        codes, countries = encode(regions["country"])
        popularity = numbers(regions["popularity"])
        peaks = {
            name: popularity[codes == at].max(initial=0) for at, name in enumerate(countries.to_pylist())
        }
        return cls(catalogue, peaks)

    @cached_property
    def artists(self) -> ArtistSamples:
        return ArtistSamples(self.catalogue)

    def song(self, track: StoredTrack, listening: ListeningFeatures | None = None) -> Song:
        track_id, title, artist, artist_id, album, lyrics, tags, genres, regions, _ = track
        if len(tags) > MOST_VALUES:
            tags = [(tag, -weight) for tag, weight in tags]
        return Song(
            title,
            artist,
            album,
            lyrics,
            genres,
            tuple(top_values(tags)),
            tuple([(code, float(value / self.peaks[code])) for code, value in regions if value])
            if regions
            else (),
            self.context(title, artist, artist_id),
            listening.get(track_id) if listening else None,
        )

    def context(self, title: str, artist: str, artist_id: str = "") -> str:
        """The words of some other titles by the lead artist. No label is read."""
        own, titles = title_words(title), self.artists.of(artist, artist_id).worded
        return " ".join([other for other in titles if other != own][:CONTEXT_TITLES])[:_CONTEXT_LETTERS]
