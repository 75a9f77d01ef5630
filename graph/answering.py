"""Answers a question from the recordings: search, rerank, read, write, and apply later decisions."""

from collections.abc import Callable, Sequence
from functools import partial

from agents.library.excerpts import find_excerpts
from agents.library.follow_ups import ResolvedQuestion
from agents.library.later_decisions import apply_later_decisions
from agents.library.quotes import select_quotes
from agents.library.reading import MAX_CHECKED_READINGS, Reading, quote_answer, read_excerpts
from agents.library.retrieved import SearchResult, SearchResults
from agents.library.writing import write_answer
from agents.text.languages import ENGLISH
from agents.text.languages.english.questions import OPEN_REQUEST
from domain.library import Statement
from graph.library_context import LibraryContext
from inference.embeddings import choose_embedding_language

# An answer draws on this many passages.
MAX_PASSAGES = 12
# A follow-up with no subject of its own would fit anywhere, so an excerpt's logit must be this near the best.
MAX_FOLLOW_UP_GAP = 4.0
# Where there is no reader, a line is quoted from this logit of the reranker on, which is a probability of a half.
MIN_LINE_RELEVANCE = 0.0


def answer_from_search(question: ResolvedQuestion, context: LibraryContext) -> list[Statement]:
    """Return the statements that answer a question, or none if the recordings do not."""
    results = context.search(question.with_subject, context=question.context, jobs=question.jobs, limit=MAX_PASSAGES)
    if not results.items:
        return []
    excerpts = _find_excerpts(question, results, context)
    # The reader knows only English.
    is_english = bool(excerpts) and excerpts[0].language in (None, ENGLISH.language)
    reader = context.load_reader() if is_english else None
    readings = []
    if reader:
        context.progress(0, "Reading the passages")
        readings = read_excerpts(question.query, excerpts, reader.model)
        excerpts = [reading.excerpt for reading in readings]

    job_order = list(context.job_names())
    written = None
    if excerpts:
        work = partial(write_answer, question, excerpts, job_order, context.load_recording)
        written = context.run_llm(work, context.load_report(excerpts[0].video.job_id))
    if written and written.is_refusal:
        return []
    statements = written.statements if written else []
    if not statements and (not reader or OPEN_REQUEST.search(question.query)):
        statements = select_quotes(question.query, results, context.embedder_for)
    if not statements and excerpts and not is_english:
        statements = _quote_most_relevant(question, excerpts[0], context)
    if not reader:
        return statements

    quote = partial(quote_answer, question.query, entailment=reader.entailment, load_recording=context.load_recording)
    if written and written.statements:
        statements += _other_recordings(statements, readings, quote)
    statements = statements or quote(readings)
    found = {result.video.job_id for result in results.items}
    reports = [context.load_report(job_id) for job_id in job_order if job_id in found]
    return apply_later_decisions(question.query, statements, reports, results, reader.entailment)


def _quote_most_relevant(question: ResolvedQuestion, excerpt: SearchResult, context: LibraryContext) -> list[Statement]:
    """Quote an excerpt's best line if the reranker finds it relevant. Words alone miss much outside English."""
    reranker = context.reranker_for(excerpt.language)
    if reranker is None:
        return []
    lines = excerpt.passage.lines
    scores = [reranker.score(question.query, line.text) for line in lines]
    citation = excerpt.cite([lines[scores.index(max(scores))]])
    return [Statement(text=citation.quote, citations=[citation])] if max(scores) >= MIN_LINE_RELEVANCE else []


def _other_recordings(
    written: Sequence[Statement], readings: Sequence[Reading], quote: Callable[[Sequence[Reading]], list[Statement]]
) -> list[Statement]:
    """Quote the answer of each recording that the model did not use. It gives one answer even where they differ."""
    cited = {citation.job_id for statement in written for citation in statement.citations}
    by_job: dict[str, list[Reading]] = {}
    for reading in readings[:MAX_CHECKED_READINGS]:
        by_job.setdefault(reading.excerpt.video.job_id, []).append(reading)
    return [statement for job_id, own in by_job.items() if job_id not in cited for statement in quote(own)[:1]]


def _find_excerpts(question: ResolvedQuestion, results: SearchResults, context: LibraryContext) -> list[SearchResult]:
    """Rerank and widen the results. Without the reranker, they stand as they are."""
    language = choose_embedding_language(result.language for result in results.items)
    reranker = context.reranker_for(language)
    if reranker is None:
        return results.items
    query = question.with_subject

    def relevance(text: str) -> float:
        context.progress(0, "Ranking the passages")
        return reranker.score(query, text)

    excerpts = find_excerpts(query, results.items, context.load_recording, relevance, context.embedder_for(language))
    return [own for own in excerpts if not question.subject or own.score >= excerpts[0].score - MAX_FOLLOW_UP_GAP]
