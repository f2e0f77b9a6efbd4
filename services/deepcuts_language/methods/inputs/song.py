"""What is known of a song when its language is asked. It never holds the song's own label."""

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
    # What the model keeps of the track's playlists and listeners.
    listening: NDArray[Any] | None = None

    def bare(self) -> "Song":
        return Song(self.title, self.artist)

    def inline(self) -> "Song":
        """What a caller can say of a song whose artist the catalogue lacks."""
        return Song(self.title, self.artist, self.album, self.lyrics, self.genres)
