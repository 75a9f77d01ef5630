"""How well the screen is compared with the speaker: on scripts with planted differences, and on real recordings."""

import runpy
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks import recordings
from benchmarks.commands import ROOT, Json, Run, analyze, print_table, transcribe
from benchmarks.scoring import scored

# The writer has no part in the correlations, so the default mode runs without it.
_MODES = {"default": transcribe, "quick": analyze}
_VIDEO_SUFFIXES = (".mp4", ".mov", ".webm", ".ogv")


def correlations(data: Path) -> None:
    """Count the planted items that get their right kind. No rule or threshold was tuned on the unseen scripts."""
    scripts = {
        "unseen": ROOT.glob("benchmarks/scripts/unseen/*.toml"),
        "conflicts": data.glob("data/conflicts/*.toml"),
        "later": ROOT.glob("benchmarks/scripts/*.toml"),
    }
    folders = {name: recordings.lectures(data, name, sorted(paths)) for name, paths in scripts.items()}
    folders["scripted"] = data / "data/scripted"
    rows = {
        f"{name}, {mode} mode": _count_found(data, folder.glob("*.mp4"), command)
        for name, folder in folders.items()
        for mode, command in _MODES.items()
    }
    print_table("Planted items found", rows)


def real_correlations(data: Path) -> None:
    """List what is reported on real recordings, for a reader to inspect."""
    videos = [file for file in data.glob("data/videos/*") if file.suffix in _VIDEO_SUFFIXES]
    results = scored(data, [*recordings.decks(data).glob("*.mp4"), *videos], transcribe)
    rows = {}
    for name, (report, *_) in results.items():
        kinds = [correlation["kind"] for correlation in report["correlations"]]
        counts = {kind: kinds.count(kind) for kind in ("conflict", "doubtful", "shown_only", "agrees")}
        rows[name] = {"hours": report["video"]["duration"] / 3600} | counts
    print_table("Real recordings, default mode", rows)
    for name, (report, *_) in results.items():
        for correlation in report["correlations"]:
            if correlation["kind"] in ("conflict", "shown_only"):
                print(_describe(name, correlation))


def _count_found(data: Path, files: Iterable[Path], command: Callable[..., Run]) -> dict[str, object]:
    scorer = runpy.run_path(str(data / "tools/score.py"))
    hits: defaultdict[str, list[bool]] = defaultdict(list)
    other_conflicts = 0.0
    for name, (report, truth, scores) in scored(data, files, command).items():
        for item in truth["planted"]:
            is_found = scorer["found"](report["correlations"], item)
            hits[item["kind"]].append(is_found)
            if item.get("why", "").startswith("figure"):
                hits["conflict of figures"].append(is_found)
        other_conflicts += scores["other_conflicts"]
        for correlation in report["correlations"]:
            is_planted = any(scorer["found"]([correlation], item) for item in truth["planted"])
            if correlation["kind"] == "conflict" and not is_planted:
                print(_describe(name, correlation))
    recalls = {kind: f"{sum(own) / len(own):.2f} ({sum(own)} of {len(own)})" for kind, own in sorted(hits.items())}
    return {**recalls, "other conflicts": int(other_conflicts)}


def _describe(name: str, correlation: Json) -> str:
    said = f" against {correlation['said']!r}" if correlation["said"] else ""
    return f"To inspect, {name} at {correlation['start']:.0f} s: {correlation['kind']} {correlation['shown']!r}{said}"
