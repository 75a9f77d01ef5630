"""Removes a low rumble, as of wind, traffic or air conditioning, under which the voice detector finds no speech."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speech.audio import SAMPLE_RATE, Samples
from speech.gain import STEP_SAMPLES, sliding_windows, to_steps

# Sound below this frequency counts as rumble. Speech is intelligible without it, as on a telephone.
_CUTOFF_HZ = 300
# The order of the Butterworth response that divides the sound at that frequency.
_FILTER_ORDER = 6
# The filter works on blocks of this many samples. Its response dies away within the margin at each end of a block.
_BLOCK_SAMPLES = 8192
_MARGIN_SAMPLES = 512
# Levels are compared over this many steps, which is four seconds. A voice pauses in that time, and a rumble does not.
_CONTEXT_STEPS = 125
# The floor of the low band may be this share of the high band's peak level. Beyond it, the low band is turned down.
_MAX_RUMBLE_RATIO = 0.02
# The low band is left alone unless its floor is at least this share. Ordinary rooms stay below it.
_HARMLESS_RUMBLE_RATIO = 0.1
# Below this level, a sound is silence in 16 bits.
_SILENCE_LEVEL = 1e-5


def remove_rumble(samples: Samples) -> Samples:
    """Turn the low frequencies down wherever they are steadily loud beside the rest. Other sound is not changed."""
    low = _low_pass(samples)
    high = samples - low
    low_floor = np.quantile(sliding_windows(to_steps(low).std(axis=1), _CONTEXT_STEPS), 0.1, axis=1)
    high_peak = sliding_windows(to_steps(high).std(axis=1), _CONTEXT_STEPS).max(axis=1)
    ratios = low_floor / np.maximum(high_peak, _SILENCE_LEVEL)
    is_rumbling = sliding_windows(ratios, _CONTEXT_STEPS).max(axis=1) > _HARMLESS_RUMBLE_RATIO
    if not is_rumbling.any():
        return samples
    step_gains = np.where(is_rumbling, _MAX_RUMBLE_RATIO / np.maximum(ratios, _MAX_RUMBLE_RATIO), 1)
    gains = np.interp(np.arange(len(samples)) / STEP_SAMPLES - 0.5, np.arange(len(step_gains)), step_gains)
    return np.asarray(high + low * gains, np.float32)


def _low_pass(samples: Samples) -> Samples:
    """Filter without a shift of phase, by the overlap-save method. Short transforms stay in the CPU's cache."""
    hop = _BLOCK_SAMPLES - 2 * _MARGIN_SAMPLES
    padded = np.pad(samples, (_MARGIN_SAMPLES, _MARGIN_SAMPLES + hop - len(samples) % hop))
    frequencies = np.fft.rfftfreq(_BLOCK_SAMPLES, 1 / SAMPLE_RATE)
    response = (1 / (1 + (frequencies / _CUTOFF_HZ) ** (2 * _FILTER_ORDER))).astype(np.float32)
    spectra = np.fft.rfft(sliding_window_view(padded, _BLOCK_SAMPLES)[::hop])
    blocks = np.fft.irfft(spectra * response)[:, _MARGIN_SAMPLES:-_MARGIN_SAMPLES]
    return np.asarray(blocks.reshape(-1)[: len(samples)], np.float32)
