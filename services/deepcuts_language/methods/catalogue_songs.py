"""Builds a `Song` from a catalogue's track, in the same way for training, tagging and serving."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from deepcuts_core.catalogue import schema, snapshot
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import ArtistKey, artist_rows
from deepcuts_core.kernels.arrays import encode, numbers
from deepcuts_language.methods.default.values import top_values
from deepcuts_language.methods.inputs.listening import ListeningFeatures
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text.tokenising import artist_key, title_words

PARTS = snapshot.GRAPH_PARTS | snapshot.FACET_PARTS | {"genres", "regions", "lyrics", "audio_languages"}
_CONTEXT_TITLES = 8
_CONTEXT_LETTERS = 200
_ARTISTS_REMEMBERED = 20_000


@dataclass(frozen=True)
class CatalogueSongs:
    catalogue: Catalogue
    # The highest popularity in each country.
    peaks: Mapping[str, float]
    _titles: dict[ArtistKey, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, catalogue: Catalogue) -> "CatalogueSongs":
        regions = catalogue.snapshot.parts["regions"]
        codes, countries = encode(regions["country"])
        popularity = numbers(regions["popularity"])
        peaks = {
            name: popularity[codes == at].max(initial=0) for at, name in enumerate(countries.to_pylist())
        }
        return cls(catalogue, peaks)

    def stored(self, row: int, listening: ListeningFeatures | None = None) -> Song:
        track, regions = self.catalogue.track(row), self.catalogue.snapshot.details(schema.REGIONS, row)
        return Song(
            track.title,
            track.artist,
            track.album,
            track.lyrics,
            track.genres,
            tuple(top_values([(tag, -weight) for tag, weight in track.tags])),
            tuple([(country, float(value / self.peaks[country])) for country, value in regions if value]),
            self.context(track.title, track.artist, track.artist_id),
            listening.get(track.track_id) if listening else None,
        )

    def context(self, title: str, artist: str, artist_id: str = "") -> str:
        """The words of some other titles by the lead artist. No label is read."""
        name = artist_key(artist)
        if not name:
            return ""
        key = ArtistKey(name, artist_id)
        if (titles := self._titles.get(key)) is None:
            if len(self._titles) >= _ARTISTS_REMEMBERED:
                self._titles.clear()
            titles = self._titles[key] = self._some_titles(key)
        own = title_words(title)
        return " ".join([other for other in titles if other != own][:_CONTEXT_TITLES])[:_CONTEXT_LETTERS]

    def _some_titles(self, artist: ArtistKey) -> list[str]:
        rows = artist_rows(self.catalogue.indexes["facets"], artist)
        if len(rows) > 1:
            # By the hash of their ids, so that the choice does not depend on tags or on the order of edits.
            rows = rows[np.argsort(self.catalogue.track_ids.tie_keys[rows])[: _CONTEXT_TITLES + 2]]
        titles = (title_words(self.catalogue.metadata(row).title) for row in rows.tolist())
        return [title for title in dict.fromkeys(titles) if title]
