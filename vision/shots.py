"""Shot boundary detection: cut the video wherever something that stood on screen disappears.

While a slide builds up or someone types, edges are only added, so the last picture before edges disappear is the most
complete one. The cuts are generous. Whether two shots are really one slide is settled later, from their text.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

import cv2
import numpy as np

from vision.edge_diff import MIN_CHANGED_PIXELS, ContentChange, RemovedRegion, find_removed_regions
from vision.gradual_changes import skip_gradual_changes
from vision.image_ops import Mask, diff_mask, edge_map, fill_bounding_boxes, resize_mask
from vision.motion import GRID_SHAPE, MotionTracker, find_changed_cells
from vision.sampling import Sample

# Content that is back within this many seconds was only passed over, as by the mouse pointer.
LOOKAHEAD_S = 0.8
# Edges count as content once they have stood still for this many seconds.
MIN_STABLE_S = 0.45
# Something as small as one character must stand this many seconds, which a cursor or a ticking clock does not.
MIN_STABLE_CHARACTER_S = 2.0
# Burnt-in captions lie below this fraction of the height.
CAPTION_TOP = 0.7
# A change is major if it affects more than this fraction of the stable edges, or of all pixels.
MAJOR_CHANGE_FRACTION = 0.3
# A grid cell that changes this many times within one shot is moving in that shot.
MIN_CHANGES_FOR_MOTION = 3
# Camera footage is also cut by the clock, after this many seconds.
MAX_FOOTAGE_SHOT_S = 12.0
# Changes within this many seconds of each other belong to one transition.
TRANSITION_S = 0.9
# Continuous motion holds back a cut only for this many seconds from the start of a shot.
MAX_MOTION_S = 2.5
# This many cuts of one kind may come in quick succession before their rate is limited.
MAX_CUT_BURST = 30


class _SceneChange(Enum):
    CAPTION = auto()
    """A change where captions are burnt in. These must not use up the cuts that the rest of the screen needs."""
    MINOR = auto()
    MAJOR = auto()


# The mean number of seconds that must lie between cuts of each kind. This bounds the cost of OCR.
MEAN_CUT_INTERVAL_S = {_SceneChange.CAPTION: 3.0, _SceneChange.MINOR: 4.0, _SceneChange.MAJOR: 2.0}


class _CutRateLimiter:
    """A token bucket on the video's clock. It gains one token in each interval, and holds up to `MAX_CUT_BURST`."""

    def __init__(self, interval_s: float) -> None:
        self._interval_s = interval_s
        self._spent_until = -np.inf

    def try_acquire(self, now: float) -> bool:
        available_at = max(self._spent_until, now - MAX_CUT_BURST * self._interval_s) + self._interval_s
        if available_at > now:
            return False
        self._spent_until = available_at
        return True


@dataclass(frozen=True)
class Shot:
    """The span between two cuts, with the sample that shows it best."""

    start: float
    end: float
    sample: Sample
    moving_cells: Mask
    """These are the grid cells in which something kept moving, such as an inset, a presenter or footage."""


