"""Applies the user's vocabulary to captions. No sound is scored, so only plain misspellings are mended."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, islice

import wordfreq
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from domain.report import Notice
from domain.text import comparison_key
from speech.sentences import Word, join_words
from speech.spelling import correct_spelling
from speech.terms import word_frequencies

# Words are compared with the terms this many at a time, which bounds the memory.
_BATCH_WORDS = 500
# A shorter word is one letter away from too many others.
_LETTERS = re.compile(r"\b[^\W\d_]{5,}\b")
_MAX_LISTED_CHANGES = 20


def respell_captions(
    words: Sequence[Word], vocabulary: Sequence[str], language: str
) -> tuple[list[Word], list[Notice]]:
    """Return the respelled words, and a notice that says what the vocabulary changed, or that it changed nothing."""
    if not vocabulary:
        return list(words), []
    respelled: list[Word] = []
    changes: list[str] = []
    written_words = {comparison_key(term) for term in vocabulary}
    for batch in _batches(words):
        mended = [_mend_misspelling(word, vocabulary, language) for word in batch]
        mended = correct_spelling(
            mended, terms=vocabulary, written_words=written_words, language=language, score_texts=None
        )
        respelled += mended
        changes += _list_changes(batch, mended)
    return respelled, [_describe_changes(list(dict.fromkeys(changes)))]


def _batches(words: Sequence[Word]) -> Iterator[list[Word]]:
    for _, turn in groupby(words, key=lambda word: word.speaker):
        while batch := list(islice(turn, _BATCH_WORDS)):
            yield batch


def _mend_misspelling(word: Word, vocabulary: Sequence[str], language: str) -> Word:
    """Replace a word that is one letter away from a term, unless it is a real word, however rare."""

    def replace(match: re.Match[str]) -> str:
        if match[0].casefold() in word_frequencies(language):
            return match[0]
        nearest = process.extractOne(match[0], vocabulary, scorer=Levenshtein.distance, processor=str.casefold)
        if not nearest or nearest[1] != 1 or _is_plural(match[0], nearest[0]) or _is_real_word(match[0], language):
            return match[0]
        return nearest[0]

    return word._replace(text=_LETTERS.sub(replace, word.text))


def _is_plural(word: str, term: str) -> bool:
    return word.casefold().removesuffix("s") == term.casefold().removesuffix("s")


def _is_real_word(word: str, language: str) -> bool:
    return any(wordfreq.word_frequency(word, code) for code in {"en", language} & set(wordfreq.available_languages()))


def _list_changes(before: Sequence[Word], after: Sequence[Word]) -> list[str]:
    return [
        f"{_bare(before[start:stop])} to {_bare(after[new_start:new_stop])}"
        for tag, start, stop, new_start, new_stop in SequenceMatcher(None, before, after).get_opcodes()
        if tag != "equal"
    ]


def _describe_changes(changes: Sequence[str]) -> Notice:
    if not changes:
        message = "The vocabulary changed nothing. In captions it mends only words that are nearly spelled like it."
        return Notice(code="option_ignored", message=message)
    listed = ", ".join(changes[:_MAX_LISTED_CHANGES])
    more = f", and {len(changes) - _MAX_LISTED_CHANGES} more" if len(changes) > _MAX_LISTED_CHANGES else ""
    return Notice(code="captions_respelled", message=f"The vocabulary changed {listed}{more} in the captions.")


def _bare(words: Sequence[Word]) -> str:
    return f"“{join_words(words).strip(' .,?!;:')}”"
