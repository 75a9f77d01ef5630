"""Measures the reports: make bench-quality. ONLY='chapters written' chooses among the parts named at the end."""

import sys
from pathlib import Path

from benchmarks import recordings
from benchmarks.agents import chapters, notes
from benchmarks.commands import print_table
from benchmarks.correlations import correlations, real_correlations
from benchmarks.guides import guides
from benchmarks.scoring import means, scored
from benchmarks.speakers import speakers
from benchmarks.transcription import speech, transcription
from benchmarks.written_notes import written

_RENDERINGS = {"dark": ["--dark"], "p480": ["--height", 480], "webcam": ["--webcam"]}


def talks(data: Path) -> None:
    scripts = sorted(data.glob("data/scripted/*.toml"))
    folders = {"scripted": data / "data/scripted"}
    folders |= {name: recordings.lectures(data, name, scripts, *options) for name, options in _RENDERINGS.items()}
    scores = {name: [s for *_, s in scored(data, folder.glob("*.mp4")).values()] for name, folder in folders.items()}
    print_table("Talks", {name: means(s, "slide_f1", "screen_lines", "terms_heard") for name, s in scores.items()})


def decks(data: Path) -> None:
    rows = {}
    for name, (report, _, scores) in scored(data, recordings.decks(data).glob("*.mp4")).items():
        tables = sum(len(frame["tables"]) for frame in report["frames"] if not frame["repeat_of"])
        rows[name] = {"slide_f1": scores["slide_f1"], "frames": len(report["frames"]), "tables": tables}
    print_table("Decks", rows)


if __name__ == "__main__":
    every_part = [talks, decks, speech, speakers, transcription, chapters]
    every_part += [correlations, real_correlations, notes, written, guides]
    parts = {part.__name__: part for part in every_part}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]).resolve())