class ShotDetector:
    """Finds the shots of one video, by comparing each sample with a reference image of what stood on screen."""

    def __init__(self) -> None:
        self._motion = MotionTracker()
        self._rate_limiters = {kind: _CutRateLimiter(interval) for kind, interval in MEAN_CUT_INTERVAL_S.items()}
        self._has_deferred_cut = False
        self._last_changed_fraction = 0.0
        self._sharpest: Sample | None = None
        self._best_sharpness = 0.0

    def compare(self, earlier: Sample, later: Sample) -> ContentChange:
        """Return what changed between two samples, outside the areas that are known to keep moving."""
        changed = diff_mask(earlier.grey, later.grey) & self._static_area(earlier.grey.shape)
        if np.count_nonzero(changed) > MAJOR_CHANGE_FRACTION * changed.size:
            return ContentChange.REMOVED
        removed = list(find_removed_regions(changed & edge_map(earlier.grey), earlier.grey, later.grey))
        if any(not region.is_small for region in removed):
            return ContentChange.REMOVED
        if any(region.is_replaced_in(later.grey) for region in removed):
            return ContentChange.AMBIGUOUS
        # What was added is what would be removed if the video ran backwards.
        added = find_removed_regions(changed & edge_map(later.grey), before=later.grey, after=earlier.grey)
        if any(not region.is_small for region in added):
            return ContentChange.ADDED
        return ContentChange.NONE

    def shots(self, samples: Iterable[Sample], end: float, start: float = 0) -> Iterator[Shot]:
        """Yield shots that cover the video from `start` to `end` seconds, each as soon as it has ended."""
        pairs = _pair_with_lookahead(skip_gradual_changes(samples, self._static_area))
        first_pair = next(pairs, None)
        if first_pair is None:
            return
        first, _ = first_pair
        self._previous = first
        # The reference holds each pixel as it was when it last changed, so that the small steps of a fade add up.
        self._reference = first.grey.copy()
        self._changed_at = np.full(self._reference.shape, first.time, np.float32)
        self._start_shot(start, first, follows_major_change=True)
        for sample, lookahead in pairs:
            changed = diff_mask(sample.grey, self._reference)
            change = self._detect_scene_change(sample, lookahead, changed)
            is_overdue = self._motion.is_footage and self._shot_age(sample) >= MAX_FOOTAGE_SHOT_S
            if change and self._continues_motion(sample, lookahead, changed):
                self._last_motion_time = sample.time
            elif change or is_overdue or self._has_deferred_cut:
                yield from self._cut(sample, change or _SceneChange.MINOR)
            self._update(sample, changed)
        yield self._finish_shot(end=max(end, self._previous.time))

    def _detect_scene_change(self, sample: Sample, lookahead: Sample, changed: Mask) -> _SceneChange | None:
        """Classify what has disappeared in this sample and is not back in the lookahead. Return None if nothing has."""
        changed_count = np.count_nonzero(changed)
        if changed_count < MIN_CHANGED_PIXELS:
            return None
        still_changed = changed & diff_mask(lookahead.grey, self._reference)
        still_changed_count = np.count_nonzero(still_changed)
        if still_changed_count < MIN_CHANGED_PIXELS:
            return None
        if still_changed_count / still_changed.size > max(MAJOR_CHANGE_FRACTION, 2 * self._last_changed_fraction):
            return _SceneChange.MAJOR

        stable_edges = edge_map(self._reference) & (self._changed_at <= sample.time - MIN_STABLE_S)
        removed_edges = still_changed & stable_edges
        major_count = MAJOR_CHANGE_FRACTION * np.count_nonzero(stable_edges) + 4 * MIN_CHANGED_PIXELS
        unsettled = diff_mask(sample.grey, lookahead.grey)
        is_large = np.count_nonzero(removed_edges & ~unsettled) > major_count
        has_settled = np.count_nonzero(unsettled) < changed_count / 4
        if not (is_large and has_settled):  # In moving areas, only a large change that then stays still counts.
            removed_edges &= self._static_area(removed_edges.shape)
        regions = list(find_removed_regions(removed_edges, self._reference, lookahead.grey))
        if sum(np.count_nonzero(region.pixels) for region in regions) > major_count / 2:
            return _SceneChange.MAJOR

        def is_replaced_character(region: RemovedRegion) -> bool:
            stable_since = np.median(self._changed_at[region.bounds][region.pixels])
            return bool(
                stable_since <= sample.time - MIN_STABLE_CHARACTER_S
                and unsettled[region.bounds][region.pixels].mean() < 0.2
                and region.is_replaced_in(lookahead.grey)
            )

        top_rows = [
            region.bounds[0].start for region in regions if not region.is_small or is_replaced_character(region)
        ]
        if not top_rows:
            return None
        if min(top_rows) > CAPTION_TOP * removed_edges.shape[0]:
            return _SceneChange.CAPTION
        return _SceneChange.MINOR

    def _continues_motion(self, sample: Sample, lookahead: Sample, changed: Mask) -> bool:
        """Return whether this change only carries on from the last, as in a scroll or when someone walks past."""
        if sample.time - self._last_motion_time > TRANSITION_S or self._shot_age(sample) > MAX_MOTION_S:
            return False
        static_area = self._static_area(changed.shape)
        about_to_change = diff_mask(sample.grey, lookahead.grey)
        return bool(np.count_nonzero(about_to_change & static_area) > np.count_nonzero(changed & static_area) / 2)

    def _cut(self, sample: Sample, change: _SceneChange) -> Iterator[Shot]:
        """End the current shot before this sample, unless a transition is under way or cuts are coming too fast."""
        if self._follows_major_change and self._shot_age(sample) < TRANSITION_S:
            self._sharpest = None  # This is still one transition, which belongs to the shot that it leads to.
            return
        if self._rate_limiters[change].try_acquire(sample.time):
            self._has_deferred_cut = False
            yield self._finish_shot(end=sample.changed_at)
            self._start_shot(sample.changed_at, sample, follows_major_change=change is _SceneChange.MAJOR)
        elif change is not _SceneChange.CAPTION:
            self._has_deferred_cut = True

    def _start_shot(self, start: float, sample: Sample, follows_major_change: bool) -> None:
        self._shot_start = start
        self._first_sample_time = sample.time
        self._follows_major_change = follows_major_change
        self._last_motion_time = sample.time
        self._cell_change_counts = np.zeros(GRID_SHAPE, np.int32)
        self._sharpest = None

    def _finish_shot(self, end: float) -> Shot:
        """Return the current shot. Footage is shown by its sharpest sample, and anything else by its last."""
        sample = self._sharpest if self._motion.is_footage and self._sharpest else self._previous
        often_changed = fill_bounding_boxes(self._cell_change_counts >= MIN_CHANGES_FOR_MOTION)
        return Shot(self._shot_start, end, sample, moving_cells=self._motion.moving_cells | often_changed)

    def _update(self, sample: Sample, changed: Mask) -> None:
        """Take a sample into the reference image, the motion statistics and the search for the sharpest sample."""
        indices = np.flatnonzero(changed)
        self._reference.reshape(-1)[indices] = sample.grey.reshape(-1)[indices]
        self._changed_at.reshape(-1)[indices] = sample.time
        self._last_changed_fraction = np.count_nonzero(changed) / changed.size

        changed_cells = find_changed_cells(indices, changed.shape)
        counts_as_motion = self._motion.update(changed_cells)
        in_transition = self._follows_major_change and self._shot_age(sample) <= TRANSITION_S
        if counts_as_motion and not in_transition:
            self._cell_change_counts += changed_cells

        if self._motion.is_footage:
            sharpness = _measure_sharpness(sample)
            if self._sharpest is None or sharpness > self._best_sharpness:
                self._sharpest = sample
                self._best_sharpness = sharpness
        self._previous = sample

    def _shot_age(self, sample: Sample) -> float:
        """Return the seconds from the first sample of the current shot to this one."""
        return sample.time - self._first_sample_time

    def _static_area(self, shape: tuple[int, ...]) -> Mask:
        """Return the pixels that lie outside the moving cells, in an image of this shape."""
        return _outside_cells(self._motion.moving_cells.tobytes(), shape)


@lru_cache(maxsize=1)
def _outside_cells(cells: bytes, shape: tuple[int, ...]) -> Mask:
    """This is asked for several times a sample, and the moving cells seldom change."""
    return ~resize_mask(np.frombuffer(cells, bool).reshape(GRID_SHAPE), shape)


def _measure_sharpness(sample: Sample) -> float:
    """Return the standard deviation of the Laplacian, which is low in a blurred image."""
    _, deviation = cv2.meanStdDev(cv2.Laplacian(sample.grey, cv2.CV_16S))
    return float(deviation[0, 0])


def _pair_with_lookahead(samples: Iterable[Sample]) -> Iterator[tuple[Sample, Sample]]:
    """Pair each sample with the last one that follows it within `LOOKAHEAD_S`, which may be the sample itself."""
    queue: deque[Sample] = deque()
    for sample in samples:
        while queue and (sample.time - queue[0].time > LOOKAHEAD_S or len(queue) > 8):
            yield queue[0], queue[-1]
            queue.popleft()
        queue.append(sample)
    for sample in queue:
        yield sample, queue[-1]
