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
# A model writes at most this many parts for one draft. On two cores, each takes the built-in one about 20 seconds.
MAX_REQUESTS = 12


class GuideState(TypedDict, total=False):
    jobs: list[str]
    brief: Json
    wish: str
    """The reader's follow-up. It is empty for the first draft."""
    rows: list[Json]
    sections: list[Json]
    written: dict[str, list[Json]]
    """A model's sentences for each part of a section. A follow-up keeps those whose request is unchanged."""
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

    job_id: str
    aspect: str
    request: str
    quotes: list[Statement]
    excerpts: list[SearchResult]

    @property
    def key(self) -> str:
        return f"{self.job_id} {self.request}"


def _write(state: GuideState, runtime: Runtime[LibraryContext]) -> GuideState:
    """Add a section for each aspect. A recording keeps its quotes there unless a model's sentences pass the checks."""
    context = runtime.context
    brief = Brief.model_validate(state["brief"])
    aspects = list(filter(brief.allows, brief.aspects))
    statements: dict[str, list[Statement]] = {aspect: [] for aspect in aspects}
    earlier = state.get("written", {})
    written: dict[str, list[Json]] = {}
    requests_left = MAX_REQUESTS
    for job_id in state["jobs"]:
        report = context.load_report(job_id)
        parts = [part for aspect in aspects if (part := _quote(aspect, job_id, brief, context)).quotes]
        written |= {part.key: earlier[part.key] for part in parts if part.key in earlier}
        unwritten = [part for part in parts if part.key not in written] if context.llm_runner else []
        if len(unwritten) > requests_left:
            message = f"A draft has at most {MAX_REQUESTS} newly written parts. The others are quotes."
            context.warnings.append(Notice(code="budget_spent", message=message))
        if due := unwritten[:requests_left]:
            requests_left -= len(due)
            replies = context.run_llm(partial(write_sections, [(part.request, part.excerpts) for part in due]), report)
            for part, sentences in zip(due, replies or [], strict=False):
                written[part.key] = [sentence.model_dump(mode="json") for sentence in sentences]
        for part in parts:
            sentences = brief.filter_statements([Statement.model_validate(own) for own in written.get(part.key, [])])
            merged = merge_written(part.aspect, sentences, part.quotes, context.embedder_for(report.video.language))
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
    return {"sections": stored, "written": written, "draft": draft}


def _quote(aspect: str, job_id: str, brief: Brief, context: LibraryContext) -> _SectionPart:
    quotes = category_statements(aspect, context.load_report(job_id))
    if not quotes:
        results = context.search(aspect, context=brief.subject, jobs=[job_id], limit=MAX_PASSAGES)
        quotes = select_quotes(aspect, results, context.embedder_for, limit=MAX_QUOTES)
    quotes = brief.filter_statements(quotes)[:MAX_STATEMENTS]
    citations = [citation for quote in quotes for citation in quote.citations]
    excerpts = excerpts_around(citations, context.load_recording(job_id)) if context.llm_runner else []
    return _SectionPart(job_id, aspect, brief.section_request(aspect), quotes, excerpts)
