"""Arithmetic on spans of time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Generic, TypeVar

from domain.report import Span, Timed

T = TypeVar("T", bound=Timed)

_INSTANT_S = 1e-3


def merge(spans: Iterable[Span], gap: float = 0) -> list[Span]:
    """Sort the spans, and join those that overlap or are at most `gap` seconds apart."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start - merged[-1][1] <= gap:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def subtract(spans: Iterable[Span], holes: Iterable[Span]) -> list[Span]:
    """Return the parts of `spans` that no hole covers."""
    merged_holes = merge((start, end) for start, end in holes if end > start)
    hole_ends = [end for _, end in merged_holes]
    remaining = []
    for start, end in merge(spans):
        index = bisect_right(hole_ends, start)
        while index < len(merged_holes) and merged_holes[index][0] < end:
            hole_start, hole_end = merged_holes[index]
            remaining.append((start, hole_start))
            start = hole_end
            index += 1
        remaining.append((start, end))
    return [(start, end) for start, end in remaining if end > start]


def total_length(spans: Iterable[Span]) -> float:
    """Return the sum of the spans' lengths in seconds."""
    return sum(end - start for start, end in spans)


def format_time(seconds: float) -> str:
    """Format a time as a player shows it, such as 1:05 or 1:02:05."""
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


class Timeline(Generic[T]):
    """Finds items by time with a binary search. The items must be sorted by start, and may overlap."""

    def __init__(self, items: Sequence[T]) -> None:
        self._items = items
        self._starts = [item.start for item in items]
        self._running_max_ends = list(accumulate((item.end for item in items), max))

    def overlapping(self, start: float, end: float) -> list[T]:
        """Return the items that overlap the span from `start` to `end`."""
        candidates = self._items[bisect_right(self._running_max_ends, start) : bisect_left(self._starts, end)]
        return [item for item in candidates if item.end > start]

    def longest_during(self, start: float, end: float) -> T | None:
        """Return the item that covers most of the span, such as the frame that a sentence is about.

        Of equal ones it is the latest, and for a span without length it is the item at that instant.
        """
        end = max(end, start + _INSTANT_S)
        latest_first = reversed(self.overlapping(start, end))
        return max(latest_first, key=lambda item: min(item.end, end) - max(item.start, start), default=None)

    def starting_between(self, start: float, end: float) -> Sequence[T]:
        """Return the items that start at or after `start`, and before `end`."""
        return self._items[bisect_left(self._starts, start) : bisect_left(self._starts, end)]
