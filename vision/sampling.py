"""Turn decoded video frames into upright images with square pixels."""

from dataclasses import dataclass
from typing import Any, cast

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from vision.image_ops import Image

# The longer side, in pixels, of the image in which changes are detected. At this size, one digit of 1080p body text
# still covers about 30 pixels.
MAX_ANALYSIS_SIDE = 960
# The longer side, in pixels, of the image that is read by OCR and stored.
MAX_STORED_SIDE = 1920
# If no pixel differs by more grey levels than this, a frame shares the grey image of the one before.
MAX_DUPLICATE_DIFF = 12
# To time a change, every decoded frame is compared with the one before in one row out of this many.
CHANGE_ROW_STEP = 8
# The pixel formats whose first plane holds the luma, in one byte for each pixel.
PLANAR_8BIT_FORMATS = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p"}


@dataclass(frozen=True)
class Sample:
    """A decoded frame, with a small grey copy for change detection."""

    time: float
    changed_at: float
    """This is when the picture changed most since the sample before, and so when a new slide in it appeared."""
    grey: Image
    """This has one size throughout a video, even if the video's resolution changes."""
    frame: av.VideoFrame
    pixel_aspect: float

    def to_image(self) -> Image:
        """Convert the frame to an upright BGR image of the size at which it is read and stored."""
        width, height = _fit_size(self.frame, self.pixel_aspect, MAX_STORED_SIDE)
        colour = self.frame.reformat(width, height, "bgr24", interpolation="BICUBIC")
        return _rotate_upright(colour.to_ndarray(), self.frame.rotation)


class FrameConverter:
    """Makes samples from the frames of one stream. The first frame sets the size and rotation of all grey images."""

    def __init__(self, stream: av.VideoStream) -> None:
        aspect = float(stream.sample_aspect_ratio or 1)
        self._pixel_aspect = aspect if 0.25 <= aspect <= 4 else 1
        self._reformatter = VideoReformatter()
        self._geometry: tuple[int, int, int] | None = None
        self._last_luma: Image | None = None
        self._last_grey: Image | None = None

    def to_sample(self, frame: av.VideoFrame, time: float, changed_at: float | None = None) -> Sample:
        if self._geometry is None:
            self._geometry = (*_fit_size(frame, self._pixel_aspect, MAX_ANALYSIS_SIDE), frame.rotation)
        width, height, rotation = self._geometry
        luma = self._extract_luma(frame)
        if self._last_grey is None or not self._is_duplicate(luma):
            interpolation = cv2.INTER_AREA if luma.shape[1] >= 2 * width else cv2.INTER_LINEAR
            grey = cv2.resize(luma, (width, height), interpolation=interpolation)
            self._last_luma = luma
            self._last_grey = _rotate_upright(grey, rotation)
        return Sample(time, time if changed_at is None else changed_at, self._last_grey, frame, self._pixel_aspect)

    def _is_duplicate(self, luma: Image) -> bool:
        if self._last_luma is None or luma.shape != self._last_luma.shape:
            return False
        return bool(cv2.norm(luma, self._last_luma, cv2.NORM_INF) <= MAX_DUPLICATE_DIFF)

    def _extract_luma(self, frame: av.VideoFrame) -> Image:
        """Return the brightness of a frame. The usual formats hold it in a separate plane, which is used as it is."""
        if frame.format.name not in PLANAR_8BIT_FORMATS:
            frame = self._reformatter.reformat(frame, format="yuv420p")
        return _luma_plane(frame)


def measure_change(earlier: av.VideoFrame | None, later: av.VideoFrame) -> float:
    """Return how much two frames differ in a few of their rows, or 0 where that would take a conversion."""
    if earlier is None or not {earlier.format.name, later.format.name} <= PLANAR_8BIT_FORMATS:
        return 0
    before, after = _luma_plane(earlier)[::CHANGE_ROW_STEP], _luma_plane(later)[::CHANGE_ROW_STEP]
    return float(cv2.norm(before, after, cv2.NORM_L2SQR)) if before.shape == after.shape else np.inf


def _luma_plane(frame: av.VideoFrame) -> Image:
    plane = frame.planes[0]
    return np.frombuffer(cast("bytes", plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]


def _fit_size(frame: av.VideoFrame, pixel_aspect: float, max_side: int) -> tuple[int, int]:
    """Return the frame's width and height in square pixels, scaled down so that neither exceeds `max_side`."""
    width = frame.width * pixel_aspect
    scale = min(1, max_side / max(width, frame.height))
    return max(round(width * scale), 16), max(round(frame.height * scale), 16)


def _rotate_upright(image: NDArray[Any], degrees: int) -> Image:
    return np.ascontiguousarray(np.rot90(image, round(degrees / 90)), np.uint8)
