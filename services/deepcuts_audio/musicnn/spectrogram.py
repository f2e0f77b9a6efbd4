"""musicnn's input: patches of three seconds, as log-mel spectrograms."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from deepcuts_audio.decoding import Samples
from deepcuts_audio.mel import mel_power

FRAMES, BANDS = 187, 96
_WINDOW, _HOP = 512, 256
PATCH_SAMPLES = (FRAMES - 1) * _HOP + _WINDOW


def log_mel(patches: Samples) -> NDArray[np.float32]:
    """From (batch, PATCH_SAMPLES) to (batch, FRAMES, BANDS)."""
    frames = sliding_window_view(patches, _WINDOW, axis=1)[:, ::_HOP]
    return np.asarray(np.log10(1 + 10_000 * mel_power(frames, BANDS)), np.float32)
