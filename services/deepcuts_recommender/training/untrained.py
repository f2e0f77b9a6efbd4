"""A model whose networks know nothing, for gathering evidence before there is a real one."""

import numpy as np

from deepcuts_core.kernels.arrays import texts
from deepcuts_recommender.rankers.blend.factors import Factors
from deepcuts_recommender.rankers.blend.model import CONTENT, INPUTS, Model
from deepcuts_recommender.rankers.blend.network import Network


def _blank(inputs: int) -> Network:
    zeros = np.zeros(inputs, np.float32)
    return Network(zeros, zeros, (zeros.reshape(1, -1, 1),), (zeros[:1].reshape(1, 1, 1),))


def untrained(factors: Factors) -> Model:
    return Model(texts([]), factors, _blank(INPUTS), _blank(CONTENT.stop - CONTENT.start))
