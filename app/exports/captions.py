"""The transcript as captions that fit on a screen."""

import math
import re
from collections.abc import Iterator
from itertools import accumulate

from rich.cells import cell_len, chop_cells

from app.exports.cues import Cue, as_srt, as_vtt
from app.exports.formats import Pictures
from domain.report import Report, Segment
from domain.text import UNSPACED

_LINE_CELLS, _LINES = 42, 2  # As broadcasters have it. A Chinese character takes two cells.


def vtt(report: Report, pictures: Pictures) -> str:
    return as_vtt(cue for segment in report.transcript for cue in cues_of(segment))


def srt(report: Report, pictures: Pictures) -> str:
    return as_srt(cue for segment in report.transcript for cue in cues_of(segment))


def cues_of(segment: Segment) -> Iterator[Cue]:
    """A long sentence becomes several, which share its time by their lengths."""
    lines = _even_lines(segment.text)
    groups = [lines[first : first + _LINES] for first in range(0, len(lines), _LINES)]
    marks = list(accumulate((sum(map(len, group)) for group in groups), initial=0))
    for group, before, after in zip(groups, marks, marks[1:], strict=False):
        start, end = (segment.start + segment.length * mark / marks[-1] for mark in (before, after))
        yield Cue(start, end, group, segment.speaker)


def _even_lines(text: str) -> list[str]:
    """As narrow as they can be without another cue, so that no cue is left with one word."""
    needed = len(_wrapped(text, _LINE_CELLS))
    allowed = needed if needed <= 1 else math.ceil(needed / _LINES) * _LINES
    narrowest = min(max(cell_len(text) // max(allowed, 1), 2), _LINE_CELLS)
    return next(lines for cells in range(narrowest, _LINE_CELLS + 1) if len(lines := _wrapped(text, cells)) <= allowed)


def _wrapped(text: str, cells: int) -> list[str]:
    """A word is never broken, unless its script has no spaces."""
    lines: list[str] = []
    for word in text.split():
        if lines and cell_len(lines[-1]) + 1 + cell_len(word) <= cells:
            lines[-1] += f" {word}"
        else:
            lines += chop_cells(word, cells) if re.search(f"[{UNSPACED}]", word) else [word]
    return lines
