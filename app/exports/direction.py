"""Which way a text runs. Word and PDF must be told, where a browser finds it out."""

import unicodedata
from itertools import groupby

_RIGHT_TO_LEFT = {"R", "AL"}  # These are Unicode's bidirectional classes of Hebrew and of Arabic letters.


def is_right_to_left(text: str) -> bool:
    """Return whether a paragraph runs from right to left.

    A third of its letters suffice, since such languages borrow long Latin terms, even as a sentence's first word.
    """
    classes = [unicodedata.bidirectional(character) for character in text]
    return 2 * sum(name in _RIGHT_TO_LEFT for name in classes) > classes.count("L")


def split_by_direction(text: str, right_to_left: bool) -> list[tuple[str, bool]]:
    """Split a paragraph into runs, each with whether it is right-to-left.

    What lies between two letters of one direction has that direction, and all else has the paragraph's.
    """
    directions = [right_to_left] * len(text)
    previous = None
    for index, character in enumerate(text):
        name = unicodedata.bidirectional(character)
        if name == "L" or name in _RIGHT_TO_LEFT:
            direction = name != "L"
            start = previous if previous is not None and directions[previous] == direction else index
            directions[start : index + 1] = [direction] * (index + 1 - start)
            previous = index
        elif name in ("EN", "NSM") and previous == index - 1:  # A digit or an accent belongs to its word.
            directions[index] = directions[index - 1]
            previous = index
    runs = groupby(zip(text, directions, strict=True), key=lambda pair: pair[1])
    return [("".join(character for character, _ in run), direction) for direction, run in runs]
