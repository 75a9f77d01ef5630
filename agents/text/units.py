"""A number with its unit, and the conversion of units to a common base with Pint."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

# Pint knows a unit for most short words ("in", "at", "are"), so only these everyday kinds of unit are accepted.
_BASE_UNITS = ("second", "meter", "gram", "liter", "byte", "watt", "volt", "hertz", "pascal", "newton", "ampere",
               "joule", "meter/second", "meter**2")  # fmt: skip
CURRENCIES = ("dollar", "euro", "pound")
# These of Pint's units have an offset or are logarithmic, so no factor converts them.
_NONLINEAR_UNIT = re.compile("degree|bel|neper|octave|decade")
# A temperature in Fahrenheit matches one in Celsius if it is less than this many degrees from the exact conversion.
FAHRENHEIT_TOLERANCE = 4
# The relative difference that is allowed between values that were written in different units.
CONVERSION_TOLERANCE = 0.05
# A rounded value matches the exact one only if they differ by no more than this factor.
MAX_ROUNDING_RATIO = 1.06


@dataclass(frozen=True)
class Quantity:
    """A number or a range of numbers, with its unit."""

    value: float
    """The number as it was written, multiplied by any scale word such as `million`."""
    upto: float
    """The upper end of a range. For a single number it equals `value`."""
    unit: str
    """A base unit, `%` or `degree`. Otherwise it is the word after the number, which may name what is counted."""
    factor: float
    """The factor that converts the written unit to `unit`."""
    measured: bool
    """Whether `unit` is a unit of measurement."""
    word: str
    """The unit as it was written."""
    slack: tuple[float, float] = (1, 1)
    """The lowest and highest multiple of the value that a hedge such as `about` allows."""
    temperature_scale: str | None = None
    """`C` or `F`, if the text names the scale of a number of degrees."""

    @property
    def is_year(self) -> bool:
        return not self.measured and not self.word.endswith("s") and self.value in range(1800, 2101)

    def matches(self, other: "Quantity") -> bool:
        """Return whether the other quantity equals this one, overlaps its range, or shortens it as a speaker would."""
        if self.measured and other.measured and self.unit != other.unit:
            return False
        if self.unit == other.unit == "degree" and (self._is_celsius_for(other) or other._is_celsius_for(self)):
            return True
        factor, other_factor = (self.factor, other.factor) if self.unit == other.unit else (1, 1)
        low = max(self.value * self.slack[0] * factor, other.value * other.slack[0] * other_factor)
        high = min(self.upto * self.slack[1] * factor, other.upto * other.slack[1] * other_factor)
        tolerance = 1e-9 if factor == other_factor else CONVERSION_TOLERANCE
        if low <= high * (1 + tolerance):
            return True
        rounded = {float(f"{self.value:.{precision}g}") for precision in (1, 2, 3)}
        rounded |= _cut_decimals(self.value)
        return factor == other_factor and other.value in rounded and low <= MAX_ROUNDING_RATIO * high

    def _is_celsius_for(self, other: "Quantity") -> bool:
        """Return whether this is the other's Fahrenheit in Celsius. Degrees without any scale may be an angle."""
        scales = (self.temperature_scale, other.temperature_scale)
        may_be_converted = scales in (("C", "F"), ("C", None), (None, "F"))
        return may_be_converted and abs(other.value - 32 - 1.8 * self.value) < FAHRENHEIT_TOLERANCE


def _cut_decimals(value: float) -> set[float]:
    """Return the value with its decimals cut off after each place, as `0.87` is said for 0.87961."""
    whole, _, decimals = f"{value:.9f}".partition(".")
    return {float(f"{whole}.{decimals[:count]}") for count in range(1, len(decimals))}


@cache
def unit_registry() -> Any:
    """Return Pint's registry of units. It is slow to build, so that happens on first use."""
    import pint

    return pint.UnitRegistry()


def find_base_unit(word: str) -> tuple[str, float] | None:
    """Return the base unit that a word converts to and the conversion factor, or None if it is no everyday unit."""
    for spelling in (word, word.lower()):
        for prefix, name, _ in unit_registry().parse_unit_name(spelling):
            if _NONLINEAR_UNIT.search(name):
                continue
            one = unit_registry().Quantity(1.0, prefix + name)
            if not one.dimensionality and name not in ("bit", "byte"):
                continue
            for base in _BASE_UNITS:
                if one.is_compatible_with(base):
                    return base, float(one.to(base).magnitude)
    return None
