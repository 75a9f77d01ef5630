"""Cutting the video wherever something that stood on screen is lost.

While a slide builds up or someone types, ink is only added, so the last picture before a loss is the most complete
one. The cuts are generous: whether two shots are really one slide is settled later, from their text.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from math import exp

import cv2
import numpy as np

from vision.ink import boxed, differing, grown, ink, patches, resized
from vision.pictures import Image, Mask, Sample

_GRID = (36, 64)  # Motion is counted in these cells.
_LOOK_AHEAD_S = 0.8  # What is back by then was only passed over, as by a pointer.
_STANDING_S = 0.45
_STANDING_SMALL_S = 2.0  # Asked of a change as small as one character, which a cursor or a ticking clock is not.
_SMALL = 0.04  # Of the picture's longer side.
_FEWEST_PIXELS = 8
_MAJOR_SHARE = 0.3  # Of the standing ink, or of all pixels.
_BUSY_RATE, _BUSY_MEMORY = 0.22, 40  # A cell is busy if it changed in this share of about so many last samples.
_RESTLESS_CHANGES = 3
_FOOTAGE_SHARE, _FOOTAGE_SHOT_S = 0.35, 12.0  # With so many cells busy, it is footage, and is cut by the clock too.
_TRANSITION_S = 0.9


class _Loss(Enum):
    MINOR = 4.0
    MAJOR = 2.0
    """The value is the mean time, in seconds, that must lie between such cuts: it bounds the cost of reading."""


class _Allowance:
    _BURST = 30

    def __init__(self, interval: float) -> None:
        self._interval, self._paid_until = interval, -np.inf

    def take(self, now: float) -> bool:
        due = max(self._paid_until, now - self._BURST * self._interval) + self._interval
        if due <= now:
            self._paid_until = due
        return due <= now


@dataclass(frozen=True)
class Shot:
    start: float
    end: float
    sample: Sample
    moving: Mask
    """The grid cells in which something kept moving: an inset, a presenter, footage."""


class ShotFinder:
    def __init__(self) -> None:
        self._heat, self._weight = np.zeros(_GRID, np.float32), 4.0
        self._busy: Mask = np.zeros(_GRID, bool)
        self._allowances = {loss: _Allowance(loss.value) for loss in _Loss}
        self._owed = False
        self._last_share, self._wide_run = 0.0, 0

    def nothing_lost(self, now: Sample, later: Sample) -> bool:
        """Whether all that `now` shows is still there in `later`, motion aside."""
        changed = differing(now.grey, later.grey) & ~resized(self._busy, now.grey.shape)
        if np.count_nonzero(changed) > _MAJOR_SHARE * changed.size:
            return False
        lost = changed & ink(now.grey)
        return not any(not small or _has_ink(later.grey, patch, lost) for patch, small in _blots(lost))

    def shots(self, samples: Iterable[Sample], end: float) -> Iterator[Shot]:
        stream = _with_look_ahead(samples)
        first = next(stream, None)
        if first is None:
            return
        self._previous = first[0]
        self._anchor = first[0].grey.copy()  # Each pixel as it was when it last changed, so that a fade adds up.
        self._since = np.full(self._anchor.shape, first[0].time, np.float32)
        self._begin(0, first[0], after_major=True)
        for sample, later in stream:
            changed = differing(sample.grey, self._anchor)
            loss = self._loss(sample, later, changed)
            overdue = self._is_footage() and sample.time - self._opened >= _FOOTAGE_SHOT_S
            if loss or overdue or self._owed:
                yield from self._cut(sample, loss or _Loss.MINOR)
            self._note(sample, changed)
        yield self._shot(max(end, self._previous.time))

    def _cut(self, sample: Sample, loss: _Loss) -> Iterator[Shot]:
        if self._after_major and sample.time - self._opened < _TRANSITION_S:
            self._sharpest = (-1.0, sample)  # Still part of one transition, which belongs to the shot it leads to.
            return
        self._owed = not self._allowances[loss].take(sample.time)
        if not self._owed:
            yield self._shot(sample.time)
            self._begin(sample.time, sample, after_major=loss is _Loss.MAJOR)

    def _begin(self, start: float, sample: Sample, after_major: bool) -> None:
        self._start, self._opened, self._after_major = start, sample.time, after_major
        self._changes = np.zeros(_GRID, np.int32)
        self._sharpest = (-1.0, sample)

    def _shot(self, end: float) -> Shot:
        sample = self._sharpest[1] if self._is_footage() and self._sharpest[0] >= 0 else self._previous
        return Shot(self._start, end, sample, self._busy | boxed(self._changes >= _RESTLESS_CHANGES))

    def _is_footage(self) -> bool:
        return bool(self._busy.mean() > _FOOTAGE_SHARE)

    def _loss(self, sample: Sample, later: Sample, changed: Mask) -> _Loss | None:
        count = np.count_nonzero(changed)
        if count < _FEWEST_PIXELS:
            return None
        gone = changed & differing(later.grey, self._anchor)
        if np.count_nonzero(gone) / gone.size > max(_MAJOR_SHARE, 2 * self._last_share):
            return _Loss.MAJOR
        age = sample.time - self._since
        standing = ink(self._anchor) & (age >= _STANDING_S)
        unsettled = differing(sample.grey, later.grey)
        lost, much = gone & standing, _MAJOR_SHARE * np.count_nonzero(standing) + 4 * _FEWEST_PIXELS
        if np.count_nonzero(lost & ~unsettled) > much and np.count_nonzero(unsettled) < count / 4:
            return _Loss.MAJOR
        lost &= ~resized(self._busy, lost.shape)
        if np.count_nonzero(lost) > much:
            return _Loss.MAJOR
        for patch, small in _blots(lost):
            here = lost[patch]
            if not small or (
                np.median(age[patch][here]) >= _STANDING_SMALL_S
                and unsettled[patch][here].mean() < 0.2
                and _has_ink(later.grey, patch, lost)
            ):
                return _Loss.MINOR
        return None

    def _note(self, sample: Sample, changed: Mask) -> None:
        np.copyto(self._anchor, sample.grey, where=changed)
        np.copyto(self._since, sample.time, where=changed)
        cells = cv2.resize(changed.view(np.uint8) * np.uint8(255), _GRID[::-1], interpolation=cv2.INTER_AREA) > 3
        self._last_share = np.count_nonzero(changed) / changed.size
        self._wide_run = self._wide_run + 1 if cells.mean() > 0.25 else 0
        if not 0 < self._wide_run < 4:  # A page turn changes much at once, and says nothing of where motion is.
            decay = exp(-1 / _BUSY_MEMORY)
            self._heat, self._weight = self._heat * np.float32(decay) + cells, self._weight * decay + 1
            self._busy = boxed(self._heat > _BUSY_RATE * self._weight)
            if sample.time - self._opened > _TRANSITION_S or not self._after_major:
                self._changes += cells
        if self._is_footage():
            sharpness = float(cv2.meanStdDev(cv2.Laplacian(sample.grey, cv2.CV_16S))[1][0, 0])
            self._sharpest = max(self._sharpest, (sharpness, sample), key=lambda pair: pair[0])
        self._previous = sample


def _with_look_ahead(samples: Iterable[Sample]) -> Iterator[tuple[Sample, Sample]]:
    """Each sample with the last one that follows it within the look-ahead, which may be itself."""
    queue: deque[Sample] = deque()
    for sample in samples:
        while queue and (sample.time - queue[0].time > _LOOK_AHEAD_S or len(queue) > 8):
            yield queue[0], queue[-1]
            queue.popleft()
        queue.append(sample)
    for sample in queue:
        yield sample, queue[-1]


def _blots(lost: Mask) -> Iterator[tuple[tuple[slice, slice], bool]]:
    """The patches of lost ink that are more than noise, and whether each is as small as a character or pointer."""
    if np.count_nonzero(lost) >= _FEWEST_PIXELS:
        for patch in patches(grown(lost, 3)):
            side = max(lost[patch].shape)
            if np.count_nonzero(lost[patch]) >= max(_FEWEST_PIXELS, side / 2):
                yield patch, side - 6 <= _SMALL * max(lost.shape)


def _has_ink(grey: Image, patch: tuple[slice, slice], lost: Mask) -> bool:
    """Whether something took the lost ink's place, as with a changed digit, but not with a pointer that left."""
    return bool(ink(grey[patch])[lost[patch]].mean() > 0.3)
