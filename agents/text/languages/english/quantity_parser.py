"""Parsing quantities, with the English words for hedges, ranges, scales and units."""

import re
from dataclasses import replace
from functools import lru_cache

from agents.text.languages.english.number_words import SCALES, normalize_numbers
from agents.text.units import Quantity, find_base_unit
from domain.text import UNSPACED

# The lowest and highest multiple of a round figure that it may stand for after each of these words.
_SLACK = dict.fromkeys(("about", "around", "roughly", "approximately"), (0.89, 1.12))
_SLACK |= dict.fromkeys(("almost", "nearly", "under", "less than"), (0.85, 1.0))
_SLACK |= dict.fromkeys(("over", "more than"), (1.0, 1.2))
_NUMBER = re.compile(
    rf"(?:\b(?P<hedge>(?i:{'|'.join(_SLACK)})) )?(?<![^\W{UNSPACED}])(?<![.,:/])(?<![\w-]-)"
    r"(?P<value>\d{1,3}(?:,\d{3}){1,5}|\d{1,15}(?:\.\d{1,9})?)(?![\d:/]|\.\d|(?:st|nd|rd|ths?)\b)"
    r"(?:\s*(?:-|–|to)\s*(?P<upto>\d{1,15}(?:\.\d{1,9})?))?"
    rf"(?:\s+(?P<scale>thousand|million|billion))?[\s-]*(?P<unit>%|°\s?[CF]?|[^\W\d_{UNSPACED}]+)?"
)
# What makes a length into a speed or an acceleration.
_PER_TIME = re.compile(
    r"(?: per |/| an (?=hour))(?P<time>second|sec|s|minute|min|hour|hr|h)"
    r"(?P<squared> squared| per second|²|\^?2|/s)?(?!\w)"
)
_TEMPERATURE_SCALE = re.compile(r"(?i)(?:°|degrees?)?\s?(celsius|centigrade|fahrenheit|[CF])\b")
_SPOKEN_UNITS = {"kilo": "kg", "kilowatt hour": "kWh", "miles an hour": "mph", "miles per hour": "mph", "gig": "GB"}
_SPOKEN_UNITS |= {"square metre": "m²", "square meter": "m²", "square kilometre": "km²", "square kilometer": "km²"}
_SPOKEN_UNIT = re.compile(rf"(?<=\d )({'|'.join(_SPOKEN_UNITS)})s?\b")
# These units are accepted as they are written, without conversion.
_OTHER_UNITS = {"dollar", "euro", "bpm", "rpm", "ppm", "fps", "kcal", "calorie", "db", "decibel"}
# Pint knows these words as units, but after a number they are almost always ordinary words.
_NOT_UNITS = {"a", "am", "uh", "as", "at", "in", "us", "pm", "point", "points", "line", "lines", "link", "links",
              "hand"}  # fmt: skip


def locate_quantities(text: str, language: str | None) -> tuple[str, list[tuple[Quantity, int, int]]]:
    """Return the text with its numbers normalized, and each quantity with its start and end in that text."""
    text = normalize_numbers(text, language).replace("watt-hour", "watt hour").replace(" per cent", " percent")
    text = _SPOKEN_UNIT.sub(lambda match: _SPOKEN_UNITS[match[1]], text)
    located: list[tuple[Quantity, int, int]] = []
    for match in _NUMBER.finditer(text):
        if located and match.start() < located[-1][2]:
            continue  # This is the exponent of "m/s^2".
        quantity = _parse_quantity(match)
        start, end = match.span()
        if quantity.unit == "meter" and quantity.measured and (per_time := _PER_TIME.match(text, end)):
            quantity, end = _divide_by_time(quantity, per_time), per_time.end()
        if located:
            last, last_start, last_end = located[-1]
            adjoins = text[last_end:start] in (" ", " and ")
            # A smaller unit continues the quantity before it, as in `an hour and thirty minutes`.
            if adjoins and last.unit == quantity.unit and last.factor > quantity.value * quantity.factor:
                total = last.value + quantity.value * quantity.factor / last.factor
                located[-1] = (replace(last, value=total, upto=total), last_start, end)
                continue
        located.append((quantity, start, end))
    return text, located


def _parse_quantity(match: re.Match[str]) -> Quantity:
    scale = SCALES.get(match["scale"], 1)
    value = float(match["value"].replace(",", "")) * scale
    word = match["unit"] or ""
    unit, factor, measured = _parse_unit(word)
    named_scale = _TEMPERATURE_SCALE.match(match.string, match.start("unit")) if unit == "degree" else None
    return Quantity(
        value=value,
        upto=max(float(match["upto"] or 0) * scale, value),
        unit=unit,
        factor=factor,
        measured=measured,
        word=word,
        slack=_SLACK.get((match["hedge"] or "").lower(), (1, 1)),
        temperature_scale=named_scale[1][0].upper() if named_scale else None,
    )


def _divide_by_time(length: Quantity, per_time: re.Match[str]) -> Quantity:
    _, seconds, _ = _parse_unit(per_time["time"])
    unit, power = ("meter/second**2", 2) if per_time["squared"] else ("meter/second", 1)
    return replace(length, unit=unit, factor=length.factor / seconds**power, word=length.word + per_time[0])


@lru_cache(maxsize=4096)
def _parse_unit(word: str) -> tuple[str, float, bool]:
    """Return the `unit`, `factor` and `measured` of a quantity whose number is followed by this word."""
    lowered = word.lower()
    singular = lowered.removesuffix("s")
    if lowered in ("%", "percent"):
        return "%", 1, True
    if word.startswith("°") or lowered in ("degree", "degrees", "celsius", "centigrade", "fahrenheit"):
        return "degree", 1, True
    if word.endswith("²") and (side := find_base_unit(word[:-1])) and side[0] == "meter":
        return "meter**2", side[1] ** 2, True
    if lowered in ("cent", "cents"):
        return "dollar", 0.01, True
    if singular in _OTHER_UNITS or lowered in _OTHER_UNITS:
        return singular, 1, True
    if word and lowered not in _NOT_UNITS and (conversion := find_base_unit(word)):
        base, factor = conversion
        return base, factor, True
    return singular, 1, False
