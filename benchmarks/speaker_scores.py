"""Scores the speakers of a transcript against the true turns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

Turn = tuple[float, float, str]

_STEPS_PER_S = 100


class SpeakerScore(NamedTuple):
    """Seconds in which exactly one person speaks."""

    right: float
    """Those in a sentence with the right speaker, under the best one-to-one match of labels to people."""
    labelled: float
    """Those in any sentence."""
    spoken: float


def score_speakers(found: Sequence[Turn], truth: Sequence[Turn]) -> SpeakerScore:
    step_count = round(max(end for _, end, _ in (*found, *truth)) * _STEPS_PER_S)
    true_activity, found_activity = _activity(truth, step_count), _activity(found, step_count)
    true_activity *= true_activity.sum(axis=0) == 1
    shared = true_activity @ found_activity.T
    right = shared[linear_sum_assignment(-shared)].sum()
    labelled = true_activity[:, found_activity.any(axis=0)].sum()
    return SpeakerScore(*(float(steps) / _STEPS_PER_S for steps in (right, labelled, true_activity.sum())))


def _activity(turns: Sequence[Turn], step_count: int) -> np.ndarray:
    names = list(dict.fromkeys(name for *_, name in turns))
    activity = np.zeros((len(names), step_count))
    for start, end, name in turns:
        activity[names.index(name), round(start * _STEPS_PER_S) : round(end * _STEPS_PER_S)] = 1
    return activity
