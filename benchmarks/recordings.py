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
