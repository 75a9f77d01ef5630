"""Checks in code that what a model wrote is supported by the lines that it cites."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Annotated

import py3langid
from pydantic import AfterValidator

from agents.llm.context import LLMContext
from agents.text.languages import rules_for
from agents.text.languages.english.number_words import NEGATIVE_NUMBER, NUMERIC_CODE
from agents.text.quantities import Quantity, find_quantities, normalize_numbers
from agents.text.tokens import stem_rarities
from agents.text.units import CURRENCIES
from domain.languages import LANGUAGES
from domain.text import comparison_key, number_words_to_digits, one_line, word_count
from inference.llm.structured import ReplyRejected

MAX_CLAIM_WORDS = 80  # A longer claim is rejected.
# A claim is supported if its evidence has this share of its content words,
MIN_WORD_OVERLAP = 0.6
# or if the cosine similarity of their embeddings is at least this.
MIN_SIMILARITY = 0.6
MIN_SIMILARITY_TRANSLATED = 0.45  # The same limit for a claim in another language than its evidence.
BASE_WORD_WEIGHT = 0.1  # In the word overlap, each word weighs this much plus its rarity.
CONVERSION_TOLERANCE = 1e-3  # The relative error that is allowed in a number that was converted between units.
NAME_PREFIX_CHARS = 6  # A name is found if this many of its first characters are, so that its ending may differ.
MIN_WORDS_TO_DETECT_LANGUAGE = 25  # The language of a shorter text is not checked.
# Language identification confuses the members of each group, so they count as one language.
SIMILAR_LANGUAGES = ({"no", "nn", "nb", "da"}, {"id", "ms"}, {"hr", "bs", "sr"}, {"zh", "yue", "wuu"}, {"es", "gl"})


OneLineText = Annotated[str, AfterValidator(one_line)]
"""A text in a reply. Its line breaks are removed."""


def check_language(texts: Sequence[str], llm: LLMContext) -> None:
    """Raise ReplyRejected if the texts are long enough to tell, and are not in the output language."""
    if not is_in_output_language(texts, llm):
        raise ReplyRejected(f"It is not in {LANGUAGES[str(llm.language)]}.")


def is_in_output_language(texts: Sequence[str], llm: LLMContext) -> bool:
    """Return whether the texts are in the output language, or are too short to tell."""
    text = " ".join(texts)
    if llm.language not in LANGUAGES or word_count(text) < MIN_WORDS_TO_DETECT_LANGUAGE:
        return True
    detected = str(py3langid.classify(text)[0])
    return detected == llm.language or any({detected, llm.language} <= group for group in SIMILAR_LANGUAGES)


def find_support_problem(text: str, cited: Sequence[str], context: str, llm: LLMContext) -> str | None:
    """Return why the cited lines do not support the text, or None if they do.

    Names may also come from `context`, the text around the cited lines. The reason is a phrase without a subject,
    such as "is not what its evidence says".
    """
    if not comparison_key(text) or word_count(text) > MAX_CLAIM_WORDS:
        return f"must have 1 to {MAX_CLAIM_WORDS} words"
    source = " ".join(cited)
    if problem := find_figure_or_name_problem(text, source, context, llm):
        return problem

    vectors = llm.embedder.embed([text, source, *cited])
    similarity = float((vectors[1:] @ vectors[0]).max())
    min_similarity = MIN_SIMILARITY_TRANSLATED if llm.translates else MIN_SIMILARITY
    if similarity < min_similarity and word_overlap(text, source, llm) < MIN_WORD_OVERLAP:
        return "is not what its evidence says"
    rules = rules_for(llm.language)
    if not llm.translates and rules.reverses_source(text, cited, partial(word_overlap, llm=llm)):
        return "says the opposite of its evidence"
    return None


def find_figure_or_name_problem(text: str, source: str, context: str, llm: LLMContext) -> str | None:
    """Return which number of the text the source lacks, or which name the wider `context` lacks."""
    if number := find_unsupported_number(text, source, llm):
        return f"has the number {number}, which its evidence does not have"
    if number := _find_flipped_sign(text, source, llm):
        return f"gives {number} another sign than its evidence does"
    if name := find_unsupported_name(text, context, llm):
        return f"names {name}, which is not in the material"
    return None


def word_overlap(text: str, source: str, llm: LLMContext) -> float:
    """Return the share of the text's content words that the source has too, with rare words weighing more."""
    text_terms = stem_rarities(text, llm.language)
    source_terms = stem_rarities(source, llm.language)
    shared_weight = sum(rarity + BASE_WORD_WEIGHT for term, rarity in text_terms.items() if term in source_terms)
    total_weight = sum(text_terms.values()) + BASE_WORD_WEIGHT * len(text_terms)
    return shared_weight / (total_weight or 1)


