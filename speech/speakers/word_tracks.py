"""Finds the audio track that each word was said on."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from domain.report import Span
from speech.sentences import Word
from speech.speakers.phrases import split_phrases
from speech.speakers.turns import Labels

# A word is looked for this far beyond its own times, which are not exact.
_MARGIN_S = 0.1
# Where two tracks have speech during a word, the rest of its phrase decides. This weight makes it only a tie-break.
_PHRASE_WEIGHT = 0.5


def find_word_tracks(words: Sequence[Word], tracks: Sequence[Sequence[Span]]) -> Labels:
    """Return for each word the index of the track that has the most speech during it."""
    shares = np.stack([speech_shares(words, spans) for spans in tracks], axis=1)
    for phrase in split_phrases(words):
        shares[phrase] += _PHRASE_WEIGHT * shares[phrase].mean(axis=0)
    return np.asarray(shares.argmax(axis=1))


def speech_shares(words: Sequence[Word], speech: Sequence[Span]) -> NDArray[np.float64]:
    """Return the share of each word's time that lies in these spans, which are sorted and do not overlap."""
    if not speech:
        return np.zeros(len(words))
    edges = np.ravel(speech)
    totals = np.cumsum([step for start, end in speech for step in (0, end - start)])
    starts = np.array([word.start for word in words]) - _MARGIN_S
    ends = np.array([word.end for word in words]) + _MARGIN_S
    return np.asarray((np.interp(ends, edges, totals) - np.interp(starts, edges, totals)) / (ends - starts))
