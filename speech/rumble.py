"""Removes a low rumble, as of wind, traffic or air conditioning, under which the voice detector finds no speech."""

import numpy as np

from speech.audio import SAMPLE_RATE, Samples
from speech.gain import STEP_SAMPLES, sliding_windows, to_steps

# Sound below this frequency counts as rumble. Speech is intelligible without it, as on a telephone.
_CUTOFF_HZ = 300
# The order of the Butterworth response that divides the sound at that frequency.
_FILTER_ORDER = 6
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
    size = 1 << len(samples).bit_length()
    response = 1 / (1 + (np.fft.rfftfreq(size, 1 / SAMPLE_RATE) / _CUTOFF_HZ).astype(np.float32) ** (2 * _FILTER_ORDER))
    low = np.fft.irfft(np.fft.rfft(samples, size) * response, size)[: len(samples)].astype(np.float32)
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
