"""Applying corrections to what was heard and seen, before the agents read it."""

from collections.abc import Sequence
from functools import partial

from app.corrections.words import replace_word
from domain.corrections import Change, SentenceEdited, WordReplaced
from domain.report import Frame, Report, Segment, Table, Timed

# An edited sentence replaces those that a new analysis finds there, if the ends of the two spans are this close.
MAX_MISFIT_S = 2.0


def sources_of(report: Report) -> list[Segment | Frame]:
    return [*report.transcript, *report.frames]


def middle(source: Timed) -> float:
    return (source.start + source.end) / 2


def source_changes(changes: Sequence[Change]) -> list[SentenceEdited | WordReplaced]:
    """Return the changes after which the agents must run again."""
    return [change for change in changes if isinstance(change, SentenceEdited | WordReplaced)]


def correct_segments(segments: Sequence[Segment], changes: Sequence[Change]) -> tuple[list[Segment], list[Change]]:
    """Return the corrected sentences, and the changes whose sentence no longer exists."""
    corrected = list(segments)
    unplaced: list[Change] = []
    for change in source_changes(changes):
        if isinstance(change, WordReplaced):
            corrected = [_with_word(segment, change) for segment in corrected]
        elif covered := _find_sentences(corrected, change):
            first, last = covered[0], covered[-1]
            update = {"text": change.new, "end": corrected[last].end, "confidence": None}
            corrected[first : last + 1] = [corrected[first].model_copy(update=update)]
        else:
            unplaced.append(change)
    return corrected, unplaced


def correct_frames(frames: Sequence[Frame], changes: Sequence[Change]) -> list[Frame]:
    """Replace words in the text of frames. A terminal or source code keeps what was typed."""
    for change in changes:
        if isinstance(change, WordReplaced):
            frames = [frame if frame.kind == "code" else _frame_with_word(frame, change) for frame in frames]
    return list(frames)


def _with_word(segment: Segment, change: WordReplaced) -> Segment:
    text = replace_word(segment.text, change.old, change.new)
    return segment if text == segment.text else segment.model_copy(update={"text": text})


def _frame_with_word(frame: Frame, change: WordReplaced) -> Frame:
    fix = partial(replace_word, old=change.old, new=change.new)
    tables = [
        Table(header=[*map(fix, table.header)], rows=[[*map(fix, row)] for row in table.rows]) for table in frame.tables
    ]
    return frame.model_copy(update={"title": fix(frame.title), "text": fix(frame.text), "tables": tables})


def _find_sentences(segments: Sequence[Segment], change: SentenceEdited) -> list[int]:
    """Return the indexes of the sentences that an edit stands for. It must not swallow words the user never saw."""
    same_span = [index for index, own in enumerate(segments) if (own.start, own.end) == (change.start, change.end)]
    if same_span:
        return same_span[change.position : change.position + 1]
    covered = [index for index, segment in enumerate(segments) if change.start <= middle(segment) <= change.end]
    if not covered or len({segments[index].speaker for index in covered}) > 1:
        return []
    misfit = abs(segments[covered[0]].start - change.start) + abs(segments[covered[-1]].end - change.end)
    return covered if misfit <= MAX_MISFIT_S else []
