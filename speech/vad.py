"""Finds speech with Silero's voice activity detector, and packs it into windows of up to 30 s for the engine."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from domain.protocols import Progress
from domain.report import Span
from domain.spans import merge, total_length
from inference.runtime import configure_libraries
from speech.audio import SAMPLE_RATE, AudioFile, Samples
from speech.gain import amplify_faint_audio
from speech.plan import SPEECH_PADDING_S, Window
from speech.rumble import remove_rumble

# The detector gives one probability for each step of 512 samples.
STEP_S = 512 / SAMPLE_RATE
# A window holds at most this much audio, which is just under Whisper's limit of 30 s.
MAX_WINDOW_S = 29.5

# The detector is given this many steps at a time.
_BLOCK_STEPS = 4096
# Speech must reach this probability somewhere...
_ONSET_THRESHOLD = 0.5
# ...and lasts for as long as it stays above this one.
_RELEASE_THRESHOLD = 0.25
# A shorter sound is not speech.
_MIN_SPEECH_S = 0.15
# From this length on, a window may end at its best pause. Fuller windows are faster; a real pause is more accurate.
_MIN_FULL_WINDOW_S = 19.0
# One more second in a window adds this to the score of a cut. A clear pause scores 1.
_LENGTH_WEIGHT = 0.02
# A cut within speech is scored by the probabilities of this many steps on each side of it.
_CUT_CONTEXT_STEPS = 8
# A longer silence ends a window: the speech on its two sides is unrelated, and may be in different languages.
_MAX_SILENCE_S = 15.0


class _Cut(NamedTuple):
    """A place at which a window could end."""

    pause_score: float
    time: float
    length: float
    """The seconds of audio before the cut."""


def read_window(window: Window, audio: AudioFile) -> Samples:
    """Return the window's spans as one clip, with rumble removed and faint speech amplified."""
    return _enhance(np.concatenate([audio.read(start, end) for start, end in window.spans]))


def _enhance(samples: Samples) -> Samples:
    return amplify_faint_audio(remove_rumble(samples))


def detect_voice(audio: AudioFile, progress: Progress, start: float = 0) -> Samples:
    """Return the probability of speech in each step of the audio. The steps before `start` are not read, and get 0."""
    configure_libraries()
    from faster_whisper.vad import get_vad_model

    step_count = int(np.ceil(audio.duration / STEP_S))
    skipped = min(int(start / STEP_S), step_count)
    blocks = [np.zeros(skipped, np.float32)]
    for first in range(skipped, step_count, _BLOCK_STEPS):
        samples = audio.read(first * STEP_S, min(first + _BLOCK_STEPS, step_count) * STEP_S)
        blocks.append(get_vad_model()(_enhance(samples)).reshape(-1))
        progress((first + _BLOCK_STEPS - skipped) / (step_count - skipped))
    return np.concatenate(blocks)


def find_speech_spans(probabilities: Samples) -> list[Span]:
    """Return the spans that hold speech, by hysteresis thresholding."""
    runs = np.flatnonzero(np.diff(probabilities > _RELEASE_THRESHOLD, prepend=False, append=False)).reshape(-1, 2)
    return [
        (float(first * STEP_S), float(stop * STEP_S))
        for first, stop in runs
        if (stop - first) * STEP_S >= _MIN_SPEECH_S and probabilities[first:stop].max() >= _ONSET_THRESHOLD
    ]


def pack_windows(probabilities: Samples, earliest: float = 0) -> list[Window]:
    """Return windows that hold all speech exactly once. Each ends in a pause where there is one.

    No window begins before the time `earliest`.
    """
    duration = len(probabilities) * STEP_S
    padded = merge(
        (max(start - SPEECH_PADDING_S, earliest), min(end + SPEECH_PADDING_S, duration))
        for start, end in find_speech_spans(probabilities)
    )
    windows: list[Window] = []
    pending: list[Span] = []
    for start, end in padded:
        if pending and start - pending[-1][1] > _MAX_SILENCE_S:
            windows.append(Window(spans=pending))
            pending = []
        pending.append((start, end))
        while total_length(pending) > MAX_WINDOW_S:
            cut = _find_best_cut(pending, probabilities, min_length=_MIN_FULL_WINDOW_S, max_length=MAX_WINDOW_S)
            full, pending = _split_at(pending, cut)
            windows.append(Window(spans=full))
    if pending:
        windows.append(Window(spans=pending))
    return windows


def split_in_half(window: Window, probabilities: Samples) -> list[Window]:
    """Split a window in two at the best pause in its middle third."""
    cut = _find_best_cut(window.spans, probabilities, min_length=window.length / 3, max_length=window.length * 2 / 3)
    return [Window(spans=spans) for spans in _split_at(window.spans, cut) if spans]


def _find_best_cut(spans: Sequence[Span], probabilities: Samples, *, min_length: float, max_length: float) -> float:
    """Return the time of the longest pause or, if there is none, of the least voiced instant.

    The cut leaves between `min_length` and `max_length` seconds of the spans before it.
    """
    cuts: list[_Cut] = []
    offset = 0.0
    for index, (start, end) in enumerate(spans):
        earliest = max(start, start + min_length - offset)
        latest = min(end, start + max_length - offset)
        if latest == end and earliest <= latest and index + 1 < len(spans):
            next_start = spans[index + 1][0]
            cuts.append(_Cut(pause_score=1 + next_start - end, time=end, length=offset + end - start))
        for step in range(int(earliest / STEP_S) + 1, int(min(latest, end - SPEECH_PADDING_S) / STEP_S)):
            context = probabilities[max(step - _CUT_CONTEXT_STEPS, 0) : step + _CUT_CONTEXT_STEPS]
            voicing = float(context.mean() + probabilities[step]) / 2
            time = step * STEP_S
            cuts.append(_Cut(pause_score=1 - voicing, time=time, length=offset + time - start))
        if earliest <= latest:
            # This cut is the last resort, and loses to any other.
            cuts.append(_Cut(pause_score=-1, time=latest, length=0))
        offset += end - start
    return max(cuts, key=lambda cut: cut.pause_score + _LENGTH_WEIGHT * cut.length).time


def _split_at(spans: Sequence[Span], time: float) -> tuple[list[Span], list[Span]]:
    before = [(start, min(end, time)) for start, end in spans if start < time]
    after = [(max(start, time), end) for start, end in spans if end > time]
    return before, after
