"""Small facts about text that several layers rely on."""

import re

# Scripts written without spaces between words: Thai, Lao, Myanmar, Khmer, kana, Han and their punctuation.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u200b\u202a-\u202e\u2066-\u2069\ufeff]")
_NUMBER_LANGUAGES = {"da", "de", "en", "es", "fr", "it", "nl", "pt"}


def one_line(text: str) -> str:
    """Single-spaced, and without characters that a terminal would obey or a database refuse."""
    return " ".join(_CONTROLS.sub(" ", text).split())


def squash(text: str) -> str:
    """Letters and digits alone, in lower case."""
    return re.sub(r"[\W_]+", "", text.casefold())


def digits(text: str) -> str:
    return re.sub(r"\D+", "", text)


def word_count(text: str) -> float:
    """Where there are no spaces, two characters count as a word."""
    return len(re.findall(f"[{UNSPACED}]", text)) / 2 + len(re.findall(rf"[^\s{UNSPACED}]+", text))


def with_digits(text: str, language: str | None) -> str:
    """With number words as digits, in the languages for which text2num knows them."""
    from text_to_num import alpha2digit

    return str(alpha2digit(text, language, 0)) if language and language in _NUMBER_LANGUAGES else text
