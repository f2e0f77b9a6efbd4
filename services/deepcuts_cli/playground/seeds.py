"""Checks the seeds that a link or an open page remembers. Another import may have given their ids away."""

from deepcuts import Client, Filter, Track, limits
from deepcuts.errors import InvalidArgument
from deepcuts_cli.playground.choices import Fields, text

_NAME = ("title", "artist")
_CANDIDATES = 100


def current_tracks(client: Client, seeds: object) -> list[Track | None]:
    """Each seed as the catalogue has it now: under its id if the name still fits, or else under its name."""
    if not isinstance(seeds, list) or not all(isinstance(seed, dict) for seed in seeds):
        raise InvalidArgument("seeds must be a list of tracks")
    if len(seeds) > limits.PAGE_SIZE:
        raise InvalidArgument(f"seeds takes at most {limits.PAGE_SIZE:,} tracks")
    if not (ids := [text(seed, "track_id") for seed in seeds]):
        return []
    these = Filter(track_ids=ids, max_per_artist=0, one_version=False)
    entries = client.recommend(filter=these, page_size=len(ids)).recommendations
    by_id = {entry.track.track_id: entry.track for entry in entries}
    return [_current(client, seed, by_id.get(seed["track_id"])) for seed in seeds]


def _current(client: Client, seed: Fields, under_id: Track | None) -> Track | None:
    # A link that was written by hand may give an id alone.
    name = {part: text(seed, part) for part in _NAME if part in seed}

    def fits(track: Track) -> bool:
        return all(getattr(track, part) == value for part, value in name.items())

    if under_id is not None and fits(under_id):
        return under_id
    if not name.get("title", "").strip():
        return None
    query = " ".join(name.values()).strip()[: limits.QUERY_LENGTH]
    return next(filter(fits, client.search(query, page_size=_CANDIDATES)), None)
