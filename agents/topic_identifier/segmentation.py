"""Bayesian topic segmentation: dividing a sequence of sentences where the subject changes.

A segmentation is scored by the cohesion of its parts and by the cues at its boundaries. The forward-backward algorithm
sums over all segmentations, which gives each gap between sentences its probability of being a boundary. Cutting where
that probability gathers finds more true boundaries than the single best (Viterbi) segmentation does.

All scores are natural logarithms of odds.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.embeddings import Vectors

FloatArray = NDArray[np.float64]

# The weight of lexical cohesion, which is how much a part repeats its words.
LEXICAL_WEIGHT = 0.16
# The weight of semantic cohesion, which is how far the embeddings of a part point the same way.
SEMANTIC_WEIGHT = 0.55
# The strength of the Dirichlet prior. A part's words outweigh the recording's vocabulary once it has this many.
PRIOR_WORDS = 100
# What each boundary costs. A higher cost gives fewer chapters.
BOUNDARY_COST = 6.2
# The boundary model has seen the cohesion too, so beside it the cohesion has this share of its weight,
COHESION_SHARE_WITH_MODEL = 0.4
# and a boundary has this cost.
BOUNDARY_COST_WITH_MODEL = 5.2
# The cost is lowered in steps of this size while there are too few chapters.
BOUNDARY_COST_STEP = 0.3
# The penalty that rules out a part that is shorter than the minimum.
SHORT_PART_PENALTY = 100
# A boundary needs at least this much probability in the window around it.
MIN_BOUNDARY_PROBABILITY = 0.4
# That window reaches this share of the minimum chapter length to each side.
WINDOW_SHARE = 0.4
# The weight of a gap's own probability beside that of its window, which picks the exact gap.
PEAK_WEIGHT = 0.3
# A part has at most this many sentences, which keeps the work linear in the length of the recording.
MAX_PART_SENTENCES = 700


@dataclass(frozen=True)
class SentenceFeatures:
    """What the segmentation knows about each sentence of a recording."""

    times: FloatArray
    """The start of each sentence in seconds, followed by the end of the recording."""
    stems: Sequence[set[str]]
    vectors: Vectors
    """One embedding for each sentence. They are centred, so that vectors on different subjects cancel out."""
    cues: FloatArray
    """The log odds, from pauses, slides and wording, of a boundary before each sentence."""
    has_trained_cues: bool = False
    """Whether the cues include those of the boundary model."""


def find_boundaries(features: SentenceFeatures, min_parts: int, max_parts: int, min_length_s: float) -> list[int]:
    """Return the index of the first sentence of each part but the first.

    The cost of a boundary is lowered until there are `min_parts` parts, if the recording allows that many.
    """
    cohesion = _score_cohesion(features, min_length_s)
    highest_cost = BOUNDARY_COST_WITH_MODEL if features.has_trained_cues else BOUNDARY_COST
    boundaries: list[int] = []
    for cost in np.arange(highest_cost, -BOUNDARY_COST, -BOUNDARY_COST_STEP):
        probabilities = _boundary_probabilities(cohesion, np.append(features.cues, 0) - cost)
        boundaries = _pick_peaks(probabilities, features.times, min_length_s)
        if len(boundaries) + 1 >= min_parts:
            break
    return sorted(boundaries[: max_parts - 1])


def _score_cohesion(features: SentenceFeatures, min_length_s: float) -> list[Vectors]:
    """Return for each sentence the scores of the parts that end with it, from the longest part to the shortest.

    Lexical cohesion is the log likelihood of the part's words under a Dirichlet-multinomial model. Semantic cohesion
    is the length of the sum of the part's vectors.
    """
    vocabulary = set().union(*features.stems)
    prior_per_stem = PRIOR_WORDS / max(len(vocabulary), 1)
    stems_before = np.cumsum([0, *map(len, features.stems)])
    sums = np.vstack([np.zeros_like(features.vectors[:1]), np.cumsum(features.vectors, axis=0)]).astype(np.float32)
    squared_norms = np.square(sums).sum(axis=1)
    lexical = np.zeros(len(features.stems))  # Indexed by the first sentence of the part.
    occurrences: dict[str, list[int]] = defaultdict(list)
    share = COHESION_SHARE_WITH_MODEL if features.has_trained_cues else 1
    rows = []
    for last, stems in enumerate(features.stems):
        window = slice(max(last + 1 - MAX_PART_SENTENCES, 0), last + 1)
        firsts = np.arange(window.start, window.stop)
        lexical[window] -= len(stems) * np.log(stems_before[last] - stems_before[window] + PRIOR_WORDS + len(stems) / 2)
        for stem in stems:
            indexes = [index for index in occurrences[stem] if index >= window.start]
            lexical[window] += np.log(prior_per_stem + len(indexes) - np.searchsorted(indexes, firsts))
            occurrences[stem] = [*indexes, last]
        squared_lengths = squared_norms[last + 1] + squared_norms[window] - 2 * (sums[window] @ sums[last + 1])
        semantic = np.sqrt(np.maximum(squared_lengths, 0))
        scores = share * (LEXICAL_WEIGHT * lexical[window] + SEMANTIC_WEIGHT * semantic)
        scores[features.times[last + 1] - features.times[window] < min_length_s] -= SHORT_PART_PENALTY
        rows.append(scores.astype(np.float32))
    return rows


def _boundary_probabilities(cohesion: Sequence[Vectors], boundary_scores: FloatArray) -> FloatArray:
    """Run forward-backward over all segmentations, and return the probability of a boundary before each sentence."""
    forward = np.zeros(len(boundary_scores))
    for end, row in enumerate(cohesion, 1):
        forward[end] = np.logaddexp.reduce(forward[end - len(row) : end] + row) + boundary_scores[end]
    backward = np.append(np.full(len(cohesion), -np.inf), 0)
    for end, row in reversed(list(enumerate(cohesion, 1))):
        starts = slice(end - len(row), end)
        backward[starts] = np.logaddexp(backward[starts], row + backward[end] + boundary_scores[end])
    return np.append(0, np.exp(forward + backward - forward[-1])[1:-1])


def _pick_peaks(probabilities: FloatArray, times: FloatArray, min_length_s: float) -> list[int]:
    """Return the gaps around which the probability gathers, the likeliest first, by non-maximum suppression."""
    starts = times[:-1]
    cumulative = np.append(0, np.cumsum(probabilities))
    reach_s = WINDOW_SHARE * min_length_s
    window_starts = np.searchsorted(starts, starts - reach_s)
    window_ends = np.searchsorted(starts, starts + reach_s, "right")
    in_window = cumulative[window_ends] - cumulative[window_starts]
    away_from_ends = (starts - times[0] >= min_length_s) & (times[-1] - starts >= min_length_s)
    available = (in_window >= MIN_BOUNDARY_PROBABILITY) & away_from_ends
    boundaries = []
    for index in np.argsort(-(in_window + PEAK_WEIGHT * probabilities), kind="stable"):
        if available[index]:
            boundaries.append(int(index))
            available[np.abs(starts - starts[index]) < min_length_s] = False
    return boundaries
