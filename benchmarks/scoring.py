"""The data folder's own scorer, applied to Showtell's reports."""

import json
import runpy
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

from benchmarks.running import Json, analyze


def scored(data: Path, files: Iterable[Path]) -> dict[str, tuple[Json, Json, dict[str, float]]]:
    """By name: the report, the right answers and the scores."""
    score, files = runpy.run_path(str(data / "tools/score.py"))["score"], sorted(files)
    truths = [json.loads(file.with_suffix(".truth.json").read_text()) for file in files]
    reports = analyze(*files).lines
    return {f.stem: (r, t, score(r, t)) for f, r, t in zip(files, reports, truths, strict=True)}


def means(scores: Iterable[dict[str, float]], *columns: str) -> dict[str, float]:
    rows = list(scores)
    found = {column: [row[column] for row in rows if column in row] for column in columns}
    return {column: float(mean(values)) for column, values in found.items() if values}
