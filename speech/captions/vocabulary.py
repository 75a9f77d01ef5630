"""Applies the user's vocabulary to captions. No sound is scored, so only near misspellings are mended."""

from collections.abc import Sequence
from itertools import groupby

from domain.text import comparison_key
from speech.sentences import Word
from speech.spelling import correct_spelling

# Words are compared with the terms this many at a time, which bounds the memory.
_BATCH_WORDS = 500


def respell_captions(words: Sequence[Word], vocabulary: Sequence[str], language: str) -> list[Word]:
    if not vocabulary:
        return list(words)
    written_words = {comparison_key(term) for term in vocabulary}
    respelled = []
    for _, turn in groupby(words, key=lambda word: word.speaker):
        own = list(turn)
        for first in range(0, len(own), _BATCH_WORDS):
            respelled += correct_spelling(
                own[first : first + _BATCH_WORDS],
                terms=vocabulary,
                written_words=written_words,
                language=language,
                score_texts=None,
                vocabulary=vocabulary,
            )
    return respelled
