"""RapidOCR's two models, run on OpenVINO. The package itself takes longer to import than a short talk to read.

OpenVINO compiles for each new shape of input, so pictures are padded to a few shapes.
"""

from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from domain.errors import Outage
from inference.runtime import network_note, open_network
from vision.pictures import Image

_LINE_HEIGHT, _WIDEST_LINE = 48, 3072
_WIDTH_STEP, _HEIGHT_STEP = 128, 96
# The detector marks a line's core, shrunk by a margin that follows from its size. These are its makers' values.
_CORE, _LEAST_LIKELIHOOD, _GROWTH = 0.3, 0.5, 1.6


class OcrModels:
    def __init__(self, models: Path, recognition_model: Path | None = None) -> None:
        bundled = Path(str(distribution("rapidocr").locate_file("rapidocr/models")))
        try:
            recognition = recognition_model or max(bundled.glob("*_rec_*.onnx"))
            self._detector = open_network(max(bundled.glob("*_det_*.onnx")), models)
            self._recogniser = open_network(recognition, models)
            self._characters = ["", *network_note(recognition, "character").splitlines(), " "]
        except Exception as error:
            cause = str(error).strip().rpartition("\n")[2]
            message = f"The OCR model {recognition_model or 'in RapidOCR'} could not be loaded: {cause}"
            raise Outage("model_unavailable", message) from error

    def detect(self, picture: Image) -> NDArray[np.float32]:
        """The four corners of each line of text, clockwise from the top left, as x and y."""
        below, beside = -picture.shape[0] % _HEIGHT_STEP, -picture.shape[1] % 32
        padded = np.asarray(cv2.copyMakeBorder(picture, 0, below, 0, beside, cv2.BORDER_REPLICATE), np.uint8)
        likelihood = self._detector.infer([_as_input(padded)], share_inputs=True, share_outputs=True)[0][0, 0]
        cores = cv2.dilate((likelihood > _CORE).view(np.uint8), np.ones((2, 2), np.uint8))
        found = []
        for outline in cv2.findContours(cores, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            centre, (width, height), angle = cv2.minAreaRect(outline)
            x, y, across, down = cv2.boundingRect(outline)
            inside = likelihood[y : y + down, x : x + across][cores[y : y + down, x : x + across] > 0]
            if min(width, height) >= 3 and inside.mean() >= _LEAST_LIKELIHOOD:
                margin = _GROWTH * width * height / (width + height)
                found.append(_clockwise(cv2.boxPoints((centre, (width + margin, height + margin), angle))))
        return np.array(found, np.float32).reshape(-1, 4, 2)

    def recognise(self, line: Image) -> tuple[str, list[float]]:
        """Its text, and the score of each character."""
        width = min(max(round(_LINE_HEIGHT * line.shape[1] / line.shape[0]), 8), _WIDEST_LINE)
        scaled = _as_input(np.asarray(cv2.resize(line, (width, _LINE_HEIGHT)), np.uint8))
        step = _WIDTH_STEP * (1 + width // (8 * _WIDTH_STEP))
        padded = np.pad(scaled, ((0, 0), (0, 0), (0, 0), (0, -width % step)))
        scores = self._recogniser.infer([padded], share_inputs=True, share_outputs=True)[0][0]
        best = scores.argmax(axis=1)
        columns = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))  # 0 parts two of a kind.
        return "".join(self._characters[n] for n in best[columns]), scores[columns, best[columns]].tolist() or [0]


def _clockwise(corners: Any) -> Any:
    left, right = (sorted(pair, key=lambda p: p[1]) for pair in np.split(corners[corners[:, 0].argsort()], 2))
    return [left[0], right[0], right[1], left[1]]


def _as_input(picture: Image) -> NDArray[np.float32]:
    return np.asarray(cv2.dnn.blobFromImage(picture, 1 / 127.5, mean=(127.5, 127.5, 127.5)), np.float32)
