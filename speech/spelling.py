"""Spelling jargon as the screen or the user spells it.

The transcript is always made without hints. Where some of its words sound like a term, Whisper listens again with
that term as a hint, and the words are respelled only if it then finds the term the likelier. A term can thus
replace words that sound like it, but can never be added, and no number can change. A name that sounds
exactly like a term is the exception: no listening can tell the two apart, so the written one wins.
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import jellyfish
import wordfreq
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from domain.text import UNSPACED, digits, squash, with_digits
from speech.sentences import Word, joined

_TOKEN = re.compile(rf"[^\W{UNSPACED}]+(?:['’][^\W{UNSPACED}]{{3,}})?")  # As in za'atar, but not in Ada's.
_MOST_WORDS = 4  # That one term can be heard as: "P G back rest".
_SOUNDS_ALIKE = 54  # Of 100. Lower finds worse mishearings, and costs more second listens.
_IF_SURE = 28  # So much more is asked where Whisper had no doubt.
_CLOSE_SECOND = 8  # A run with a word more or fewer is tried too if it is at most so much less alike.
_EVEN_ODDS_LETTERS, _EVEN_ODDS_LIKENESS = 5, 76
_MOST_TRIALS = 24  # In one window.
_FOLLOWING_WORDS = 2  # Scored too: they fit badly if the term swallowed a word, or left part of itself behind.
_NEAR_SOUNDS = str.maketrans("JB0M", "XPTN")  # In metaphone's letters: j and ch, b and p, th and t, m and n.
_CLOSELY_ALIKE, _SHORT_TERM = 80, 4  # Asked of a term so short, and of one that would replace a single familiar word.
_FAMILIAR = 3e-6  # A rarer word from Whisper is as likely a guess at jargon as an unknown one is.
_EVERYDAY = 1e-5  # The frequency from which a word is more likely right than a rare spelling of it in lower case.
_NAME = re.compile(r"(\W*)([^\W\d_]{3,})((?:['’]s)?\W*)")
_SAME_NAME = 75  # By letters: one in four may differ.

Listen = Callable[[str, Sequence[str]], list[float]]
"""From a hint and some texts to the log-probability of each."""


class Respelling(NamedTuple):
    likeness: float
    first: int
    last: int
    """Exclusive."""
    term: str
    plain: float = 0
    """Whisper's certainty if they are known words, which may well be right even with the term's letters; else 0."""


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
            frequency = common.get(token.casefold(), 0)
            acronym = token.isupper() and frequency < _EVERYDAY
            uncommon = not frequency or acronym or re.search("[a-z][A-Z]", token)
            if 3 <= len(token) <= 30 and uncommon and not re.search(r"[\d_]", token):
                terms.setdefault(token.casefold(), token)
    return list(terms.values())


def screen_words(texts: Iterable[str]) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", "\n".join(texts).casefold()))


def with_homophones_settled(words: Sequence[Word], terms: Sequence[str], written: Container[str]) -> list[Word]:
    """A name takes the spelling of a term that sounds the same, unless Whisper's own is `written` somewhere too."""
    names = {
        found[2]
        for before, word in pairwise(words)
        if (found := _NAME.fullmatch(word.text)) and found[2].istitle() and not re.search(r"[.?!:…]\W*$", before.text)
    }
    spellings = {}
    for name in names:
        if name.casefold() not in written:
            alike = process.extract(name, terms, scorer=fuzz.ratio, processor=str.casefold, score_cutoff=_SAME_NAME)
            same = (term for term, *_ in alike if term.isalpha() and _exact_sound(term) == _exact_sound(name))
            spellings[name] = next(same, name)
    return [
        word._replace(text=found[1] + spellings[found[2]] + found[3])
        if (found := _NAME.fullmatch(word.text)) and found[2] in spellings
        else word
        for word in words
    ]


def _exact_sound(word: str) -> tuple[str, list[str]]:
    """Metaphone drops the vowels, which are all that tells Maria from Mario."""
    letters = re.sub(r"(?:ie|ey|ee)$|y", "i", word.casefold())
    return jellyfish.metaphone(word) or letters, re.findall(r"[aeiou]+|[^a-z]", letters)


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
    kept: list[Respelling] = []
    for c in sorted(found, reverse=True):
        heard = words[c.first : c.last]
        sureness = min(word.probability or 0 for word in heard) ** 2
        rivals = (o for o in kept if o.term == c.term and o.first < c.last and c.first < o.last)
        needed = max([_SOUNDS_ALIKE + _IF_SURE * sureness, *(rival.likeness - _CLOSE_SECOND for rival in rivals)])
        known = all(squash(word.text) in _frequencies(language) for word in heard)
        familiar = len(heard) == 1 and _frequencies(language).get(squash(heard[0].text), 0) >= _FAMILIAR
        if len(c.term) <= _SHORT_TERM or familiar:
            needed = max(needed, _CLOSELY_ALIKE)
        if c.likeness >= needed and _allowed(heard, c.term, language):
            kept.append(c._replace(plain=max(sureness, 0.01) * known))
    return kept


