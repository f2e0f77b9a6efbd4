"""How often `scan --languages` is right, and how fast it is.

The data folder holds `sung/`, whole songs named like `es-title.mp3`, and `clips/`, with a `genres.csv`.
A clip's genre stands in for a label. Every third clip and one song set the voting's constants, so those
clips are left out, and the song is reported apart.
"""

import csv
import time
from collections.abc import Iterable, Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.stack import Bench
from deepcuts_audio.decoding import SAMPLE_RATE, Samples, decode
from deepcuts_audio.sung.fetching import provide_whisper
from deepcuts_audio.sung.languages import SungLanguages
from deepcuts_audio.sung.voting import MAX_WINDOWS

_TUNING_SONG = "es-miedo.mp3"

# A sound, and the code that it should get.
Case = tuple[Samples, str]


def _groups(bench: Bench) -> Iterator[tuple[str, Iterable[Case]]]:
    songs = sorted((bench.data / "sung").iterdir())
    for name, is_tuning in (("Whole songs", False), ("The whole song used in tuning", True)):
        if own := [song for song in songs if (song.name == _TUNING_SONG) == is_tuning]:
            yield name, ((decode(song).samples, song.name.partition("-")[0]) for song in own)
    with (bench.data / "genres.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for number, row in enumerate(csv.DictReader(file)) if number % 3]

    def clips(*genres: str) -> list[Samples]:
        return [
            decode(bench.data / "clips" / row["track_id"]).samples for row in rows if row["genre"] in genres
        ]

    yield "Pop and rock clips, taken as `en`", ((clip, "en") for clip in clips("pop", "rock"))
    classical = clips("classical")
    yield "Classical clips, taken as `zxx`", ((clip, "zxx") for clip in classical)
    # A long track has more windows in which to raise a false alarm.
    joined = zip(*[iter(classical)] * MAX_WINDOWS, strict=False)
    yield "The same, joined in sixes", ((np.concatenate(parts), "zxx") for parts in joined)


def _measure(model: SungLanguages, cases: Iterable[Case]) -> dict[str, object]:
    answers, seconds, cpu = [], 0.0, 0.0
    for samples, label in cases:
        began = time.process_time()
        scores = model.scores(samples)
        cpu += time.process_time() - began
        seconds += len(samples) / SAMPLE_RATE
        answers.append((max(scores, key=scores.__getitem__), label))
    right = sum(answer == label for answer, label in answers)
    return {
        "Right": f"{right} of {len(answers)} ({right / len(answers):.0%})",
        "Wrongly `zxx`": sum(label != answer == "zxx" for answer, label in answers),
        "Wrong language": sum(answer not in (label, "zxx") for answer, label in answers),
        "CPU for each": f"{cpu / len(answers):.1f} s",
        "× real time": f"{seconds / cpu:.0f}",
    }


def run(bench: Bench) -> None:
    model = SungLanguages(provide_whisper(None).folder)
    with threadpool_limits(1):
        for name, cases in _groups(bench):
            bench.record("sung languages", {"Audio": name}, _measure(model, cases))
