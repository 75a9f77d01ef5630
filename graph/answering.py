"""Answers a question from the recordings: search, rerank, read, write, and apply later decisions."""

from functools import partial

from agents.library.excerpts import find_excerpts
from agents.library.follow_ups import ResolvedQuestion
from agents.library.later_decisions import apply_later_decisions
from agents.library.quotes import select_quotes
from agents.library.reading import quote_answer, read_excerpts
from agents.library.retrieved import SearchResult, SearchResults
from agents.library.writing import write_answer
from agents.text.languages import ENGLISH
from agents.text.languages.english.questions import OPEN_REQUEST
from domain.library import Statement
from graph.library_context import LibraryContext
from inference.embeddings import choose_embedding_language

# An answer draws on this many passages.
MAX_PASSAGES = 12
# A follow-up with no subject of its own would fit anywhere, so only this many excerpts on its subject are read.
MAX_FOLLOW_UP_EXCERPTS = 3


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
    if not statements and reader:
        statements = quote_answer(question.query, readings, reader.entailment, context.load_recording)
    if not statements and (not reader or OPEN_REQUEST.search(question.query)):
        statements = select_quotes(question.query, results, context.embedder_for)
    if not reader:
        return statements

    found = {result.video.job_id for result in results.items}
    reports = [context.load_report(job_id) for job_id in job_order if job_id in found]
    return apply_later_decisions(question.query, statements, reports, results.query, reader.entailment)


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
    return excerpts[:MAX_FOLLOW_UP_EXCERPTS] if question.subject else excerpts
