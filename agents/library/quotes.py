"""Selects the lines that best fit a subject, by their words and embeddings. It works in any language."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from agents.library.retrieved import SearchResult, SearchResults, WeightedQuery
from agents.text.languages import ENGLISH
from agents.text.languages.english.pos_tags import pos_tags
from agents.text.languages.english.questions import FRAMING, HOW_MUCH
from agents.text.quoting import clean_sentence
from agents.text.terms import all_terms, content_terms, query_terms
from agents.text.tokens import rarity
from domain.library import Citation, PassageLine, Statement
from domain.protocols import Embedder
from domain.text import word_count

EmbedderForLanguage = Callable[[str | None], Embedder]

# A passage is used only if it contains this share of the question,
MIN_PASSAGE_COVERAGE = 0.2
# and its whole recording contains this share.
MIN_RECORDING_COVERAGE = 0.6
# Unless a passage has every term, some line must have this cosine similarity to the question, or there is no answer.
MIN_LINE_SIMILARITY = 0.35
# A term's IDF is capped at this, so that no single word decides a long question.
MAX_TERM_WEIGHT = 3.0
# Two words are synonyms from this cosine similarity on.
MIN_SYNONYM_SIMILARITY = 0.55
# Nouns need more, because "chicken" is very similar to "pork".
MIN_NOUN_SIMILARITY = 0.75
# A line is quoted only if it scores this share of the best line's score.
MIN_RELATIVE_SCORE = 0.8
# The weight, in a line's score, of its passage's search score.
PASSAGE_WEIGHT = 0.4
# The weight of the share of the question that is in the recording's name.
NAME_WEIGHT = 0.5
# A quote with fewer words than this has its score scaled down.
FULL_SCORE_WORDS = 3
# A spoken quote is extended until it has this many terms that the question lacks,
MIN_NEW_SPOKEN_TERMS = 4
# but to no more than this many lines.
MAX_QUOTE_LINES = 3


class _ScoredLine(NamedTuple):
    score: float
    is_relevant: bool
    citation: Citation


class _QuestionCoverage(NamedTuple):
    """The weighted shares of a question's terms that a passage has, and that its whole recording has."""

    passage: float
    recording: float


def select_quotes(
    question: str, results: SearchResults, embedder_for: EmbedderForLanguage, limit: int = 5
) -> list[Statement]:
    """Return the lines that best answer a question, grouped by recording, or none if no line is relevant."""
    lines: list[_ScoredLine] = []
    for result in results.items:
        lines.extend(_score_lines(question, result, results, embedder_for(result.language)))
    if not any(line.is_relevant for line in lines):
        return []

    candidates = sorted(lines, key=lambda line: -line.score)
    min_score = MIN_RELATIVE_SCORE * candidates[0].score
    chosen = _diversify([line.citation for line in candidates if line.score >= min_score], limit)

    job_order = list(dict.fromkeys(citation.job_id for citation in chosen))
    chosen.sort(key=lambda citation: job_order.index(citation.job_id))
    return [Statement(text=citation.quote, citations=[citation]) for citation in chosen]


def _diversify(ranked: Sequence[Citation], limit: int) -> list[Citation]:
    """Choose citations without duplicates, taking every recording's best before any recording's second best."""
    best_by_job = {citation.job_id: citation for citation in reversed(ranked)}
    chosen: list[Citation] = []
    for citation in sorted(ranked, key=lambda citation: best_by_job[citation.job_id] is not citation):
        if len(chosen) < limit and not any(_is_duplicate(citation, other) for other in chosen):
            chosen.append(citation)
    return chosen


def _is_duplicate(citation: Citation, other: Citation) -> bool:
    if citation.job_id != other.job_id:
        return False
    # A screen line has the same time as the sentence that reads it out.
    is_read_out = citation.source != other.source and citation.time == other.time
    shares_sentence = citation.source == "said" and not set(citation.evidence).isdisjoint(other.evidence)
    return citation.quote == other.quote or is_read_out or shares_sentence


