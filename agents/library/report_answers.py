"""Answers that a report holds already: its action items, decisions, open questions and participants.

A question is matched by its embedding to the nearest of a few example questions, so its wording is free.
"""

from typing import Literal

from agents.library.guides import cite_evidence
from agents.text.terms import content_terms
from domain.library import Statement
from domain.protocols import Embedder
from domain.report import Insight, Report
from domain.spans import format_time

ReportPart = Literal["action", "decision", "open_question", "participants", "comparison"]

_EXAMPLES: dict[ReportPart, tuple[str, ...]] = {
    "action": (
        "What are the action items?",
        "Which tasks were assigned?",
        "What are the next steps?",
        "Who has to do what?",
        "What are the to-dos?",
        "What needs to be followed up?",
    ),
    "decision": (
        "What was decided?",
        "Which decisions were made?",
        "What did the team decide?",
        "What did they agree on?",
    ),
    "open_question": ("What are the open questions?", "What remains open?", "What is still unresolved?"),
    "participants": (
        "Who attended?",
        "Who were the participants?",
        "Who was in the meeting?",
        "Who was there?",
        "Who took part?",
        "Who was present?",
        "Who are the speakers?",
    ),
    "comparison": (
        "What is the difference between the two?",
        "How do they differ?",
        "How do the recordings compare?",
        "Compare both videos.",
        "Where do they disagree?",
    ),
}
# A question asks for a part of the report if it has this cosine similarity to an example,
MIN_SIMILARITY = 0.7
# and if each of its content words has this similarity to a word of the examples. Any other word names a subject.
MIN_WORD_SIMILARITY = 0.55


def asked_part(question: str, embedder: Embedder) -> ReportPart | None:
    """Return the part of the reports that a question asks for as a whole, or None if it is about a subject."""
    examples = [(part, text) for part, texts in _EXAMPLES.items() for text in texts]
    similarities = embedder.embed([text for _, text in examples]) @ embedder.embed([question])[0]
    if similarities.max() < MIN_SIMILARITY:
        return None
    if words := list(content_terms(question).values()):
        known = list(content_terms(" ".join(text for _, text in examples)).values())
        if (embedder.embed(words) @ embedder.embed(known).T).max(axis=1).min() < MIN_WORD_SIMILARITY:
            return None
    return examples[int(similarities.argmax())][0]


def part_statements(part: ReportPart, report: Report) -> list[Statement]:
    """Return a part of a report as statements."""
    if part == "participants":
        return _participant_statements(report)
    notes = [note for note in report.insights if note.kind == part]
    return [Statement(text=_worded(note), citations=[cite_evidence(report, note.evidence)]) for note in notes]


def _worded(note: Insight) -> str:
    text = f"{note.owner}: {note.text}" if note.owner else note.text
    return f"{text} ({note.due})" if note.due and note.due not in text else text


def _participant_statements(report: Report) -> list[Statement]:
    """List the speakers with their speaking time, each cited at their first sentence."""
    first_ids: dict[str, str] = {}
    seconds: dict[str, float] = {}
    for segment in report.transcript:
        if segment.speaker:
            first_ids.setdefault(segment.speaker, segment.id)
            seconds[segment.speaker] = seconds.get(segment.speaker, 0) + segment.length
    return [
        Statement(text=f"{name} speaks for {format_time(seconds[name])}.", citations=[cite_evidence(report, [first])])
        for name, first in first_ids.items()
    ]
