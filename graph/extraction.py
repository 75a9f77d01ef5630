"""Fills in a user's schema from one recording. Each field is asked as a question, and its answer is checked."""

from functools import partial
from typing import Any

from agents.library.field_values import evidence_for, question_for, read_value
from agents.library.follow_ups import ResolvedQuestion
from domain.extraction import Schema, json_pointer
from domain.report import Report
from graph.answering import answer_from_search
from graph.library_context import LibraryContext


def extract_fields(
    schema: Schema, report: Report, context: LibraryContext
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """Return the data, and the evidence for each value that is not null."""
    data: dict[str, Any] = {}
    evidence: dict[str, list[str]] = {}
    for path, field in schema.fields():
        *parents, name = path
        target = data
        for parent in parents:
            target = target.setdefault(parent, {})
        target[name] = None
        question = question_for(path, field)
        statements = answer_from_search(ResolvedQuestion(question), context)
        for answer in [statement for statement in statements if not statement.overridden][:1]:
            target[name] = context.run_llm(partial(read_value, question, name, field, answer), report)
            if target[name] is not None:
                evidence[json_pointer(path)] = evidence_for(target[name], answer, report)
    return data, evidence
