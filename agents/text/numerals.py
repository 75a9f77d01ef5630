"""Rewriting numbers that are written in digits: decimal commas, grouped thousands and fractions."""

import re
import unicodedata

# Most other languages write 1.250,5 for 1,250.5.
_DECIMAL_POINT_LANGUAGES = {None, "en", "zh", "ja", "ko", "hi", "th", "he", "ar"}
_GROUPED_THOUSANDS = re.compile(r"\b\d{1,3}(?:[. \u00a0\u202f]\d{3})+\b")
_FRACTION = re.compile(r"(?<![\d/.])(?:(\d{1,6}) ?)??(?:([1-7])/([2-8])(?![\d/])|([¼½¾⅓⅔]))")


def join_thousands(text: str, language: str | None) -> str:
    """Rewrite `1.250` and `1 250` as `1250` if the language uses a decimal comma."""
    if language in _DECIMAL_POINT_LANGUAGES:
        return text
    return _GROUPED_THOUSANDS.sub(lambda match: re.sub(r"\D", "", match[0]), text)


def use_decimal_point(text: str, language: str | None) -> str:
    """Rewrite `1250,5` as `1250.5` if the language uses a decimal comma."""
    if language in _DECIMAL_POINT_LANGUAGES:
        return text
    return re.sub(r"(?<=\d),(?=\d)", ".", text)


def fractions_to_decimals(text: str) -> str:
    """Rewrite `1 1/2` and `1½` as `1.5`."""
    return _FRACTION.sub(_to_decimal, text)


def _to_decimal(match: re.Match[str]) -> str:
    whole, numerator, denominator, symbol = match.groups()
    fraction = unicodedata.numeric(symbol) if symbol else int(numerator) / int(denominator)
    return f"{int(whole or 0) + fraction:.4g}"
