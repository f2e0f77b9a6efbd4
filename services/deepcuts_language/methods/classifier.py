"""What the default method, the thesis's method and the untrained one have in common."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from deepcuts_core.kernels.arrays import Singles
from deepcuts_language.methods.inputs.song import Song


class Guesses(NamedTuple):
    # By song and language. A song's confidences add up to at most 1.
    confidences: Singles
    # By song, from 0 to 1: how much it looks like a language that the classifier does not know.
    strangeness: Singles


class Classifier(Protocol):
    @property
    def languages(self) -> tuple[str, ...]: ...

    def guess(self, songs: Sequence[Song]) -> Guesses: ...


class Votes(Protocol):
    """A forest in scikit-learn or on ONNX."""

    def predict_proba(self, features: Singles) -> Singles: ...
