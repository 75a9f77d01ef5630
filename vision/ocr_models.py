"""Run RapidOCR's text detection and text recognition models on OpenVINO.

The RapidOCR package itself is never imported, because that takes longer than reading a short talk. OpenVINO compiles a
model for each new shape of input, so images are padded to a few shapes.
"""

from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from domain.errors import Outage
from inference.derived_files import derive_once
from inference.runtime import open_openvino_model, read_onnx_metadata
from vision.image_ops import Image

# The recogniser takes lines of this height, in pixels.
LINE_HEIGHT = 48
# A line that is wider than this many pixels at that height is squeezed.
MAX_LINE_WIDTH = 3072
# The recogniser's input is padded to a multiple of this width, in pixels. Long lines use a multiple of this step.
WIDTH_STEP = 128
# The detector's input is padded to a multiple of this height, in pixels.
HEIGHT_STEP = 96

# The detector (DBNet) marks the core of each line, shrunk by a margin that follows from the line's size. The next three
# values are those of its makers.
# A pixel belongs to a core if its probability is above this.
PIXEL_THRESHOLD = 0.3
# A core is a line of text if the mean probability of its pixels is at least this.
BOX_THRESHOLD = 0.5
# This factor sets how far a core is expanded to cover its whole line.
UNCLIP_RATIO = 1.6


class OcrModels:
    """The two OCR models. `recognition_model` replaces the recogniser that comes with RapidOCR."""

    def __init__(self, cache_folder: Path, recognition_model: Path | None = None) -> None:
        bundled = Path(str(distribution("rapidocr").locate_file("rapidocr/models")))
        try:
            recogniser_path = recognition_model or max(bundled.glob("*_rec_*.onnx"))
            self._detector = open_openvino_model(max(bundled.glob("*_det_*.onnx")), cache_folder)
            self._recogniser = open_openvino_model(recogniser_path, cache_folder)
            characters = derive_once(recogniser_path, "characters", _read_characters, cache_folder)
            self._alphabet = ["", *characters.decode().splitlines(), " "]
        except Exception as error:
            last_line = str(error).strip().rpartition("\n")[2]
            message = f"The OCR model {recognition_model or 'in RapidOCR'} could not be loaded: {last_line}"
            raise Outage("model_unavailable", message) from error

    def detect(self, image: Image) -> NDArray[np.float32]:
        """Return the corners of the lines of text, with shape (lines, 4, 2): clockwise from the top left, as x, y."""
        pad_bottom = -image.shape[0] % HEIGHT_STEP
        pad_right = -image.shape[1] % 32
        padded = np.asarray(cv2.copyMakeBorder(image, 0, pad_bottom, 0, pad_right, cv2.BORDER_REPLICATE), np.uint8)
        probabilities = self._detector.infer([_to_tensor(padded)], share_inputs=True, share_outputs=True)[0][0, 0]
        cores = cv2.dilate((probabilities > PIXEL_THRESHOLD).view(np.uint8), np.ones((2, 2), np.uint8))
        contours, _ = cv2.findContours(cores, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        detections = []
        for contour in contours:
            centre, (width, height), angle = cv2.minAreaRect(contour)
            x, y, box_width, box_height = cv2.boundingRect(contour)
            area = (slice(y, y + box_height), slice(x, x + box_width))
            core_probabilities = probabilities[area][cores[area] > 0]
            if min(width, height) >= 3 and core_probabilities.mean() >= BOX_THRESHOLD:
                margin = UNCLIP_RATIO * width * height / (width + height)
                corners = cv2.boxPoints((centre, (width + margin, height + margin), angle))
                detections.append(_sort_clockwise(corners))
        return np.array(detections, np.float32).reshape(-1, 4, 2)

    def recognise(self, crop: Image) -> tuple[str, list[float]]:
        """Return the text in the image of one line and the score of each character, by greedy CTC decoding."""
        width = min(max(round(LINE_HEIGHT * crop.shape[1] / crop.shape[0]), 8), MAX_LINE_WIDTH)
        tensor = _to_tensor(np.asarray(cv2.resize(crop, (width, LINE_HEIGHT)), np.uint8))
        step = WIDTH_STEP * (1 + width // (8 * WIDTH_STEP))
        padded = np.pad(tensor, ((0, 0), (0, 0), (0, 0), (0, -width % step)))
        probabilities = self._recogniser.infer([padded], share_inputs=True, share_outputs=True)[0][0]
        labels = probabilities.argmax(axis=1)
        # Repeats of a label are one character. Label 0 is the blank, which separates the halves of a double letter.
        positions = np.flatnonzero((labels != 0) & (np.diff(labels, prepend=0) != 0))
        text = "".join(self._alphabet[label] for label in labels[positions])
        scores = probabilities[positions, labels[positions]].tolist()
        return text, scores or [0]


def _read_characters(recogniser: Path) -> bytes:
    return read_onnx_metadata(recogniser, "character").encode()


def _sort_clockwise(corners: Any) -> Any:
    """Order the four corners of a rectangle clockwise from the top left."""
    left_pair, right_pair = np.split(corners[corners[:, 0].argsort()], 2)
    top_left, bottom_left = sorted(left_pair, key=lambda point: point[1])
    top_right, bottom_right = sorted(right_pair, key=lambda point: point[1])
    return [top_left, top_right, bottom_right, bottom_left]


def _to_tensor(image: Image) -> NDArray[np.float32]:
    """Convert an image to the models' input, of shape (1, 3, height, width) with values from -1 to 1."""
    return np.asarray(cv2.dnn.blobFromImage(image, 1 / 127.5, mean=(127.5, 127.5, 127.5)), np.float32)
