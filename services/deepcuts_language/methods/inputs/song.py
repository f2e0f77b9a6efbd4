"""The input of a classifier. It never holds the song's own language label."""

from typing import Any, NamedTuple

from numpy.typing import NDArray


class Song(NamedTuple):
    title: str = ""
    artist: str = ""
    album: str = ""
    lyrics: str = ""
    # With their distances.
    genres: tuple[tuple[str, float], ...] = ()
    # The strongest first.
    tags: tuple[str, ...] = ()
    # Countries, with the song's share of the highest popularity in each.
    regions: tuple[tuple[str, float], ...] = ()
    # The words of some of the artist's other titles.
    context: str = ""
    # The track's row of the model's `ListeningFeatures`.
    listening: NDArray[Any] | None = None

    def title_and_artist(self) -> "Song":
        return Song(self.title, self.artist)

    def inline(self) -> "Song":
        """Only the fields that a request can carry, as for an artist who is not in the catalogue."""
        return Song(self.title, self.artist, self.album, self.lyrics, self.genres)
