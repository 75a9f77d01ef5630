"""A small trained model that says where an English recording's chapters are likely to begin.

It averages several residual stacks of dilated convolutions over the sentences.
`benchmarks/boundary_training.py` trains it, and `docs/agents.md` credits its training data.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from agents.topic_identifier.boundary_features import OPENING_WORDS, BoundaryFeatures, extract_features
from agents.topic_identifier.segmentation import FloatArray
from inference.embeddings import Vectors

DILATIONS = (1, 2, 4, 8, 16)


@cache
def _load() -> tuple[list[str], list[dict[str, Vectors]]]:
    """Return the vocabulary, and the weights of each network."""
    with np.load(Path(__file__).with_suffix(".npz")) as archive:
        arrays = dict(archive)
    vocabulary = arrays.pop("vocabulary").tolist()
    return vocabulary, [dict(zip(arrays, weights, strict=True)) for weights in zip(*arrays.values(), strict=True)]


def predict_boundaries(sentences: Sequence[str], vectors: Vectors) -> FloatArray:
    """Return for each sentence the log of how much likelier than the average it is to begin a chapter."""
    vocabulary, networks = _load()
    features = extract_features(sentences, vectors, vocabulary)
    logits = np.mean([_run_network(weights, features) for weights in networks], axis=0, dtype=np.float64)
    return np.asarray(logits - np.logaddexp.reduce(logits) + np.log(len(sentences)))


def _run_network(weights: dict[str, Vectors], features: BoundaryFeatures) -> Vectors:
    count = len(features.measures)
    words = weights["words.weight"][features.word_ids]
    bag = words.sum(axis=1) / np.sqrt(np.maximum((features.word_ids > 0).sum(axis=1, keepdims=True), 1))
    inputs = np.hstack([features.measures, words[:, :OPENING_WORDS].reshape(count, -1), bag])
    hidden = inputs @ weights["input.weight"].T + weights["input.bias"]
    for index, dilation in enumerate(DILATIONS):
        padded = np.pad(np.maximum(hidden, 0), ((dilation, dilation), (0, 0)))
        kernel = weights[f"layers.{index}.weight"]
        taps = (padded[tap * dilation :][:count] @ kernel[:, :, tap].T for tap in range(3))
        hidden = hidden + sum(taps) + weights[f"layers.{index}.bias"]
    return np.asarray(np.maximum(hidden, 0) @ weights["output.weight"][0], np.float32)
