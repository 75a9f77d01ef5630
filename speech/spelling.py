"""Spelling jargon as the screen or the user spells it.

The transcript is always made without hints. Where some of its words sound like a term, Whisper listens again with
that term as a hint, and the words are respelled only if it then hears the term in their place. A term can thus
replace words that sound like it, but can never be added, and no number can change.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, lru_cache
from typing import NamedTuple

import jellyfish
import wordfreq
from rapidfuzz import fuzz, process

from domain.text import UNSPACED, digits, squash, with_digits
from speech.sentences import Word, joined

_TOKEN = re.compile(rf"[^\W{UNSPACED}]+")
_MOST_WORDS = 4  # That one term can be heard as: "P G back rest".
_SOUNDS_ALIKE = 62  # Of 100. Lower finds worse mishearings, and costs more second listens.
_MOST_HINTS = 12
_EVERYDAY = 1e-5  # The frequency from which a word is more likely right than a rare spelling of it in lower case.


class Respelling(NamedTuple):
    likeness: float
    first: int
    last: int
    """Exclusive."""
    term: str


@cache
def _frequencies(language: str) -> dict[str, float]:
    """Words that occur at least once in a million, in English and in the language."""
    known = {"en", language} & set(wordfreq.available_languages("small"))
    return {word: share for code in sorted(known) for word, share in wordfreq.get_frequency_dict(code, "small").items()}


def screen_terms(texts: Iterable[str], language: str) -> list[str]:
    """The uncommon words of screen text. None has a digit."""
    common = _frequencies(language)
    terms: dict[str, str] = {}
    for text in texts:
        for token in _TOKEN.findall(text):
            camel_case = re.search("[a-z][A-Z]", token)
            if 3 <= len(token) <= 30 and token.isalpha() and (camel_case or token.casefold() not in common):
                terms.setdefault(token.casefold(), token)
    return list(terms.values())


def candidates(words: Sequence[Word], terms: Sequence[str], language: str) -> list[Respelling]:
    """The runs of words that sound like a term, the most alike first."""
    runs = [(first, last, squash(joined(words[first:last]))) for first, last in _runs(words)]
    if not runs or not terms:
        return []
    spelled, keys = [letters for *_, letters in runs], [squash(term) for term in terms]
    by_letter = process.cdist(spelled, keys, scorer=fuzz.ratio)
    by_sound = process.cdist([*map(_sound, spelled)], [*map(_sound, keys)], scorer=fuzz.ratio)
    likeness = (by_letter + by_sound) / 2
    found = [
        Respelling(float(likeness[run, term]), runs[run][0], runs[run][1], terms[term])
        for run, term in zip(*(likeness >= _SOUNDS_ALIKE).nonzero(), strict=True)
    ]
    return sorted((c for c in found if _allowed(words[c.first : c.last], c.term, language)), reverse=True)


def hints(found: Sequence[Respelling]) -> list[str]:
    """The terms that a second listen must confirm. Words that already have a term's letters need none."""
    settled = {index for c in found if c.likeness == 100 for index in range(c.first, c.last)}
    unsure = (c.term for c in found if settled.isdisjoint(range(c.first, c.last)))
    return list(dict.fromkeys(unsure))[:_MOST_HINTS]


def respell(words: Sequence[Word], found: Sequence[Respelling], second_hearing: str) -> list[Word]:
    heard_again = _places(words, second_hearing, {c.term for c in found})
    taken: set[int] = set()
    chosen = []
    for c in found:
        place = next((p for p in heard_again if p.term == c.term and p.first <= c.first and c.last <= p.last), None)
        if (place or c.likeness == 100) and taken.isdisjoint(range(c.first, c.last)):
            heard_again = [other for other in heard_again if other is not place]
            taken.update(range(c.first, c.last))
            chosen.append(c)
    result = list(words)
    for c in sorted(chosen, key=lambda c: -c.first):
        result[c.first : c.last] = [_as_term(words[c.first : c.last], c.term)]
    return result


def _runs(words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    for first in range(len(words)):
        for last in range(first + 1, min(first + _MOST_WORDS, len(words)) + 1):
            yield first, last
            if words[last - 1].text.endswith(tuple(".,?!;:。，")):
                break


@lru_cache(maxsize=8192)
def _sound(letters: str) -> str:
    return jellyfish.metaphone(letters) or letters


def _allowed(words: Sequence[Word], term: str, language: str) -> bool:
    text = joined(words)
    if digits(with_digits(text, language)) != digits(with_digits(term, language)):
        return False
    if squash(text) == squash(term):
        return True
    if squash(text).removeprefix(squash(term)) in ("s", "es") or squash(term).removeprefix(squash(text)) in ("s", "es"):
        return False  # A plural or possessive is as likely right as the form on screen.
    everyday = len(words) == 1 and _frequencies(language).get(squash(text), 0) >= _EVERYDAY
    return not (everyday and term.islower())  # Such a term is mostly a typing or reading error.


def _places(words: Sequence[Word], second_hearing: str, terms: set[str]) -> list[Respelling]:
    """For each term in the second hearing, the words of the first that stand in its place."""
    again = [Word(0, 0, text) for text in re.findall(rf"[{UNSPACED}]|[^\s{UNSPACED}]+", second_hearing)]
    ours, theirs = ([squash(word.text) for word in side] for side in (words, again))
    facing: dict[int, tuple[int, int]] = {}
    for kind, first, last, low, high in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        for index in range(low, high):
            facing[index] = (first + index - low, first + index - low + 1) if kind == "equal" else (first, last)
    wanted = {squash(term): term for term in terms}
    return [
        Respelling(100, facing[first][0], facing[last - 1][1], term)
        for first, last in _runs(again)
        if (term := wanted.get(squash(joined(again[first:last]))))
    ]


def _as_term(words: Sequence[Word], term: str) -> Word:
    text = joined(words)
    before, after = re.split(r"\w(?:.*\w)?", text, maxsplit=1, flags=re.S) if re.search(r"\w", text) else (text, "")
    said = text[len(before) : len(text) - len(after)]
    # A capital may only mark the start of a line or a sentence, so Whisper's stands; one inside a word is spelling.
    if said.casefold() == term.casefold() and term[1:].islower():
        term = said
    after = after if not term.endswith(after) else ""
    return words[0]._replace(end=words[-1].end, text=before + term + after)
