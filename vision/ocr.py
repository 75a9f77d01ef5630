"""Reading a picture with RapidOCR, sparing the lines that an earlier picture had too."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from domain.errors import Outage
from domain.text import one_line
from inference.runtime import cores
from vision.grids import Grid, find_grids
from vision.ink import differing, to_grey
from vision.lines import Box, Line
from vision.pictures import Image, Mask

_DETECTION_SIDE = 960
_LEAST_SCORE = 0.6
_REMEMBERED = 6  # Pictures: a screencast goes back and forth between a few windows.
_SLANT = 0.4  # A line that climbs by more than this share of its height is straightened before it is read.


@dataclass(frozen=True)
class Reading:
    lines: list[Line]
    grids: list[Grid]


class Reader:
    def __init__(self, recognition_model: Path | None = None) -> None:
        from rapidocr import RapidOCR

        params: dict[str, Any] = {
            "Global.log_level": "critical",
            "Global.use_cls": False,
            "Det.limit_type": "max",
            "Det.limit_side_len": 2000,
            "Rec.rec_batch_num": 1,  # A batch is padded to its longest line, which costs more than it saves on a CPU.
            "EngineConfig.onnxruntime.intra_op_num_threads": cores(),
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
        if recognition_model:
            params["Rec.model_path"] = str(recognition_model)
        try:
            self._ocr = RapidOCR(params=params)
            self._ocr.recognize_txt([np.zeros((48, 48, 3), np.uint8)])
        except Exception as error:
            message = f"The OCR model {recognition_model or 'in RapidOCR'} could not be loaded: {error}"
            raise Outage("model_unavailable", message) from error
        self._recent: deque[tuple[Image, list[Line]]] = deque(maxlen=_REMEMBERED)

    def forget(self) -> None:
        self._recent.clear()

    def read(self, picture: Image) -> Reading:
        grey = to_grey(picture)
        grids = find_grids(grey)
        kept, top, bottom = self._unchanged(grey)
        cells = [cell for grid in grids for cell in grid]
        for corners in self._detect(picture, top, bottom):
            for box, crop in _crops(picture, corners, cells):
                if not any(box.share_in(line) > 0.7 for line in kept):
                    kept = [line for line in kept if line.share_in(box) <= 0.7]
                    kept.append(self._recognise(box, crop))
        self._recent.append((grey, kept))
        return Reading([line for line in kept if line.text and line.score >= _LEAST_SCORE], grids)

    def _unchanged(self, grey: Image) -> tuple[list[Line], int, int]:
        """The lines that the most similar recent picture shares with this one, and the rows left to search."""
        options = [(_changes(grey, other), lines) for other, lines in self._recent if other.shape == grey.shape]
        if not options:
            return [], 0, len(grey)
        changed, lines = min(options, key=lambda option: np.count_nonzero(option[0]))
        kept = [line for line in lines if np.count_nonzero(changed[line.index(grey.shape)]) < 2]
        rows = np.asarray(changed.any(axis=1))
        for line in set(lines).difference(kept):
            rows[line.index(grey.shape)[0]] = True
        found, margin = np.flatnonzero(rows), len(grey) // 20
        return (kept, max(found[0] - margin, 0), found[-1] + margin) if found.size else (kept, 0, 0)

    def _detect(self, picture: Image, top: int, bottom: int) -> list[NDArray[np.float32]]:
        band = picture[top:bottom]
        if not band.size:
            return []
        scale = min(_DETECTION_SIDE / max(picture.shape), 2)
        size = np.maximum(np.round(np.array(band.shape[1::-1]) * scale / 32), 1).astype(int) * 32
        small = cv2.resize(band, size.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        boxes = getattr(self._ocr(small, use_det=True, use_rec=False), "boxes", None)
        return [] if boxes is None else list((boxes * band.shape[1::-1] / size + (0, top)).astype(np.float32))

    def _recognise(self, box: Box, crop: Image) -> Line:
        result = self._ocr.recognize_txt([np.ascontiguousarray(crop)])
        return Line(box.left, box.top, box.right, box.bottom, one_line(result.txts[0]), float(result.scores[0]))


def _changes(grey: Image, other: Image) -> Mask:
    """Without lone pixels, which are noise."""
    changed = differing(grey, other)
    return np.asarray(changed & (cv2.boxFilter(changed.view(np.uint8), -1, (3, 3), normalize=False) >= 3))


def _crops(picture: Image, corners: NDArray[np.float32], cells: list[Box]) -> list[tuple[Box, Image]]:
    """The detected line, upright, and cut apart where it runs across a table's cells."""
    (left, top), (right, bottom) = np.clip(
        [corners.min(axis=0), corners.max(axis=0)] / np.array(picture.shape[1::-1]), 0, 1
    )
    box = Box(float(left), float(top), float(right), float(bottom))
    crossed = [c for c in cells if c.top < box.middle < c.bottom and min(c.right, right) - max(c.left, left) > 0.012]
    if len(crossed) > 1:
        parts = [Box(max(c.left, box.left), box.top, min(c.right, box.right), box.bottom) for c in crossed]
        return [(part, picture[part.index(picture.shape)]) for part in parts]
    width, height = (max(round(float(np.linalg.norm(corners[n] - corners[0]))), 1) for n in (1, 3))
    crop = picture[box.index(picture.shape)]
    if abs(corners[1, 1] - corners[0, 1]) > _SLANT * height:
        upright = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
        transform = cv2.getPerspectiveTransform(corners, upright)
        crop = np.asarray(cv2.warpPerspective(picture, transform, (width, height), borderMode=cv2.BORDER_REPLICATE))
    return [(box, np.rot90(crop, -1) if height > 2.5 * width else crop)]  # An axis label reads from the bottom up.
