"""Remembers how recent lines of text looked, so that a line that has only moved, as in a scroll, is not read again."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from vision.image_ops import DIFF_THRESHOLD, Image, to_grey

Reading = tuple[str, list[float]]
"""A line's text, and the score of each character."""

# This many lines are remembered, which is a few screens full.
MAX_LINES = 400
# The detector's box around one line varies by up to this fraction of its height.
BOX_TOLERANCE = 0.15
# Two pictures show the same line if no pixel differs by more than this fraction of their contrast.
MAX_DIFFERENCE = 0.25
# A line is remembered only if each character has this score. A doubtful one may be read better in a later picture.
MIN_CHARACTER_SCORE = 0.8


class _KnownLine(NamedTuple):
    grey: Image
    reading: Reading


class LineCache:
    def __init__(self, recognise: Callable[[Image], Reading]) -> None:
        self._recognise = recognise
        self._lines: deque[_KnownLine] = deque(maxlen=MAX_LINES)

    def clear(self) -> None:
        self._lines.clear()

    def read(self, crop: Image) -> Reading:
        """Return the reading of a line's BGR picture, from the model unless a recent line looked the same."""
        grey = to_grey(np.ascontiguousarray(crop))
        for known in self._lines:
            if _is_same_line(grey, known.grey):
                return known.reading
        text, scores = self._recognise(crop)
        if min(scores) >= MIN_CHARACTER_SCORE:
            self._lines.appendleft(_KnownLine(grey, (text, scores)))
        return text, scores


def _is_same_line(new: Image, known: Image) -> bool:
    """Return whether two pictures agree throughout, once they are aligned and each is extended over the other."""
    height, width = new.shape
    rim = int(np.ceil(BOX_TOLERANCE * height))
    if abs(known.shape[0] - height) > rim or abs(known.shape[1] - width) > rim or min(height, width) <= 4 * rim:
        return False
    inner = new[rim:-rim, rim:-rim]
    _, _, (x, y), _ = cv2.minMaxLoc(cv2.matchTemplate(known, inner, cv2.TM_SQDIFF))
    # How far the known picture reaches beyond the new one, above and below, and to the left and the right.
    overhang = np.array([(y - rim, known.shape[0] - height - y + rim), (x - rim, known.shape[1] - width - x + rim)])
    extended = np.pad(new, np.maximum(overhang, 0), "edge"), np.pad(known, np.maximum(-overhang, 0), "edge")
    # A highlight or a border beside faint letters must not count as their contrast.
    return bool(cv2.norm(*extended, cv2.NORM_INF) <= min(MAX_DIFFERENCE * int(np.ptp(inner)), 2 * DIFF_THRESHOLD))
