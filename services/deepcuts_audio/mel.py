"""The power in each mel band, from which both models' inputs are made."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from deepcuts_audio.decoding import SAMPLE_RATE, Samples

# Slaney's mel scale is linear up to 1 kHz, which is 15 mels, and logarithmic above.
_KNEE_HERTZ, _KNEE_MELS, _LOG_STEP = 1000, 15, np.log(6.4) / 27


def mel_power(frames: Samples, bands: int) -> NDArray[np.float32]:
    """The last axis goes from a frame's samples to its bands."""
    length = frames.shape[-1]
    spectra = np.fft.rfft(frames * np.hanning(length + 1)[:-1].astype(np.float32))
    return np.asarray((spectra.real**2 + spectra.imag**2) @ _filters(length, bands), np.float32)


@cache
def _filters(length: int, bands: int) -> NDArray[np.float32]:
    """Triangles of equal area, as (frequencies, bands)."""
    mels = np.linspace(0, _KNEE_MELS + np.log(SAMPLE_RATE / 2 / _KNEE_HERTZ) / _LOG_STEP, bands + 2)
    edges = _KNEE_HERTZ * np.where(
        mels < _KNEE_MELS, mels / _KNEE_MELS, np.exp(_LOG_STEP * (mels - _KNEE_MELS))
    )
    hertz = np.fft.rfftfreq(length, 1 / SAMPLE_RATE)
    triangles = [
        np.interp(hertz, corners, [0, 2 / (corners[2] - corners[0]), 0])
        for corners in sliding_window_view(edges, 3)
    ]
    return np.array(triangles, np.float32).T
