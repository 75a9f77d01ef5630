"""Writes number words as digits, as Whisper does. Parakeet does so in some sentences and not in others.

Only plain numbers from ten on, and decimals, are changed. Words stay wherever digits could say something else, as in
"nineteen eighty four" or "two or three hundred".
"""

import re
from collections.abc import Sequence

from domain.text import number_words_to_digits
from speech.sentences import Word, join_words

_MAX_NUMBER_WORDS = 10
_MIN_NUMBER = 10
# A word for this or more is kept, as in "310 million".
_MILLION = 1_000_000
_NUMBER = re.compile(r"\s*(\d+)([.,]\d+)?[.,;:?!]*")
# A number depends on a word like "hundred" at its start, and that word on what precedes it: "a", "half a", "several".
_POWER_OF_TEN = re.compile(r"10{2,}")


def write_numerals(words: Sequence[Word], language: str | None) -> list[Word]:
    alone = [number_words_to_digits(word.text, language) for word in words]
    is_number_word = [digits != word.text for digits, word in zip(alone, words, strict=True)]
    is_large = [bool((match := _NUMBER.fullmatch(digits)) and int(match[1]) >= _MILLION) for digits in alone]
    result: list[Word] = []
    first = 0
    last_left_in_words = -_MAX_NUMBER_WORDS
    while first < len(words):
        stop, digits = _longest_number(words, first, is_large, language) if is_number_word[first] else (first + 1, "")
        # A scale may hold for a number two words earlier, as in "two or three hundred".
        reach = 1 if (match := _NUMBER.fullmatch(digits)) and not match[2] and int(match[1]) < 100 else 2
        follows_number = first - last_left_in_words <= reach and not any(
            map(_ends_clause, words[last_left_in_words:first])
        )
        continues = (
            stop < len(words) and is_number_word[stop] and not is_large[stop] and not _ends_clause(words[stop - 1])
        )
        if digits and not follows_number and not continues and not _POWER_OF_TEN.fullmatch(alone[first].strip()):
            result.append(words[first]._replace(end=words[stop - 1].end, text=digits))
        else:
            result += words[first:stop]
            if is_number_word[first]:
                last_left_in_words = stop - 1
        first = stop
    return result


def _longest_number(
    words: Sequence[Word], first: int, is_large: Sequence[bool], language: str | None
) -> tuple[int, str]:
    """Return where the number that starts here stops, and its digits unless it is small."""
    for stop in range(min(first + _MAX_NUMBER_WORDS, len(words)), first, -1):
        digits = "" if any(is_large[first:stop]) else number_words_to_digits(join_words(words[first:stop]), language)
        if match := _NUMBER.fullmatch(digits):
            return stop, digits if match[2] or int(match[1]) >= _MIN_NUMBER else ""
    return first + 1, ""


def _ends_clause(word: Word) -> bool:
    return not word.text[-1].isalnum()
