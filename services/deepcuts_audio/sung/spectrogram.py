"""Whisper's input: the log-mel spectrogram of a window of 30 seconds."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from deepcuts_audio.decoding import SAMPLE_RATE, Samples
from deepcuts_audio.mel import mel_power

WINDOW = 30 * SAMPLE_RATE
_FRAME, _HOP = 400, 160
FRAMES = WINDOW // _HOP


def log_mel(window: Samples, bands: int) -> NDArray[np.float32]:
    """From WINDOW samples to (bands, FRAMES)."""
    frames = sliding_window_view(np.pad(window, _FRAME // 2, "reflect"), _FRAME)[:WINDOW:_HOP]
    levels = np.log10(np.maximum(mel_power(frames, bands).T, 1e-10))
    # Whisper keeps a range of 80 dB, and was trained on it scaled like this.
    return np.ascontiguousarray((np.maximum(levels, levels.max() - 8) + 4) / 4, np.float32)
