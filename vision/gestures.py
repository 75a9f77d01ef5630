"""Learns which packet events are only a presenter's gestures, so that they need not be decoded.

A gesture makes packets as large as a new slide does, but they rise and fall gradually. So do those of a fade or a
scroll. Gradual events are therefore passed over only after several were decoded and changed nothing outside the places
that keep moving, with none in between that did.
"""

from collections import deque
from collections.abc import Callable

from vision.edge_diff import ContentChange
from vision.image_ops import diff_mask
from vision.motion import WARM_UP_S
from vision.packet_events import PacketEvent
from vision.sampling import Sample

# Gradual events count as gestures after this many have proved to be gestures,
PROOFS_AT_START = 3
# or after this many if one has taken something off the screen.
PROOFS_AFTER_CHANGE = 30
# An event is still decoded if its largest packet is more than this many times that of any recent proven gesture.
MAX_PEAK_RATIO = 1.25
RECENT_GESTURES = 10
# A gesture leaves more than this fraction of the pixels changed, which the mouse pointer does not.
MIN_GESTURE_AREA = 0.002
# An event is judged by the samples on its two sides, if each is at most this many seconds from it.
MAX_SAMPLE_DISTANCE_S = 0.6


class GestureFilter:
    def __init__(self, compare: Callable[[Sample, Sample], ContentChange]) -> None:
        self._compare = compare
        self._proofs_needed = PROOFS_AT_START
        self._peaks: deque[int] = deque(maxlen=RECENT_GESTURES)
        self._watched: deque[PacketEvent] = deque()
        self._before: Sample | None = None

    def without_gestures(self, events: list[PacketEvent]) -> list[PacketEvent]:
        """Return those of the next GOP's events that may be changes on screen."""
        self._watched.extend(event for event in events if not event.has_spike)
        max_peak = 0 if self._proofs_needed else MAX_PEAK_RATIO * max(self._peaks)
        return [event for event in events if event.has_spike or event.peak > max_peak]

    def observe(self, sample: Sample) -> None:
        """Take a decoded sample, and judge each gradual event that has ended before it."""
        while self._watched and self._watched[0].end < sample.time:
            event = self._watched.popleft()
            before = self._before
            is_near = sample.time - event.end <= MAX_SAMPLE_DISTANCE_S
            if before and is_near and 0 < event.start - before.time <= MAX_SAMPLE_DISTANCE_S:
                self._judge(event, before, sample)
        if not self._watched or sample.time < self._watched[0].start:
            self._before = sample

    def _judge(self, event: PacketEvent, before: Sample, after: Sample) -> None:
        change = self._compare(before, after)
        if change is ContentChange.REMOVED and event.start > WARM_UP_S:
            self._proofs_needed = PROOFS_AFTER_CHANGE
        elif change is ContentChange.ADDED:
            self._proofs_needed = max(self._proofs_needed, PROOFS_AT_START)
        elif change is ContentChange.NONE and diff_mask(before.grey, after.grey).mean() > MIN_GESTURE_AREA:
            self._proofs_needed = max(self._proofs_needed - 1, 0)
            self._peaks.append(event.peak)
