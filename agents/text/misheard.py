"""Finding spoken figures and words that the speech model probably got wrong, with the help of the slide."""

import re
from collections.abc import Sequence
from itertools import pairwise

from jellyfish import metaphone

from agents.text.quantities import Quantity, find_quantities
from agents.text.slides import bullets
from agents.text.tokens import is_content, stem, stems
from domain.report import Frame
from domain.text import digits

# A sentence is about a bullet if they share this many stems.
MIN_SHARED_STEMS = 2


def easily_confused(shown: Quantity, said: Quantity) -> bool:
    """Return whether two values differ only in zeros or a decimal point, are like 13 and 30, or add up to 100%."""
    low, high = sorted((shown.value, said.value))
    same_digits = _significant_digits(low) == _significant_digits(high)
    teen_for_ten = 13 <= low <= 19 and high == (low - 10) * 10
    complementary = shown.unit == "%" and low + high == 100
    return same_digits or teen_for_ten or complementary


def _significant_digits(value: float) -> str:
    return f"{value:f}".replace(".", "").strip("0")


def has_misheard_figure(said: str, frames: Sequence[Frame], language: str | None) -> bool:
    """Return whether a sentence is about a bullet on one of these frames and seems to have misheard its figure."""
    said_stems = stems(said, language)
    for frame in frames:
        if frame.kind != "slide":
            continue
        for bullet in filter(digits, bullets(frame)):
            is_about_bullet = len(said_stems & stems(bullet, language)) >= MIN_SHARED_STEMS
            if is_about_bullet and mishears_bullet(said, bullet, frame, language):
                return True
    return False


def mishears_bullet(said: str, bullet: str, frame: Frame, language: str | None) -> bool:
    """Return whether a sentence has a figure that is easily confused with the bullet's and is nowhere on the frame."""
    in_bullet = list(find_quantities(bullet, language))
    on_frame = list(find_quantities(frame.text, language))
    for spoken in find_quantities(said, language):
        is_similar = any(easily_confused(shown, spoken) for shown in in_bullet)
        if is_similar and not any(shown.matches(spoken) for shown in on_frame):
            return True
    return False


def mishears_word(said: str, bullet: str, language: str | None) -> bool:
    """Return whether each content word of a bullet is in a sentence or sounds like a word there, and some only do."""
    heard = re.findall(r"\w+", said.casefold())
    heard_stems = {stem(word, language) for word in heard}
    shown = [word for word in re.findall(r"\w+", bullet.casefold()) if is_content(word, language)]
    missing = [word for word in shown if stem(word, language) not in heard_stems]
    sounds = {metaphone(word) for word in [*heard, *map("".join, pairwise(heard))]} - {""}
    return bool(missing) and all(metaphone(word) in sounds for word in missing)
