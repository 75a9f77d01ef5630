"""Scoring passages by BM25 and by embedding similarity, fusing the two scores, and making a result into a hit."""

import math
from collections.abc import Sequence
from itertools import pairwise, takewhile

from agents.library.retrieved import SearchResult, WeightedQuery
from agents.text.terms import locate_terms
from domain.library import Hit, PassageLine

# The share of the fused score that comes from embedding similarity. The rest comes from BM25.
SEMANTIC_WEIGHT = 0.6
# BM25's k1 sets how quickly repeats of a term stop adding to the score.
BM25_K1 = 1.2
# BM25's b sets how strongly a long passage is penalized.
BM25_B = 0.5
# BM25's average document length is fixed at the number of terms in a minute of speech.
AVERAGE_PASSAGE_TERMS = 130
# The weight of the bonus for two terms that are adjacent in both the query and the passage.
PHRASE_WEIGHT = 0.4
# A passage that has none of the query's terms needs this cosine similarity to the query.
MIN_SEMANTIC_SIMILARITY = 0.3
# A passage with less than this share of the query's weight is only similar to the query.
MIN_MATCH_COVERAGE = 0.6
# A snippet takes further lines only while it stays under this many characters.
MAX_SNIPPET_LENGTH = 160


def inverse_document_frequency(passage_count: int, document_frequency: float) -> float:
    """Return BM25's IDF for a term that occurs in `document_frequency` of the passages."""
    return math.log(1 + (passage_count - document_frequency + 0.5) / (document_frequency + 0.5))


def bm25_score(query: WeightedQuery, passage_terms: str) -> float:
    """Score a passage's space-separated terms by BM25, with a bonus for each bigram of the query among them."""
    terms = passage_terms.split()
    saturation = BM25_K1 * (1 - BM25_B + BM25_B * len(terms) / AVERAGE_PASSAGE_TERMS)
    score = 0.0
    for term, weight in query.weights.items():
        frequency = terms.count(term)
        score += weight * frequency / (frequency + saturation)

    padded = f" {passage_terms} "
    return score + sum(weight for bigram, weight in _bigram_weights(query).items() if f" {bigram} " in padded)


def phrase_weights(query: WeightedQuery) -> dict[str, float]:
    """Return the weight of each of the query's terms and bigrams, for a ranking within the database."""
    return {**query.weights, **_bigram_weights(query)}


def _bigram_weights(query: WeightedQuery) -> dict[str, float]:
    return {
        f"{first} {second}": PHRASE_WEIGHT * min(query.weights[first], query.weights[second])
        for first, second in pairwise(query.weights)
    }


def fuse_scores(keyword_scores: Sequence[float], similarities: Sequence[float], semantic_weight: float) -> list[float]:
    """Return each passage's convex combination of max-normalized BM25 and cosine similarity.

    A passage that is unrelated to the query by both measures scores 0.
    """
    best_keyword_score = max(keyword_scores, default=0) or 1
    scores: list[float] = []
    for keyword_score, similarity in zip(keyword_scores, similarities, strict=True):
        if keyword_score or similarity >= MIN_SEMANTIC_SIMILARITY:
            keyword_part = (1 - semantic_weight) * keyword_score / best_keyword_score
            scores.append(keyword_part + semantic_weight * max(similarity, 0))
        else:
            scores.append(0)
    return scores


def make_hit(result: SearchResult, query: WeightedQuery) -> Hit:
    """Return a search result as the API gives it, timed at its snippet."""
    snippet_lines = _snippet_lines(result, query)
    citation = result.cite(snippet_lines)
    searched_text = " ".join(f"{line.speaker or ''} {line.text}" for line in result.passage.lines)
    return Hit(
        job_id=citation.job_id,
        name=citation.name,
        time=citation.time,
        source=citation.source,
        evidence=citation.evidence,
        image=citation.image,
        start=result.passage.start,
        end=result.passage.end,
        text=result.passage.text,
        snippet=citation.quote,
        speaker=citation.speaker,
        marks=locate_terms(citation.quote, query.weights, result.language),
        match="words" if query.coverage(searched_text, result.language) >= MIN_MATCH_COVERAGE else "similar",
        frame=snippet_lines[0].frame,
        score=round(result.score, 4),
    )


def _snippet_lines(result: SearchResult, query: WeightedQuery) -> list[PassageLine]:
    """Return the line that covers most of the query, and as many of its speaker's next lines as fit."""
    lines = result.passage.lines
    start = max(range(len(lines)), key=lambda index: query.coverage(lines[index].text, result.language))
    turn = list(takewhile(lambda line: line.speaker == lines[start].speaker, lines[start:]))
    count = 1
    while count < len(turn) and sum(len(line.text) for line in turn[: count + 1]) < MAX_SNIPPET_LENGTH:
        count += 1
    return turn[:count]
