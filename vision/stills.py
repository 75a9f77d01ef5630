"""Decodes the pictures that a video shows at a few given times."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import av

from domain.media import Packet, main_video_stream, open_media, packet_time, read_packets
from domain.protocols import Progress
from domain.recording import Limits
from vision.decoding import split_into_gops
from vision.image_ops import Image
from vision.sampling import FrameConverter


def read_stills(
    media: Path, times: Sequence[float], limits: Limits, progress: Progress
) -> Iterator[tuple[float, Image]]:
    """Yield the times in order, each with the picture that is on screen then.

    The file is read from its start, because many recordings have no index to seek by. Only the groups of pictures
    that hold one of the times are decoded.
    """
    wanted = deque(sorted(set(times)))
    with open_media(media) as container:
        stream = main_video_stream(container)
        if stream is None or not wanted:
            return
        converter = FrameConverter(stream)
        shown = None
        for time, frame in _decode_around(stream, read_packets(container, stream), wanted, progress):
            while shown and wanted and wanted[0] < time:
                yield wanted.popleft(), converter.to_sample(shown, time).to_image()
            if not wanted:
                return
            if frame:
                limits.check_picture(frame.width, frame.height)
            shown = frame


def _decode_around(
    stream: av.VideoStream, packets: Iterator[Packet], wanted: deque[float], progress: Progress
) -> Iterator[tuple[float, av.VideoFrame | None]]:
    """Yield timed frames up to the first of the times that are still wanted. None marks where frames are left out."""
    end = wanted[-1]
    for gop, next_keyframe in split_into_gops(packets):
        progress(min(max(packet_time(gop[0]), 0) / (end + 1), 1))
        stop = packet_time(next_keyframe) if next_keyframe else float("inf")
        for packet in gop:
            if wanted[0] < stop:
                yield from _decode(stream, packet)
        if next_keyframe:
            yield from _decode(stream, None)
            stream.codec_context.flush_buffers()
            yield stop, None
    yield from _decode(stream, None)
    yield float("inf"), None


def _decode(stream: av.VideoStream, packet: Packet | None) -> Iterator[tuple[float, av.VideoFrame]]:
    with suppress(av.FFmpegError):  # The frames stage has already warned of damage.
        for frame in stream.codec_context.decode(packet):
            yield float((frame.pts or 0) * (stream.time_base or 0)), frame
