"""Evidence for a chapter boundary other than a change of subject: a pause or a new slide.

All weights are log odds, as in `segmentation.py`.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from agents.text.slides import is_boilerplate
from agents.topic_identifier.segmentation import FloatArray
from domain.report import Frame, Segment
from domain.text import comparison_key

# The weight of a long pause before a sentence.
PAUSE_WEIGHT = 1.0
# A pause of this length has the full weight, and a shorter one has its share.
LONG_PAUSE_S = 3.0
# The weight of a slide with a new title.
NEW_SLIDE_WEIGHT = 2.8
# Any other change of the picture has this share of a new slide's weight.
OTHER_CHANGE_FACTOR = 0.25
# A speaker changes the slide within this time of the first sentence about it.
MAX_SLIDE_OFFSET_S = 6.0


def score_boundary_cues(passages: Sequence[Segment], frames: Sequence[Frame]) -> FloatArray:
    """Return for each passage the log odds, from these cues alone, that a chapter begins with it."""
    pauses = np.array([0, *(passage.start - previous.end for previous, passage in pairwise(passages))])
    return np.asarray(PAUSE_WEIGHT * np.clip(pauses / LONG_PAUSE_S, 0, 1) + _score_slide_changes(passages, frames))


def _score_slide_changes(passages: Sequence[Segment], frames: Sequence[Frame]) -> FloatArray:
    """Give the weight of each change of frame to the passage that starts nearest to it."""
    starts = np.array([passage.start for passage in passages])
    log_odds = np.zeros(len(passages))
    for previous, frame in pairwise(frames):
        nearest = _find_nearest(starts, frame.start)
        if abs(starts[nearest] - frame.start) <= MAX_SLIDE_OFFSET_S:
            factor = 1 if _is_new_slide(frame, previous) else OTHER_CHANGE_FACTOR
            log_odds[nearest] = max(log_odds[nearest], NEW_SLIDE_WEIGHT * factor)
    return log_odds


def _find_nearest(starts: FloatArray, time: float) -> int:
    position = int(np.searchsorted(starts, time))
    before = max(position - 1, 0)
    after = min(position, len(starts) - 1)
    return min(before, after, key=lambda index: abs(starts[index] - time))


def _is_new_slide(frame: Frame, previous: Frame) -> bool:
    return (
        frame.kind == "slide"
        and not frame.repeat_of
        and not is_boilerplate(frame)
        and comparison_key(frame.title) != comparison_key(previous.title)
    )
