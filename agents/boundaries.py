"""Cutting a run of sentences where their meaning turns."""

import heapq

import numpy as np
from numpy.typing import NDArray

from inference.embeddings import Vectors


def split(vectors: Vectors, times: NDArray[np.float64], cues: Vectors, count: int, shortest: float) -> list[int]:
    """The indexes at which up to `count` parts begin, the first part aside.

    A part is worth the length of the sum of its vectors, which is greatest when they point the same way. `times` has
    each sentence's start and then the end; `cues` is the outside evidence, from 0 to 1, for a cut before each.
    """
    sums = np.vstack([np.zeros((1, vectors.shape[1])), np.cumsum(vectors, axis=0, dtype=np.float64)])

    def best_cut(first: int, last: int) -> tuple[float, int] | None:
        cuts = np.arange(first + 1, last)
        cuts = cuts[(times[cuts] - times[first] >= shortest) & (times[last] - times[cuts] >= shortest)]
        if not cuts.size:
            return None
        parts = np.linalg.norm(sums[cuts] - sums[first], axis=1) + np.linalg.norm(sums[last] - sums[cuts], axis=1)
        gains = (parts - np.linalg.norm(sums[last] - sums[first])) * (1 + cues[cuts])
        return float(gains.max()), int(cuts[gains.argmax()])

    edges = [0, len(vectors)]
    queue: list[tuple[float, int, int, int]] = []
    parts = [(0, len(vectors))]
    while len(edges) <= count:
        for first, last in parts:
            if found := best_cut(first, last):
                heapq.heappush(queue, (-found[0], found[1], first, last))
        if not queue:
            break
        _, cut, first, last = heapq.heappop(queue)
        edges.append(cut)
        parts = [(first, cut), (cut, last)]
    edges.sort()
    for index in range(1, len(edges) - 1):  # An early cut was placed before its neighbours were known.
        if found := best_cut(edges[index - 1], edges[index + 1]):
            edges[index] = found[1]
    return edges[1:-1]
