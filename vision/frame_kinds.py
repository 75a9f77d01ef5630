"""Classify a snapshot as a slide, an application's screen, code, a person or a scene."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import cv2
import numpy as np

from domain.report import FrameKind
from domain.text import has_code_syntax, word_count
from vision.boxes import bounding_box
from vision.image_ops import Image, find_components
from vision.shell_prompts import find_prompt_lines
from vision.snapshots import Snapshot
from vision.text_lines import TextLine, join_rows

# A picture with at least this many words is never a person or a scene.
MIN_TEXT_PICTURE_WORDS = 12
# A picture is computer graphics if more than this fraction of its pixels have flat surroundings. In a photograph, far
# fewer do.
MIN_FLAT_FRACTION = 0.45
# Computer graphics in which more than this fraction of the picture moves are an animation rather than a slide.
MAX_SLIDE_MOTION = 0.35
# The lower and upper bounds of skin colour, as Y, Cr and Cb. Complexions differ in brightness far more than in hue.
SKIN_LOWER_BOUND = (40, 135, 85)
SKIN_UPPER_BOUND = (240, 175, 127)

_TERMINAL_MENU = re.compile(r"(?:View|Search) Terminal (?:Tabs )?Help|Terminal Shell Edit")
_WEB_ADDRESS = re.compile(r"https?:/|www\.|\w\.(?:com|org|gov|io)/")


def classify_snapshot(snapshot: Snapshot, thumbnail: Image) -> FrameKind:
    """Return the kind of picture that a snapshot shows. Its overlays must already have been set aside."""
    rows = join_rows(snapshot.lines)
    if shows_terminal(snapshot, rows) or _is_source_code(rows):
        return "code"
    words = sum(word_count(row.text) for row in rows)
    if words < MIN_TEXT_PICTURE_WORDS:
        is_graphics = _is_computer_graphics(thumbnail)
        motion = snapshot.moving_cells.mean()
        is_sparse_slide = words > 0 and is_graphics and motion < MAX_SLIDE_MOTION
        if not is_sparse_slide:
            if _shows_face(thumbnail) and motion > 0:
                return "person"
            if not is_graphics or (words == 0 and motion > MAX_SLIDE_MOTION):
                return "scene"
    return "screen" if _is_application(snapshot) else "slide"


def propagate_screen_kind(snapshots: Sequence[Snapshot]) -> None:
    """Reclassify a slide as a screen if it has the same small text along its top as a neighbouring screen.

    The kind spreads forwards through the video first, and then backwards.
    """
    for neighbour, snapshot in (*pairwise(snapshots), *pairwise(snapshots[::-1])):
        if neighbour.kind == "screen" and snapshot.kind == "slide":
            toolbar = [line for line in snapshot.lines if line.top < 0.3 and line.height < 0.05]
            if sum(line.is_repeated_in(neighbour.lines) for line in toolbar) >= 2:
                snapshot.kind = "screen"


def shows_terminal(snapshot: Snapshot, rows: Sequence[TextLine]) -> bool:
    """Recognise a terminal by a prompt in its rows, or by its window's menu, which is there even when no prompt is."""
    if find_prompt_lines(rows):
        return True
    return any(isinstance(box, TextLine) and _TERMINAL_MENU.search(box.text) for box in snapshot.overlays)


def _is_source_code(rows: Sequence[TextLine]) -> bool:
    """Recognise code by its syntax, or by a monospaced font with no larger heading above it."""
    if has_code_syntax([row.text for row in rows]):
        return True
    widths = [row.character_width for row in rows if len(row.text) >= 6 and row.text.isascii()]
    if len(widths) < 8:
        return False
    usual_width = median(widths)
    has_heading = widths[0] > 1.12 * usual_width
    return not has_heading and median(abs(width / usual_width - 1) for width in widths) < 0.02


def _is_computer_graphics(image: Image) -> bool:
    """Look for flat fills and even gradients, which a program draws and a camera does not record."""
    local_range = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)).max(axis=2)
    return bool((local_range <= 3).mean() > MIN_FLAT_FRACTION)


def _shows_face(image: Image) -> bool:
    """Look for a skin-coloured area with the size and shape of a head. This is a guess: wood and sand can pass."""
    ycrcb = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)
    skin_coloured = cv2.inRange(ycrcb, np.array(SKIN_LOWER_BOUND), np.array(SKIN_UPPER_BOUND))
    skin = np.asarray(cv2.morphologyEx(skin_coloured, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8)) > 0)
    for component in find_components(skin):
        pixels = skin[component]
        height, width = pixels.shape
        if 0.01 < pixels.sum() / skin.size < 0.35 and 0.7 < height / width < 2.6 and pixels.mean() > 0.4:
            return True
    return False


def _is_application(snapshot: Snapshot) -> bool:
    """Recognise an application by small text, together with a toolbar, an address bar or text cut off at the edge."""
    tables = [bounding_box(grid) for grid in snapshot.grids]
    lines = [line for line in snapshot.lines if not any(line.fraction_inside(table) > 0.5 for table in tables)]
    if len(lines) < 5 or median(line.height for line in lines) > 0.06:
        return False
    heading = max((line for line in lines if not line.is_vertical), key=lambda line: line.height, default=lines[0])
    small_above_heading = sum(line.bottom < heading.top and line.top < 0.3 and line.height < 0.045 for line in lines)
    small_near_top = sum(line.top < 0.2 and line.height < 0.048 for line in lines)
    has_toolbar = small_above_heading >= 4 or small_near_top >= 3
    has_address_bar = any(line.top < 0.3 and line.height < 0.06 and _WEB_ADDRESS.search(line.text) for line in lines)
    runs_off_edge = sum(line.right > 0.995 for line in lines) >= 2
    return has_toolbar or has_address_bar or runs_off_edge
