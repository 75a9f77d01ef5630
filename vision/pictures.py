"""Decoded frames as upright pictures of the right shape."""

from dataclasses import dataclass
from typing import Any, cast

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""Grey of shape (height, width), or BGR of shape (height, width, 3)."""
Mask = NDArray[np.bool_]

_WATCHED_SIDE = 960  # Changes are looked for at this size: one digit of 1080p body text is still some 30 pixels.
_KEPT_SIDE = 1920
_UNCHANGED = 12  # Grey levels.
_BYTE_PLANES = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p"}


@dataclass(frozen=True)
class Sample:
    time: float
    grey: Image
    """Of one size throughout a video, even if its resolution changes."""
    frame: av.VideoFrame
    pixel_aspect: float

    def picture(self) -> Image:
        width, height = _fitted(self.frame, self.pixel_aspect, _KEPT_SIDE)
        colour = self.frame.reformat(width, height, "bgr24", interpolation="BICUBIC")
        return _upright(colour.to_ndarray(), self.frame.rotation)


class Sampler:
    def __init__(self, stream: av.VideoStream) -> None:
        aspect = float(stream.sample_aspect_ratio or 1)
        self._pixel_aspect = aspect if 0.25 <= aspect <= 4 else 1
        self._reformatter = VideoReformatter()
        self._first: tuple[int, int, int] | None = None
        self._last: tuple[Image, Image] | None = None

    def __call__(self, frame: av.VideoFrame, time: float) -> Sample:
        self._first = self._first or (*_fitted(frame, self._pixel_aspect, _WATCHED_SIDE), frame.rotation)
        width, height, rotation = self._first
        light = self._brightness(frame)
        if self._last is None or light.shape != self._last[0].shape or _differ(light, self._last[0]):
            halved = light.shape[1] >= 2 * width
            grey = cv2.resize(light, (width, height), interpolation=cv2.INTER_AREA if halved else cv2.INTER_LINEAR)
            self._last = (light, _upright(grey, rotation))
        return Sample(time, self._last[1], frame, self._pixel_aspect)

    def _brightness(self, frame: av.VideoFrame) -> Image:
        """The usual formats have it as a plane of its own, which needs no converting."""
        if frame.format.name not in _BYTE_PLANES:
            frame = self._reformatter.reformat(frame, format="yuv420p")
        plane = frame.planes[0]
        return np.frombuffer(cast("bytes", plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]


def _differ(one: Image, other: Image) -> bool:
    return bool(cv2.norm(one, other, cv2.NORM_INF) > _UNCHANGED)


def _fitted(frame: av.VideoFrame, pixel_aspect: float, side: int) -> tuple[int, int]:
    width = frame.width * pixel_aspect
    scale = min(1, side / max(width, frame.height))
    return max(round(width * scale), 16), max(round(frame.height * scale), 16)


def _upright(picture: NDArray[Any], rotation: int) -> Image:
    return np.ascontiguousarray(np.rot90(picture, round(rotation / 90)), np.uint8)
