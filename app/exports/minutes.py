"""What the minutes of a meeting hold, and in which order."""

from collections.abc import Iterator

from app.exports.blocks import Block, Document, Grid, Heading, Paragraph, Picture
from app.exports.layout import NoteList, ReportView, build_report_view, note_view
from app.exports.notes import opening_blocks
from domain.report import Report
from domain.spans import format_time

_NOTHING_FOUND = Paragraph("None were found in the recording.")
_NOT_STATED = "Not stated"


def build_minutes(report: Report, with_pictures: bool) -> Document:
    """Return the participants, decisions, actions, open questions and topics, whatever the recording's kind."""
    view = build_report_view(report)
    title = f"Minutes: {view.title}"
    blocks = [
        *opening_blocks(view, title),
        Heading(2, "Participants"),
        _participants(report),
        Heading(2, "Decisions"),
        _notes_of_kind(report, "decision"),
        Heading(2, "Actions"),
        _actions(report),
        Heading(2, "Open questions"),
        _notes_of_kind(report, "open_question"),
        *_topics(view, with_pictures),
    ]
    return Document(title, report.video.language, blocks)


def _participants(report: Report) -> Block:
    rows = [[speaker.name, format_time(speaker.seconds)] for speaker in report.participants]
    return Grid([["Name", "Speaking time"], *rows]) if rows else Paragraph("The speakers are not known.")


def _notes_of_kind(report: Report, kind: str) -> Block:
    notes = [note_view(insight, names_kind=False) for insight in report.insights if insight.kind == kind]
    return NoteList(notes) if notes else _NOTHING_FOUND


def _actions(report: Report) -> Block:
    rows = [
        [
            action.text,
            action.owner or action.speaker or _NOT_STATED,
            action.due or _NOT_STATED,
            format_time(action.time),
        ]
        for action in report.insights
        if action.kind == "action"
    ]
    return Grid([["Action", "Owner", "Due", "Time"], *rows]) if rows else _NOTHING_FOUND


def _topics(view: ReportView, with_pictures: bool) -> Iterator[Block]:
    if view.chapters:
        yield Heading(2, "Topics")
    for chapter in view.chapters:
        yield Heading(3, f"{format_time(chapter.topic.start)} {chapter.topic.title}")
        if with_pictures and chapter.picture:
            yield Picture(chapter.picture)
        if chapter.summary:
            yield Paragraph(chapter.summary)
