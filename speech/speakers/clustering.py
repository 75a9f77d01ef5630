"""Groups the phrases of a recording by voice, with agglomerative clustering."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from domain.recording import MAX_SPEAKERS
from inference.embeddings import Vectors, normalize_rows

Weights = NDArray[np.float64]

# Time and memory grow with the square of the number of phrases, so of more than this many an even sample is used.
_MAX_PHRASES = 2000
# Only this many of the longest groups are compared by their centroids.
_MAX_GROUPS = 200
# Groups whose clips have at least this mean similarity are surely one voice.
_SAME_VOICE_SIMILARITY = 0.66
# Groups with centroids this similar are one voice that varies, as it does between a reading and a discussion.
_SAME_CENTROID_SIMILARITY = 0.785
# A voice needs this share of the speech, within these bounds in seconds. With less, it cannot be told from a laugh or
# a raised voice, of which a long recording has more.
_MIN_VOICE_SHARE = 0.01
_MIN_VOICE_BOUNDS_S = (2.0, 6.0)
# The centroid of a group that speaks for this long is taken to be half noise.
_NOISE_S = 0.6


class _Group(NamedTuple):
    total: Vectors
    """The sum of the phrases' embeddings, each weighted by its seconds."""
    seconds: float


def find_voices(phrases: Vectors, seconds: Weights, count: int | None) -> Vectors:
    """Return a unit vector for each voice. Each row of `phrases` is the mean embedding of one phrase."""
    stride = -(-len(phrases) // _MAX_PHRASES)
    groups = _link_by_average(phrases[::stride], seconds[::stride], min_count=count or 1)
    groups = _merge_centroids(_longest_first(groups)[:_MAX_GROUPS], min_count=count or 1, max_count=_MAX_GROUPS)
    groups = _drop_small(groups, min_count=count or 1)
    groups = _merge_centroids(groups, min_count=count or 1, max_count=count or MAX_SPEAKERS)
    return normalize_rows(np.stack([group.total for group in groups]))


def _merge_centroids(groups: list[_Group], min_count: int, max_count: int) -> list[_Group]:
    """Merge groups with similar centroids, and also less similar ones while there are too many."""
    while len(groups) > min_count:
        first, second, similarity = _closest_pair(groups)
        if similarity < _SAME_CENTROID_SIMILARITY and len(groups) <= max_count:
            break
        merged = _Group(groups[first].total + groups[second].total, groups[first].seconds + groups[second].seconds)
        groups = [merged, *(group for index, group in enumerate(groups) if index not in (first, second))]
    return groups


def _link_by_average(phrases: Vectors, seconds: Weights, min_count: int) -> list[_Group]:
    """Merge the two groups with the highest mean similarity until no two are surely one voice."""
    means, weights = phrases.copy(), seconds.copy()
    similarity = means @ means.T
    np.fill_diagonal(similarity, -np.inf)
    is_active = np.ones(len(means), bool)
    for _ in range(len(means) - min_count):
        kept, merged = np.unravel_index(similarity.argmax(), similarity.shape)
        if similarity[kept, merged] < _SAME_VOICE_SIMILARITY:
            break
        share = weights[merged] / (weights[kept] + weights[merged])
        means[kept] += share * (means[merged] - means[kept])
        weights[kept] += weights[merged]
        similarity[kept] = similarity[:, kept] = (1 - share) * similarity[kept] + share * similarity[merged]
        similarity[merged] = similarity[:, merged] = -np.inf
        is_active[merged] = False
    return [_Group(means[index] * weights[index], float(weights[index])) for index in np.flatnonzero(is_active)]


def _drop_small(groups: list[_Group], min_count: int) -> list[_Group]:
    min_seconds = np.clip(_MIN_VOICE_SHARE * sum(group.seconds for group in groups), *_MIN_VOICE_BOUNDS_S)
    ranked = enumerate(_longest_first(groups))
    return [group for rank, group in ranked if rank < min_count or group.seconds >= min_seconds]


def _longest_first(groups: list[_Group]) -> list[_Group]:
    return sorted(groups, key=lambda group: -group.seconds)


def _closest_pair(groups: list[_Group]) -> tuple[int, int, float]:
    """Return the two groups with the most similar centroids, and that similarity corrected for their noise."""
    seconds = np.array([group.seconds for group in groups])
    centroids = normalize_rows(np.stack([group.total for group in groups])) * np.sqrt(1 + _NOISE_S / seconds)[:, None]
    similarity = np.triu(centroids @ centroids.T, 1)
    first, second = np.unravel_index(similarity.argmax(), similarity.shape)
    return int(first), int(second), float(similarity[first, second])
