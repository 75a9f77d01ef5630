"""How right the chapters and notes are."""

import re
import tomllib
from pathlib import Path
from statistics import mean

from rouge_score.rouge_scorer import RougeScorer

from benchmarks import recordings
from benchmarks.commands import ROOT, Json, print_table
from benchmarks.scoring import means, scored

_ROUGES = ("rouge1", "rouge2", "rougeL")


def chapters(data: Path) -> None:
    patterns = {"physics": "physics/*.vtt", "meetings": "meetings/*.vtt", "scripted": "scripted/*.mp4"}
    sets = {name: scored(data, data.glob(f"data/{pattern}")).values() for name, pattern in patterns.items()}
    print_table("Chapters", {name: means((s for *_, s in own), "chapter_f1", "cited") for name, own in sets.items()})


def notes(data: Path) -> None:
    wanted = tomllib.loads((ROOT / "benchmarks/points.toml").read_text())
    files = [*recordings.decks(data).glob("*.mp4"), *data.glob("data/meetings/*.vtt"), *data.glob("data/videos/*.webm")]
    rows = {}
    for name, (report, _, scores) in scored(data, (file for file in files if file.stem in wanted)).items():
        texts = [report["summary"], *(t["summary"] for t in report["topics"]), *(i["text"] for i in report["insights"])]
        found = [
            any(all(re.search(need, t, re.I) for need in p["needs"]) for t in texts) for p in wanted[name]["points"]
        ]
        share = len(" ".join(texts).split()) / len(_spoken(report))
        rows[name] = {"points found": float(mean(found)), "share of words": f"{share:.3f}"} | means([scores], "cited")
    print_table("Notes", rows)

    scorer = RougeScorer(_ROUGES, use_stemmer=True)
    meetings = list(scored(data, data.glob("data/meetings/*.vtt")).values())[1::2]  # The others were used for tuning.
    writers = {
        "Showtell": lambda report: report["summary"],
        "Opening words, equally many": lambda report: " ".join(_spoken(report)[: len(report["summary"].split())]),
    }
    rouges = {
        name: [scorer.score(truth["summary"], write(report)) for report, truth, _ in meetings]
        for name, write in writers.items()
    }
    table = {name: {r: f"{mean(s[r].fmeasure for s in own):.3f}" for r in _ROUGES} for name, own in rouges.items()}
    print_table("Meeting summaries, reported half", table)


def _spoken(report: Json) -> list[str]:
    return [word for segment in report["transcript"] for word in segment["text"].split()]
