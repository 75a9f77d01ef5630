"""Cleaning a spoken sentence for quotation, and rating how well it reads as a quote."""

from agents.text.languages import rules_for
from agents.text.sentences import SENTENCE_ENDS, capitalize, fix_spacing
from agents.text.tokens import stems
from domain.text import digits, word_count

# A quote loses value in proportion as it is shorter than this many words.
MIN_QUOTE_WORDS = 8
# A quote loses value in proportion as it is longer than this many words.
MAX_QUOTE_WORDS = 38
# Each penalty point multiplies the quotability by this factor.
PENALTY_FACTOR = 0.8


def clean_sentence(sentence: str, language: str | None) -> str:
    """Return a sentence capitalized, with normal spacing, and without the disfluencies known for its language."""
    return capitalize(rules_for(language).remove_disfluencies(fix_spacing(sentence)))


def is_backchannel(sentence: str, language: str | None, max_words: int) -> bool:
    """Tell whether a sentence is a short remark with no content word or figure, such as "Yeah, that's right"."""
    return word_count(sentence) <= max_words and not digits(sentence) and not stems(sentence, language)


def quotability(sentence: str, language: str | None) -> float:
    """Rate from 0 to 1 how far a cleaned sentence says something and can be understood alone."""
    words = word_count(sentence)
    length_factor = min(words / MIN_QUOTE_WORDS, 1) * min(MAX_QUOTE_WORDS / max(words, 1), 1)
    penalties = rules_for(language).count_quote_penalties(sentence)
    if sentence.endswith("?") or not sentence.endswith(SENTENCE_ENDS):
        penalties += 2
    return float(length_factor * PENALTY_FACTOR**penalties)
