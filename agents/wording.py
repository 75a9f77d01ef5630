"""The words of a text that carry its meaning, and sentences made fit to quote."""

import re
from functools import cache

from stop_words import safe_get_stop_words

from domain.text import UNSPACED, word_count

_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W\d_{UNSPACED}]{{3,}}")
_FILLER = re.compile(r"(?i)(?<![\w-])(?:u+[hm]+|erm+|mm+(?:-hmm)?|hmm+)(?![\w-])\s*,?\s*|\{\w+\}\s*")
_OPENER = re.compile(r"(?i)^(?:(?:and|so|but|now|well|okay|ok|yeah|right|then|anyway)\b[\s,.]*)+")
_STUTTER = re.compile(r"(?i)\b([^\W\d]+)(?:\s+\1\b)+")
_LEANING = re.compile(r"(?i)(?:it|that|this|they|these|those|he|she|which|because|or)\b")
_STEM = 5


@cache
def _stop_words(language: str | None) -> frozenset[str]:
    return frozenset(safe_get_stop_words(language or "en"))


def is_content(word: str, language: str | None) -> bool:
    return word.casefold() not in _stop_words(language)


def stems(text: str, language: str | None) -> set[str]:
    """Content words, cut short so that most inflections of one word are equal."""
    return {word.removesuffix("s")[:_STEM] for word in _WORD.findall(text.casefold()) if is_content(word, language)}


def tidy(sentence: str, language: str | None) -> str:
    text = re.sub(r"\s+([,.?!;:])(?=\s|$)", r"\1", sentence)
    if language == "en":
        text = _OPENER.sub("", _STUTTER.sub(r"\1", _FILLER.sub("", text))).strip() or text
    return text[:1].upper() + text[1:] if text.split(" ")[0].islower() else text


def quotability(sentence: str, language: str | None) -> float:
    """From 0 to 1: whether a tidied sentence says something, and can be understood alone."""
    words = word_count(sentence)
    whole = min(words / 10, 1) * min(40 / max(words, 1), 1)
    leans = language == "en" and _LEANING.match(sentence)
    return whole * (0.6 if leans else 1) * (0.6 if sentence.endswith("?") else 1)
