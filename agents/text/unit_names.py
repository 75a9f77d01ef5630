"""Rewriting a language's words for units and scales in English, from the Unicode locale data (CLDR)."""

import re
from functools import cache

from babel import Locale, localedata
from babel.numbers import format_compact_decimal, get_currency_name
from babel.units import format_unit

from domain.text import number_words_to_digits

# Each English word that the quantity parser knows, with CLDR's name for that unit.
_UNITS = {
    f"{name}s": f"{kind}-{name}"
    for kind, names in {
        "duration": "millisecond second minute hour day week month year",
        "length": "millimeter centimeter meter kilometer mile",
        "mass": "milligram gram kilogram tonne",
        "volume": "milliliter centiliter liter",
        "digital": "kilobyte megabyte gigabyte terabyte",
        "power": "watt kilowatt megawatt",
        "electric": "volt ampere",
        "area": "hectare",
        "angle": "degree",
    }.items()
    for name in names.split()
} | {"percent": "concentr-percent", "m²": "area-square-meter", "km²": "area-square-kilometer"}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_CURRENCIES = {"euros": "EUR", "dollars": "USD"}
_SCALED_EUROS = re.compile(r"(?<=\d)\s?([kKM])\s?€")
_COUNTS = (1, 2, 5)  # These bring out the singular and the plural forms of most languages.


def translate_units(text: str, language: str | None) -> str:
    """Rewrite `2 millones de euros` as `2 million euros`. Only the words right after a number are changed."""
    if language in (None, "en") or not localedata.exists(language):
        return text
    text = _SCALED_EUROS.sub(lambda match: " million euros" if match[1] == "M" else " thousand euros", text)
    names, pattern = _english_names(language)

    def translate(match: re.Match[str]) -> str:
        return "".join(f" {names.get(_fold(word), word)}" for word in match.groups() if word)

    return pattern.sub(translate, text)


def _fold(word: str) -> str:
    """Ignore case as a regular expression does, for which the Turkish letters with and without a dot are all one."""
    return re.sub("[İı]", "i", word).lower()


@cache
def _english_names(language: str) -> tuple[dict[str, str], re.Pattern[str]]:
    """Return the English word for each local one, and a pattern for a scale or a unit, or both, after a number."""
    locale = Locale.parse(language)
    units = {"€": "euros", "$": "dollars"}  # Many languages put the symbol after the number.
    scales: dict[str, str] = {}
    for count in _COUNTS:
        for english, unit in _UNITS.items():
            units[_after_number(format_unit(count, unit, "long", locale=locale), count)] = english
        for english, code in _CURRENCIES.items():
            # The name may go on with a country, as in `dollars des États-Unis`.
            units[get_currency_name(code, count, locale).lower().split()[0].rpartition("-")[2]] = english
        for english, size in _SCALES.items():
            for name in (
                format_compact_decimal(count * size, format_type="long", locale=locale),
                format_compact_decimal(count * size, format_type="short", locale=locale),
            ):
                # A single letter, as in `2 M`, may be a unit.
                if len(word := _after_number(name, count)) > 1:
                    scales[word] = english
    units.pop("", None)
    # Number words are digits by now, so `por ciento` has become `por 100`.
    units |= {number_words_to_digits(name, language): english for name, english in units.items()}
    money = {name: english for name, english in units.items() if english in _CURRENCIES}

    def any_of(words: dict[str, str]) -> str:
        names = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
        return rf"({names})(?:(?<=[^\W\d]{{4}})[ns])?(?![a-zà-ÿа-я\d])"  # A long name may have a case ending.

    # A short word, such as `de`, may lead to the currency.
    unit = rf"\s?(?:{any_of(units)}|(?:[a-z]{{2}} |[a-z]['’]){any_of(money)})"
    names = {_fold(name): english for name, english in (units | scales).items()}
    return names, re.compile(rf"(?i)(?<=\d)(?:\s?{any_of(scales)}(?:{unit})?|{unit})")


def _after_number(phrase: str, count: int) -> str:
    """Return the words of a phrase that follow the number, or "" if it does not start with that number."""
    match = re.fullmatch(rf"{count}\s?(\D+)", phrase)
    return " ".join(match[1].lower().split()) if match else ""
