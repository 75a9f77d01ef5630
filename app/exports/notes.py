"""What the notes of a recording hold, and in which order."""

from collections.abc import Iterator

from app.exports.blocks import Block, Code, Document, Grid, Heading, Paragraph, Picture
from app.exports.layout import ChapterView, ReportView, build_report_view
from domain.report import Report
from domain.spans import format_time


def build_notes(report: Report) -> Document:
    """Return the summary, a meeting's outcomes, the conflicts, and the notes chapter by chapter."""
    view = build_report_view(report)
    return Document(view.title, report.video.language, list(_blocks(view)))


def opening_blocks(view: ReportView, title: str) -> Iterator[Block]:
    """Yield what every document starts with: its title, the warnings and the summary."""
    yield Heading(1, title)
    yield Paragraph(" · ".join(view.metadata), style="metadata")
    for warning in view.warnings:
        yield Paragraph(warning, label="Warning", style="warning")
    if view.summary:
        yield Paragraph(view.summary)


def _blocks(view: ReportView) -> Iterator[Block]:
    yield from opening_blocks(view, view.title)
    if view.participants:
        yield Paragraph(view.participants, label="Participants")
    for heading, notes in view.outcomes.items():
        yield Heading(2, heading)
        yield notes
    if view.conflicts:
        yield Heading(2, "Where the screen and the speaker differ")
    for conflict, frame in view.conflicts:
        yield Grid(
            [["Time", "Shown", "Said"], [format_time(conflict.start), conflict.shown or "", conflict.said or ""]]
        )
        if frame:
            yield Picture(frame)
    for chapter in view.chapters:
        yield from _chapter_blocks(chapter, view.chapter_level)


def _chapter_blocks(chapter: ChapterView, level: int) -> Iterator[Block]:
    if part := chapter.opens_part:
        yield Heading(2, part.title)
        if part.summary:
            yield Paragraph(part.summary)
    yield Heading(level, f"{format_time(chapter.topic.start)} {chapter.topic.title}")
    if chapter.picture:
        yield Picture(chapter.picture)
    if chapter.summary:
        yield Paragraph(chapter.summary)
    yield from chapter.note_lists
    for frame in chapter.listings:
        yield Heading(level + 1, f"{frame.title or 'On screen'} ({format_time(frame.start)})")
        if frame.tables:
            yield from (Grid.padded(table.header, table.rows) for table in frame.tables)
        else:
            yield Code(frame.text.splitlines())
