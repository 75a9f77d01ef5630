"""The data folder's own scorer, applied to Showtell's reports."""

import json
import runpy
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import mean

from benchmarks.commands import Json, Run, analyze

_reports: defaultdict[Callable[..., Run], dict[Path, Json]] = defaultdict(dict)


def scored(
    data: Path, files: Iterable[Path], command: Callable[..., Run] = analyze
) -> dict[str, tuple[Json, Json, dict[str, float]]]:
    """Return each file's report, right answers and scores, by its name. A file is analysed only once in a run."""
    score, files = runpy.run_path(str(data / "tools/score.py"))["score"], sorted(files)
    reports = _reports[command]
    if new := [file for file in files if file not in reports]:
        reports.update(zip(new, command(*new).lines, strict=True))
    answers = (file.with_suffix(".truth.json") for file in files)
    truths = [json.loads(path.read_text()) if path.exists() else {} for path in answers]
    return {f.stem: (reports[f], t, score(reports[f], t)) for f, t in zip(files, truths, strict=True)}


def means(scores: Iterable[dict[str, float]], *columns: str) -> dict[str, float]:
    rows = list(scores)
    found = {column: [row[column] for row in rows if column in row] for column in columns}
    return {column: float(mean(values)) for column, values in found.items() if values}
