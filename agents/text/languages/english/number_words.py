"""Rewriting the many English ways to say or write a number as plain digits."""

import re

from agents.text.numerals import fractions_to_decimals, join_thousands, use_decimal_point
from agents.text.unit_names import translate_units
from domain.text import number_words_to_digits

SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}
# Scales as slides abbreviate them, and as they come from `with_digits`, which turns `3 million` into `3 1000000`.
_SHORT_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
_SHORT_SCALES |= {f"{value:.0f}": name for name, value in SCALES.items()}
_SHORT_SCALE = re.compile(r"(?<=\d)(?:k|K|M|bn| 1(?:000){1,3})\b")
_CURRENCIES = {"$": "dollars", "€": "euros", "£": "pounds"}
_CURRENCY = re.compile(r"([$€£])\s?(\d(?:[\d,.]*\d)?)(?:([mbB])\b|( (?:thousand|[mb]illion)))?")

_SHARES = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9}
_SPOKEN_SHARE = re.compile(
    rf"(?i)(?<!and )(?<!and a )\b(?:(?P<count>{'|'.join(_COUNTS)})[ -]|(?=half))(?P<share>{'|'.join(_SHARES)})s?\b"
    r"(?P<part> of\b|(?= (?:full|empty|done)\b))?(?P<one> an?\b)?"
)
_AND_A_SHARE = re.compile(r"(?i)\b(an?|\d+) (?:(\w+),? and a (half|quarter)|and a (half|quarter) (\w+))")
_BARE_SHARE = re.compile(
    r"(?i)\b(?:a |one )?(?<!three )(quarter|half)[ -](?=(?:mile|hour|inch|cup|pound|litre|liter)\b)"
)
_ONE_AS_PRONOUN = re.compile(
    r"(?i)\b(?:the(?: \w+)?|this|that|no|other|another|which) one\b(?=[.,?]|$| (?:is|that|says|was|here|of)\b)"
    r"|(?<!-)\bone (?:of|thing|way|reason|warning|more|other|point(?= (?:that|I|is|we|to)\b))\b"
)
_ARTICLE_BEFORE_NUMBER = re.compile(r"(?<![\d.,])\b1 (?=\d++(?!/))")  # `Unos seiscientos` has become `1 600`.
_HUNDREDS = re.compile(r"(?i)\b([1-9]\d?) hundred\b")
_IN_PAIRS = re.compile(r"\b([1-9]\d?) ([1-9]\d)\b")  # Three fifty; nineteen eighty-four.
_CURRENCY_WORD = r"(?i:dollar|euro|pound|buck|quid|franc)s?\b"
_TWO_TENS = re.compile(r"(?<![\d.,])\b([1-8])0,? ([2-9])0(?= [^\W\d]+)")  # Twenty, thirty pounds.
_SPOKEN_PRICE = re.compile(rf"(?<![\d.,])\b(\d{{1,3}}) (\d\d)(?= {_CURRENCY_WORD})")  # Seventeen fifty euros.
_RANGE_UNIT = re.compile(rf" (?:{_CURRENCY_WORD}|percent|(?:second|minute|hour|day|year|degree|met(?:er|re)|mile)s\b)")
_BETWEEN = re.compile(r"(?i)\bbetween (\d[\d.,]*) and (?=\d)")
_ONE_IN = re.compile(r"\b([1-9])(?: [a-z]+)? (?:in|out of)(?: every)? (10|[2-9])\b(?! [a-z]{3,}s\b|[.,]\d)")
_DOZEN = re.compile(r"(?i)\b(a|\d{1,9}(?:\.5)?) dozen\b")
# `An hour` is one hour, but not in `500 ml an hour`.
_ARTICLE_AS_ONE = re.compile(
    r"(?i)(\d\S* (?:(?!and|or|in|for|after)\w+ )?)?"
    r"\ban? (?=(?:hour|minute|week|month|year|mile|metre|meter|litre|liter|cup)\b)"
)

