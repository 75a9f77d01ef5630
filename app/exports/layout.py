"""The view model that the terminal and the documents share: a report arranged for reading from top to bottom."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from domain.report import Correlation, Frame, Insight, Part, Report, Topic
from domain.spans import Timeline, format_time, subtract
from domain.time_range import is_analysed

_KIND_LABELS = {
    "action": "To do",
    "decision": "Decided",
    "open_question": "Open",
    "warning": "Caution",
    "picture": "Picture",
}
# A meeting's notes of these kinds are listed after the summary, under these headings, instead of in the chapters.
_OUTCOME_HEADINGS = {"decision": "Decisions", "action": "Actions", "open_question": "Open questions"}
_TERMINAL_TITLE = "Terminal"  # The vision stage gives this title to a terminal in which no new command is typed.
_MIN_GAP_S = 2.0  # A shorter gap in the coverage gets no warning.


class NoteView(NamedTuple):
    time: float
    label: str
    text: str
    """The note's text without its commands."""
    commands: list[str]
    evidence: list[str]


class NoteList(NamedTuple):
    notes: list[NoteView]
    first_number: int | None = None
    """Steps are numbered from this. Other notes have bullets."""

    def with_markers(self) -> Iterator[tuple[str, NoteView]]:
        """Yield each note with its number or bullet, as plain text writes it."""
        for index, note in enumerate(self.notes):
            yield "-" if self.first_number is None else f"{self.first_number + index}.", note


class ChapterView(NamedTuple):
    topic: Topic
    opens_part: Part | None
    """The part whose first chapter this is."""
    summary: str
    picture: Frame | None
    note_lists: list[NoteList]
    listings: list[Frame]
    """The frames with tables or source code whose first showing lies mostly in this chapter."""


class ConflictView(NamedTuple):
    conflict: Correlation
    frame: Frame | None


class ReportView(NamedTuple):
    title: str
    metadata: list[str]
    """The recording's duration, and its language and kind where they are known."""
    warnings: list[str]
    summary: str
    participants: str
    """The speakers with their speaking time. It is empty unless there are several, or one who gave their name."""
    outcomes: dict[str, NoteList]
    """A meeting's decisions, actions and open questions, by their heading."""
    conflicts: list[ConflictView]
    chapters: list[ChapterView]

    @property
    def chapter_level(self) -> int:
        """The level of a chapter's heading, which is one lower if there are parts above it."""
        return 3 if any(chapter.opens_part for chapter in self.chapters) else 2


def build_report_view(report: Report) -> ReportView:
    """Arrange the report's notes by chapter, and pair each conflict with the frame that shows it."""
    video = report.video
    frames = {frame.id: frame for frame in report.frames}
    metadata = [format_time(video.duration)]
    if video.language:
        metadata.append(video.language)
    if video.kind != "other":
        metadata.append(video.kind.replace("_", "-"))
    speakers = [f"{speaker.name} ({format_time(speaker.seconds)})" for speaker in report.participants]
    return ReportView(
        title=video.name,
        metadata=metadata,
        warnings=[warning.message for warning in report.warnings] + _coverage_warnings(report),
        summary=report.summary,
        participants=", ".join(speakers) if len(speakers) > 1 or _is_named_by_recording(report) else "",
        outcomes=_outcomes(report),
        conflicts=_conflict_views(report, frames),
        chapters=_chapter_views(report, frames),
    )


def _is_outcome(insight: Insight, report: Report) -> bool:
    return report.video.kind == "meeting" and insight.kind in _OUTCOME_HEADINGS


def _outcomes(report: Report) -> dict[str, NoteList]:
    insights = [insight for insight in report.insights if _is_outcome(insight, report)]
    outcomes = {}
    for kind, heading in _OUTCOME_HEADINGS.items():
        if notes := [note_view(insight, names_kind=False) for insight in insights if insight.kind == kind]:
            outcomes[heading] = NoteList(notes)
    return outcomes


def _conflict_views(report: Report, frames: dict[str, Frame]) -> list[ConflictView]:
    views = []
    for correlation in report.correlations:
        if correlation.kind == "conflict":
            cited_frames = (frames[cited] for cited in correlation.evidence if cited in frames)
            views.append(ConflictView(correlation, next(cited_frames, None)))
    return views


def _chapter_views(report: Report, frames: dict[str, Frame]) -> list[ChapterView]:
    """Return a view of each analysed topic, leaving out text that the page shows elsewhere."""
    chapters = Timeline(report.topics)
    listings = defaultdict[str, list[Frame]](list)
    for frame in report.frames:
        if _is_listing(frame) and not frame.repeat_of and (owner := chapters.longest_during(frame.start, frame.end)):
            listings[owner.id].append(frame)
    insights = defaultdict[str, list[Insight]](list)
    for insight in report.insights:
        if insight.kind != "conflict" and not _is_outcome(insight, report):
            insights[insight.topic].append(insight)
    parts = {part.topics[0]: part for part in report.parts if part.topics}
    views = []
    for topic in filter(is_analysed, report.topics):
        views.append(
            ChapterView(
                topic=topic,
                opens_part=parts.get(topic.id),
                summary=topic.summary if topic.summary != report.summary else "",
                picture=frames.get(topic.frame or ""),
                note_lists=_note_lists(insight for insight in insights[topic.id] if insight.text != topic.summary),
                listings=listings[topic.id],
            )
        )
    return views


def _note_lists(insights: Iterable[Insight]) -> list[NoteList]:
    """Split a chapter's notes into runs of steps and of other notes. The steps' numbers go on from run to run."""
    lists = []
    next_number = 1
    for is_step, run in groupby(insights, key=lambda insight: insight.kind == "step"):
        notes = [note_view(insight) for insight in run]
        lists.append(NoteList(notes, next_number if is_step else None))
        if is_step:
            next_number += len(notes)
    return lists


def _is_listing(frame: Frame) -> bool:
    """Return whether the frame shows a table or source code. A terminal does not count: the notes have its commands."""
    is_terminal = bool(frame.commands) or frame.title == _TERMINAL_TITLE
    return bool(frame.tables or (frame.kind == "code" and frame.text and not is_terminal))


def note_view(insight: Insight, names_kind: bool = True) -> NoteView:
    """Split a note into its label, text and commands. Under a heading that names its kind, the label need not."""
    lines = insight.text.splitlines()
    kind = _KIND_LABELS.get(insight.kind) if names_kind else None
    due = f"due {insight.due}" if insight.due else None
    label = ", ".join(filter(None, [kind, insight.owner or insight.speaker, due]))
    text = " ".join(lines[: len(lines) - len(insight.commands)]) or "Run:"
    return NoteView(insight.time, label, text, insight.commands, insight.evidence)


def _coverage_warnings(report: Report) -> list[str]:
    """Name the spans that were not heard or not seen. Where nothing was covered, the report has a warning already."""
    requested = [(topic.start, topic.end) for topic in report.topics if is_analysed(topic)]
    warnings = []
    for verb, covered in (("heard", report.coverage.heard), ("seen", report.coverage.seen)):
        uncovered = subtract(requested, covered)
        gaps = [f"{format_time(start)} to {format_time(end)}" for start, end in uncovered if end - start >= _MIN_GAP_S]
        if covered and gaps:
            warnings.append(f"Not {verb}: {', '.join(gaps)}.")
    return warnings


def _is_named_by_recording(report: Report) -> bool:
    return any(participant.evidence for participant in report.participants)
