"""Makes a playlist from every input by every method, and has them scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from deepcuts import Client, DeepcutsError, Filter, RecommendRequest, Seed, Track
from deepcuts.errors import FailedPrecondition, NotFound
from deepcuts.evaluation.v1.evaluation_pb2 import PlaylistScore, ScorePlaylistsResponse
from deepcuts.recommender.v1 import recommender_pb2
from deepcuts_evaluation.experiment.inputs import Input
from deepcuts_evaluation.experiment.paper import METRICS, OUTPUT_TRACKS, SETTINGS

_ALGORITHMS = {"TF": recommender_pb2.ALGORITHM_TF, "TF-IDF": recommender_pb2.ALGORITHM_TF_IDF}
_INPUTS_PER_CALL = 50


class Method(NamedTuple):
    name: str
    # Alpha and beta, for the paper's metrics.
    setting: tuple[float, float] | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.setting[0]}/{self.setting[1]}" if self.setting else self.name


PAPER_METHODS = [Method(metric, setting) for setting in SETTINGS for metric in METRICS]
COSINE, BLEND, POPULAR, RANDOM = map(Method, ("Tag cosine", "Blend", "Most popular", "Random"))


@dataclass(frozen=True)
class Runs:
    inputs: Sequence[Input]
    # Inputs with no known track, which were left out.
    skipped: Sequence[str]
    # A playlist and its score for each input. Without a trained ranker, the blend is not here.
    # Without listening, the lists of scores are empty.
    playlists: dict[Method, list[list[Track]]]
    scores: dict[Method, list[PlaylistScore]]
    # The evaluation service's last response, which gives the number of listeners and the play threshold.
    last_scoring: ScorePlaylistsResponse
    revisions: set[int]


def _request(method: Method, track_ids: Sequence[str]) -> RecommendRequest:
    request = RecommendRequest(
        seeds=[Seed(track_id=track_id) for track_id in track_ids], page_size=OUTPUT_TRACKS
    )
    if method.setting:
        request.algorithm, (request.alpha, request.beta) = _ALGORITHMS[method.name], method.setting
    elif method == POPULAR:
        return RecommendRequest(
            filter=Filter(max_per_artist=0, one_version=False),
            recent_track_ids=track_ids,
            page_size=OUTPUT_TRACKS,
        )
    else:
        request.algorithm = (
            recommender_pb2.ALGORITHM_BLEND if method == BLEND else recommender_pb2.ALGORITHM_TAG_COSINE
        )
    return request


def _recommended(
    client: Client, method: Method, inputs: Sequence[Input], revisions: set[int]
) -> list[list[Track]]:
    playlists = []
    for start in range(0, len(inputs), _INPUTS_PER_CALL):
        for answer in client.batch_recommend(
            _request(method, ids) for _, ids in inputs[start : start + _INPUTS_PER_CALL]
        ):
            if isinstance(answer, DeepcutsError):
                raise answer
            revisions.add(answer.revision)
            playlists.append([entry.track for entry in answer.recommendations])
    return playlists


def _random(client: Client, own: Input, random_seed: int) -> list[Track]:
    drawn = client.sample_tracks(
        OUTPUT_TRACKS + min(len(own.track_ids), OUTPUT_TRACKS), random_seed=random_seed
    )
    return [
        client.get_track(track_id)
        for track_id in [one for one in drawn if one not in own.track_ids][:OUTPUT_TRACKS]
    ]


def _is_known(client: Client, track_ids: Sequence[str]) -> bool:
    try:
        return bool(track_ids) and client.recommend(track_ids, algorithm="tf", page_size=1) is not None
    except NotFound:
        return False


def _scored(client: Client, playlists: list[list[Track]]) -> ScorePlaylistsResponse:
    """It is empty if the catalogue has no listening. The playlists and their overlap need none."""
    try:
        return client.score_playlists([[track.track_id for track in tracks] for tracks in playlists])
    except FailedPrecondition:
        return ScorePlaylistsResponse()


def run(client: Client, inputs: Sequence[Input], random_seed: int, progress: Callable[[str], None]) -> Runs:
    known = [_is_known(client, track_ids) for _, track_ids in inputs]
    usable = [one for one, is_known in zip(inputs, known, strict=True) if is_known]
    if not usable:
        raise NotFound(
            "none of the inputs matches a track. Give your own with --queries or --seeds, or use --sample"
        )
    methods = [*PAPER_METHODS, COSINE, *([BLEND] if client.replica().ranker_version else []), POPULAR, RANDOM]
    playlists, scores, revisions = {}, {}, set[int]()
    for number, method in enumerate(methods, 1):
        progress(f"{method} ({number} of {len(methods)})")
        if method == RANDOM:
            playlists[method] = [
                _random(client, one, (random_seed + at + 1) % 2**64) for at, one in enumerate(usable)
            ]
        else:
            playlists[method] = _recommended(client, method, usable, revisions)
        last_scoring = _scored(client, playlists[method])
        scores[method] = list(last_scoring.scores)
        revisions |= {last_scoring.revision} if last_scoring.scores else set()
    skipped = [one.name for one, is_known in zip(inputs, known, strict=True) if not is_known]
    return Runs(usable, skipped, playlists, scores, last_scoring, revisions)
