"""Builds the part of Whisper that names a language as an ONNX graph, from the published weights.

That part is the encoder and the decoder's first step. After the start token, Whisper predicts either a
language's token or "no speech" (Radford et al., 2022, figure 1), so only those tokens' logits are computed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from deepcuts_audio.sung.checkpoint import Checkpoint
from deepcuts_audio.sung.spectrogram import FRAMES, log_mel

_INPUT = "spectrogram"
# The domain of its fused attention, which never holds all 1500 x 1500 scores.
_ONNX_RUNTIME = "com.microsoft"


class _Graph:
    """Each method adds nodes, and returns the name of their output. Values are positions by features."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        # They are inputs, since ONNX Runtime reads those in place. So all workers share one mapped file.
        self.weights: dict[str, NDArray[np.float32]] = {}
        self._nodes: list[Any] = []

    def constant(self, values: NDArray[np.float32]) -> str:
        name = f"weight{len(self.weights)}"
        self.weights[name] = values
        return name

    def parameters(self, name: str, kinds: Sequence[str] = ("weight", "bias")) -> list[str]:
        return [self.constant(self.checkpoint.tensor(f"{name}.{kind}")) for kind in kinds]

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def linear(self, x: str, name: str, kinds: Sequence[str] = ("weight", "bias")) -> str:
        return self.node("Gemm", x, *self.parameters(name, kinds), transB=1)

    def norm(self, x: str, name: str) -> str:
        return self.node("LayerNormalization", x, *self.parameters(name))

    def convolution(self, x: str, name: str, stride: int) -> str:
        return self.node("Gelu", self.node("Conv", x, *self.parameters(name), pads=[1, 1], strides=[stride]))

    def attention(self, x: str, name: str, memory: str | None = None) -> str:
        """Self-attention, or cross-attention to `memory`."""
        normed = self.norm(x, f"{name}_layer_norm")
        queries = self.linear(normed, f"{name}.q_proj")
        keys = self.linear(memory or normed, f"{name}.k_proj", ["weight"])
        values = self.linear(memory or normed, f"{name}.v_proj")
        batch = [self.node("Unsqueeze", one, "batch_axis") for one in (queries, keys, values)]
        heads = self.node("MultiHeadAttention", *batch, num_heads=self.checkpoint.heads, domain=_ONNX_RUNTIME)
        return self.node("Add", x, self.linear(self.node("Squeeze", heads, "batch_axis"), f"{name}.out_proj"))

    def feed_forward(self, x: str, layer: str) -> str:
        hidden = self.node("Gelu", self.linear(self.norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        return self.node("Add", x, self.linear(hidden, f"{layer}.fc2"))

    def serialised(self, output: str) -> bytes:
        shapes = {name: values.shape for name, values in self.weights.items()}
        shapes[_INPUT] = (1, self.checkpoint.mel_bands, FRAMES)
        graph = helper.make_graph(
            self._nodes,
            "whisper",
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            [numpy_helper.from_array(np.zeros(1, np.int64), "batch_axis")],
        )
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(_ONNX_RUNTIME, 1)]
        return bytes(helper.make_model(graph, ir_version=9, opset_imports=opsets).SerializeToString())


def _encoder(graph: _Graph) -> str:
    x = graph.convolution(graph.convolution(_INPUT, "encoder.conv1", 1), "encoder.conv2", 2)
    x = graph.node("Transpose", graph.node("Squeeze", x, "batch_axis"), perm=[1, 0])
    x = graph.node("Add", x, *graph.parameters("encoder.embed_positions", ["weight"]))
    for number in range(graph.checkpoint.encoder_layers):
        layer = f"encoder.layers.{number}"
        x = graph.feed_forward(graph.attention(x, f"{layer}.self_attn"), layer)
    return graph.norm(x, "encoder.layer_norm")


def _first_step(graph: _Graph, audio: str) -> str:
    checkpoint = graph.checkpoint
    embeddings = checkpoint.tensor("decoder.embed_tokens.weight")
    position = checkpoint.tensor("decoder.embed_positions.weight")[:1]
    x = graph.constant(embeddings[checkpoint.start_token] + position)
    for number in range(checkpoint.decoder_layers):
        layer = f"decoder.layers.{number}"
        x = graph.attention(x, f"{layer}.self_attn")
        x = graph.feed_forward(graph.attention(x, f"{layer}.encoder_attn", audio), layer)
    answers = graph.constant(embeddings[[*checkpoint.language_tokens.values(), checkpoint.no_speech_token]])
    return graph.node("Softmax", graph.node("Gemm", graph.norm(x, "decoder.layer_norm"), answers, transB=1))


class Whisper:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.languages = list(checkpoint.language_tokens)
        graph = _Graph(checkpoint)
        model = graph.serialised(_first_step(graph, _encoder(graph)))
        options = onnxruntime.SessionOptions()
        # A scan runs one process on each core.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._weights = graph.weights
        self._bands = checkpoint.mel_bands

    def probabilities(self, window: NDArray[np.float32]) -> NDArray[np.float32]:
        """Of each of `languages`, and last of no speech, in a window of 30 seconds. They sum to one."""
        spectrogram = log_mel(window, self._bands)[np.newaxis]
        return np.ravel(self._session.run(None, self._weights | {_INPUT: spectrogram})[0])
