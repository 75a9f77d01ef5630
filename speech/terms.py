"""Collects the terms that steer spelling: the user's vocabulary and the uncommon words on screen."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

import wordfreq
from rapidfuzz import fuzz, process

from domain.evidence import ScreenText, VisionResult
from domain.spans import Timeline
from domain.text import UNSPACED, comparison_key
from speech.plan import Window

# From this frequency on, a word is more likely to be right than a rare spelling of it in lower case.
EVERYDAY_FREQUENCY = 1e-5

# An apostrophe is part of the token in "za'atar", but not in "Ada's".
_TOKEN = re.compile(rf"[^\W{UNSPACED}]+(?:['’][^\W{UNSPACED}]{{3,}})?")
# A term from the screen has at least and at most this many characters.
_MIN_TERM_LENGTH = 3
_MAX_TERM_LENGTH = 30
# From this similarity on, out of 100, a word on screen counts as a form of a term of the vocabulary.
_MIN_MISREADING_SIMILARITY = 85
# Screen text counts for this long before and after it is shown: speakers run ahead of their slides, and refer back.
_SCREEN_MARGIN_S = 45.0


class Glossary:
    """Holds the vocabulary and the screen text of one recording."""

    def __init__(self, vision: VisionResult, vocabulary: Sequence[str]) -> None:
        frame_texts = [ScreenText(start=frame.start, end=frame.end, text=frame.text) for frame in vision.frames]
        screen_texts = vision.overlays + frame_texts
        self._screen = Timeline(sorted(screen_texts, key=lambda item: item.start))
        self.vocabulary = vocabulary
        self.written_words = {comparison_key(term) for term in vocabulary} | screen_words(
            item.text for item in screen_texts
        )
        """Every word in the vocabulary or anywhere on screen, in lower case."""

    def terms_near(self, window: Window, language: str) -> list[str]:
        """Return the vocabulary, followed by the uncommon words that are on screen around the time of the window.

        A word on screen that is nearly a term of the vocabulary is left out, since it is likely a misread logo.
        """
        nearby = self._screen.overlapping(window.start - _SCREEN_MARGIN_S, window.end + _SCREEN_MARGIN_S)
        on_screen = screen_terms((item.text for item in nearby), language)
        return [*self.vocabulary, *(term for term in on_screen if not self._is_like_vocabulary(term))]

    def _is_like_vocabulary(self, term: str) -> bool:
        match = process.extractOne(term, self.vocabulary, scorer=fuzz.ratio, processor=str.casefold)
        return match is not None and match[1] >= _MIN_MISREADING_SIMILARITY


@cache
def word_frequencies(language: str) -> dict[str, float]:
    """Return the frequency of each word that occurs at least once in a million, in English or in the language."""
    available = {"en", language} & set(wordfreq.available_languages("small"))
    frequencies: dict[str, float] = {}
    for code in sorted(available):
        frequencies.update(wordfreq.get_frequency_dict(code, "small"))
    return frequencies


def screen_terms(texts: Iterable[str], language: str) -> list[str]:
    """Return the uncommon words in screen text, once each. Words with a digit or an underscore are left out."""
    frequencies = word_frequencies(language)
    terms: dict[str, str] = {}
    for text in texts:
        for token in _TOKEN.findall(text):
            frequency = frequencies.get(token.casefold(), 0)
            is_acronym = token.isupper() and frequency < EVERYDAY_FREQUENCY
            is_uncommon = not frequency or is_acronym or re.search("[a-z][A-Z]", token)
            if _MIN_TERM_LENGTH <= len(token) <= _MAX_TERM_LENGTH and is_uncommon and not re.search(r"[\d_]", token):
                terms.setdefault(token.casefold(), token)
    return list(terms.values())


def screen_words(texts: Iterable[str]) -> set[str]:
    """Return all words in screen text, in lower case."""
    return set(re.findall(r"[^\W\d_]+", "\n".join(texts).casefold()))
