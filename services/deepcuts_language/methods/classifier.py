"""What the default method, the thesis's method and the untrained one have in common."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from deepcuts_core.kernels.arrays import Singles
from deepcuts_language.methods.inputs.song import Song

# A language with less confidence is not worth listing.
LEAST_LISTED = 0.01


class Classification(NamedTuple):
    # By song and language. A song's confidences add up to at most 1.
    confidences: Singles
    # By song, from 0 to 1: its out-of-distribution (OOD) score. High suggests an untrained language.
    ood_scores: Singles


class Classifier(Protocol):
    @property
    def languages(self) -> tuple[str, ...]: ...

    def classify(self, songs: Sequence[Song]) -> Classification: ...


class ProbabilityModel(Protocol):
    """A random forest, in scikit-learn or on ONNX Runtime."""

    def predict_proba(self, features: Singles) -> Singles: ...
