"""The one way to open a media file and read its packets on the player's clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition, Stream

from domain.errors import BadInput

if TYPE_CHECKING:
    Packet = av.Packet[Any]
else:
    Packet = av.Packet  # Generic in the type stubs only.

# Containers that hold their own data. Playlists, concat lists and the like, which name other files, are not here.
_CONTAINERS = (
    "aac,ac3,aiff,amr,asf,au,avi,caf,dts,dv,eac3,flac,flv,gif,h264,hevc,ivf,m4v,matroska,mov,mp3,mpeg,mpegts,"
    "mpegvideo,mxf,nut,obu,ogg,rm,w64,wav,wtv,wv,yuv4mpegpipe"
)
# In broadcast formats a step of the timestamps beyond these is a splice, not a pause or a reordered frame.
_SPLICE_BACK_S = 2.0
_SPLICE_FORWARD_S = 10.0


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    # FFmpeg gets the open file and no protocol at all, so nothing in a name or in the content can open another.
    with path.open("rb") as file:
        try:
            container = av.open(
                file,
                "r",
                container_options={"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"},
                metadata_errors="replace",
            )
        except (av.FFmpegError, OSError) as error:
            raise _refusal(path) from error
        with container:
            yield container


def _refusal(path: Path) -> BadInput:
    with path.open("rb") as file:
        head = file.read(12)
    if head[4:8] == b"ftyp":
        return BadInput(
            "incomplete_file",
            "The file is incomplete: its index is missing, as when a recording or download was cut off. "
            "Copy or export it again.",
        )
    what = "a PDF document, not" if head.startswith(b"%PDF") else "not"
    return BadInput("unsupported_media", f"The file is {what} video, audio or captions (.vtt, .srt) in a known format.")


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    """The main moving picture. Cover art and thumbnails are not one."""
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [s for s in container.streams.video if s.codec_context is not None and not s.disposition & stills]
    return max(streams, key=lambda s: (bool(s.disposition & Disposition.default), s.width * s.height), default=None)


def sound_streams(container: InputContainer) -> list[av.AudioStream]:
    """Those that can be decoded, the default one first."""
    streams = [s for s in container.streams.audio if s.codec_context is not None]
    return sorted(streams, key=lambda s: not s.disposition & Disposition.default)


def _has_flag(container: InputContainer, flag: Flags) -> bool:
    return bool(container.format.flags & cast("int", flag.value))


def has_timestamps(container: InputContainer) -> bool:
    return not _has_flag(container, Flags.no_timestamps)


def packets(container: InputContainer, *streams: Stream) -> Iterator[Packet]:
    """The streams' packets, retimed so that the file starts at 0 and runs on across splices.

    Reading ends where the container becomes unreadable; probing compares that point with what the header promised.
    """
    origin = (container.start_time or 0) / av.time_base
    spliced = _has_flag(container, Flags.ts_discont)
    shifts: dict[int, int] = {}
    expected: dict[int, int] = {}
    try:
        for packet in container.demux(*streams):
            if not packet.size:
                continue
            index, tick = packet.stream.index, float(packet.time_base)
            shift = shifts.setdefault(index, -round(origin / tick))
            stamp = packet.dts if packet.dts is not None else packet.pts
            if stamp is None:
                stamp = expected.get(index, 0) - shift
            jump = stamp + shift - expected.get(index, stamp + shift)
            if spliced and not -_SPLICE_BACK_S < jump * tick < _SPLICE_FORWARD_S:
                shift = shifts[index] = shift - jump
            packet.pts = (stamp if packet.pts is None else packet.pts) + shift
            packet.dts = stamp + shift
            expected[index] = stamp + shift + (packet.duration or 0)
            yield packet
    except (av.FFmpegError, IndexError):  # PyAV raises IndexError for a stream that first appears mid-file.
        return


def packet_time(packet: Packet) -> float:
    return float((packet.pts or 0) * packet.time_base)
