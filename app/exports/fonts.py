"""Finding the characters that no font on this machine can print."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

import typst
from fontTools.ttLib import TTFont

# Typst has fonts built in, which have no file to look into. They have at least these code points: Western and Central
# European letters, modern Greek, Cyrillic, and common punctuation.
_BUILT_IN = frozenset(
    [*range(0x20, 0x180), *range(0x391, 0x3A2), *range(0x3A3, 0x3CF), *range(0x400, 0x460)]
    + [ord(character) for character in "ȘșȚțΆΈΉΊΌΎΏΐҐґ–—‘’‚“”„•…€"]
)
_INVISIBLE_CATEGORIES = {"Cc", "Cf", "Zs", "Zl", "Zp"}


def find_unprintable(text: str, fonts: typst.Fonts) -> set[str]:
    """Return the visible characters of the text that none of the fonts has."""
    missing = {ord(character) for character in set(text) if _needs_glyph(character)} - _BUILT_IN
    # A family's styles have much the same characters, and the large files of DejaVu and Noto end most searches.
    one_per_family = {font.family: font for font in fonts.fonts() if font.path and font.style == "normal"}
    for font in sorted(one_per_family.values(), key=lambda font: not font.family.startswith(("DejaVu", "Noto Sans"))):
        if not missing:
            break
        missing -= _code_points(font.path, font.index)
    return set(map(chr, missing))


def name_scripts(characters: Iterable[str]) -> str:
    """Return the names of the commonest scripts among the characters, such as "Arabic, CJK"."""
    first_words = Counter(unicodedata.name(character, "unknown").split()[0] for character in characters)
    return ", ".join(word if word == "CJK" else word.title() for word, _ in first_words.most_common(3))


def _needs_glyph(character: str) -> bool:
    is_selector = unicodedata.name(character, "").startswith("VARIATION SELECTOR")
    return not is_selector and unicodedata.category(character) not in _INVISIBLE_CATEGORIES


@cache
def _code_points(path: str, index: int) -> frozenset[int]:
    try:
        with TTFont(path, fontNumber=index, lazy=True) as font:
            return frozenset(font.getBestCmap() or ())
    except Exception:  # A damaged font can fail in any way, and then counts as having no characters.
        return frozenset()