# A dash that follows a word or a figure is part of a range.
MINUS_SIGN = r"(?:(?<!\S)[-−]|\b(?<!plus or )(?:minus|negative) )"
NEGATIVE_NUMBER = re.compile(rf"{MINUS_SIGN}(\d+)")
# Digits that are not a quantity: an identifier (INC-4471), a time or ratio (3:30), a version (1.2.3) or an ordinal.
NUMERIC_CODE = re.compile(r"\b[^\W\d]+-?\d+|\d+[:/]\d+|\d+(?:\.\d+){2,}|\d+(?:st|nd|rd|th)\b", re.ASCII)


def normalize_numbers(text: str, language: str | None) -> str:
    """Rewrite numbers as digits with a decimal point, followed by their scale and their currency as words."""
    had_digits = bool(re.search(r"\d", text))
    text = _BARE_SHARE.sub(r"a \1 of a ", text)
    text = _ONE_AS_PRONOUN.sub("it", text)
    text = _SPOKEN_SHARE.sub(_rewrite_share, text)
    text = number_words_to_digits(join_thousands(text, language), language)
    if language not in (None, "en"):
        text = _ARTICLE_BEFORE_NUMBER.sub("", text)
    text = _HUNDREDS.sub(r"\g<1>00", text)
    text = translate_units(use_decimal_point(text, language), language)
    text = _AND_A_SHARE.sub(_add_share, text)
    text = fractions_to_decimals(text)
    text = _SHORT_SCALE.sub(lambda match: f" {_SHORT_SCALES[match[0].strip().lower()]}", text)
    text = _TWO_TENS.sub(_rewrite_range, text)
    text = _SPOKEN_PRICE.sub(r"\1.\2", text)
    if not had_digits:
        text = _IN_PAIRS.sub(r"\1\2", text)
    text = _BETWEEN.sub(r"\1 to ", text)
    text = _ONE_IN.sub(_rewrite_ratio, text)
    text = _DOZEN.sub(_rewrite_dozens, text)
    text = _CURRENCY.sub(_rewrite_amount, text)
    return _ARTICLE_AS_ONE.sub(lambda match: match[0] if match[1] else "1 ", text)


def _rewrite_share(match: re.Match[str]) -> str:
    """Rewrite `half an hour` as 0.5 hours, and `a fifth of the table` as 20%."""
    share = _COUNTS[(match["count"] or "a").lower()] / _SHARES[match["share"].lower()]
    if match["one"]:
        return f"{share:.3g}"
    if match["part"] is None:
        return match[0]
    return f"{100 * share:.0f}%"


def _add_share(match: re.Match[str]) -> str:
    """Rewrite `2 and a half hours` and `an hour and a half` with decimals."""
    whole = match[1] if match[1].isdigit() else 1
    decimals = 100 // _SHARES[(match[3] or match[4]).lower()]
    return f"{whole}.{decimals} {match[2] or match[5]}"


def _rewrite_range(match: re.Match[str]) -> str:
    """Rewrite `20 30 pounds` as a range. Without a unit, `twenty thirty` is more likely a year."""
    are_neighbours = int(match[2]) == int(match[1]) + 1
    return (
        f"{match[1]}0 to {match[2]}0" if are_neighbours and _RANGE_UNIT.match(match.string, match.end()) else match[0]
    )


def _rewrite_ratio(match: re.Match[str]) -> str:
    """Rewrite `1 in 4` as 25%."""
    part, whole = int(match[1]), int(match[2])
    return f"{100 * part / whole:.0f}%" if part < whole else match[0]


def _rewrite_dozens(match: re.Match[str]) -> str:
    dozens = 1 if match[1].isalpha() else float(match[1])
    return f"{12 * dozens:g}"


def _rewrite_amount(match: re.Match[str]) -> str:
    """Rewrite `$3m` as `3 million dollars`."""
    symbol, amount, short_scale, scale = match.groups()
    if short_scale:
        scale = f" {_SHORT_SCALES[short_scale.lower()]}"
    return f"{amount}{scale or ''} {_CURRENCIES[symbol]}"
