"""Sentence scoring for extractive summaries: how much each sentence tells a reader who reads no other."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from agents.text.languages import rules_for
from agents.text.languages.english.salience_cues import PROCEDURAL_SENTENCES
from agents.text.quoting import clean_sentence, quotability
from agents.text.sentences import ScoredSentence
from agents.text.slides import is_boilerplate
from agents.text.tokens import content_weight, stem_rarities, stems
from domain.protocols import Embedder
from domain.report import Frame, Segment
from domain.spans import Timeline
from domain.text import number_words_to_digits
from inference.embeddings import Vectors, normalize_rows

# Centrality is measured against this many sentences on each side. A long chapter makes several points, and each is
# central only to its own stretch.
NEIGHBOUR_SENTENCES = 6
# A sentence with fewer content words than this loses salience in proportion.
MIN_SENTENCE_STEMS = 3

# The weight of a sentence's similarity to its neighbours.
CENTRALITY_WEIGHT = 1.0
# The weight of words that are frequent in this chapter and not in the others, as in TF-IDF.
DISTINCTIVE_WORDS_WEIGHT = 0.18
# The weight of words that are rare in the language.
RARE_WORDS_WEIGHT = 0.05
# The bonus for a sentence that has a number other than one.
NUMBER_BONUS = 0.12
# The weight of the overlap with a line of the slide on screen.
SLIDE_WEIGHT = 0.35

# A sentence that is more similar than this to a procedural one, such as "Hello everyone", loses salience.
MAX_PROCEDURAL_SIMILARITY = 0.3
# The weight of the similarity above that limit.
PROCEDURAL_WEIGHT = -2.0
# A sentence that is less similar than this to the whole recording is an aside.
MIN_SUBJECT_SIMILARITY = 0.25
# The weight of the shortfall below that limit.
ASIDE_WEIGHT = -1.5

# A sentence that was transcribed with this confidence or less has no salience.
MIN_CONFIDENCE = 0.5
# A sentence that was transcribed with this confidence or more keeps all of its salience.
FULL_CONFIDENCE = 0.8
# A sentence keeps this share of its salience if it is said over an agenda, thanks or credits.
BOILERPLATE_FACTOR = 0.5

_NUMBER_OTHER_THAN_ONE = re.compile(r"[02-9]|1[\d.]")


class SentenceScorer:
    """Scores the sentences of one recording, a chapter at a time."""

    def __init__(self, segments: Sequence[Segment], language: str | None, embedder: Embedder) -> None:
        self._language = language
        self._embedder = embedder
        self._recording_centroid = normalize_rows(embedder.embed([segment.text for segment in segments]).sum(axis=0))
        self._recording_counts = self._count_stems(segments)

    def score(self, segments: Sequence[Segment], frames: Sequence[Frame]) -> list[ScoredSentence]:
        """Score the sentences of a chapter, given the frames that are on screen during it.

        A sentence gains for being central, for distinctive and rare words, for a number and for repeating a line of
        the slide. The sum is scaled down if the sentence would make a poor quote.
        """
        if not segments:
            return []
        chapter_counts = self._count_stems(segments)
        slides = Timeline([frame for frame in frames if frame.kind == "slide"])
        vectors = self._embedder.embed([segment.text for segment in segments])
        meaning_scores = self._score_meaning(segments, vectors)
        typicality = vectors @ normalize_rows(vectors.sum(axis=0))
        scored = []
        for index, segment in enumerate(segments):
            text = clean_sentence(segment.text, self._language)
            rarities = stem_rarities(segment.text, self._language)
            salience = float(meaning_scores[index])
            salience += DISTINCTIVE_WORDS_WEIGHT * math.sqrt(self._distinctiveness(rarities, chapter_counts))
            salience += RARE_WORDS_WEIGHT * math.sqrt(sum(rarities.values()))
            if _NUMBER_OTHER_THAN_ONE.search(number_words_to_digits(text, self._language)):
                salience += NUMBER_BONUS
            salience += SLIDE_WEIGHT * self._slide_overlap(segment, slides)
            salience += rules_for(self._language).salience_bonus(text)
            worth = max(salience, 0) * self._quote_factor(segment, text, slides)
            scored.append(ScoredSentence(segment, text, worth=worth, typical=float(typicality[index])))
        return scored

    def _count_stems(self, segments: Sequence[Segment]) -> Counter[str]:
        """Count for each stem the sentences that contain it."""
        return Counter(stem for segment in segments for stem in stem_rarities(segment.text, self._language))

    def _score_meaning(self, segments: Sequence[Segment], vectors: Vectors) -> Vectors:
        """Score each sentence by its embedding: its centrality, less penalties for procedural talk and asides."""
        procedural = (vectors @ self._embedder.embed(PROCEDURAL_SENTENCES).T).max(axis=1) - MAX_PROCEDURAL_SIMILARITY
        scores = CENTRALITY_WEIGHT * self._centrality(segments, vectors) + PROCEDURAL_WEIGHT * np.maximum(procedural, 0)
        scores += ASIDE_WEIGHT * np.maximum(MIN_SUBJECT_SIMILARITY - vectors @ self._recording_centroid, 0)
        return np.asarray(scores)

    def _centrality(self, segments: Sequence[Segment], vectors: Vectors) -> Vectors:
        """Return the cosine similarity of each sentence to the centroid of a sliding window around it."""
        weights = np.array([[content_weight(segment.text, self._language)] for segment in segments], np.float32)
        prefix_sums = np.vstack([np.zeros_like(vectors[:1]), np.cumsum(vectors * weights, axis=0)])
        indexes = np.arange(len(segments))
        window_starts = np.maximum(indexes - NEIGHBOUR_SENTENCES, 0)
        window_ends = np.minimum(indexes + NEIGHBOUR_SENTENCES + 1, len(segments))
        centroids = normalize_rows(prefix_sums[window_ends] - prefix_sums[window_starts])
        return np.asarray((vectors * centroids).sum(axis=1))

    def _distinctiveness(self, rarities: Mapping[str, float], chapter_counts: Counter[str]) -> float:
        """Sum over a sentence's stems how far each is rare, repeated in the chapter and confined to it."""
        return sum(
            rarity * math.log(chapter_counts[stem]) * chapter_counts[stem] / self._recording_counts[stem]
            for stem, rarity in rarities.items()
        )

    def _slide_overlap(self, segment: Segment, slides: Timeline[Frame]) -> float:
        """Return the largest share of a slide line's stems that a sentence repeats. A line counts as 3 or more."""
        said = stems(segment.text, self._language)
        overlap = 0.0
        for slide in slides.overlapping(segment.start, segment.end):
            for line in slide.text.splitlines():
                shown = stems(line, self._language)
                overlap = max(overlap, len(said & shown) / max(len(shown), 3))
        return overlap

    def _quote_factor(self, segment: Segment, text: str, slides: Timeline[Frame]) -> float:
        """Return the share of its salience, from 0 to 1, that a sentence keeps as a quote."""
        factor = float(np.interp(segment.confidence or 1, (MIN_CONFIDENCE, FULL_CONFIDENCE), (0, 1)))
        on_screen = slides.overlapping(segment.start + 1, segment.end - 1)
        if any(is_boilerplate(slide) and slide.start > 0 for slide in on_screen):
            factor *= BOILERPLATE_FACTOR
        stem_count = len(stem_rarities(segment.text, self._language))
        return factor * quotability(text, self._language) * min(stem_count / MIN_SENTENCE_STEMS, 1)


def weighted_centroid(sentences: Sequence[ScoredSentence], vectors: Vectors) -> Vectors:
    """Return the centroid of the sentences' vectors, weighted by salience and scaled to unit length."""
    return normalize_rows(np.array([sentence.worth for sentence in sentences], np.float32) @ vectors)
