"""Decode a few frames for each second, and skip the stretches in which nothing happens.

A frame can only be decoded from the keyframe before it, but decoding may stop early and resume at the next keyframe.
The packets from one keyframe up to the next are a group of pictures (GOP). A change on screen makes an unusually large
packet, called an event, so a slide that is shown briefly between two keyframes is still found. But next to a noisy
webcam, a pen stroke or a typed letter makes no event. Events are therefore trusted only as far as the pictures confirm
them:

- At first, decoding goes past the last event, and on until the next keyframe shows that skipping would lose nothing.
- Once stretches without events have proved to hold no change, decoding stops after the last event but one. What the
  last event brought is visible in the next keyframe.

The events that `gestures.py` has learnt to be a presenter's movements do not count.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import av

from domain.media import Packet, main_video_stream, open_media, packet_time
from domain.recording import DEFAULT_LIMITS, Limits
from domain.report import Span
from domain.time_range import WHOLE_RECORDING, TimeRange
from inference.runtime import thread_count
from vision.edge_diff import ContentChange
from vision.gestures import GestureFilter
from vision.motion import WARM_UP_S
from vision.packet_events import PacketEvent, find_events
from vision.sampling import FrameConverter, Sample, measure_change
from vision.seeking import read_video_packets

# One sample is taken in each interval of this many seconds. A typed command can scroll away this soon after its last
# key.
SAMPLE_INTERVAL_S = 0.25
# While events are not trusted, this many seconds are decoded after a keyframe or an event. That is enough to tell a
# change from ongoing motion.
SETTLE_TIME_S = 1.0
# Skipping pays only for more packets than this, since decoding the next keyframe ahead of its turn costs several.
MIN_PACKETS_TO_SKIP = 12
# A GOP is handled in parts once this many bytes of it are in memory.
MAX_BUFFERED_BYTES = 48_000_000
# A GOP is handled in parts once this many packets of it are in memory.
MAX_BUFFERED_PACKETS = 3600
# Above this frame rate, the frames that no other frame refers to are not decoded.
HIGH_FRAME_RATE = 20
# Events are trusted after this many stretches in a row had neither an event nor a change.
CONFIRMATIONS_AT_START = 2
# This many such stretches are needed after a change was found that had made no event.
CONFIRMATIONS_AFTER_MISS = 30
# Events are trusted only in a GOP of at least this many packets. In a shorter one, a slide change too often falls
# exactly on the keyframe.
MIN_TRUSTED_GOP = 48


class _TimedFrame(NamedTuple):
    frame: av.VideoFrame
    time: float
    changed_at: float
    """This is the time of the largest change from one frame to the next in the sample interval so far."""
    change: float


class SparseDecoder:
    """Decodes as little of a video as is needed to see every change on screen.

    `compare` says what changed between an earlier and a later sample. The spans that could not be decoded are collected
    in `damaged`. All samples lie in `time_range`, and the first shows what is on screen at its start.
    """

    def __init__(
        self,
        path: Path,
        compare: Callable[[Sample, Sample], ContentChange],
        limits: Limits = DEFAULT_LIMITS,
        time_range: TimeRange = WHOLE_RECORDING,
    ) -> None:
        self.damaged: list[Span] = []
        self._path = path
        self._compare = compare
        self._gestures = GestureFilter(compare)
        self._limits = limits
        self._time_range = time_range
        self._pending: _TimedFrame | None = None  # The newest frame of the current sample interval.
        self._last_frame: av.VideoFrame | None = None
        self._last_sample: Sample | None = None
        self._next_keyframe: Sample | None = None
        self._resume_time = 0.0
        self._confirmations_needed = CONFIRMATIONS_AT_START
        self._longest_gop = 0

    def samples(self) -> Iterator[Sample]:
        """Yield the samples in order of time. A file without a picture yields none."""
        # The file is opened twice to get a second codec, which decodes keyframes ahead of the first.
        with open_media(self._path) as container, open_media(self._path) as lookahead_container:
            stream = main_video_stream(container)
            lookahead_stream = main_video_stream(lookahead_container)
            if stream is None or lookahead_stream is None:
                return
            self._codec = stream.codec_context
            self._lookahead_codec = lookahead_stream.codec_context
            self._converter = FrameConverter(stream)
            self._codec.thread_type = "AUTO"
            self._codec.thread_count = min(thread_count(), 8)
            self._lookahead_codec.thread_count = 1
            self._time_base = float(stream.time_base or 0)
            packets = read_video_packets(self._path, container, stream, self._time_range)
            for gop, next_keyframe_packet in split_into_gops(packets):
                yield from self._decode_gop(gop, next_keyframe_packet)
            yield from self._drain()

    def _decode_gop(self, gop: list[Packet], next_keyframe_packet: Packet | None) -> Iterator[Sample]:
        self._codec.skip_frame = "NONREF" if _has_high_frame_rate(gop) else "DEFAULT"
        all_events = find_events([(packet_time(packet), packet.size) for packet in gop])
        events = self._gestures.without_gestures(all_events)
        # An encoder that ends a GOP early does so because the picture changes there.
        is_full_length = len(gop) >= self._longest_gop
        self._longest_gop = max(len(gop), self._longest_gop)

        keyframe = self._next_keyframe
        self._next_keyframe = None
        if next_keyframe_packet and len(gop) > MIN_PACKETS_TO_SKIP:
            self._next_keyframe = self._peek_keyframe(next_keyframe_packet)
        next_keyframe = self._next_keyframe

        trusts_events = self._confirmations_needed == 0 and len(gop) >= MIN_TRUSTED_GOP
        # Beside a presenter, a second after each keyframe is decoded anyway, to follow where the picture moves.
        if trusts_events and keyframe and next_keyframe and events == all_events:
            expects_change = bool(events) or not is_full_length
            if (
                expects_change
                or self._check_quiet_stretch(keyframe, next_keyframe, is_full_length) is ContentChange.NONE
            ):
                yield from self._decode_events_only(gop, events, keyframe, next_keyframe, is_full_length)
                return
        yield from self._decode_until_stable(gop, events, is_full_length)

    def _decode_until_stable(
        self, gop: list[Packet], events: list[PacketEvent], is_full_length: bool
    ) -> Iterator[Sample]:
        """Decode past the last event, and on until the next keyframe shows all that the current picture does."""
        quiet_from = events[-1].end if events else packet_time(gop[0])
        check_at = quiet_from + SETTLE_TIME_S
        for index, packet in enumerate(gop):
            yield from self._decode_packet(packet)
            is_worth_skipping = len(gop) - index > MIN_PACKETS_TO_SKIP
            if self._next_keyframe and self._last_sample and self._last_sample.time >= check_at and is_worth_skipping:
                change = self._check_quiet_stretch(self._last_sample, self._next_keyframe, is_full_length)
                if change in (ContentChange.NONE, ContentChange.ADDED):
                    yield from self._skip_to(self._next_keyframe)
                    return
                check_at = self._last_sample.time + SETTLE_TIME_S

    def _decode_events_only(
        self,
        gop: list[Packet],
        events: list[PacketEvent],
        keyframe: Sample,
        next_keyframe: Sample,
        is_full_length: bool,
    ) -> Iterator[Sample]:
        """Decode only as far as the events reach. If the last one is instant, the next keyframe stands in for it."""
        skipped_event = None
        if events and is_full_length and events[-1].end - events[-1].start < SAMPLE_INTERVAL_S:
            skipped_event = events[-1]
            events = events[:-1]
        if events:
            until = events[-1].end + SAMPLE_INTERVAL_S
            last_index = max(index for index, packet in enumerate(gop) if packet_time(packet) <= until)
            for packet in gop[: last_index + 1]:
                yield from self._decode_packet(packet)
            yield from self._skip_to(next_keyframe)
        else:
            yield from self._skip_to(next_keyframe)
            self._last_sample = keyframe
            yield keyframe
        if skipped_event and self._last_sample:
            time = max(skipped_event.start, self._last_sample.time)
            yield replace(next_keyframe, time=time, changed_at=time)

    def _check_quiet_stretch(self, start: Sample, end: Sample, is_full_length: bool) -> ContentChange:
        """Compare the two ends of a stretch without events, and update how far events are trusted."""
        change = self._compare(start, end)
        if change is ContentChange.NONE:
            self._confirmations_needed = max(self._confirmations_needed - 1, 0)
        elif is_full_length and change is not ContentChange.AMBIGUOUS and start.time > WARM_UP_S:
            self._confirmations_needed = CONFIRMATIONS_AFTER_MISS
        return change

    def _skip_to(self, keyframe: Sample) -> Iterator[Sample]:
        """Yield what is still in the codec, and reset it so that decoding can resume at the keyframe."""
        yield from self._drain()
        self._codec.flush_buffers()
        # Frames that are shown before a keyframe may refer to those just skipped, so they are dropped.
        self._resume_time = keyframe.time

    def _peek_keyframe(self, packet: Packet) -> Sample | None:
        """Decode a keyframe ahead of its turn. Return None if it does not give a whole picture."""
        try:
            frames = self._lookahead_codec.decode(packet) + self._lookahead_codec.decode(None)
        except av.FFmpegError:
            frames = []
        self._lookahead_codec.flush_buffers()
        if not frames or not frames[0].key_frame or frames[0].is_corrupt:
            return None
        return self._converter.to_sample(frames[0], packet_time(packet))

    def _decode_packet(self, packet: Packet | None) -> Iterator[Sample]:
        """Decode a packet, and yield the last frame of each sample interval that has ended.

        With a variable frame rate, the last frame is the one that stays on screen.
        """
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            if packet is not None:
                start = max(packet_time(packet), 0)
                self.damaged.append((start, start + (packet.duration or 0) * self._time_base))
            return
        for frame in frames:
            self._limits.check_picture(frame.width, frame.height)  # The size may change after the header.
            time = max((frame.pts or 0) * self._time_base, 0)
            if time < self._resume_time - 1e-3 or time >= self._time_range.end:
                continue
            # The frames before the range fall into its first interval, where each replaces the one before it.
            time = max(time, self._time_range.start)
            if self._pending:
                time = max(time, self._pending.time)
                if time // SAMPLE_INTERVAL_S != self._pending.time // SAMPLE_INTERVAL_S:
                    yield self._emit(self._pending)
            change = measure_change(self._last_frame, frame)
            self._last_frame = frame
            if self._pending and change <= self._pending.change:
                self._pending = self._pending._replace(frame=frame, time=time)
            else:
                self._pending = _TimedFrame(frame, time, changed_at=time, change=change)

    def _drain(self) -> Iterator[Sample]:
        yield from self._decode_packet(None)
        if self._pending:
            yield self._emit(self._pending)

    def _emit(self, pending: _TimedFrame) -> Sample:
        self._last_sample = self._converter.to_sample(pending.frame, pending.time, pending.changed_at)
        self._pending = None
        self._gestures.observe(self._last_sample)
        return self._last_sample


def _has_high_frame_rate(gop: list[Packet]) -> bool:
    """Return whether the frames come so fast, and so evenly, that some can be left out."""
    times = sorted(map(packet_time, gop))
    is_fast = len(gop) > HIGH_FRAME_RATE * (times[-1] - times[0])
    return len(gop) > 1 and is_fast and all(later - earlier < 0.15 for earlier, later in pairwise(times))


def split_into_gops(stream: Iterator[Packet]) -> Iterator[tuple[list[Packet], Packet | None]]:
    """Yield the packets of each GOP together with the keyframe that follows them.

    An overlong GOP comes in parts. Where no keyframe follows, None takes its place.
    """
    gop: list[Packet] = []
    size = 0
    for packet in stream:
        if gop and (packet.is_keyframe or size > MAX_BUFFERED_BYTES or len(gop) >= MAX_BUFFERED_PACKETS):
            next_keyframe = packet if packet.is_keyframe else None
            yield gop, next_keyframe
            gop = []
            size = 0
        gop.append(packet)
        size += packet.size
    if gop:
        yield gop, None
