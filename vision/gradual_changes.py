"""Turn each gradual transition, such as a cross-fade, a push or a wipe, into a hard cut.

The samples in the middle of a transition mix two pictures. Each differs too little from the one before to be a cut,
and together they look like motion. They are therefore left out before shots are detected.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from vision.image_ops import DIFF_THRESHOLD, Image, Mask, edge_map
from vision.sampling import Sample

# A picture that keeps changing for more seconds than this is footage or an animation.
MAX_GRADUAL_CHANGE_S = 3.6
# A sample that stays for more seconds than this before the next one is a picture in its own right.
MAX_STEP_S = 0.55
# One step of a slow fade changes a pixel by more grey levels than this, though by less than `DIFF_THRESHOLD`.
STEP_THRESHOLD = 10
# A step changes more than this fraction of the edges. Typing and builds only add edges, and leave the others alone.
MIN_STEP_FRACTION = 0.04
# The changed edges also cover more than this fraction of the picture, which a cursor or the mouse pointer does not.
MIN_STEP_AREA = 0.001
# The picture has been replaced if more than this fraction of its edges, or of all its pixels, have changed.
MIN_REPLACED_FRACTION = 0.3
# A sample is a blend of two pictures if their weighted mean explains all but this fraction of its difference from each.
MAX_BLEND_ERROR = 0.3
# A transition has begun in a sample if more than this fraction of its changed pixels have moved towards the end.
MIN_BEGUN_FRACTION = 0.8

StaticArea = Callable[[tuple[int, ...]], Mask]
"""Takes the shape of an image, and returns the pixels outside the areas that keep moving."""


def skip_gradual_changes(samples: Iterable[Sample], static_area: StaticArea) -> Iterator[Sample]:
    """Yield the samples, without those that lie between the two ends of a gradual transition."""
    previous: Sample | None = None
    for run in _split_into_runs(samples, static_area):
        end = None
        if len(run) > 1:
            area = static_area(run[0].grey.shape)
            if previous and _has_begun(run[0].grey, previous.grey, run[-1].grey, area):
                end = _end_of_transition([previous, *run], area)
            if end is None and (end := _end_of_transition(run, area)):
                yield run[0]
        yield from [end] if end else run
        previous = run[-1]


def _split_into_runs(samples: Iterable[Sample], static_area: StaticArea) -> Iterator[list[Sample]]:
    """Group the samples into runs in which each alters the one before. A run that goes on too long comes singly."""
    run: list[Sample] = []
    is_too_long = False
    for sample in samples:
        if run and not _is_step(run[-1], sample, static_area):
            yield run
            run = []
            is_too_long = False
        elif run and (is_too_long or sample.time - run[0].time > MAX_GRADUAL_CHANGE_S):
            yield from ([own] for own in run)
            run = []
            is_too_long = True
        run.append(sample)
    if run:
        yield run


def _is_step(earlier: Sample, later: Sample, static_area: StaticArea) -> bool:
    """Return whether the later sample closely follows the earlier one, and alters what that one shows."""
    if later.grey is earlier.grey or later.time - earlier.time > MAX_STEP_S:
        return False
    return _alters(earlier.grey, later.grey, static_area(later.grey.shape), STEP_THRESHOLD, MIN_STEP_FRACTION)


def _has_begun(first: Image, before: Image, after: Image, area: Mask) -> bool:
    """Return whether the first picture of a run already has a part of the last, as where a wipe crosses a margin."""
    changed = (cv2.absdiff(before, first) > STEP_THRESHOLD) & area
    is_nearer = cv2.absdiff(first, after) < cv2.absdiff(before, after)
    return bool(changed.any() and is_nearer[changed].mean() > MIN_BEGUN_FRACTION)


def _end_of_transition(run: Sequence[Sample], area: Mask) -> Sample | None:
    """If the run is a gradual transition, return its last sample, timed at the middle of the change."""
    before, *between, after = run
    if not between:
        return None
    if not _is_blend(between[len(between) // 2].grey, before.grey, after.grey, area):
        is_replaced = _alters(before.grey, after.grey, area, DIFF_THRESHOLD, MIN_REPLACED_FRACTION)
        is_gradual = _alters(before.grey, between[-1].grey, area, DIFF_THRESHOLD, MIN_STEP_FRACTION)
        if not (is_replaced and is_gradual):
            return None
    for sample in between:
        if _distance(sample.grey, after.grey, area) < _distance(sample.grey, before.grey, area):
            return replace(after, changed_at=sample.changed_at)
    return after


def _alters(before: Image, after: Image, area: Mask, threshold: int, min_edge_fraction: float) -> bool:
    """Return whether, within the area, much of the picture or enough of its edges differ by more than `threshold`."""
    changed = (cv2.absdiff(before, after) > threshold) & area
    changed_count = np.count_nonzero(changed)
    if changed_count <= MIN_STEP_AREA * changed.size:
        return False
    if changed_count > MIN_REPLACED_FRACTION * changed.size:
        return True
    edges = edge_map(before) & area
    needed = max(min_edge_fraction * np.count_nonzero(edges), MIN_STEP_AREA * changed.size)
    return bool(np.count_nonzero(changed & edges) > needed)


def _is_blend(middle: Image, before: Image, after: Image, area: Mask) -> bool:
    """Return whether a picture is a weighted mean of two others, as in a cross-fade that changes only a few lines."""
    from_before = _distance(middle, before, area)
    from_after = _distance(middle, after, area)
    weight = from_before / max(from_before + from_after, 1)
    blend = np.asarray(cv2.addWeighted(before, 1 - weight, after, weight, 0), np.uint8)
    return _distance(middle, blend, area) < MAX_BLEND_ERROR * min(from_before, from_after)


def _distance(first: Image, second: Image, area: Mask) -> float:
    """Return the Euclidean distance between two pictures within the area."""
    return float(cv2.norm(first, second, cv2.NORM_L2, area.view(np.uint8)))
