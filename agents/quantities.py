"""Numbers with their units, as a slide writes them and as people say them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from domain.text import with_digits

_NUMBER = re.compile(
    r"(?<![\w.,:/-])(?P<value>\d{1,3}(?:,\d{3})+|\d{1,15}(?:\.\d{1,9})?)(?![\d:/]|\.\d|(?:st|nd|rd|ths?)\b)"
    r"(?:\s*(?:-|–|to)\s*(?P<upto>\d{1,15}(?:\.\d{1,9})?))?"
    r"(?:\s+(?P<scale>thousand|million|billion))?[\s-]*(?P<unit>%|°\s?[CF]?|[^\W\d_]+)?"
)
_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}
# As slides write them, and as they come from `with_digits`, which makes `3 1000000` of `3 million`.
_SHORT_SCALES = {"k": "thousand", "M": "million", "bn": "billion"} | {f"{v:.0f}": k for k, v in _SCALES.items()}
_SHORT_SCALE = re.compile(r"(?<=\d)(?:k|M|bn| 1(?:000){1,3})\b")
_AND_A_HALF = re.compile(r"(?i)\b(an?|\d+) (?:(\w+) and a half|and a half (\w+))")
_SHARES = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_COUNTS = {"a": 1} | {w: n for n, w in enumerate("one two three four five six seven eight nine".split(), 1)}  # noqa: SIM905
_SPOKEN_SHARE = re.compile(
    rf"(?i)(?<!and )(?<!and a )\b(?:({'|'.join(_COUNTS)})[ -]|(?=half))({'|'.join(_SHARES)})s?\b(?: of)?( an?\b)?"
)
_WRITTEN_SHARE = re.compile(r"(?<![\d/.])(?:(\d+) ?)??(?:([1-7])/([2-8])(?![\d/])|([¼½¾⅓⅔]))")
_BARE_SHARE = re.compile(
    r"(?i)\b(?:a |one )?(?<!three )(quarter|half)[ -](?=(?:mile|hour|inch|cup|pound|litre|liter)\b)"
)
_PRONOUN = re.compile(
    r"(?i)\b(?:the(?: \w+)?|this|that|no|other|another|which) one\b(?=[.,?]|$| (?:is|that|says|was|here|of)\b)"
    r"|(?<!-)\bone (?:of|thing|way|reason|warning|more|other|point(?= (?:that|I|is|we|to)\b))\b"
)
_HUNDREDS = re.compile(r"(?i)\b([1-9]\d?) hundred\b")
_SPOKEN_UNITS = {"kilo": "kg", "kilowatt hour": "kWh", "miles an hour": "mph", "miles per hour": "mph", "gig": "GB"}
_SPOKEN_UNIT = re.compile(rf"(?<=\d )({'|'.join(_SPOKEN_UNITS)})s?\b")
_BETWEEN = re.compile(r"(?i)\bbetween (\d[\d.,]*) and (?=\d)")
_DOZEN = re.compile(r"(?i)\b(a|\d{1,9}(?:\.5)?) dozen\b")
# `An hour` is one hour, but not in `500 ml an hour`.
_ONE = re.compile(
    r"(?i)(\d\S* (?:(?!and|or|in|for|after)\w+ )?)?"
    r"\ban? (?=(?:hour|minute|week|month|year|mile|metre|meter|litre|liter|cup)\b)"
)
_CURRENCIES = {"$": "dollars", "€": "euros", "£": "pounds"}
_CURRENCY = re.compile(r"([$€£])\s?(\d(?:[\d,.]*\d)?(?: (?:thousand|[mb]illion))?)")
# Pint knows a unit for most short words ("in", "at", "are"), so only everyday kinds of unit are asked for.
_BASES = ("second", "meter", "gram", "liter", "byte", "watt", "volt", "hertz", "pascal", "newton", "ampere", "joule",
          "meter/second", "meter**2")  # fmt: skip
_OTHER_UNITS = {"dollar", "euro", "cent", "bpm", "rpm", "ppm", "fps", "kcal", "calorie", "db", "decibel"}
_NOT_UNITS = {"a", "am", "as", "at", "in", "us", "pm", "point", "points", "line", "lines", "link", "links", "hand"}


@dataclass(frozen=True)
class Quantity:
    value: float
    """As written, but with a word such as `million` multiplied in."""
    upto: float
    """The top of a range; otherwise equal to `value`."""
    unit: str
    """A base unit, `%`, `degree`, or else the word after the number, which may name what is counted."""
    factor: float
    """From the written unit to `unit`."""
    measured: bool
    """Whether `unit` is a real unit."""
    word: str
    """The unit as it was written."""

    @property
    def is_year(self) -> bool:
        return not self.measured and not self.word.endswith("s") and self.value in range(1800, 2101)

    def matches(self, other: "Quantity") -> bool:
        """Equal, within a range, or equal but for the rounding that speakers do."""
        if self.measured and other.measured and self.unit != other.unit:
            return False
        if (
            self.unit == other.unit == "degree"
            and abs(max(self.value, other.value) - 32 - 1.8 * min(self.value, other.value)) < 4
        ):
            return True  # One is in Celsius.
        one, two = (self.factor, other.factor) if self.unit == other.unit else (1, 1)
        low, high = max(self.value * one, other.value * two), min(self.upto * one, other.upto * two)
        if low <= high * (1 + (1e-9 if one == two else 0.05)):
            return True
        rounded = {float(f"{self.value:.{figures}g}") for figures in (1, 2, 3)}
        return one == two and other.value in rounded and low <= 1.06 * high


def find_quantities(text: str, language: str | None) -> Iterator[Quantity]:
    text = _SPOKEN_SHARE.sub(_as_number, _PRONOUN.sub("it", _BARE_SHARE.sub(r"a \1 of a ", text)))
    text = _HUNDREDS.sub(lambda found: f"{found[1]}00", with_digits(text, language))
    text = _SHORT_SCALE.sub(lambda found: f" {_SHORT_SCALES[found[0].strip()]}", text)
    text = _WRITTEN_SHARE.sub(_as_decimal, _AND_A_HALF.sub(_plus_half, text))
    text = _DOZEN.sub(_times_twelve, _BETWEEN.sub(r"\1 to ", text))
    text = _SPOKEN_UNIT.sub(lambda found: _SPOKEN_UNITS[found[1]], text.replace("watt-hour", "watt hour"))
    text = _CURRENCY.sub(lambda found: f"{found[2]} {_CURRENCIES[found[1]]}", text)
    text = _ONE.sub(lambda found: found[0] if found[1] else "1 ", text)
    for found in _NUMBER.finditer(text):
        scale = _SCALES.get(found["scale"], 1)
        value = float(found["value"].replace(",", "")) * scale
        word = found["unit"] or ""
        yield Quantity(value, max(float(found["upto"] or 0) * scale, value), *_unit(word), word)


def _as_number(found: re.Match[str]) -> str:
    """`Half an hour` is 0.5 hours, and `a fifth of the table` is 20%."""
    share = _COUNTS[(found[1] or "a").lower()] / _SHARES[found[2].lower()]
    return f"{share:.3g}" if found[3] else f"{100 * share:.0f}%" if found[0].endswith("of") else found[0]


def _as_decimal(found: re.Match[str]) -> str:
    share = unicodedata.numeric(found[4]) if found[4] else int(found[2]) / int(found[3])
    return f"{int(found[1] or 0) + share:.4g}"


def _times_twelve(found: re.Match[str]) -> str:
    return f"{12 * (1 if found[1].isalpha() else float(found[1])):g}"


def _plus_half(found: re.Match[str]) -> str:
    return f"{found[1] if found[1].isdigit() else 1}.5 {found[2] or found[3]}"


@cache
def unit_registry() -> Any:
    import pint

    return pint.UnitRegistry()


@lru_cache(maxsize=4096)
def _unit(word: str) -> tuple[str, float, bool]:
    if word.lower() in ("%", "percent"):
        return "%", 1, True
    if word.startswith("°") or word.lower() in ("degree", "degrees"):
        return "degree", 1, True
    if (name := word.lower().removesuffix("s")) in _OTHER_UNITS or word.lower() in _OTHER_UNITS:
        return name, 1, True
    if word and word.lower() not in _NOT_UNITS:
        for spelling in (word, word.lower()):
            for prefix, name, _ in unit_registry().parse_unit_name(spelling):
                one = unit_registry().Quantity(1.0, prefix + name) if "degree" not in name else None
                for base in _BASES:
                    if (
                        one is not None
                        and (one.dimensionality or name in ("bit", "byte"))
                        and one.is_compatible_with(base)
                    ):
                        return base, float(one.to(base).magnitude), True
    return word.lower().removesuffix("s"), 1, False
