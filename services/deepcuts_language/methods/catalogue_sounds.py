"""Builds a song's `Sound` from the catalogue, in the same way for tagging and serving."""

from collections.abc import Iterable, Sequence

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.music.codes import UNDETERMINED
from deepcuts_language.methods.artist_samples import ArtistSamples, Sample
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.inputs.sound import INSTRUMENTAL, Sound
from deepcuts_language.methods.instrumentals import CERTAIN, NO_EVIDENCE, own_odds, probability_of, track_odds
from deepcuts_language.methods.stored_tracks import StoredTrack, stored_tracks

# Most artists sing. So many tracks that are sung, with none that may not be, settle that.
_ENOUGH_SUNG = 3
_NO_LABEL = ("", UNDETERMINED)


def sounds_of(
    artists: ArtistSamples, songs: Sequence[Song], tracks: Sequence[StoredTrack | None]
) -> list[Sound]:
    """`tracks` gives each song's track, if it has one. That track's own label is not read."""
    odds, samples = [], {}
    for at, (song, track) in enumerate(zip(songs, tracks, strict=True)):
        own, is_open = own_odds(song, track.tags, track.audio) if track else own_odds(song, (), ())
        odds.append(own)
        if is_open:
            artist_id = track.artist_id if track and track.artist == song.artist else ""
            samples[at] = artists.of(song.artist, artist_id)
    _judge(artists.catalogue, samples.values())
    sounds = []
    for at, (song, track) in enumerate(zip(songs, tracks, strict=True)):
        others = []
        if (sample := samples.get(at)) and sample.odds:
            titles = song.title, track and track.title
            others = [
                one for title, one in zip(sample.titles, sample.odds, strict=False) if title not in titles
            ]
        sounds.append(Sound(track.audio if track else (), probability_of(odds[at], others)))
    return sounds


def _judge(catalogue: Catalogue, samples: Iterable[Sample]) -> None:
    """Fills in the samples' odds. Each round reads the tracks that any of them needs next."""
    found: dict[Sample, list[float]] = {sample: [] for sample in samples if sample.odds is None}
    wanted = [(sample, at) for sample in found for at in _next_places(sample, [])]
    while wanted:
        unlabelled = [sample.rows[at] for sample, at in wanted if sample.languages[at] in _NO_LABEL]
        judged = map(_unlabelled_odds, stored_tracks(catalogue, unlabelled))
        for sample, at in wanted:
            label = sample.languages[at]
            found[sample].append(
                next(judged) if label in _NO_LABEL else CERTAIN if label == INSTRUMENTAL else -CERTAIN
            )
        unsettled = dict.fromkeys([sample for sample, _ in wanted])
        wanted = [(sample, at) for sample in unsettled for at in _next_places(sample, found[sample])]
    for sample, odds in found.items():
        sample.odds = odds


def _next_places(sample: Sample, odds: list[float]) -> range:
    """The fewest further tracks that could settle it."""
    if odds and max(odds) > NO_EVIDENCE:
        return range(len(odds), len(sample.rows))
    return range(len(odds), min(_ENOUGH_SUNG + odds.count(NO_EVIDENCE), len(sample.rows)))


def _unlabelled_odds(track: StoredTrack) -> float:
    return (
        -CERTAIN
        if track.lyrics
        else track_odds(track.title, track.artist, track.genres, track.tags, track.audio)
    )
