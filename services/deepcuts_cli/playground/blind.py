"""A blind A/B test: shows two lists, and reveals their algorithms only after the vote."""

import secrets
import threading
from collections import deque
from dataclasses import asdict
from itertools import combinations

from deepcuts import Client, Filter, Track, limits
from deepcuts.client import AlgorithmName
from deepcuts.errors import FailedPrecondition, NotFound
from deepcuts_cli.playground.choices import ALGORITHMS, Choices, Fields
from deepcuts_cli.playground.votes import LEAST_TRACKS, VoteLog

_MOST_OPEN_ROUNDS = 100
_MOST_NAMED_LISTS = 200
# The algorithms' defaults differ, and ten tracks by one artist would give the paper's away.
_SAME_RULES = Filter(max_per_artist=3, one_version=True)
# A larger draw is made only when few tracks pass the filter, so those that do still fit on one page.
_DRAWS = (200, limits.PAGE_SIZE, limits.BATCH_SIZE)


class BlindTest:
    def __init__(self, client: Client, votes: VoteLog) -> None:
        self._client, self._votes = client, votes
        self._open: dict[str, Fields] = {}
        # A list is known by how it opens, so another length or a dial that it ignores does not make it new.
        self._named: deque[list[str]] = deque(maxlen=_MOST_NAMED_LISTS)
        self._lock = threading.Lock()

    def new_round(self, choices: Choices) -> Fields:
        """Both lists have the same length and the same fields."""
        replica = self._client.replica()
        is_ready = {"blend": replica.ranker_version, "embedding": replica.embedded_tracks}
        lists = {
            str(algorithm): self._ranked(choices, algorithm)
            for algorithm in ALGORITHMS
            if is_ready.get(algorithm, True)
        } | {"random": self._random(choices)}
        pairs = self._fair_pairs({name: [t.track_id for t in tracks] for name, tracks in lists.items()})
        rng = secrets.SystemRandom()
        sides = dict(zip("ab", rng.sample(rng.choice(pairs), 2), strict=True))
        length = min(len(lists[name]) for name in sides.values())
        shown = {side: lists[name][:length] for side, name in sides.items()}
        record = sides | asdict(choices) | {"revision": replica.revision}
        record |= {f"{side}_track_ids": [track.track_id for track in shown[side]] for side in sides}
        round_id = secrets.token_hex(16)
        with self._lock:
            self._open[round_id] = record
            if len(self._open) > _MOST_OPEN_ROUNDS:
                del self._open[next(iter(self._open))]
        return {"round": round_id} | {
            side: [{"title": t.title or t.track_id, "artist": t.artist, "year": t.year} for t in tracks]
            for side, tracks in shown.items()
        }

    def vote(self, round_id: str, preferred: str) -> Fields:
        """Counts once, and names the lists."""
        with self._lock:
            if not (record := self._open.get(round_id)):
                raise NotFound("this round is over. Ask for the next pair")
            self._votes.add(record | {"preferred": preferred})
            del self._open[round_id]
            self._named.extend(record[f"{side}_track_ids"][:LEAST_TRACKS] for side in "ab")
        return {"a": record["a"], "b": record["b"]}

    def _fair_pairs(self, lists: dict[str, list[str]]) -> list[tuple[str, str]]:
        """Of lists that are long enough, that differ, and that no vote has named."""
        pairs = [
            (a, b)
            for a, b in combinations(lists, 2)
            if min(len(lists[a]), len(lists[b])) >= LEAST_TRACKS
            and any(one != other for one, other in zip(lists[a], lists[b], strict=False))
        ]
        if not pairs:
            raise FailedPrecondition(
                f"these choices give no two different lists of at least {LEAST_TRACKS} tracks, which a fair "
                "vote needs. Try other seeds or more languages."
            )
        with self._lock:
            known = {name for name, track_ids in lists.items() if track_ids[:LEAST_TRACKS] in self._named}
        if not (pairs := [pair for pair in pairs if known.isdisjoint(pair)]):
            raise FailedPrecondition(
                "you have seen the lists for these choices with their names, so another vote would not be "
                "blind. Change the seeds for a new pair."
            )
        return pairs

    def _ranked(self, choices: Choices, algorithm: AlgorithmName) -> list[Track]:
        arguments = choices.arguments(algorithm)
        arguments["filter"].MergeFrom(_SAME_RULES)
        return [entry.track for entry in self._client.recommend(**arguments).recommendations]

    def _random(self, choices: Choices) -> list[Track]:
        """It keeps to the chosen languages, or it would stand out."""
        for count in _DRAWS:
            drawn = self._client.sample_tracks(count, random_seed=secrets.randbits(63))
            filter_ = Filter(
                track_ids=drawn,
                languages=choices.languages,
                exclude_track_ids=choices.liked + choices.disliked,
                max_per_artist=0,
                one_version=False,
            )
            popular = self._client.recommend(filter=filter_, page_size=limits.PAGE_SIZE).recommendations
            if len(popular) >= choices.length or len(drawn) < count:
                break
        # The results come in order of popularity, so they are put back in the order of the random draw.
        passed = {entry.track.track_id: entry.track for entry in popular}
        return [passed[track_id] for track_id in drawn if track_id in passed][: choices.length]
