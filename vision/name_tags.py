"""Finds the labels that may be name tags. Video calls put them in the lower left corner of a participant's tile."""

import re

import cv2
import numpy as np
from numpy.typing import NDArray

from domain.evidence import NameTag
from vision.image_ops import Image, to_grey
from vision.ocr import OcrReader
from vision.text_lines import TextLine

# A tag is at most this share of the picture's height, and has at most this many words.
_MAX_HEIGHT = 0.075
_MAX_WORDS = 5
# These are shares of the picture. The corner leaves room for black bars around the speaker's video.
_CORNER_WIDTH = 0.18
_CORNER_HEIGHT = 0.15
_SIDE_TILE_WIDTH = 0.27
_MAX_SIDE_TILE_TAG_HEIGHT = 0.045
# What follows one of these is an addition to the name, such as pronouns, a company or "Guest".
_ADDITION = re.compile(r"[(\[|（]| [-–] ")
# The border of a tile is looked for within this many heights of the tag.
_BORDER_REACH = 3
# A border is no thicker than this share of the picture's height.
_MAX_BORDER_WIDTH = 0.012
# Colours are compared by their largest difference in a channel.
_SAME_COLOUR = 40
# The strongest and the weakest channel of a coloured border differ by at least this much.
_MIN_CHROMA = 45


def read_name_tags(image: Image, reader: OcrReader) -> list[NameTag]:
    """Return the short lines of small, light text on a dark ground that stand where a call names its speaker."""
    tags = []
    grey = to_grey(image)
    for line in reader.read(image).lines:
        text = tag_text(line.text)
        if not text or line.height > _MAX_HEIGHT or not _is_light_on_dark(grey[line.to_slices(grey.shape)]):
            continue
        is_highlighted = _is_in_coloured_corner(line, image)
        if is_highlighted or _is_placed_as_active_speaker(line):
            tags.append(NameTag(text=text, left=line.left, bottom=line.bottom, is_highlighted=is_highlighted))
    return tags


def tag_text(line: str) -> str:
    """Return a line without additions and without the signs that an icon is read as. A long line gives nothing."""
    name = re.search(r"[^\W\d_]{2}.*\w|[^\W\d_][.'’].*\w|[^\W\d_]{2}", _ADDITION.split(line)[0])
    return name[0] if name and len(name[0].split()) <= _MAX_WORDS else ""


def _is_placed_as_active_speaker(line: TextLine) -> bool:
    """Return whether a line is in the picture's lower left corner, or in a small tile beside a shared screen."""
    is_in_corner = line.left <= _CORNER_WIDTH and line.bottom >= 1 - _CORNER_HEIGHT
    return is_in_corner or (line.left >= 1 - _SIDE_TILE_WIDTH and line.height <= _MAX_SIDE_TILE_TAG_HEIGHT)


def _is_light_on_dark(grey: Image) -> bool:
    darkest, ground, lightest = np.quantile(grey, [0.02, 0.5, 0.98])
    return bool(lightest - ground > ground - darkest)


def _is_in_coloured_corner(line: TextLine, image: Image) -> bool:
    """Return whether lines of one colour run below the text and to its left. A neighbour's border gives only one."""
    rows, columns = line.to_slices(image.shape)
    reach = _BORDER_REACH * (rows.stop - rows.start)
    width = max(round(_MAX_BORDER_WIDTH * image.shape[0]), 3)
    # Beyond the edge of the picture it is black, so that a border on that edge is thin too.
    padded = cv2.copyMakeBorder(image, reach, reach + width, reach + width, reach, cv2.BORDER_CONSTANT, value=0)
    top, bottom, left = rows.start + reach, rows.stop + reach, columns.start + reach + width
    below = padded[bottom - 2 * width : bottom + reach + width, left : left + reach].astype(np.int16)
    beside = padded[top - reach : top, left - reach - width : left + 2 * width].astype(np.int16)
    across = _thin_coloured_lines(below, width)
    down = _thin_coloured_lines(beside.transpose(1, 0, 2), width)
    return any(np.abs(first - second).max() <= _SAME_COLOUR for first in across for second in down)


def _thin_coloured_lines(patch: NDArray[np.int16], width: int) -> list[NDArray[np.float64]]:
    """Return the colour of each row that has one strong colour, unlike the rows at this distance on both sides."""
    colours = np.median(patch, axis=1)
    is_even = np.quantile(np.abs(patch - colours[:, None]).max(axis=2), 0.9, axis=1) <= _SAME_COLOUR
    return [
        colours[row]
        for row in range(width, len(colours) - width)
        if is_even[row]
        and np.ptp(colours[row]) >= _MIN_CHROMA
        and all(np.abs(colours[row] - colours[other]).max() > _SAME_COLOUR for other in (row - width, row + width))
    ]