def respell(words: Sequence[Word], found: Sequence[Respelling], listen: Listen) -> list[Word]:
    """Uncommon words that already have a term's letters need no second listen."""
    chosen = _apart(c for c in found if c.likeness == 100 and not c.plain)
    settled = {index for c in chosen for index in range(c.first, c.last)}
    if doubtful := [c for c in found if settled.isdisjoint(range(c.first, c.last))][:_MOST_TRIALS]:
        texts = [joined(words[: max(c.last for c in doubtful) + _FOLLOWING_WORDS])]
        for c in doubtful:
            before, heard, after = words[: c.first], words[c.first : c.last], words[c.last :][:_FOLLOWING_WORDS]
            texts += [joined([*before, *heard, *after]), joined([*before, _as_term(heard, c.term), *after])]
        _, *scores = listen(", ".join(dict.fromkeys(c.term for c in doubtful)) + ".", texts)
        gains = [as_term - as_heard for as_heard, as_term in zip(scores[::2], scores[1::2], strict=True)]
        chosen += _apart(c for gain, c in sorted(zip(gains, doubtful, strict=True), reverse=True) if gain > _needed(c))
    result = list(words)
    for c in sorted(chosen, key=lambda c: -c.first):
        result[c.first : c.last] = [_as_term(words[c.first : c.last], c.term)]
    return result


def _needed(c: Respelling) -> float:
    """The log-odds by which Whisper must prefer the term: less for a long one, which costs tokens, and a close one."""
    for_length = max((_EVEN_ODDS_LETTERS - len(c.term)) / 2, -1)
    for_likeness = (_EVEN_ODDS_LIKENESS - c.likeness) / 6
    return for_length + max(for_likeness + 2 * c.plain, 0 if c.plain else -2)


def _apart(best_first: Iterable[Respelling]) -> list[Respelling]:
    chosen: list[Respelling] = []
    for c in best_first:
        if not any(c.first < other.last and other.first < c.last for other in chosen):
            chosen.append(c)
    return chosen


def _runs(words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    for first in range(len(words)):
        for last in range(first + 1, min(first + _MOST_WORDS, len(words)) + 1):
            yield first, last
            if words[last - 1].text.endswith(tuple(".,?!;:。，")):
                break


@lru_cache(maxsize=8192)
def _sound(letters: str) -> str:
    return (jellyfish.metaphone(letters) or letters).translate(_NEAR_SOUNDS)


def _allowed(words: Sequence[Word], term: str, language: str) -> bool:
    text = joined(words)
    if digits(with_digits(text, language)) != digits(with_digits(term, language)):
        return False
    if squash(text) == squash(term):
        return term not in text
    if squash(text).removeprefix(squash(term)) in ("s", "es") or squash(term).removeprefix(squash(text)) in ("s", "es"):
        return False  # A plural or possessive is as likely right as the form on screen.
    frequency = _frequencies(language).get(squash(text), 0) if len(words) == 1 else 0
    if frequency and text.islower() and term[1:].islower() and Levenshtein.distance(squash(text), squash(term)) <= 2:
        return False  # So near to a known word, the term is mostly a typing or reading error.
    return not (frequency >= _EVERYDAY and (term.islower() or squash(term).startswith(squash(text))))


def _as_term(words: Sequence[Word], term: str) -> Word:
    text = joined(words)
    before, after = re.split(r"\w(?:.*\w)?", text, maxsplit=1, flags=re.S) if re.search(r"\w", text) else (text, "")
    said = text[len(before) : len(text) - len(after)]
    # A capital may only mark the start of a line or a sentence, so Whisper's stands; one inside a word is spelling.
    if said.casefold() == term.casefold() and term[1:].islower():
        term = said
    after = after if not term.endswith(after) else ""
    return words[0]._replace(end=words[-1].end, text=before + term + after)
