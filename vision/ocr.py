"""Read the text in an image, reusing the lines that have not changed since a recent image."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vision.boxes import Box
from vision.edge_diff import structure_diff
from vision.image_ops import Image, Mask, diff_mask, dilate, edge_map, to_grey
from vision.line_cache import LineCache
from vision.ocr_corrections import correct_line, is_text
from vision.ocr_models import OcrModels
from vision.table_grids import Grid, find_grids
from vision.text_lines import CONFIDENT_SCORE, TextLine

# Lines are detected in a copy of the image whose longer side has this many pixels.
DETECTION_SIDE = 960
# A small image is enlarged for detection by at most this factor.
MAX_UPSCALE = 1.5
# This many rows of the scaled copy are also searched above and below whatever has to be read.
DETECTION_MARGIN = 16
# A letter differs from its background by more grey levels than this.
MIN_TEXT_CONTRAST = 24
# Up to this many changed pixels in a line are noise.
MAX_NOISE_PIXELS = 3
# This many recent images are cached, since a screencast goes back and forth between a few windows.
CACHE_SIZE = 6
# A line that climbs by more than this fraction of its height is deskewed before it is read.
MAX_SKEW = 0.4


@dataclass(frozen=True)
class OcrResult:
    lines: list[TextLine]
    grids: list[Grid]


class _CachedImage(NamedTuple):
    grey: Image
    lines: list[TextLine]


class OcrReader:
    """Reads the images of one video in turn, and runs the models only on the parts that have changed."""

    def __init__(self, models: OcrModels) -> None:
        self._models = models
        self._cache: deque[_CachedImage] = deque(maxlen=CACHE_SIZE)
        self._line_cache = LineCache(models.recognise)

    def clear_cache(self) -> None:
        """Forget the recent images, so that one video's result does not depend on the video before it."""
        self._cache.clear()
        self._line_cache.clear()

    def read(self, image: Image) -> OcrResult:
        """Return the lines of text and the table grids in a BGR image."""
        grey = to_grey(image)
        grids = find_grids(grey)
        cells = [cell for grid in grids for cell in grid]
        lines, unread = self._reuse_cached_lines(grey)
        for corners in self._detect_lines(image, search_area=unread & edge_map(grey, MIN_TEXT_CONTRAST)):
            for box, crop in _crop_line(image, corners, cells):
                if np.count_nonzero(unread[box.to_slices(grey.shape)]) > MAX_NOISE_PIXELS:
                    text, scores = self._line_cache.read(crop)
                    lines = [line for line in lines if not line.overlaps(box)]
                    lines.append(correct_line(box, text, scores))
        self._cache.append(_CachedImage(grey, lines))
        return OcrResult([line for line in lines if is_text(line, cells)], grids)

    def _reuse_cached_lines(self, grey: Image) -> tuple[list[TextLine], Mask]:
        """Return the lines that the most similar cached image shares with this one, and the pixels left to read."""
        candidates = [cached for cached in self._cache if cached.grey.shape == grey.shape]
        if not candidates:
            return [], np.ones(grey.shape, bool)
        closest = min(candidates, key=lambda cached: np.count_nonzero(diff_mask(grey, cached.grey)))
        changed = _denoised_diff(grey, closest.grey)
        unread = changed.copy()
        unchanged_lines = []
        stale_lines = []
        for line in closest.lines:
            unread[line.to_slices(grey.shape)] = False
            if _has_changed(line, closest.grey, grey, changed):
                stale_lines.append(line)
            else:
                unchanged_lines.append(line)
        for line in stale_lines:  # These are marked last, because their boxes may overlap those of unchanged lines.
            unread[line.to_slices(grey.shape)] = True
        return unchanged_lines, unread

    def _detect_lines(self, image: Image, search_area: Mask) -> list[NDArray[np.float32]]:
        """Return the corners of each line of text, in pixels of the image.

        Only the bands of rows that touch the search area are given to the model, stacked into one image.
        """
        scale = min(DETECTION_SIDE / max(image.shape), MAX_UPSCALE)
        interpolation = cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR
        scaled = cv2.resize(image, None, fx=scale, fy=scale, interpolation=interpolation)
        wanted_rows = np.flatnonzero(search_area.any(axis=1))
        row_mask = np.zeros((len(scaled), 1), bool)
        row_mask[np.minimum(wanted_rows * scale, len(scaled) - 1).astype(int)] = True
        rows = np.flatnonzero(dilate(row_mask, DETECTION_MARGIN))
        if not rows.size:
            return []
        detections = self._models.detect(np.asarray(scaled[rows], np.uint8))
        for corners in detections:  # A line lies within one band, so its middle row tells how far stacking moved it.
            middle_row = min(int(corners[:, 1].mean()), len(rows) - 1)
            corners[:, 1] += rows[middle_row] - middle_row
        return list(detections / np.float32(scale))


def _denoised_diff(first: Image, second: Image) -> Mask:
    """Return the pixels that differ between two grey images, without isolated ones, which are noise."""
    changed = diff_mask(first, second)
    changed_nearby = cv2.boxFilter(changed.view(np.uint8), -1, (3, 3), normalize=False)
    return np.asarray(changed & (changed_nearby >= 3))


def _has_changed(line: TextLine, before: Image, after: Image, changed: Mask) -> bool:
    """Return whether a line must be read again. A confident line that was only sharpened or recoloured need not be."""
    area = line.to_slices(after.shape)
    if np.count_nonzero(changed[area]) <= MAX_NOISE_PIXELS:
        return False
    if line.score >= CONFIDENT_SCORE:
        changed_shapes = structure_diff(before[area], after[area]) | structure_diff(after[area], before[area])
        return bool(np.count_nonzero(changed[area] & changed_shapes) > MAX_NOISE_PIXELS)
    return True


def _crop_line(image: Image, corners: NDArray[np.float32], cells: list[Box]) -> list[tuple[Box, Image]]:
    """Return the box and the upright crop of a detected line, in several parts if it runs across table cells."""
    image_size = np.array([image.shape[1], image.shape[0]])
    (left, top), (right, bottom) = np.clip([corners.min(axis=0), corners.max(axis=0)] / image_size, 0, 1)
    box = Box(float(left), float(top), float(right), float(bottom))
    crossed_cells = [
        cell
        for cell in cells
        if cell.top < box.centre_y < cell.bottom and min(cell.right, right) - max(cell.left, left) > 0.012
    ]
    if len(crossed_cells) > 1:
        parts = [
            Box(max(cell.left, box.left), box.top, min(cell.right, box.right), box.bottom) for cell in crossed_cells
        ]
        return [(part, image[part.to_slices(image.shape)]) for part in parts]

    top_left, top_right, _, bottom_left = corners
    width = max(round(float(np.linalg.norm(top_right - top_left))), 1)
    height = max(round(float(np.linalg.norm(bottom_left - top_left))), 1)
    crop = image[box.to_slices(image.shape)]
    if abs(top_right[1] - top_left[1]) > MAX_SKEW * height:
        upright_corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
        transform = cv2.getPerspectiveTransform(corners, upright_corners)
        crop = np.asarray(cv2.warpPerspective(image, transform, (width, height), borderMode=cv2.BORDER_REPLICATE))
    if height > 2.5 * width:
        crop = np.rot90(crop, -1)  # The label of an axis reads from the bottom up.
    return [(box, crop)]
