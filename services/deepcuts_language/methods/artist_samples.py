"""A few tracks of each artist, which tell of the language and the sound of the others."""

from dataclasses import dataclass, field

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import ArtistKey, artist_rows
from deepcuts_language.text.tokenising import artist_key, title_words

CONTEXT_TITLES = 8
_TRACKS = 12
_ARTISTS_REMEMBERED = 20_000


@dataclass(eq=False, slots=True)
class Sample:
    # In order of the hash of their ids, so that the choice does not depend on tags or on the order of edits.
    rows: list[int]
    titles: list[str]
    languages: list[str]
    # The words of the first few titles, each once.
    worded: list[str]
    # The log odds that each of the first few is an instrumental, once a song has needed them.
    odds: list[float] | None = None


_NOBODY = Sample([], [], [], [], [])


@dataclass(frozen=True)
class ArtistSamples:
    catalogue: Catalogue
    _samples: dict[tuple[str, str], Sample] = field(default_factory=dict)

    def of(self, artist: str, artist_id: str) -> Sample:
        """For a credit's lead artist."""
        if not (name := artist_key(artist)):
            return _NOBODY
        if (sample := self._samples.get((name, artist_id))) is None:
            if len(self._samples) >= _ARTISTS_REMEMBERED:
                self._samples.clear()
            sample = self._samples[name, artist_id] = self._read(ArtistKey(name, artist_id))
        return sample

    def _read(self, artist: ArtistKey) -> Sample:
        every = artist_rows(self.catalogue.indexes["facets"], artist)
        if not len(every):
            return _NOBODY
        rows = every.take(self.catalogue.track_ids.tie_keys.take(every).argsort()[:_TRACKS]).tolist()
        titles, languages = self.catalogue.metadata_columns(rows, "title", "language")
        worded = dict.fromkeys(map(title_words, titles[: CONTEXT_TITLES + 2]))
        return Sample(rows, titles, languages, list(filter(None, worded)))
