"""Spells jargon as the screen or the user spells it.

The transcript is always made without hints. Where some of its words sound like a term, the engine scores both
spellings by forced decoding, with the term as a hint, and the words are respelled only if the term scores better.
A term can thus replace words that sound like it, but can never be added, and no number can change.
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import jellyfish
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from domain.text import comparison_key, digits, number_words_to_digits
from speech.homophones import resolve_homophones
from speech.sentences import Word, join_words
from speech.terms import EVERYDAY_FREQUENCY, word_frequencies

# One term can be misheard as at most this many words, as in "P G back rest".
_MAX_WORDS_PER_TERM = 4
# A candidate needs this similarity, out of 100. A lower value finds worse mishearings, and costs more scoring.
_MIN_SIMILARITY = 54
# This much more similarity is required where the engine had no doubt about its words.
_CONFIDENCE_PENALTY = 28
# A short term, and a term that would replace a single familiar word, need this similarity.
_MIN_STRICT_SIMILARITY = 80
# A term of up to this many characters counts as short.
_MAX_SHORT_TERM_LENGTH = 4
# A word of this frequency is familiar. A rarer one is as likely to be a guess at jargon as an unknown word is.
_FAMILIAR_FREQUENCY = 3e-6
# A run with one word more or fewer is scored too if its similarity is at most this far below the best run's.
_RUNNER_UP_MARGIN = 8
# A term of this length and this similarity only has to score as well as the transcribed words.
_EVEN_ODDS_LENGTH = 5
_EVEN_ODDS_SIMILARITY = 76
# At most this many candidates are scored in one window.
_MAX_SCORED_CANDIDATES = 24
# This many following words are scored too. They fit badly if the term swallowed a word or left part of itself behind.
_FOLLOWING_WORDS = 2
# These Metaphone letters count as the same: j and ch, b and p, th and t, m and n.
_SIMILAR_SOUNDS = str.maketrans("JB0M", "XPTN")
_PLURAL_ENDINGS = ("s", "es")
_AROUND_WORD = ' .,?!;:"()'

ScoreTexts = Callable[[str, Sequence[str]], list[float]]
"""Takes a hint and some texts, and returns the log-probability that the audio begins with each text."""


class Respelling(NamedTuple):
    """A proposal to replace `words[first:stop]` with a term. Proposals sort by similarity first."""

    similarity: float
    """The mean of the similarity by letters and by sound, from 0 to 100."""
    first: int
    stop: int
    term: str
    known_word_confidence: float = 0
    """The engine's confidence if all the words are in the dictionary, and otherwise 0. Dictionary words may well be
    right even where they have exactly the term's letters."""

    def overlaps(self, other: "Respelling") -> bool:
        return self.first < other.stop and other.first < self.stop


def correct_spelling(
    words: Sequence[Word],
    *,
    terms: Sequence[str],
    written_words: Container[str],
    language: str,
    score_texts: ScoreTexts | None,
    vocabulary: Container[str] = (),
) -> list[Word]:
    """Return the words with misheard terms respelled.

    Without `score_texts`, only the cases that need no scoring are corrected: homophones of a term, and uncommon
    words that already have a term's letters. A term of the user's `vocabulary` never gives way to one on screen.
    """
    words = resolve_homophones(words, terms, written_words)

    def has_vocabulary(run: Sequence[Word]) -> bool:
        return any(word.text.strip(_AROUND_WORD) in vocabulary for word in run)

    candidates = [
        candidate
        for candidate in _find_candidates(words, terms, language)
        if candidate.term in vocabulary or not has_vocabulary(words[candidate.first : candidate.stop])
    ]
    exact_matches = [each for each in candidates if each.similarity == 100 and not each.known_word_confidence]
    accepted = _drop_overlapping(exact_matches)
    doubtful = [each for each in candidates if not any(each.overlaps(other) for other in accepted)]
    if doubtful and score_texts is not None:
        accepted += _accept_by_score(words, doubtful[:_MAX_SCORED_CANDIDATES], score_texts)

    result = list(words)
    # Replacing from the end keeps the earlier indexes valid.
    for respelling in sorted(accepted, key=lambda each: -each.first):
        replaced = slice(respelling.first, respelling.stop)
        result[replaced] = [_replace_with_term(words[replaced], respelling.term)]
    return result


def _find_candidates(words: Sequence[Word], terms: Sequence[str], language: str) -> list[Respelling]:
    """Return the runs of words that sound enough like a term and may be replaced by it, the most similar first."""
    frequencies = word_frequencies(language)
    candidates: list[Respelling] = []
    for match in sorted(_fuzzy_matches(words, terms), reverse=True):
        run = words[match.first : match.stop]
        confidence = min(word.probability or 0 for word in run) ** 2
        required = _MIN_SIMILARITY + _CONFIDENCE_PENALTY * confidence
        for rival in candidates:
            if rival.term == match.term and rival.overlaps(match):
                required = max(required, rival.similarity - _RUNNER_UP_MARGIN)
        is_familiar_word = len(run) == 1 and frequencies.get(comparison_key(run[0].text), 0) >= _FAMILIAR_FREQUENCY
        if len(match.term) <= _MAX_SHORT_TERM_LENGTH or is_familiar_word:
            required = max(required, _MIN_STRICT_SIMILARITY)
        if match.similarity >= required and _may_replace(run, match.term, language):
            are_known_words = all(comparison_key(word.text) in frequencies for word in run)
            known_word_confidence = max(confidence, 0.01) if are_known_words else 0.0
            candidates.append(match._replace(known_word_confidence=known_word_confidence))
    return candidates


