"""The graph for a question and its follow-ups: understand, then answer. It makes at most three requests of a model."""

from functools import cache, partial
from typing import Any, TypedDict

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from agents.library.comparison import compare_recordings
from agents.library.follow_ups import ResolvedQuestion, resolve_question, reword_question, wants_overview
from agents.library.guides import summary_statements
from agents.library.named_recordings import split_off_names
from agents.library.report_answers import asked_part, part_statements
from domain.library import Statement
from domain.report import Report
from graph.answering import answer_from_search
from graph.library_context import LibraryContext
from graph.state import Json

# A thread remembers this many questions.
MAX_REMEMBERED_QUESTIONS = 3
# It keeps this many answers, for a page that is loaded again.
MAX_KEPT_TURNS = 20
# An answer from the reports themselves covers this many recordings, the newest ones.
MAX_REPORTS = 12


class ConversationState(TypedDict, total=False):
    collection: str | None
    jobs: list[str]
    question: str
    earlier: list[list[Any]]
    """The remembered questions, latest last. Each is a ResolvedQuestion, stored as a list."""
    turns: list[Json]
    """The latest questions with their statements and warnings, latest last."""


def conversation_graph(
    checkpoints: BaseCheckpointSaver[Any],
) -> CompiledStateGraph[ConversationState, LibraryContext, Any, Any]:
    """Build the graph that answers one question of a thread."""
    builder = StateGraph(ConversationState, LibraryContext)
    builder.add_sequence([("understand", _understand), ("answer", _answer)])
    builder.add_edge(START, "understand")
    return builder.compile(checkpoints)


def _understand(state: ConversationState, runtime: Runtime[LibraryContext]) -> ConversationState:
    """Resolve the question against the earlier ones, and add it to them. A model's rewording is preferred."""
    context = runtime.context
    question = state["question"]
    history = [ResolvedQuestion(*stored) for stored in state.get("earlier", [])]
    resolved = ResolvedQuestion(question)
    if history:
        answer = " ".join(statement.text for statement in _last_answer(state)[:1])
        resolved = resolve_question(question, history[-1], answer, context.job_names())
        earlier_queries = [earlier.query for earlier in history]
        reworded = context.run_llm(partial(reword_question, earlier_queries, answer, question))
        if reworded and reworded != question:
            resolved = ResolvedQuestion(reworded, jobs=resolved.jobs)
    history.append(resolved)
    return {"earlier": [list(entry) for entry in history[-MAX_REMEMBERED_QUESTIONS:]]}


def _answer(state: ConversationState, runtime: Runtime[LibraryContext]) -> ConversationState:
    context = runtime.context
    statements = _find_statements(state, context)
    context.record_quoted_jobs(citation.job_id for statement in statements for citation in statement.citations)
    stored = [statement.model_dump(mode="json") for statement in statements]
    warnings = [warning.model_dump() for warning in dict.fromkeys(context.warnings)]
    turn = {"question": state["question"], "statements": stored, "warnings": warnings}
    return {"turns": [*state.get("turns", []), turn][-MAX_KEPT_TURNS:]}


def _find_statements(state: ConversationState, context: LibraryContext) -> list[Statement]:
    """Answer the latest question from the reports' own parts if it asks for one, and else by searching."""
    question = ResolvedQuestion(*state["earlier"][-1])
    names = context.job_names()
    chosen = [job_id for job_id in question.jobs if job_id in names]
    places, unplaced = split_off_names(question.query, names, context.load_report, only_places=True)
    search = cache(partial(answer_from_search, question._replace(query=unplaced, jobs=chosen or places), context))

    named, query = split_off_names(question.query, names, context.load_report, only_places=False)
    job_ids = [job_id for job_id in names if job_id in (chosen or named or names)]
    embedder = context.embedder_for(context.main_language())
    part = asked_part(state["question"], embedder) or asked_part(query, embedder)

    def reports(job_ids: list[str]) -> list[Report]:
        return [context.load_report(job_id) for job_id in job_ids[-MAX_REPORTS:]]

    statements = []
    if part == "comparison":
        cited = {citation.job_id for statement in _last_answer(state) for citation in statement.citations}
        compared = [job_id for job_id in job_ids if job_id in cited] if len(cited) > 1 and not named else job_ids
        # After an answer from one recording among many, "the two" are things that it names.
        if len(compared) == 2 or (len(compared) > 2 and len(cited) != 1):
            statements = compare_recordings(reports(compared), embedder, context.progress)
    # As a follow-up, "What did they decide?" may be about the subject of the question before.
    elif part == "decision" and len(state["earlier"]) > 1 and (found := search()):
        statements = found
    elif part:
        statements = [statement for report in reports(job_ids) for statement in part_statements(part, report)]
    elif wants_overview(query):
        statements = [statement for report in reports(job_ids) for statement in summary_statements(report)]
    return statements or search()


def _last_answer(state: ConversationState) -> list[Statement]:
    return [Statement.model_validate(own) for turn in state.get("turns", [])[-1:] for own in turn["statements"]]
