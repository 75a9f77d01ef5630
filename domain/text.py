"""Text normalisation and word counting that several layers share."""

import re
from collections.abc import Sequence

# These character ranges are the scripts without spaces between words: Thai, Lao, Myanmar, Khmer, kana and Han, with
# their punctuation.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u200b\u202a-\u202e\u2066-\u2069\ufeff]")
_CODE_SYNTAX = re.compile(
    r"[{};]$|^(?:def|class|import|from|return|if|for|while|fn|let|const|#include)\b.*[:({=.]|\w\(.*\)|==|=>"
)
# The text2num package knows the number words of these languages.
_NUMBER_LANGUAGES = {"da", "de", "en", "es", "fr", "it", "nl", "pt"}


def one_line(text: str) -> str:
    """Collapse whitespace, and remove the control characters that a terminal would obey or a database refuse."""
    return " ".join(_CONTROL_CHARACTERS.sub(" ", text).split())


def comparison_key(text: str) -> str:
    """Return only the letters and digits of a text, in lower case, as a key for comparisons."""
    return re.sub(r"[\W_]+", "", text.casefold())


def digits(text: str) -> str:
    """Return only the digits of a text."""
    return re.sub(r"\D+", "", text)


def word_count(text: str) -> float:
    """Count the words of a text. In a script without spaces, two characters count as one word."""
    unspaced_characters = len(re.findall(f"[{UNSPACED}]", text))
    spaced_words = len(re.findall(rf"[^\s{UNSPACED}]+", text))
    return unspaced_characters / 2 + spaced_words


def number_words_to_digits(text: str, language: str | None) -> str:
    """Replace number words with digits. A text in an unsupported language is returned unchanged."""
    from text_to_num import alpha2digit

    if language is None or language not in _NUMBER_LANGUAGES:
        return text
    # The library takes the "second" of "per second" for an ordinal, so that is kept from it.
    pieces = re.split(r"(\bper second\b)", text)
    return "".join(
        piece if index % 2 else alpha2digit(piece, language, threshold=0) for index, piece in enumerate(pieces)
    )


def has_code_syntax(lines: Sequence[str]) -> bool:
    """Return whether enough of these lines are written as in a programming language."""
    return len(lines) >= 3 and sum(bool(_CODE_SYNTAX.search(line)) for line in lines) > 0.4 * len(lines)