def _score_lines(
    question: str, result: SearchResult, results: SearchResults, embedder: Embedder
) -> Iterator[_ScoredLine]:
    """Score each line of one result as an answer. A passage that covers too little of the question gives none."""
    query = results.query
    coverage = _question_coverage(question, result, query, embedder)
    if coverage.passage < MIN_PASSAGE_COVERAGE or coverage.recording < MIN_RECORDING_COVERAGE:
        return

    lines = result.passage.lines
    is_spoken = result.passage.source == "said"
    vectors = embedder.embed([question, *(line.text for line in lines)])
    similarities = vectors[1:] @ vectors[0]
    has_every_term = query.coverage(result.passage.text) > 0.99
    passage_score = PASSAGE_WEIGHT * result.score
    # A recording's name counts only if there are other recordings to choose from.
    if any(other.video != result.video for other in results.items):
        passage_score += NAME_WEIGHT * query.coverage(result.video.name)

    for index, line in enumerate(lines):
        line_coverage = query.coverage(f"{line.speaker or ''} {line.text}", result.language)
        line_score = (line_coverage + float(similarities[index])) / 2
        citation = result.cite(_extend_quote(lines[index:], question, is_spoken=is_spoken))
        if is_spoken:
            citation = citation.model_copy(update={"quote": clean_sentence(citation.quote, result.language)})
        length_factor = min(word_count(citation.quote) / FULL_SCORE_WORDS, 1)
        yield _ScoredLine(
            score=line_score * length_factor + passage_score,
            is_relevant=has_every_term or similarities[index] >= MIN_LINE_SIMILARITY,
            citation=citation,
        )


def _question_coverage(
    question: str, result: SearchResult, query: WeightedQuery, embedder: Embedder
) -> _QuestionCoverage:
    """Measure how much of a question a result contains. Within the passage, a synonym counts as the word itself."""
    subject_terms = content_terms(FRAMING.sub("", HOW_MUCH.sub("", question))) or query_terms(question)
    question_words = {term: word for term, word in subject_terms.items() if term in query.weights}
    tags = pos_tags(list(question_words.values()))
    # Numbers (the tag CD) count as nouns.
    nouns = {term for term, tag in zip(question_words, tags, strict=True) if tag[0] == "N" or tag == "CD"}

    speakers = {line.speaker or "" for line in result.passage.lines}
    passage_words = all_terms(" ".join([result.passage.text, result.video.name, *speakers]))
    not_in_passage = [term for term in question_words if term not in passage_words]
    if not_in_passage and passage_words:
        missing_vectors = embedder.embed([question_words[term] for term in not_in_passage])
        best_similarities = (missing_vectors @ embedder.embed(list(passage_words.values())).T).max(axis=1)
        not_in_passage = [
            term
            for term, similarity in zip(not_in_passage, best_similarities, strict=True)
            if term.isdigit() or similarity < (MIN_NOUN_SIMILARITY if term in nouns else MIN_SYNONYM_SIMILARITY)
        ]
    not_in_recording = set(not_in_passage) - result.terms_in_recording

    weights = {}
    for term, word in question_words.items():
        # A word that is not a noun counts for less, down to a fifth, the more common it is in English.
        importance = 1 if term in nouns else 0.2 + 0.8 * rarity(word, ENGLISH.language)
        weights[term] = min(query.weights[term], MAX_TERM_WEIGHT) * importance
    total = sum(weights.values()) or 1
    return _QuestionCoverage(
        passage=1 - sum(weights[term] for term in not_in_passage) / total,
        recording=1 - sum(weights[term] for term in not_in_recording) / total,
    )


def _extend_quote(lines: Sequence[PassageLine], question: str, *, is_spoken: bool) -> Sequence[PassageLine]:
    """Return the first line, with what its speaker says next if it is a question or adds little to the question."""
    min_new_terms = MIN_NEW_SPOKEN_TERMS if is_spoken else 1
    count = 1
    while count < min(len(lines), MAX_QUOTE_LINES) and lines[count].speaker == lines[0].speaker:
        quote = " ".join(line.text for line in lines[:count])
        new_terms = content_terms(quote).keys() - query_terms(question).keys()
        says_enough = len(new_terms) >= min_new_terms or any(term.isdigit() for term in new_terms)
        if says_enough and not lines[count - 1].text.endswith("?"):
            break
        count += 1
    return lines[:count]
