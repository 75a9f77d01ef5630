"""Decides for each word which voice says it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from inference.embeddings import Vectors, normalize_rows
from speech.sentences import Word
from speech.speakers.clustering import find_voices
from speech.speakers.phrases import ends_sentence, is_pause, split_phrases

Labels = NDArray[np.intp]

# A shorter phrase gives too noisy an embedding to find voices with. It is only assigned to one.
_MIN_PHRASE_S = 0.8
# The cost of a change of speaker, in similarity times seconds: after a sentence, at a pause, and anywhere else.
_SENTENCE_COST = 0.03
_PAUSE_COST = 0.08
_MID_PHRASE_COST = 0.2
# The voices are estimated again from their words this many times.
_REFINEMENTS = 2


def assign_voices(words: Sequence[Word], embeddings: Vectors, count: int | None, *, times_are_exact: bool) -> Labels:
    """Return the number of each word's voice. If the times are only estimates, a sentence is split only at a pause."""
    seconds = np.array([max(word.end - word.start, 0.05) for word in words])
    phrases = list(split_phrases(words))
    phrases = [phrase for phrase in phrases if seconds[phrase].sum() >= _MIN_PHRASE_S] or phrases
    means = np.stack([np.average(embeddings[phrase], axis=0, weights=seconds[phrase]) for phrase in phrases])
    voices = find_voices(means.astype(np.float32), np.array([seconds[phrase].sum() for phrase in phrases]), count)
    costs = [_change_cost(previous, word, times_are_exact) for previous, word in pairwise(words)]
    labels = _best_path(embeddings @ voices.T * seconds[:, None], costs)
    for _ in range(_REFINEMENTS):
        totals = [seconds[labels == voice] @ embeddings[labels == voice] for voice in np.unique(labels)]
        labels = _best_path(embeddings @ normalize_rows(np.stack(totals)).T * seconds[:, None], costs)
    return labels


def _change_cost(previous: Word, word: Word, times_are_exact: bool) -> float:
    if ends_sentence(previous):
        return _SENTENCE_COST
    if is_pause(previous, word):
        return _PAUSE_COST
    return _MID_PHRASE_COST if times_are_exact else np.inf


def _best_path(scores: NDArray[np.float64], change_costs: Sequence[float]) -> Labels:
    """The Viterbi algorithm. `scores` has a row for each word and a column for each voice."""
    totals = scores[0]
    voices = np.arange(scores.shape[1])
    origins = []
    for row, cost in zip(scores[1:], change_costs, strict=True):
        after_change = totals.max() - cost
        origins.append(np.where(totals >= after_change, voices, totals.argmax()))
        totals = np.maximum(totals, after_change) + row
    path = [totals.argmax()]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    return np.array(path[::-1])
