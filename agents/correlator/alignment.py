"""Aligning the speech with a slide's claims, by a hidden Markov model whose states are the claims.

A speaker stays with a line for a while and then mostly goes on to the next. So a remark that shares no word with a
line, such as `It came to 40`, is still aligned with it by the remarks around it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agents.correlator.claims import Claim
from agents.correlator.speech import Remark

Matrix = NDArray[np.float64]

# These weights give the log likelihood that a remark is about a claim: for the cosine similarity of their embeddings,
SIMILARITY_WEIGHT = 9.0
# for the share of the claim's stems that the remark has,
STEM_WEIGHT = 2.5
# and for a figure that both have.
FIGURE_WEIGHT = 2.5
# A remark is about no claim of the slide with the likelihood that this similarity would give.
ASIDE_SIMILARITY = 0.12
# The probabilities that the next remark is about the same claim, the next claim, or none. The rest is for any claim.
STAY, ADVANCE, DIGRESS = 0.5, 0.3, 0.1
# The probability that a digression goes on.
KEEP_DIGRESSING = 0.6


def align(remarks: Sequence[Remark], claims: Sequence[Claim], similarity: Matrix) -> Matrix:
    """Return the probability that each remark (a row) is about each claim (a column), by forward-backward."""
    if not remarks or not claims:
        return np.zeros((len(remarks), len(claims)))
    likelihood = np.exp(_log_likelihood(remarks, claims, similarity))
    transitions = _transitions(len(claims))
    forward = np.empty_like(likelihood)
    belief = transitions[0]
    for index, row in enumerate(likelihood):
        forward[index] = belief * row / (belief @ row)
        belief = forward[index] @ transitions
    backward = np.ones_like(likelihood)
    for index in reversed(range(len(remarks) - 1)):
        backward[index] = transitions @ (likelihood[index + 1] * backward[index + 1])
        backward[index] /= backward[index].sum()
    posterior = forward * backward
    return np.asarray(posterior / posterior.sum(axis=1, keepdims=True))[:, :-1]


def _log_likelihood(remarks: Sequence[Remark], claims: Sequence[Claim], similarity: Matrix) -> Matrix:
    """Score each remark against each claim. The last column is for a digression."""
    scores = SIMILARITY_WEIGHT * np.column_stack([similarity, np.full(len(remarks), ASIDE_SIMILARITY)])
    for row, remark in zip(scores, remarks, strict=True):
        for index, claim in enumerate(claims):
            row[index] += STEM_WEIGHT * len(claim.stems & remark.stems) / max(len(claim.stems), 1)
            if any(shown.quantity.matches(said.quantity) for shown in claim.figures for said in remark.figures):
                row[index] += FIGURE_WEIGHT
    return np.asarray(scores)


def _transitions(count: int) -> Matrix:
    transitions = np.full((count + 1, count + 1), (1 - STAY - ADVANCE - DIGRESS) / count)
    transitions[:count, :count] += STAY * np.eye(count) + ADVANCE * np.eye(count, k=1)
    transitions[:, count] = DIGRESS
    transitions[count] = [*[(1 - KEEP_DIGRESSING) / count] * count, KEEP_DIGRESSING]
    return np.asarray(transitions / transitions.sum(axis=1, keepdims=True))
