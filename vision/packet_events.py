"""Find when the picture changes from the sizes of its compressed packets alone, without decoding them."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# Large packets that are at most this many seconds apart belong to one event.
MAX_EVENT_GAP_S = 0.3
# Around a large change, an encoder spends some bits on refining the picture. Such packets are at least this many times
# smaller than the change itself, and do not extend its event.
REFINEMENT_RATIO = 8
# A cut makes a packet that is this many times as large as any other within the gap above, before it or after it.
MIN_SPIKE_RATIO = 1.3


class PacketEvent(NamedTuple):
    """A run of unusually large packets, which suggests a change on screen. Its times are in seconds."""

    start: float
    end: float
    peak: int
    """The bytes of its largest packet."""
    has_spike: bool
    """Without one, the packets rise and fall gradually, as they do for a gesture, a scroll or a fade."""


def find_events(packets: Sequence[tuple[float, int]]) -> list[PacketEvent]:
    """Return the events in one group of pictures, given the time and size of each of its packets.

    The first packet is the keyframe, which is always large and so is never an event.
    """
    keyframe = packets[0]
    keyframe_time = keyframe[0]
    threshold = _size_threshold(packets[1:])
    large_packets = [(time, size) for time, size in packets[1:] if size > threshold]

    runs: list[list[tuple[float, int]]] = []
    previous_time = 0.0
    for time, size in sorted([keyframe, *large_packets]):
        if not runs or time - previous_time > MAX_EVENT_GAP_S:
            runs.append([])
        runs[-1].append((time, size))
        previous_time = time

    spike_times = _find_spikes(packets[1:], threshold)
    events = []
    for run in runs:
        largest = max(size for _, size in run)
        times = [time for time, size in run if size * REFINEMENT_RATIO > largest and time != keyframe_time]
        if times:
            peak = max(size for time, size in run if time != keyframe_time)
            events.append(PacketEvent(times[0], times[-1], peak, has_spike=any(time in spike_times for time, _ in run)))
    return events


def _find_spikes(packets: Sequence[tuple[float, int]], threshold: float) -> set[float]:
    """Return the times of the packets above the threshold that are much larger than all their neighbours."""
    ordered = sorted(packets)
    spikes = set()
    for index, (time, size) in enumerate(ordered):
        if size > threshold:
            first, stop = (bisect_left(ordered, (time + gap, 0)) for gap in (-MAX_EVENT_GAP_S, MAX_EVENT_GAP_S))
            neighbours = ordered[first:index] + ordered[index + 1 : stop]
            if all(size >= MIN_SPIKE_RATIO * other_size for _, other_size in neighbours):
                spikes.add(time)
    return spikes


def _size_threshold(packets: Sequence[tuple[float, int]]) -> float:
    """Return the size in bytes above which a packet is much larger than is usual among these.

    The usual size is the lower quartile of the largest packet of each half second, since frame types of different
    sizes take turns.
    """
    largest_per_window: dict[float, int] = {}
    for time, size in packets:
        window = time // 0.5
        largest_per_window[window] = max(size, largest_per_window.get(window, 0))
    usual_size = np.percentile(list(largest_per_window.values()) or [0], 25)
    return float(2 * usual_size + 32)