def _fuzzy_matches(words: Sequence[Word], terms: Sequence[str]) -> list[Respelling]:
    """Compare every run of words with every term, by letters and by Metaphone code, and return the similar pairs."""
    runs = list(_word_runs(words))
    if not runs or not terms:
        return []
    run_letters = [comparison_key(join_words(words[first:stop])) for first, stop in runs]
    term_letters = [comparison_key(term) for term in terms]
    run_sounds = [_phonetic_key(letters) for letters in run_letters]
    term_sounds = [_phonetic_key(letters) for letters in term_letters]
    by_letters = process.cdist(run_letters, term_letters, scorer=fuzz.ratio)
    by_sound = process.cdist(run_sounds, term_sounds, scorer=fuzz.ratio)
    similarity = (by_letters + by_sound) / 2
    matches = []
    for run_index, term_index in zip(*(similarity >= _MIN_SIMILARITY).nonzero(), strict=True):
        first, stop = runs[run_index]
        matches.append(Respelling(float(similarity[run_index, term_index]), first, stop, terms[term_index]))
    return matches


def _accept_by_score(
    words: Sequence[Word], candidates: Sequence[Respelling], score_texts: ScoreTexts
) -> list[Respelling]:
    """Score each candidate with and without its term, and return those whose term wins by enough."""
    # The first text covers all candidates, so that an engine can reuse its prefix for the others.
    texts = [join_words(words[: max(candidate.stop for candidate in candidates) + _FOLLOWING_WORDS])]
    for candidate in candidates:
        before = words[: candidate.first]
        run = words[candidate.first : candidate.stop]
        after = words[candidate.stop : candidate.stop + _FOLLOWING_WORDS]
        texts.append(join_words([*before, *run, *after]))
        texts.append(join_words([*before, _replace_with_term(run, candidate.term), *after]))
    hint = ", ".join(dict.fromkeys(candidate.term for candidate in candidates)) + "."
    scores = score_texts(hint, texts)[1:]
    gains = [respelled - original for original, respelled in zip(scores[::2], scores[1::2], strict=True)]
    ranked = sorted(zip(gains, candidates, strict=True), reverse=True)
    return _drop_overlapping(candidate for gain, candidate in ranked if gain > _required_gain(candidate))


def _required_gain(candidate: Respelling) -> float:
    """Return the log-odds by which the engine must prefer the term.

    Less is required of a long term, because each of its tokens costs probability, and of a very similar one.
    """
    length_margin = max((_EVEN_ODDS_LENGTH - len(candidate.term)) / 2, -1)
    similarity_margin = (_EVEN_ODDS_SIMILARITY - candidate.similarity) / 6
    floor = 0 if candidate.known_word_confidence else -2
    return length_margin + max(similarity_margin + 2 * candidate.known_word_confidence, floor)


def _drop_overlapping(best_first: Iterable[Respelling]) -> list[Respelling]:
    """Greedily keep each respelling that does not overlap a better one."""
    kept: list[Respelling] = []
    for candidate in best_first:
        if not any(candidate.overlaps(other) for other in kept):
            kept.append(candidate)
    return kept


def _word_runs(words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    """Yield the bounds of each short run of words that does not cross punctuation."""
    for first in range(len(words)):
        for stop in range(first + 1, min(first + _MAX_WORDS_PER_TERM, len(words)) + 1):
            yield first, stop
            if words[stop - 1].text.endswith(tuple(".,?!;:。，")):
                break


@lru_cache(maxsize=8192)
def _phonetic_key(letters: str) -> str:
    return (jellyfish.metaphone(letters) or letters).translate(_SIMILAR_SOUNDS)


def _may_replace(words: Sequence[Word], term: str, language: str) -> bool:
    """Return False if the term would change a number or nothing at all, or if the words are probably right."""
    text = join_words(words)
    if digits(number_words_to_digits(text, language)) != digits(number_words_to_digits(term, language)):
        return False
    text_letters = comparison_key(text)
    term_letters = comparison_key(term)
    if text_letters == term_letters:
        return term not in text
    # A plural or possessive is as likely to be right as the form on screen.
    if text_letters.removeprefix(term_letters) in _PLURAL_ENDINGS:
        return False
    if term_letters.removeprefix(text_letters) in _PLURAL_ENDINGS:
        return False
    frequency = word_frequencies(language).get(text_letters, 0) if len(words) == 1 else 0
    # A term this close to a dictionary word is usually a typing or OCR error.
    if frequency and text.islower() and term[1:].islower() and Levenshtein.distance(text_letters, term_letters) <= 2:
        return False
    if frequency >= EVERYDAY_FREQUENCY:
        return not term.islower() and not term_letters.startswith(text_letters)
    return True


def _replace_with_term(words: Sequence[Word], term: str) -> Word:
    """Return one word that holds the term, with the time span and the surrounding punctuation of `words`."""
    text = join_words(words)
    if re.search(r"\w", text):
        prefix, suffix = re.split(r"\w(?:.*\w)?", text, maxsplit=1, flags=re.S)
    else:
        prefix, suffix = text, ""
    original = text[len(prefix) : len(text) - len(suffix)]
    # A first capital may only mark the start of a line or a sentence, so the engine's choice stands. A capital inside
    # the word is part of its spelling.
    if original.casefold() == term.casefold() and term[1:].islower():
        term = original
    if term.endswith(suffix):
        suffix = ""
    return words[0]._replace(end=words[-1].end, text=prefix + term + suffix)
