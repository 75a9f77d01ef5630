"""Automatic gain control, because both the voice detector and Whisper miss faint speech."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speech.audio import Samples

# The level is measured in steps of this many samples, which is 32 ms.
STEP_SAMPLES = 512
# Audio that is quiet throughout is raised to this peak.
_OVERALL_TARGET_PEAK = 0.25
# A faint stretch within louder audio is raised to this peak.
_LOCAL_TARGET_PEAK = 0.06
# Nothing is amplified by more than this factor.
_MAX_GAIN = 100
# This is two seconds. A shorter dip in the level is a pause, and keeps the gain of the speech around it.
_LEVEL_STEPS = 63
# A peak that lasts for less than half of this many steps is a click, and does not count towards the level.
_CLICK_STEPS = 5
# Steady noise is raised no further than this, or the detector would find voices in it.
_MAX_NOISE_PEAK = 0.015


def amplify_faint_audio(samples: Samples) -> Samples:
    """Amplify faint audio, also where it lies next to loud audio."""
    steps = to_steps(samples)
    peaks = np.abs(steps).max(axis=1)
    if not peaks.any():
        return samples
    overall_gain = np.clip(_OVERALL_TARGET_PEAK / peaks.max(), 1, _MAX_GAIN)
    envelope = np.maximum(np.median(sliding_windows(peaks, _CLICK_STEPS), axis=1), 1e-6)
    # A morphological closing (a moving maximum, then a moving minimum) bridges pauses, yet falls at once where a
    # faint speaker follows a loud one.
    dilated = sliding_windows(envelope, _LEVEL_STEPS).max(axis=1)
    level = sliding_windows(dilated, _LEVEL_STEPS).min(axis=1)
    noise_floor = sliding_windows(envelope, _LEVEL_STEPS).min(axis=1)
    gains = np.clip(np.minimum(_LOCAL_TARGET_PEAK / level, _MAX_NOISE_PEAK / noise_floor), overall_gain, _MAX_GAIN)
    if gains.max() == overall_gain:
        return samples * np.float32(overall_gain)
    # The gain changes linearly within a step. At the boundary between two steps it is the smaller of their gains.
    boundary_gains = np.minimum(np.append(gains[0], gains), np.append(gains, gains[-1]))[:, None]
    ramps = boundary_gains[:-1] + np.diff(boundary_gains, axis=0) * np.linspace(0, 1, STEP_SAMPLES, dtype=np.float32)
    return np.asarray(np.clip(steps * ramps, -1, 1).reshape(-1)[: len(samples)], np.float32)


def to_steps(samples: Samples) -> Samples:
    """Return the samples with one row for each step. The last row is filled up with silence."""
    return np.pad(samples, (0, -len(samples) % STEP_SAMPLES)).reshape(-1, STEP_SAMPLES)


def sliding_windows(values: Samples, size: int) -> Samples:
    """Return one row for each value, which holds the `size` values centred on it."""
    return sliding_window_view(np.pad(values, size // 2, "reflect"), size)
