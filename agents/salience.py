"""Choosing the sentences that best stand for a passage."""

import re
from collections.abc import Sequence

import numpy as np

from agents.wording import quotability, tidy
from domain.report import Segment
from inference.embeddings import Vectors, unit_rows

_QUANTITY_BONUS = 0.1
_REPEAT_PENALTY = 0.5


def most_telling(segments: Sequence[Segment], vectors: Vectors, language: str | None, count: int) -> list[int]:
    """Indexes, best first: near the passage's gist, fit to quote, and unlike those chosen before."""
    if not segments:
        return []
    fitness = np.array([quotability(tidy(segment.text, language), language) for segment in segments], np.float32)
    has_number = np.array([bool(re.search(r"\d", segment.text)) for segment in segments])
    worth = (vectors @ unit_rows(fitness @ vectors) + _QUANTITY_BONUS * has_number) * fitness
    repeated = np.zeros(len(segments))
    chosen: list[int] = []
    for _ in range(min(count, len(segments))):
        best = int(np.argmax(worth - _REPEAT_PENALTY * repeated))
        chosen.append(best)
        worth[best] = -np.inf
        repeated = np.maximum(repeated, vectors @ vectors[best])
    return chosen
