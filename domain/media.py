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
from domain.report import Span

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
# A step of all clocks is a hole if bytes were passed over with it: so many, and such a share of that time's worth.
_HOLE_S, _HOLE_BYTES, _HOLE_SHARE = 0.5, 2048, 0.05
_SEARCHED_BYTES = 65536  # After so many without a packet, the MPEG-TS demuxer asks to be called again.
_MOST_ERRORS = 64  # Other failures in a row.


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


def packets(container: InputContainer, *streams: Stream, lost: list[Span] | None = None) -> Iterator[Packet]:
    """The streams' packets, retimed so that the file starts at 0 and runs on across splices.

    The spans whose packets the demuxer could not find are added to `lost`. Reading ends where the container stays
    unreadable; probing compares that point with what the header promised.
    """
    origin = (container.start_time or 0) / av.time_base
    spliced = _has_flag(container, Flags.ts_discont)
    wanted = {stream.index for stream in streams or container.streams}
    timed = {stream.index for stream in (*container.streams.video, *container.streams.audio)}
    # Only the other streams tell a hole from a pause in one. MP4 has no holes: its index yields every packet.
    indexed = container.format.name.startswith("mov")
    shifts: dict[int, int] = {}
    expected: dict[int, int] = {}
    reading = _Reading()
    for packet in _demuxed(container, streams if indexed else ()):
        index, tick = packet.stream_index, float(packet.time_base)
        shift = shifts.setdefault(index, -round(origin / tick))
        stamp = packet.dts if packet.dts is not None else packet.pts
        if stamp is None:
            stamp = expected.get(index, 0) - shift
        jump, time = stamp + shift - expected.get(index, stamp + shift), (stamp + shift) * tick
        reading.take(packet)
        if not indexed and index in timed and jump * tick > _HOLE_S and reading.lost_up_to(time):
            if lost is not None:
                lost.append((reading.time, time))
        elif spliced and _is_splice(jump * tick, time - reading.time):
            shift = shifts[index] = shift - jump
        expected[index] = stamp + shift + (packet.duration or 0)
        if index in timed:
            reading.reach((stamp + shift) * tick)
        if index in wanted:
            packet.pts = (stamp if packet.pts is None else packet.pts) + shift
            packet.dts = stamp + shift
            yield packet


def _is_splice(step: float, ahead_of_others: float) -> bool:
    return step <= -_SPLICE_BACK_S or min(step, abs(ahead_of_others)) >= _SPLICE_FORWARD_S


class _Reading:
    """How far all streams together have got, in time and in the file."""

    def __init__(self) -> None:
        self.time = 0.0
        self._position = self._delivered = self._passed_over = self._framing = 0

    def take(self, packet: Packet) -> None:
        position, size = max(packet.pos or 0, self._position), packet.size
        self._passed_over += max(position - self._position - self._framing, 0)
        self._position, self._framing = position + size, size // 8
        self._delivered += size

    def reach(self, time: float) -> None:
        self.time, self._passed_over = max(time, self.time), 0

    def lost_up_to(self, time: float) -> bool:
        step, rate = time - self.time, self._delivered / max(self.time, 1)
        return step > _HOLE_S and self._passed_over > max(_HOLE_BYTES, _HOLE_SHARE * rate * step)


def _demuxed(container: InputContainer, streams: tuple[Stream, ...]) -> Iterator[Packet]:
    """Goes on after an error, since demuxers find their way back into a damaged file."""
    searches, errors = (container.size or 0) // _SEARCHED_BYTES + _MOST_ERRORS, 0
    while searches > 0 and errors < _MOST_ERRORS:
        try:
            for packet in container.demux(*streams):
                if packet.size:
                    errors = 0
                    yield packet
        except BlockingIOError:
            searches -= 1
        except av.FFmpegError:
            errors += 1
        except IndexError:  # PyAV raises it at the end, for a stream that first appeared mid-file.
            return
        else:
            return


def packet_time(packet: Packet) -> float:
    return float((packet.pts or 0) * packet.time_base)
