"""Mel spectrograms, as Parakeet and the voice encoder take them."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speech.audio import SAMPLE_RATE, Samples

# A spectrogram has one frame for every so many samples, which is 10 ms.
HOP_SAMPLES = 160
FRAME_S = HOP_SAMPLES / SAMPLE_RATE


def mel_spectrogram(samples: Samples, window: Samples, mel_count: int) -> Samples:
    """Return the power in each mel band, of shape (frames, bands). Frame n is centred on sample n * `HOP_SAMPLES`."""
    frames = sliding_window_view(np.pad(samples, len(window) // 2), len(window))[::HOP_SAMPLES]
    power = np.square(np.abs(np.fft.rfft(frames[: max(len(samples) // HOP_SAMPLES, 1)] * window)))
    return np.asarray(power @ _mel_filters(len(window), mel_count), np.float32)


@cache
def _mel_filters(fft_size: int, mel_count: int) -> Samples:
    from faster_whisper.feature_extractor import FeatureExtractor

    return np.asarray(FeatureExtractor.get_mel_filters(SAMPLE_RATE, fft_size, mel_count).T, np.float32)
