"""musicnn for one patch, layer by layer as its paper has it, with time first and channels last."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def forward(weights, patch):
    """The dense layer's output before its ReLU, and the tags' probabilities."""

    def named(kind, number, *parts):
        return [weights[f"{kind}{f'_{number}' if number else ''}/{part}"] for part in parts]

    def normalised(values, number):
        gamma, beta, mean, variance = named(
            "batch_normalization", number, "gamma", "beta", "moving_mean", "moving_variance"
        )
        return (values - mean) / np.sqrt(variance + 1e-3) * gamma + beta

    def layer(image, number):
        kernel, bias = named("conv2d", number, "kernel", "bias")
        padded = np.pad(image, [((len(kernel) - 1) // 2, len(kernel) // 2), (0, 0)])
        responses = np.tensordot(sliding_window_view(padded, kernel.shape[:2]), kernel[:, :, 0]) + bias
        return normalised(np.maximum(responses, 0), number + 1).max(axis=1)

    front = np.hstack([layer(normalised(patch, 0), number) for number in range(5)])
    first = layer(front, 5)
    second = layer(first, 6) + first
    features = np.hstack([front, first, second, layer(second, 7) + second])
    pooled = normalised(np.column_stack([features.max(axis=0), features.mean(axis=0)]).ravel(), 9)
    kernel, bias = named("dense", 0, "kernel", "bias")
    embedding = pooled @ kernel + bias
    kernel, bias = named("dense", 1, "kernel", "bias")
    return embedding, 1 / (1 + np.exp(-(normalised(np.maximum(embedding, 0), 10) @ kernel + bias)))
