"""What the earlier results of a batch hold, so that later ones can leave it out."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_recommender.pipeline.identity import Song, song_of


@dataclass
class Shown:
    # Not rows, which change if the replica loads a new snapshot between two results.
    track_ids: list[str] = field(default_factory=list)
    songs: set[Song] = field(default_factory=set)

    def add(self, catalogue: Catalogue, rows: Iterable[int]) -> None:
        for track in map(catalogue.metadata, rows):
            self.track_ids.append(track.track_id)
            self.songs.add(song_of(catalogue, track))
