"""Tells by their sound whether two audio tracks complement each other, repeat each other, or are alternatives."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from domain.report import Span
from speech.audio import AudioFile, Samples
from speech.gain import sliding_windows, to_steps
from speech.vad import STEP_S, find_speech_spans

# People take turns, so on tracks of their own at most this share of the quieter one's speech overlaps the other's.
_MAX_CROSSTALK_SHARE = 0.4
# Tracks hold the same sound if the syllables in them rise and fall with this correlation. A dub reaches about 0.2.
_MIN_SAME_SOUND_CORRELATION = 0.5
# An echo comes at most this many steps late, which is half a second. It is also about the length of two syllables.
_MAX_DELAY_STEPS = 16
# Where tracks hold the same sound, a voice belongs to the one on which it is this many times as loud.
_MIN_LEVEL_RATIO = 3
# Levels are measured in blocks of this many steps.
_BLOCK_STEPS = 4096


class TrackSound(NamedTuple):
    audio: AudioFile
    voice: Samples
    """The voice detector's probability for each step."""

    def is_speech(self, step_count: int) -> NDArray[np.bool_]:
        """Return for each step whether it is in a span of speech."""
        mask = np.zeros(step_count, bool)
        for start, end in find_speech_spans(self.voice):
            mask[round(start / STEP_S) : round(end / STEP_S)] = True
        return mask

    def levels(self, step_count: int) -> Samples:
        """Return the root mean square of each step."""
        starts = range(0, step_count, _BLOCK_STEPS)
        blocks = (self.audio.read(first * STEP_S, (first + _BLOCK_STEPS) * STEP_S) for first in starts)
        levels: Samples = np.concatenate([to_steps(block).std(axis=1) for block in blocks])
        return levels[:step_count] + np.float32(1e-5)


def take_turns(one: TrackSound, other: TrackSound) -> bool:
    """Return whether each track mostly speaks while the other is silent."""
    step_count = max(len(one.voice), len(other.voice))
    first, second = one.is_speech(step_count), other.is_speech(step_count)
    return bool((first & second).sum() <= _MAX_CROSSTALK_SHARE * min(first.sum(), second.sum()))


def find_added_speech(chosen: TrackSound, other: TrackSound) -> list[Span] | None:
    """Return the speech of `other` that is faint or absent on `chosen`, or None if they share no sound.

    Tracks share sound if one is a mix that contains the other, or if each microphone also picks up the other person.
    """
    step_count = max(len(chosen.voice), len(other.voice))
    chosen_speech, other_speech = chosen.is_speech(step_count), other.is_speech(step_count)
    chosen_levels, other_levels = chosen.levels(step_count), other.levels(step_count)
    if _syllable_correlation(chosen_levels, other_levels, chosen_speech & other_speech) < _MIN_SAME_SOUND_CORRELATION:
        return None
    chosen_peaks = _nearby_peaks(chosen_levels) / np.quantile(chosen_levels[chosen_speech], 0.95)
    other_relative = other_levels / np.quantile(other_levels[other_speech], 0.95)
    is_louder = other_speech & (other_relative > _MIN_LEVEL_RATIO * chosen_peaks)
    return find_speech_spans(_nearby_peaks(is_louder.astype(np.float32)) * other_speech)


def _nearby_peaks(values: Samples) -> Samples:
    return np.asarray(sliding_windows(values, 2 * _MAX_DELAY_STEPS + 1).max(axis=1))


def _syllable_correlation(one: Samples, other: Samples, where: NDArray[np.bool_]) -> float:
    """Return the correlation of two levels' quick changes, at the delay at which it is highest."""

    def quick_changes(levels: Samples) -> Samples:
        logarithms = np.log(levels)
        return np.asarray(logarithms - sliding_windows(logarithms, _MAX_DELAY_STEPS + 1).mean(axis=1))

    first = quick_changes(one)[where]
    second = quick_changes(other)
    delayed = (np.roll(second, delay)[where] for delay in range(-_MAX_DELAY_STEPS, _MAX_DELAY_STEPS + 1))
    return max(float(first @ each / (np.linalg.norm(first) * np.linalg.norm(each) + 1e-9)) for each in delayed)
