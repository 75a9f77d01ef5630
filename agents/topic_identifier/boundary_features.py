"""What the boundary model knows about each sentence. None of it names a subject, so the model cannot learn one."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.text.languages import ENGLISH
from agents.text.tokens import content_weight, stems
from inference.embeddings import Vectors, normalize_rows

# The text before a gap is compared with the text after it, over each of these numbers of words.
WINDOW_WORDS = (25, 60, 150, 350, 800)
# Stems are hashed into vectors of this length.
STEM_BUCKETS = 512
# A stem is new, or is dropped, if it is not used within this many words.
CHAIN_GAP_WORDS = 600
# The model reads this many words at the start of a sentence in their order.
OPENING_WORDS = 4
# It also reads which of the common words are among this many.
MAX_SENTENCE_WORDS = 24

_WORD = re.compile(r"[a-z]+")


class BoundaryFeatures(NamedTuple):
    measures: Vectors
    """Of shape (sentences, measures): cohesion across the gap before each sentence, and the sentence's form."""
    word_ids: NDArray[np.int64]
    """Of shape (sentences, MAX_SENTENCE_WORDS). 0 pads a sentence, and 1 is any word outside the vocabulary."""


def extract_features(sentences: Sequence[str], vectors: Vectors, vocabulary: Sequence[str]) -> BoundaryFeatures:
    """Describe English sentences, given their embeddings and the common words that the model knows."""
    words = [_WORD.findall(sentence.lower()) for sentence in sentences]
    lengths = np.array([max(len(own), 1) for own in words])
    starts = np.append(0, np.cumsum(lengths))
    stem_sets = [stems(sentence, "en") for sentence in sentences]
    weights = np.array([[content_weight(sentence, "en")] for sentence in sentences], np.float32)
    mean = (vectors * weights).sum(axis=0) / max(weights.sum(), 1e-9)

    cohesion = [*_cohesion((vectors - mean) * weights, starts), *_cohesion(_tf_idf(stem_sets), starts)]
    form = [
        np.log(lengths) - np.log(lengths).mean(),
        weights[:, 0],
        np.array([sentence.rstrip().endswith("?") for sentence in sentences]),
        np.array([ENGLISH.boundary_log_odds(sentence) for sentence in sentences]),
        np.exp(-starts[:-1] / WINDOW_WORDS[2]),
        np.exp((starts[:-1] - starts[-1]) / WINDOW_WORDS[2]),
    ]
    measures = np.column_stack([*map(_standardize, [*cohesion, *_chain_ends(stem_sets, starts)]), *form])

    ids = {word: index for index, word in enumerate(vocabulary, start=2)}
    word_ids = np.zeros((len(sentences), MAX_SENTENCE_WORDS), np.int64)
    for row, own in zip(word_ids, words, strict=True):
        row[: len(own)] = [ids.get(word, 1) for word in own[:MAX_SENTENCE_WORDS]]
    return BoundaryFeatures(measures.astype(np.float32), word_ids)


def _cohesion(vectors: Vectors, starts: NDArray[np.int64]) -> list[Vectors]:
    """Return the cosine similarity across each gap for each window, and of each sentence to what surrounds it."""
    sums = np.vstack([np.zeros_like(vectors[:1]), np.cumsum(vectors, axis=0)])
    gaps = np.arange(len(vectors))
    own = normalize_rows(vectors)
    series = []
    for size in WINDOW_WORDS:
        firsts = np.maximum(np.searchsorted(starts, starts[:-1] - size, "right") - 1, 0)
        stops = np.minimum(np.searchsorted(starts, starts[:-1] + size), len(vectors))
        before = normalize_rows(sums[gaps] - sums[firsts])
        series.append((before * normalize_rows(sums[stops] - sums[gaps])).sum(axis=1))
        if size in WINDOW_WORDS[1::2]:
            series += [(own * before).sum(axis=1), (own * normalize_rows(sums[stops] - sums[gaps + 1])).sum(axis=1)]
    return series


def _tf_idf(stem_sets: Sequence[set[str]]) -> Vectors:
    counts = Counter(stem for own in stem_sets for stem in own)
    vectors = np.zeros((len(stem_sets), STEM_BUCKETS), np.float32)
    for row, own in zip(vectors, stem_sets, strict=True):
        for stem in sorted(own):
            if counts[stem] > 1:
                code = zlib.crc32(stem.encode())
                row[code % STEM_BUCKETS] += (-1) ** (code >> 31) * np.log(len(stem_sets) / counts[stem])
    return vectors


def _chain_ends(stem_sets: Sequence[set[str]], starts: NDArray[np.int64]) -> list[Vectors]:
    """Return how much weight of lexical chains, which are runs of one stem, begins and ends in each sentence."""
    chains: dict[str, list[list[int]]] = {}
    for index, own in enumerate(stem_sets):
        for stem in sorted(own):
            runs = chains.setdefault(stem, [])
            if not runs or starts[index] - starts[runs[-1][-1]] > CHAIN_GAP_WORDS:
                runs.append([])
            runs[-1].append(index)
    ends = np.zeros((2, len(stem_sets)), np.float32)
    for run in (run for runs in chains.values() for run in runs):
        ends[[0, 1], [run[0], run[-1]]] += np.log(len(run))
    return list(np.sqrt(ends))


def _standardize(series: Vectors) -> Vectors:
    return np.asarray((series - series.mean()) / (series.std() + 1e-3), np.float32)
