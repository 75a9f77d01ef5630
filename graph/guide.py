"""The graph for a guide: revise, tabulate, write. A model revises it, and writes its sections."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple, TypedDict

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from agents.library.excerpts import excerpts_around
from agents.library.guide_table import build_table
from agents.library.guides import (
    SUMMARY_TITLE,
    Brief,
    category_statements,
    merge_written,
    summary_statements,
    unmentioned_labels,
)
from agents.library.quotes import select_quotes
from agents.library.retrieved import SearchResult
from agents.library.revisions import plan_revision
from agents.library.writing import write_sections
from domain.library import Section, Statement
from domain.report import Notice
from graph.library_context import LibraryContext
from graph.state import Json
from inference.embeddings import choose_embedding_language

# For each recording and aspect, a search finds this many passages,
MAX_PASSAGES = 3
# from which this many quotes are selected.
MAX_QUOTES = 3
# A section has at most this many statements from one recording, whether or not they come from a search.
MAX_STATEMENTS = 4


class GuideState(TypedDict, total=False):
    jobs: list[str]
    brief: Json
    wish: str
    """The reader's follow-up. It is empty for the first draft."""
    rows: list[Json]
    sections: list[Json]
    draft: Json
    """The last finished draft. A request that is stopped halfway changes the other fields, but not this one."""


def guide_graph(checkpoints: BaseCheckpointSaver[Any]) -> CompiledStateGraph[GuideState, LibraryContext, Any, Any]:
    """Build the graph that makes one draft of a guide."""
    builder = StateGraph(GuideState, LibraryContext)
    builder.add_sequence([("revise", _revise), ("tabulate", _tabulate), ("write", _write)])
    builder.add_edge(START, "revise")
    return builder.compile(checkpoints)


def last_draft(state: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return a thread's brief, rows and sections as the reader last saw them. Format 1 has them in the state itself."""
    draft: Mapping[str, Any] = state.get("draft", state)
    return draft


def _revise(state: GuideState, runtime: Runtime[LibraryContext]) -> GuideState:
    """Apply the reader's follow-up, if there is one, to the brief."""
    context = runtime.context
    follow_up = state["wish"]
    if not follow_up:
        return {}
    draft = last_draft(state)
    brief = Brief.model_validate(draft["brief"])
    labels = {f"r{number}": row["label"] for number, row in enumerate(draft["rows"], 1)}
    labels |= {f"n{number}": section["title"] for number, section in enumerate(draft["sections"], 1)}
    revision = context.run_llm(partial(plan_revision, follow_up, labels))
    if revision is None:
        context.warnings.append(Notice(code="not_revised", message="The follow-up could not be applied."))
        return {"brief": draft["brief"]}

    dropped = [labels[part_id] for part_id in revision.drop]
    if unmentioned := unmentioned_labels(follow_up, dropped):
        message = (
            "The model also dropped these parts, which the follow-up did not name. "
            f"Another follow-up can add them again: {'; '.join(unmentioned)}."
        )
        context.warnings.append(Notice(code="parts_dropped", message=message))
    revised = brief.revise(follow_up, add=revision.add, drop=dropped, leave_out=revision.leave_out)
    return {"brief": revised.model_dump()}


def _tabulate(state: GuideState, runtime: Runtime[LibraryContext]) -> GuideState:
    """Build the table of quantities, and the opening section of summaries."""
    context = runtime.context
    brief = Brief.model_validate(state["brief"])
    reports = [context.load_report(job_id) for job_id in state["jobs"]]
    # Any language other than English is preferred, because its embedding model is multilingual.
    language = choose_embedding_language(report.video.language for report in reports)

    rows, omitted = build_table(reports, brief, context.embedder_for(language), context.progress)
    if omitted:
        message = f"{omitted} more quantities are left out of the table. Narrow the request to choose which are shown."
        context.warnings.append(Notice(code="rows_left_out", message=message))

    summaries = []
    for report in reports:
        if report.status == "partial":
            message = f"The report of {report.video.name} is partial: it lacks {', '.join(report.missing)}."
            context.warnings.append(Notice(code="partial_report", message=message))
        summaries += summary_statements(report)
    return {
        "rows": [row.model_dump(mode="json") for row in rows if brief.allows_row(row)],
        "sections": [Section(title=SUMMARY_TITLE, statements=summaries).model_dump(mode="json")],
    }


class _SectionPart(NamedTuple):
    """What one recording says on one aspect."""

    aspect: str
    quotes: list[Statement]
    excerpts: list[SearchResult]


def _write(state: GuideState, runtime: Runtime[LibraryContext]) -> GuideState:
    """Add a section for each aspect. A recording keeps its quotes there unless a model's sentences pass the checks."""
    context = runtime.context
    brief = Brief.model_validate(state["brief"])
    aspects = list(filter(brief.allows, brief.aspects))
    statements: dict[str, list[Statement]] = {aspect: [] for aspect in aspects}
    for job_id in state["jobs"]:
        parts = [part for aspect in aspects if (part := _quote(aspect, job_id, brief, context)).quotes]
        tasks = [(brief.section_request(part.aspect), part.excerpts) for part in parts]
        report = context.load_report(job_id)
        written = context.run_llm(partial(write_sections, tasks), report) if tasks else None
        for part, sentences in zip(parts, written or [[] for _ in parts], strict=True):
            embedder = context.embedder_for(report.video.language)
            merged = merge_written(part.aspect, brief.filter_statements(sentences), part.quotes, embedder)
            statements[part.aspect] += merged[:MAX_STATEMENTS]

    sections = [Section.model_validate(section) for section in state["sections"]]
    sections = [
        Section(title=section.title, statements=brief.filter_statements(section.statements))
        for section in sections
        if brief.allows(section.title)
    ]
    sections += [Section(title=aspect, statements=own) for aspect, own in statements.items()]
    stored = [section.model_dump(mode="json") for section in sections]
    warnings = [warning.model_dump() for warning in dict.fromkeys(context.warnings)]
    draft = {"brief": state["brief"], "rows": state["rows"], "sections": stored, "warnings": warnings}
    return {"sections": stored, "draft": draft}


def _quote(aspect: str, job_id: str, brief: Brief, context: LibraryContext) -> _SectionPart:
    quotes = category_statements(aspect, context.load_report(job_id))
    if not quotes:
        results = context.search(aspect, context=brief.subject, jobs=[job_id], limit=MAX_PASSAGES)
        quotes = select_quotes(aspect, results, context.embedder_for, limit=MAX_QUOTES)
    quotes = brief.filter_statements(quotes)[:MAX_STATEMENTS]
    citations = [citation for quote in quotes for citation in quote.citations]
    return _SectionPart(aspect, quotes, excerpts_around(citations, context.load_recording(job_id)))
