"""The part of a recording that the options `start` and `end` select."""

import math
import re
from typing import NamedTuple

from domain.errors import BadInput
from domain.report import Span, Topic
from domain.spans import format_time

# A shorter part holds hardly a word.
MIN_LENGTH_S = 1.0
# The topics with these ids stand for the time before and after the part, which was not analysed.
BEFORE_ID = "before"
AFTER_ID = "after"

_TIME = re.compile(r"\d{1,9}(:[0-5]\d){0,2}(\.\d+)?", re.ASCII)


class TimeRange(NamedTuple):
    """A part of a recording, in seconds on the whole recording's clock. The default is all of it."""

    start: float = 0
    end: float = math.inf

    def within(self, duration: float) -> Span:
        """Return the span that the range covers in a recording of this duration."""
        return min(self.start, duration), min(self.end, duration)

    def check(self, duration: float | None = None) -> None:
        """Raise BadInput if the range selects next to nothing. An end after the recording's own is allowed."""
        start = format_time(self.start)
        if round(self.end - self.start, 3) < MIN_LENGTH_S:
            message = f"The end ({format_time(self.end)}) must be at least a second after the start ({start})."
            raise BadInput("invalid_time_range", message)
        if self.start and duration is not None and duration - self.start < MIN_LENGTH_S:
            message = f"The start ({start}) leaves nothing to analyse: the recording ends at {format_time(duration)}."
            raise BadInput("invalid_time_range", message)


WHOLE_RECORDING = TimeRange()


def parse_time(value: object) -> object:
    """Convert a text such as `65`, `1:05` or `1:02:05` to seconds. Other values are returned as they are."""
    if not isinstance(value, str | bool):
        return value
    text = str(value).strip()
    if not _TIME.fullmatch(text):
        raise ValueError("Give seconds, or a time such as 1:05 or 1:02:05")
    return sum(float(field) * 60**power for power, field in enumerate(reversed(text.split(":"))))


def is_analysed(topic: Topic) -> bool:
    """Return whether a topic is a real chapter, and does not merely fill the time outside the analysed part."""
    return topic.id not in (BEFORE_ID, AFTER_ID)
