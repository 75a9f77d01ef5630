"""Small real recordings, made with PyAV from drawn slides and the sample's speech."""

from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageDraw, ImageFont

SAMPLE = Path(__file__).parents[2] / "app/samples/pork-slow.mp4"
RATE = 16000


class Utterance(NamedTuple):
    start: float
    end: float
    word: str
    """A word in it that every Whisper model gets right."""


RUB = Utterance(23.2, 27.4, "sugar")
FIRE = Utterance(51.3, 59.8, "temperature")
GLAZE = Utterance(67.5, 73.6, "honey")
SLICE = Utterance(89.6, 96.6, "sandwich")


@cache
def sample_sound():
    with av.open(str(SAMPLE)) as container:
        resampler = av.AudioResampler("flt", "mono", RATE)
        return np.concatenate(
            [part.to_ndarray()[0] for frame in container.decode(audio=0) for part in resampler.resample(frame)]
        )


def soundtrack(duration, placed):
    """Return silence with utterances of the sample in it. `placed` maps each start time to an utterance."""
    sound = np.zeros(round(duration * RATE), np.float32)
    for time, utterance in placed.items():
        part = sample_sound()[round(utterance.start * RATE) : round(utterance.end * RATE)]
        sound[round(time * RATE) :][: len(part)] = part
    return sound


def canvas(size=(640, 360), paper="white"):
    picture = Image.new("RGB", size, paper)
    return picture, ImageDraw.Draw(picture)


def write(pen, at, text, size=22, ink="#222", **style):
    pen.text(at, text, ink, ImageFont.load_default(size), **style)


@cache
def slide(title, *lines, size=(640, 360)):
    picture, pen = canvas(size)
    write(pen, (40, 24), title, 34, "#134f8c")
    for row, line in enumerate(lines):
        write(pen, (40, 100 + 44 * row), line)
    return picture


def showing(schedule):
    """Return the `picture` argument of write_clip for a schedule that maps start times to images."""
    return lambda time: schedule[max(start for start in schedule if start <= time + 1e-6)]


def write_clip(
    path,
    duration,
    picture=None,
    *tracks,
    fps=5,
    times=None,
    codec="libx264",
    pixels="yuv420p",
    keyframes=10,
    sound_codec="aac",
    sound_times=lambda time: time,
    start=0,
    rotation=0,
    coding=None,
    form=None,
    options=None,
):
    """Encode a recording and return its path.

    `picture` maps a time to an image, and is None for no video. A track is mono samples, or has a row for each channel.
    `sound_times` maps the time of an audio packet to a new time, or to None to drop it. `coding` holds the video
    encoder's options, and `form` and `options` are the container's format and options.
    """
    with av.open(str(path), "w", format=form, options=options or {}) as container:
        video = picture and container.add_stream(
            codec, Fraction(fps), options=_FAST_ENCODER_OPTIONS.get(codec, {}) | (coding or {})
        )
        if video:
            (video.width, video.height), video.pix_fmt = picture(0).size, pixels
            video.gop_size, video.codec_context.time_base = keyframes, Fraction(1, fps)
            if rotation:
                video.set_display_rotation(rotation)
        tracks = [np.atleast_2d(track) for track in tracks]
        sounds = [container.add_stream(sound_codec, RATE, layout=("mono", "stereo")[len(t) - 1]) for t in tracks]
        packets = []
        if video:
            reformatter, last_image = VideoReformatter(), None
            for time in times or np.arange(0, duration, 1 / fps):
                image = picture(time)
                if image is not last_image:  # Converting takes about as long as encoding, so a still is converted once.
                    frame, last_image = reformatter.reformat(av.VideoFrame.from_image(image), format=pixels), image
                frame.pts, frame.time_base = round((start + time) * fps), Fraction(1, fps)
                packets += video.encode(frame)
            packets += video.encode(None)
            for packet in packets:
                packet.duration = round(1 / fps / packet.time_base)
        for stream, track in zip(sounds, tracks, strict=True):
            packets += _encode_audio(
                stream, track, lambda time: None if (at := sound_times(time)) is None else start + at
            )
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return Path(path)


_FAST_ENCODER_OPTIONS = {
    "libx264": {"preset": "veryfast"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"},
    "libvpx": {"deadline": "realtime", "b": "500k"},
    "libsvtav1": {"preset": "12"},
}


def _encode_audio(stream, track, retime):
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(track), "fltp", stream.layout.name)
    frame.sample_rate, frame.pts = RATE, 0
    blocks = av.AudioResampler("fltp", stream.layout.name, RATE, frame_size=1024)
    for block in [*blocks.resample(frame), *blocks.resample(None), None]:
        for packet in stream.encode(block):
            if (time := retime(float(packet.pts * packet.time_base))) is not None:
                packet.pts = packet.dts = round(time / packet.time_base)
                yield packet


def write_talk(path, sound=True, picture=True):
    """Write two slides in 15 s. The second says 225 degrees where the speaker says 250."""
    slides = {0: slide("The rub", "Brown sugar: 2 tbsp"), 5: slide("Fire and smoke", "Grill temperature: 225 °F")}
    tracks = [soundtrack(15, {0.4: RUB, 5.6: FIRE})] if sound else []
    return write_clip(path, 15, showing(slides) if picture else None, *tracks)


def write_long_talk(path):
    """Write ten utterances so far apart that each has its own window, which makes more than one saved piece."""
    sound = soundtrack(220, {2 + 22 * number: (RUB, GLAZE)[number % 2] for number in range(10)})
    return write_clip(path, 220, showing({0: slide("The rub"), 100: slide("The glaze")}), sound, fps=1)


def other_voice(sound, speed=0.74):
    """Play speech more slowly, which makes it another person's voice."""
    return np.interp(np.arange(0, len(sound), speed), np.arange(len(sound)), sound).astype(np.float32)


def dialogue():
    """Return the two sides of a talk of 42 s. The first speaks until 10 s and from 23 to 31 s."""
    second = other_voice(soundtrack(32, {8.4: GLAZE, 23.6: SLICE}))
    return soundtrack(42, {1: FIRE, 23: RUB, 27.6: Utterance(27.4, 30.4, "")}), second[: 42 * RATE]


def call_picture(names, active=None, border=(35, 217, 89), size=(1280, 720)):
    """Draw a video call with a tile for each name, in two columns, and a border around the active one."""
    picture, pen = canvas(size, "#1a1a1a")
    columns, rows = min(len(names), 2), (len(names) + 1) // 2
    width, height = size[0] // columns, size[1] // rows
    for index, name in enumerate(names):
        left, top = index % 2 * width + 4, index // 2 * height + 4
        right, bottom = left + width - 9, top + height - 9
        pen.rectangle((left, top, right, bottom), ("#55606e", "#7a6a58", "#3f6b8c", "#8c8c8c")[index])
        pen.ellipse((left + width // 2 - 60, top + 60, left + width // 2 + 60, top + 200), "#d9b08c")
        pen.rectangle((left + 6, bottom - 34, left + 24 + 10 * len(name), bottom - 6), "#202020")
        write(pen, (left + 14, bottom - 31), name, 18, "white")
        if name == active:
            pen.rectangle((left, top, right, bottom), outline=border, width=4)
    return picture
