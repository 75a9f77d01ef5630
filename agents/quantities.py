"""Numbers with their units, as a slide writes them and as people say them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from domain.text import with_digits

_NUMBER = re.compile(
    r"(?<![\w.,:/-])(?P<value>\d{1,3}(?:,\d{3})+|\d{1,15}(?:\.\d{1,9})?)(?![\d:/]|\.\d)"
    r"(?:\s*(?:-|–|to)\s*(?P<upto>\d{1,15}(?:\.\d{1,9})?))?"
    r"(?:\s+(?P<scale>thousand|million|billion))?[\s-]*(?P<unit>%|°\s?[CF]?|[^\W\d_]+)?"
)
_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}
_AND_A_HALF = re.compile(r"(?i)\b(an?|\d+) (?:(\w+) and a half|and a half (\w+))")
_HALF = re.compile(r"(?i)\bhalf an? (?=\w)")
# Pint knows a unit for most short words ("in", "at", "are"), so only everyday kinds of unit are asked for.
_BASES = ("second", "meter", "gram", "liter", "byte", "watt", "volt", "hertz")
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

    def matches(self, other: "Quantity") -> bool:
        """Equal, within a range, or equal but for the rounding that speakers do."""
        if self.measured and other.measured and self.unit != other.unit:
            return False
        one, two = (self.factor, other.factor) if self.unit == other.unit else (1, 1)
        low, high = max(self.value * one, other.value * two), min(self.upto * one, other.upto * two)
        if low <= high * (1 + (1e-9 if one == two else 0.05)):
            return True
        rounded = {float(f"{self.value:.{figures}g}") for figures in (1, 2, 3)}
        return one == two and other.value in rounded and low <= 1.06 * high


def find_quantities(text: str, language: str | None) -> Iterator[Quantity]:
    text = _HALF.sub("0.5 ", _AND_A_HALF.sub(_plus_half, with_digits(text, language)))
    for found in _NUMBER.finditer(text):
        scale = _SCALES.get(found["scale"], 1)
        value = float(found["value"].replace(",", "")) * scale
        yield Quantity(value, max(float(found["upto"] or 0) * scale, value), *_unit(found["unit"] or ""))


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
    if word and word.lower() not in _NOT_UNITS:
        for spelling in (word, word.lower()):
            for prefix, name, _ in unit_registry().parse_unit_name(spelling):
                one = unit_registry().Quantity(1.0, prefix + name) if "degree" not in name else None
                for base in _BASES:
                    if one is not None and one.dimensionality and one.is_compatible_with(base):
                        return base, float(one.to(base).magnitude), True
    return word.lower().removesuffix("s"), 1, False