def find_unsupported_number(text: str, source: str, llm: LLMContext) -> str | None:
    """Return the first number in the text that the source lacks, or has only with another unit."""
    languages = {llm.evidence.language, llm.language}
    readings = [(source, language) for language in languages]
    readings.append((with_digits_and_prices(source, llm.evidence.language), llm.evidence.language))
    source_quantities = [quantity for reading, language in readings for quantity in find_quantities(reading, language)]
    for quantity in find_quantities(text, llm.language):
        # The word "one" without a unit is mostly a pronoun or an article.
        if quantity.value == 1 and not quantity.measured and not re.search(r"\b1\b", text):
            continue
        if not all(_has_value(source_quantities, value, quantity) for value in (quantity.value, quantity.upto)):
            return f"{quantity.value:g} {quantity.word if quantity.measured else ''}".strip()

    spellings = [source]
    for language in languages:
        spellings += [number_words_to_digits(source, language), normalize_numbers(source, language)]
    source_digits = _digit_groups(" ".join(spellings))
    return next((code for code in NUMERIC_CODE.findall(text) if not _digit_groups(code) <= source_digits), None)


def with_digits_and_prices(speech: str, language: str | None) -> str:
    """Write numbers as digits, and read "twelve fifty" as 12.50. Two round tens, as in "twenty thirty", are a range."""
    return re.sub(r"\b(?!\d0 \d0\b)(\d+) (\d\d)\b", r"\1.\2", number_words_to_digits(speech, language))


def with_prices(speech: str, language: str | None) -> str:
    """Write the numbers of a sentence as digits if it names a currency. Elsewhere "two fifty" need not be 2.50."""
    has_price = any(map(_is_price, find_quantities(speech, language)))
    return with_digits_and_prices(speech, language) if has_price else speech


def _is_price(quantity: Quantity) -> bool:
    return quantity.measured and quantity.word.casefold().removesuffix("s") in CURRENCIES


def find_unsupported_name(text: str, context: str, llm: LLMContext) -> str | None:
    """Return the first proper name in the text that the context lacks.

    Only a language with a rule for finding names is checked, and never a translation, which respells names.
    """
    if llm.translates:
        return None
    names = rules_for(llm.language).find_names(text)
    return next(
        (name for name in names if comparison_key(name)[:NAME_PREFIX_CHARS] not in comparison_key(context)), None
    )


def _has_value(source_quantities: Sequence[Quantity], value: float, claimed: Quantity) -> bool:
    """Return whether one of the source's quantities equals `value`, which is in the unit of `claimed`."""
    # A bare number in the source may have any unit, unless it counts things, as in "60 connections", or the source
    # gives that number a unit elsewhere.
    measured_values = {source.value for source in source_quantities if source.measured}
    if _is_price(claimed) and not any(source.unit == claimed.unit for source in source_quantities):
        return False  # A model that is not told the currency writes dollars.
    for source in source_quantities:
        has_unit = source.value in measured_values or (len(source.word) > 3 and source.word.endswith("s"))
        if claimed.measured and has_unit and claimed.unit != source.unit:
            continue
        scale = claimed.factor / source.factor if claimed.measured and source.measured else 1
        tolerance = CONVERSION_TOLERANCE if scale != 1 else 0
        if any(abs(value * scale - bound) <= tolerance * bound + 1e-9 for bound in (source.value, source.upto)):
            return True
    return False


def _find_flipped_sign(text: str, source: str, llm: LLMContext) -> str | None:
    """Return a number that is negative in the text and positive in the source, or the other way round."""
    text_negative, text_positive = _numbers_by_sign(text, llm.language)
    source_negative, source_positive = _numbers_by_sign(source, llm.evidence.language)
    made_negative = (text_negative - source_negative) & source_positive
    made_positive = (text_positive - source_positive) & source_negative
    return min(made_negative | made_positive, default=None)


def _numbers_by_sign(text: str, language: str | None) -> tuple[set[str], set[str]]:
    """Return the digits of the text's negative numbers, and those of its other numbers."""
    text = number_words_to_digits(text, language)
    return set(NEGATIVE_NUMBER.findall(text)), _digit_groups(NEGATIVE_NUMBER.sub("", text))


def _digit_groups(text: str) -> set[str]:
    return set(re.findall(r"\d+", text))
