"""musicnn's input: patches of three seconds, as log-mel spectrograms."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from deepcuts_audio.decoding import SAMPLE_RATE, Samples

FRAMES, BANDS = 187, 96
_WINDOW, _HOP = 512, 256
PATCH_SAMPLES = (FRAMES - 1) * _HOP + _WINDOW
# Slaney's mel scale is linear up to 1 kHz, which is 15 mels, and logarithmic above.
_KNEE_HERTZ, _KNEE_MELS, _LOG_STEP = 1000, 15, np.log(6.4) / 27


def log_mel(patches: Samples) -> NDArray[np.float32]:
    """From (batch, PATCH_SAMPLES) to (batch, FRAMES, BANDS)."""
    hann = np.hanning(_WINDOW + 1)[:-1].astype(np.float32)
    spectra = np.fft.rfft(sliding_window_view(patches, _WINDOW, axis=1)[:, ::_HOP] * hann)
    power = spectra.real**2 + spectra.imag**2
    return np.asarray(np.log10(1 + 10_000 * (power @ _mel_filters())), np.float32)


@cache
def _mel_filters() -> NDArray[np.float32]:
    """Triangles of equal area, as (frequencies, BANDS)."""
    mels = np.linspace(0, _KNEE_MELS + np.log(SAMPLE_RATE / 2 / _KNEE_HERTZ) / _LOG_STEP, BANDS + 2)
    edges = _KNEE_HERTZ * np.where(
        mels < _KNEE_MELS, mels / _KNEE_MELS, np.exp(_LOG_STEP * (mels - _KNEE_MELS))
    )
    hertz = np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE)
    triangles = [
        np.interp(hertz, corners, [0, 2 / (corners[2] - corners[0]), 0])
        for corners in sliding_window_view(edges, 3)
    ]
    return np.array(triangles, np.float32).T
