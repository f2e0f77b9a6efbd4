"""What musicnn hears in a track: an embedding, and tags."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from deepcuts.errors import InvalidArgument
from deepcuts_audio.decoding import SAMPLE_RATE, Samples
from deepcuts_audio.musicnn.spectrogram import BANDS, FRAMES, PATCH_SAMPLES, log_mel

# In the order of the model's outputs.
TAGS = (
    "rock", "pop", "alternative", "indie", "electronic", "female vocalists", "dance", "00s",
    "alternative rock", "jazz", "beautiful", "metal", "chillout", "male vocalists", "classic rock", "soul",
    "indie rock", "mellow", "electronica", "80s", "folk", "90s", "chill", "instrumental", "punk", "oldies",
    "blues", "hard rock", "ambient", "acoustic", "experimental", "female vocalist", "guitar", "hip-hop",
    "70s", "party", "country", "easy listening", "sexy", "catchy", "funk", "electro", "heavy metal",
    "progressive rock", "60s", "rnb", "indie pop", "sad", "house", "happy",
)  # fmt: skip
# Music repeats itself, so half of a track's patches say nearly as much as all of them.
_STRIDE, _FEWEST_PATCHES, _MOST_PATCHES = 2, 8, 20
_FEWEST_SAMPLES = SAMPLE_RATE // 2
# 70 dB below full scale.
_SILENCE = 10 ** (-70 / 20)
# A tag must be four times as likely as the average of 50. The likeliest few are kept in any case.
_LEAST_PROBABILITY, _FEWEST_TAGS, _MOST_TAGS = 0.08, 3, 10


class Sound(NamedTuple):
    embedding: NDArray[np.float32]
    # Each weight is a probability, in percent.
    tags: dict[str, float]


class Tagger:
    def __init__(self, model: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                model.read_bytes(), options, providers=["CPUExecutionProvider"]
            )
            embedding, tags = self._run(np.zeros((FRAMES, BANDS), np.float32))
        # ONNX Runtime's errors have no base of their own.
        except Exception as error:
            raise InvalidArgument(f"--model is not musicnn's wheel or its ONNX file: {error}") from error
        if embedding.ndim != 1 or tags.shape != (len(TAGS),):
            raise InvalidArgument(f"--model must give one embedding and {len(TAGS)} tags for each patch")

    def hear(self, samples: Samples) -> Sound | None:
        """None for silence, or for under half a second."""
        if not len(patches := choose_patches(samples)):
            return None
        # One patch at a time stays within the CPU's cache.
        embeddings, tags = zip(*map(self._run, log_mel(patches)), strict=True)
        return Sound(np.mean(embeddings, axis=0), likely_tags(np.mean(tags, axis=0)))

    def _run(self, patch: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        embeddings, tags = self._session.run(["embedding", "tags"], {"patches": patch[None]})
        return embeddings[0], tags[0]


def choose_patches(samples: Samples) -> Samples:
    """Spread evenly over the parts that are not silent. A sound that is shorter than one patch is looped."""
    if _FEWEST_SAMPLES <= len(samples) < PATCH_SAMPLES:
        samples = np.resize(samples, PATCH_SAMPLES)
    patches = samples[: len(samples) - len(samples) % PATCH_SAMPLES].reshape(-1, PATCH_SAMPLES)
    audible = np.flatnonzero([patch.std() > _SILENCE for patch in patches])
    count = min(len(audible), _MOST_PATCHES, max(_FEWEST_PATCHES, len(audible) // _STRIDE))
    return patches[audible[[(2 * part + 1) * len(audible) // (2 * count) for part in range(count)]]]


def likely_tags(probabilities: NDArray[np.float32]) -> dict[str, float]:
    count = np.clip(np.sum(probabilities >= _LEAST_PROBABILITY), _FEWEST_TAGS, _MOST_TAGS)
    likeliest = np.argsort(-probabilities, kind="stable")[:count]
    return {TAGS[tag]: max(0.1, round(100 * float(probabilities[tag]), 1)) for tag in likeliest}
