"""Fits what was found in a part of a recording into a report on the whole."""

from collections.abc import Iterator, Sequence

from domain.report import Notice, Topic
from domain.spans import format_time
from domain.time_range import AFTER_ID, BEFORE_ID, TimeRange

# Less time than this before or after the part joins the nearest chapter, instead of getting a topic of its own.
_MIN_FILLER_S = 2.0
_FILLER_TITLE = "Not analysed"


def cover_recording(topics: Sequence[Topic], duration: float) -> list[Topic]:
    """Return topics that span the recording, by adding an empty one before and after those of the analysed part."""
    covering = list(topics)
    if not covering:
        return covering
    start, end = covering[0].start, covering[-1].end
    if start >= _MIN_FILLER_S:
        covering.insert(0, Topic(id=BEFORE_ID, start=0, end=start, title=_FILLER_TITLE, summary=""))
    if duration - end >= _MIN_FILLER_S:
        covering.append(Topic(id=AFTER_ID, start=end, end=duration, title=_FILLER_TITLE, summary=""))
    covering[0] = covering[0].model_copy(update={"start": 0.0})
    covering[-1] = covering[-1].model_copy(update={"end": duration})
    return covering


def time_range_warnings(time_range: TimeRange, duration: float) -> Iterator[Notice]:
    """Say which part was analysed, unless it is the whole recording."""
    start, end = time_range.within(duration)
    if (start, end) != (0, duration):
        message = f"Only the part from {format_time(start)} to {format_time(end)} was analysed, as requested."
        yield Notice(code="part_analysed", message=message)
