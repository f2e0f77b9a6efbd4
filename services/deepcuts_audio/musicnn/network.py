"""Builds musicnn's network as an ONNX model, from its checkpoint's weights.

The input, `patches`, is (batch, frames, bands). The outputs are `embedding` and `tags`, a row for each patch.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from deepcuts_audio.musicnn.checkpoint import Weights
from deepcuts_audio.musicnn.spectrogram import BANDS, FRAMES

_EPSILON = 1e-3
_OPSET, _IR_VERSION = 17, 8


class _Graph:
    """Layers take their weights in the order in which TensorFlow numbered them."""

    def __init__(self, weights: Weights) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._weights, self._used = weights, dict[str, int]()

    def add(self, operator: str, *inputs: str | NDArray[Any], output: str = "", **attributes: Any) -> str:
        names = [own if isinstance(own, str) else self._constant(own) for own in inputs]
        output = output or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def next_layer(self, kind: str, *parts: str) -> list[NDArray[np.float32]]:
        number = self._used[kind] = self._used.get(kind, -1) + 1
        return [self._weights[f"{kind}_{number}/{part}" if number else f"{kind}/{part}"] for part in parts]

    def next_normalisation(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """As a scale and a shift."""
        gamma, beta, mean, variance = self.next_layer(
            "batch_normalization", "gamma", "beta", "moving_mean", "moving_variance"
        )
        scale = gamma / np.sqrt(variance + np.float32(_EPSILON))
        return scale, beta - mean * scale

    def scaled(self, values: str, scale: NDArray[Any], shift: NDArray[Any]) -> str:
        return self.add("Add", self.add("Mul", values, scale), shift)

    def _constant(self, values: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant_{len(self.constants)}"))
        return self.constants[-1].name


def as_onnx(weights: Weights) -> bytes:
    graph = _Graph(weights)
    image = graph.scaled(graph.add("Unsqueeze", "patches", np.array([1])), *graph.next_normalisation())
    # Two shapes of filter for timbre, and three for rhythm.
    front = graph.add("Concat", *[_front_end(graph, image) for _ in range(5)], axis=1)
    first = _mid_end(graph, front)
    second = graph.add("Add", _mid_end(graph, first), first)
    third = graph.add("Add", _mid_end(graph, second), second)
    _back_end(graph, graph.add("Concat", front, first, second, third, axis=1))

    def batch(name: str, *shape: int) -> Any:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape])

    length, tags = weights["dense_1/kernel"].shape
    inputs, outputs = [batch("patches", FRAMES, BANDS)], [batch("embedding", length), batch("tags", tags)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "musicnn", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    return bytes(model.SerializeToString(deterministic=True))


def _front_end(graph: _Graph, image: str) -> str:
    """Convolution, ReLU, normalisation, and the maximum over pitch. Gives (batch, filters, frames).

    Taking the maximum first gives the same numbers from far less work. Where normalisation's scale is
    negative the minimum is needed, so those filters are negated before it and again after.
    """
    kernel, bias = graph.next_layer("conv2d", "kernel", "bias")
    scale, shift = graph.next_normalisation()
    sign, (frames, bands) = np.where(scale < 0, np.float32(-1), np.float32(1)), kernel.shape[:2]
    filters = (kernel * sign).transpose(3, 2, 0, 1)
    responses = graph.add("Conv", image, filters, pads=[(frames - 1) // 2, 0, frames // 2, 0])
    peaks = graph.add("MaxPool", responses, kernel_shape=[1, BANDS - bands + 1])
    peaks = graph.scaled(graph.add("Squeeze", peaks, np.array([3])), sign[:, None], bias[:, None])
    return graph.scaled(graph.add("Relu", peaks), scale[:, None], shift[:, None])


def _mid_end(graph: _Graph, features: str) -> str:
    kernel, bias = graph.next_layer("conv2d", "kernel", "bias")
    scale, shift = graph.next_normalisation()
    responses = graph.add("Conv", features, kernel[:, :, 0].T, bias, pads=[len(kernel) // 2] * 2)
    return graph.scaled(graph.add("Relu", responses), scale[:, None], shift[:, None])


def _back_end(graph: _Graph, features: str) -> None:
    # Each feature's maximum over time stands next to its mean.
    pools = [graph.add(pool, features, axes=[2]) for pool in ("ReduceMax", "ReduceMean")]
    pooled = graph.add("Flatten", graph.add("Concat", *pools, axis=2))
    pooled = graph.scaled(pooled, *graph.next_normalisation())
    # Taken before the ReLU, which would hide how far a sound is from each thing that it is not.
    embedding = graph.add("Gemm", pooled, *graph.next_layer("dense", "kernel", "bias"), output="embedding")
    hidden = graph.scaled(graph.add("Relu", embedding), *graph.next_normalisation())
    logits = graph.add("Gemm", hidden, *graph.next_layer("dense", "kernel", "bias"))
    graph.add("Sigmoid", logits, output="tags")
