"""Recordings that are rendered from the data folder, once. Needs ffmpeg, pdftoppm and the DejaVu fonts."""

import json
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.commands import PEERS, WORK, run


def lectures(data: Path, folder: str, scripts: Iterable[Path], *options: object) -> Path:
    for script in scripts:
        video = _place(folder, f"{script.stem}.mp4")
        if not video.with_suffix(".truth.json").exists():
            run([PEERS / "python", data / "tools/make_lecture.py", script, video, *options])
            if "language" in tomllib.loads(script.read_text()):  # The voices speak only English.
                _write_captions(video)
    return WORK / folder


def _write_captions(video: Path) -> None:
    def stamp(seconds: float) -> str:
        return f"{seconds // 60:02.0f}:{seconds % 60:06.3f}"

    cues = json.loads(video.with_suffix(".truth.json").read_text())["transcript"]
    blocks = (f"{stamp(cue['start'])} --> {stamp(cue['end'])}\n{cue['text']}\n" for cue in cues)
    video.with_suffix(".vtt").write_text("\n".join(["WEBVTT\n", *blocks]))


# How a filmed person of 10 s is made to last. The first jumps at each repeat, and the second rests between gestures.
PRESENTERS = {
    "presenter": "null",
    "gestures": "setpts=9*PTS,framerate=30,rotate='0.12*pow(sin(t*0.9),8)*sin(t*5)':c=white",
}


def with_presenter(data: Path, name: str) -> Path:
    """A lecture as a camera films it: a large presenter walks before the slides, and a keyframe comes every 8 s."""
    video = _place("speed", f"{name}.mp4")
    if not video.exists():
        slides = data / "data/scripted/postgres.mp4"
        person = data / "data/videos/talking_head_en.mp4"
        scene = (
            f"[1:v]crop=ih*0.7:ih,scale=-2:800,{PRESENTERS[name]}[person];"
            "[0:v][person]overlay=W-w-60*(1+sin(t/3)):H-h:shortest=1[filmed]"
        )
        inputs = ["-i", slides, "-stream_loop", -1, "-i", person, "-filter_complex", scene]
        outputs = ["-map", "[filmed]", "-map", "0:a", "-c:a", "copy"]
        encoding = ["-preset", "veryfast", "-crf", 23, "-g", 240, "-sc_threshold", 0]
        run(["ffmpeg", "-v", "error", *inputs, *outputs, *encoding, video])
        video.with_suffix(".truth.json").write_bytes(slides.with_suffix(".truth.json").read_bytes())
    return video


def decks(data: Path) -> Path:
    for deck in sorted(data.glob("data/decks/*.pdf")):
        video = _place("decks", f"{deck.stem}.mp4")
        if not video.with_suffix(".truth.json").exists():
            run([PEERS / "python", data / "tools/make_deck_video.py", deck, video])
    return WORK / "decks"


def joined(files: Sequence[Path], folder: str, name: str, *options: object) -> Path:
    whole = _place(folder, name)
    if not whole.exists():
        whole.with_suffix(".txt").write_text("".join(f"file '{file}'\n" for file in files))
        run(["ffmpeg", "-v", "error", "-f", "concat", "-safe", 0, "-i", whole.with_suffix(".txt"), *options, whole])
    return whole


def _place(folder: str, name: str) -> Path:
    (WORK / folder).mkdir(parents=True, exist_ok=True)
    return WORK / folder / name
