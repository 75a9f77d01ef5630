"""Decoded frames as upright pictures of the right shape."""

from dataclasses import dataclass

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""Grey of shape (height, width), or BGR of shape (height, width, 3)."""
Mask = NDArray[np.bool_]

_WATCHED_SIDE = 960  # Changes are looked for at this size: one digit of 1080p body text is still some 30 pixels.
_KEPT_SIDE = 1920


@dataclass(frozen=True)
class Sample:
    time: float
    grey: Image
    """Of one size throughout a video, even if its resolution changes."""
    frame: av.VideoFrame
    pixel_aspect: float

    def picture(self) -> Image:
        width, height = _fitted(self.frame, self.pixel_aspect, _KEPT_SIDE)
        return _upright(self.frame.reformat(width, height, "bgr24", interpolation="BICUBIC"), self.frame.rotation)


class Sampler:
    def __init__(self, stream: av.VideoStream) -> None:
        aspect = float(stream.sample_aspect_ratio or 1)
        self._pixel_aspect = aspect if 0.25 <= aspect <= 4 else 1
        self._reformatter = VideoReformatter()
        self._first: tuple[int, int, int] | None = None

    def __call__(self, frame: av.VideoFrame, time: float) -> Sample:
        self._first = self._first or (*_fitted(frame, self._pixel_aspect, _WATCHED_SIDE), frame.rotation)
        width, height, rotation = self._first
        grey = self._reformatter.reformat(frame, width, height, "gray", interpolation="AREA")
        return Sample(time, _upright(grey, rotation), frame, self._pixel_aspect)


def _fitted(frame: av.VideoFrame, pixel_aspect: float, side: int) -> tuple[int, int]:
    width = frame.width * pixel_aspect
    scale = min(1, side / max(width, frame.height))
    return max(round(width * scale), 16), max(round(frame.height * scale), 16)


def _upright(frame: av.VideoFrame, rotation: int) -> Image:
    return np.ascontiguousarray(np.rot90(frame.to_ndarray(), round(rotation / 90)), np.uint8)
