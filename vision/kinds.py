"""What sort of picture a view is, and what to call it."""

import re
from collections.abc import Sequence
from statistics import median

import cv2
import numpy as np

from domain.report import FrameKind
from domain.text import squash, word_count
from vision.commands import prompt_in
from vision.ink import patches
from vision.lines import Line, as_one, enclosing, rows, without_bullet
from vision.pictures import Image
from vision.views import View

_CODE = re.compile(
    r"[{};]$|^(?:def|class|import|from|return|if|for|while|fn|let|const|#include)\b.*[:({=.]|\w\(.*\)|==|=>"
)
_ADDRESS_BAR = re.compile(r"https?:/|www\.|\w\.(?:com|org|gov|io)/")
_DRAWN = 0.45  # The share of pixels in the few commonest colours: far lower in a photograph.
_SKIN = ((40, 135, 85), (240, 175, 127))  # As Y, Cr, Cb: complexions differ in brightness far more than in hue.
_LONGEST_TITLE = 100


def kind_of(view: View, picture: Image) -> FrameKind:
    lines = [as_one(row) for row in rows(view.lines)]
    words = sum(word_count(line.text) for line in lines)
    if any(prompt_in(line.text) for line in lines) or _is_code(lines):
        return "code"
    if words < 12 and not (words and _is_drawn(picture) and view.moving.mean() < 0.35):
        if _shows_face(picture) and view.moving.any():
            return "person"
        if not _is_drawn(picture) or (not words and view.moving.mean() > 0.35):
            return "scene"
    return "screen" if _is_application(view) else "slide"


def title_of(lines: Sequence[Line]) -> str:
    """The highest of the tall lines, with those that continue it."""
    worded = sorted(
        (n for n in lines if len(squash(n.text)) > 1 and re.search(r"[^\W\d]", n.text)), key=lambda n: n.top
    )
    if not worded:
        return ""
    upper = [line for line in worded if line.middle < 0.3 and without_bullet(line.text) == line.text]
    tallest = max(line.height for line in worded)
    choices = upper if upper and max(line.height for line in upper) > 0.7 * tallest else worded
    first = next(line for line in choices if line.height > 0.8 * max(n.height for n in choices))
    beside = [line for line in worded if line.height > 0.7 * first.height]
    first = as_one(next(row for row in rows(beside) if first in row)) if first.width > 0.2 else first
    title = [first]
    for line in worded:
        last = title[-1]
        close = last.middle < line.top < last.bottom + 0.3 * last.height and line.left < last.right
        if close and abs(line.height / first.height - 1) < 0.2 and without_bullet(line.text) == line.text:
            title.append(line)
    text = " ".join(line.text for line in (title if len(title) <= 2 else title[:1]))
    return without_bullet(text).rstrip(" :")[:_LONGEST_TITLE]


def _is_code(lines: Sequence[Line]) -> bool:
    """By its syntax, or by its type: in a monospaced face, lines are as wide as they are long."""
    if len(lines) >= 3 and sum(bool(_CODE.search(line.text)) for line in lines) > 0.4 * len(lines):
        return True
    pitches = [line.width / (len(line.text) + 0.5) for line in lines if len(line.text) >= 6 and line.text.isascii()]
    return len(pitches) >= 8 and median(abs(pitch / median(pitches) - 1) for pitch in pitches) < 0.02


def _is_drawn(picture: Image) -> bool:
    """Flat fills and even gradients, as a program draws them and a camera does not see them."""
    spread = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)).max(axis=2)
    return bool((spread <= 3).mean() > _DRAWN)


def _shows_face(picture: Image) -> bool:
    """A patch of skin with a head's size and shape. It is a guess: wood and sand can pass for one."""
    skin = cv2.inRange(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb), np.array(_SKIN[0]), np.array(_SKIN[1]))
    found = np.asarray(cv2.morphologyEx(skin, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8)) > 0)
    return any(
        0.01 < head.sum() / found.size < 0.35 and 0.7 < head.shape[0] / head.shape[1] < 2.6 and head.mean() > 0.4
        for head in (found[patch] for patch in patches(found))
    )


def _is_application(view: View) -> bool:
    """Small text throughout, with a toolbar, an address bar, or lines that run off the edge."""
    tables = [enclosing(grid) for grid in view.grids]
    lines = [line for line in view.lines if not any(line.share_in(table) > 0.5 for table in tables)]
    if len(lines) < 5 or median(line.height for line in lines) > 0.06:
        return False
    toolbar = any(len(row) >= 3 and row[0].top < 0.2 for row in rows(lines))
    address = any(line.top < 0.25 and _ADDRESS_BAR.search(line.text) for line in lines)
    return toolbar or address or sum(line.right > 0.995 for line in lines) >= 2
