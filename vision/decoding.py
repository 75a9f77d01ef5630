"""A few pictures for each second, without decoding the stretches in which nothing happens.

A frame can only be decoded from the keyframe before it, but decoding may stop early and go on at the next one. It
does so once no outsized packet is left in between and the next keyframe shows that nothing was lost. A slide that is
shown briefly between two keyframes makes an outsized packet, so it is seen.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import av
import numpy as np

from domain.media import Packet, open_media, packet_time, packets, picture_stream
from domain.report import Span
from inference.runtime import cores
from vision.pictures import Sample, Sampler

_SLOT_S = 0.25  # One picture is taken in each. A typed command can scroll away this soon after its last key.
_SETTLE_S = 1.0  # Decoded after each keyframe and outsized packet: enough to tell a change from ongoing motion.
_WORTH_SKIPPING = 12  # Packets. Decoding the next keyframe ahead of its turn costs several.
_MOST_HELD_BYTES, _MOST_HELD_PACKETS = 48_000_000, 3600
_DENSE_FPS = 20  # From this rate on, the frames that no other refers to can be left out.


class Decoder:
    def __init__(self, path: Path, nothing_lost: Callable[[Sample, Sample], bool]) -> None:
        self._path, self._nothing_lost = path, nothing_lost
        self.damaged: list[Span] = []

    def samples(self) -> Iterator[Sample]:
        with open_media(self._path) as container, open_media(self._path) as twin:
            stream, scout = picture_stream(container), picture_stream(twin)
            if stream is None or scout is None:
                return
            self._codec, self._scout, self._sampler = stream.codec_context, scout.codec_context, Sampler(stream)
            self._codec.thread_type, self._codec.thread_count = "AUTO", min(cores(), 8)
            self._scout.thread_count = 1
            self._tick = float(stream.time_base or 0)
            self._held: tuple[av.VideoFrame, float] | None = None
            self._latest: Sample | None = None
            self._floor = 0.0
            for group, keyframe in _groups(packets(container, stream)):
                yield from self._group(group, keyframe)
            yield from self._drain()

    def _group(self, group: list[Packet], keyframe: Packet | None) -> Iterator[Sample]:
        times = sorted(map(packet_time, group))
        dense = len(group) > _DENSE_FPS * (times[-1] - times[0]) and all(b - a < 0.15 for a, b in pairwise(times))
        self._codec.skip_frame = "NONREF" if dense and len(group) > 1 else "DEFAULT"
        ask_at, ahead = _last_outsized(group) + _SETTLE_S, None
        for index, packet in enumerate(group):
            yield from self._decode(packet)
            if keyframe and self._latest and self._latest.time >= ask_at and len(group) - index > _WORTH_SKIPPING:
                ahead = ahead or self._look_ahead(keyframe)
                if ahead and self._nothing_lost(self._latest, ahead):
                    yield from self._drain()
                    self._codec.flush_buffers()
                    self._floor = ahead.time  # Frames shown before a keyframe may refer to those just skipped.
                    return
                ask_at = self._latest.time + _SETTLE_S if ahead else np.inf

    def _look_ahead(self, keyframe: Packet) -> Sample | None:
        try:
            frames = self._scout.decode(keyframe) + self._scout.decode(None)
        except av.FFmpegError:
            frames = []
        self._scout.flush_buffers()
        whole = frames and frames[0].key_frame and not frames[0].is_corrupt
        return self._sampler(frames[0], packet_time(keyframe)) if whole else None

    def _decode(self, packet: Packet | None) -> Iterator[Sample]:
        """Gives the last frame of each slot: with a variable frame rate, that is the one that stays on screen."""
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            if packet is not None:
                start = max(packet_time(packet), 0)
                self.damaged.append((start, start + (packet.duration or 0) * self._tick))
            return
        for frame in frames:
            time = max((frame.pts or 0) * self._tick, 0)
            if time < self._floor - 1e-3:
                continue
            if self._held:
                time = max(time, self._held[1])
                if time // _SLOT_S != self._held[1] // _SLOT_S:
                    yield self._release(self._held)
            self._held = (frame, time)

    def _drain(self) -> Iterator[Sample]:
        yield from self._decode(None)
        if self._held:
            yield self._release(self._held)

    def _release(self, held: tuple[av.VideoFrame, float]) -> Sample:
        self._latest, self._held = self._sampler(*held), None
        return self._latest


def _groups(stream: Iterator[Packet]) -> Iterator[tuple[list[Packet], Packet | None]]:
    """The packets from one keyframe up to the next, with that next one. An overlong group comes in parts, without."""
    group: list[Packet] = []
    size = 0
    for packet in stream:
        if group and (packet.is_keyframe or size > _MOST_HELD_BYTES or len(group) >= _MOST_HELD_PACKETS):
            yield group, packet if packet.is_keyframe else None
            group, size = [], 0
        group.append(packet)
        size += packet.size
    if group:
        yield group, None


def _last_outsized(group: list[Packet]) -> float:
    """The time of the last packet that is much larger than is usual here, or else of the keyframe.

    Usual is judged from the largest packet of each half second, since frames of different types take turns.
    """
    largest: dict[float, int] = {}
    for packet in group[1:]:
        half_second = packet_time(packet) // 0.5
        largest[half_second] = max(packet.size, largest.get(half_second, 0))
    limit = 2 * np.percentile([*largest.values()] or [0], 25) + 32
    return max(packet_time(packet) for packet in group if packet.size > limit or packet is group[0])
