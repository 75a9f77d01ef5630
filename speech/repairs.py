"""Whisper's known ways of going wrong: it repeats itself, passes over speech, and times words into pauses."""

from collections.abc import Sequence

import numpy as np

from domain.spans import subtract
from domain.text import squash
from speech.sentences import Word
from speech.sound import Samples
from speech.track import Window
from speech.voice import STEP_S

_LONGEST_PHRASE = 30
_LOOP_REPEATS, _LOOP_WORDS = 3, 8  # People say "no, no, no", but not a longer run of repeats.
_SLOWEST_WORD_S = 1.2  # The aligner stretches words over speech that has no text; no more than this is believed.
_SHORTEST_WORD_S = 0.1
_NOTICEABLE_S = 2.0


def without_loops(words: Sequence[Word]) -> list[Word]:
    """With each run of a repeated phrase cut down to its first occurrence."""
    keys = [squash(word.text) for word in words]
    kept: list[Word] = []
    index = 0
    while index < len(words):
        size = run = 1
        for period in range(1, _LONGEST_PHRASE + 1):
            end = index + period
            while end < len(keys) and keys[end] == keys[end - period]:
                end += 1
            if end - index >= max(_LOOP_REPEATS * period, _LOOP_WORDS):
                size, run = period, end - index
                break
        kept += words[index : index + size]
        index += run
    return kept


def tightened(word: Word, voice: Samples) -> Word:
    """Without the silence that the aligner counts as part of a word after a pause."""
    first = int(word.start / STEP_S)
    silent = np.flatnonzero(voice[first : int((word.end - _SHORTEST_WORD_S) / STEP_S)] < 0.5)
    return word._replace(start=max((first + int(silent[-1])) * STEP_S, word.start)) if silent.size else word


def unheard(window: Window, words: Sequence[Word], voice: Samples) -> bool:
    """Whether the detector found a noticeable stretch of speech in which no word lies."""
    covered = [(max(word.start, word.end - _SLOWEST_WORD_S), word.end) for word in words]
    return any(
        np.count_nonzero(voice[int(start / STEP_S) : int(end / STEP_S)] > 0.5) * STEP_S >= _NOTICEABLE_S
        for start, end in subtract(window.spans, covered)
    )
