"""The transcript as captions that fit on a screen."""

import math
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from rich.cells import cell_len, chop_cells

from app.exports.cues import Cue, format_srt, format_vtt
from domain.report import Report, Segment
from domain.text import UNSPACED

# These are the broadcasters' limits. Width is counted in cells, of which a Chinese character takes two.
_MAX_LINE_CELLS = 42
_MAX_LINES_PER_CUE = 2


def render_vtt_captions(report: Report) -> str:
    return format_vtt(_cues(report))


def render_srt_captions(report: Report) -> str:
    return format_srt(_cues(report))


def _cues(report: Report) -> Iterator[Cue]:
    cues = (cue for segment in report.transcript for cue in split_into_cues(segment))
    return cues if report.shows_speakers else (cue._replace(speaker=None) for cue in cues)


def split_into_cues(segment: Segment) -> Iterator[Cue]:
    """Split a sentence into cues, which share its time in proportion to their lengths."""
    lines = _wrap_evenly(segment.text)
    groups = [lines[first : first + _MAX_LINES_PER_CUE] for first in range(0, len(lines), _MAX_LINES_PER_CUE)]
    lengths = [sum(map(len, group)) for group in groups]
    total = sum(lengths)
    for group, (before, after) in zip(groups, pairwise(accumulate(lengths, initial=0)), strict=True):
        start = segment.start + segment.length * before / total
        end = segment.start + segment.length * after / total
        yield Cue(start, end, group, segment.speaker)


def _wrap_evenly(text: str) -> list[str]:
    """Wrap the text as narrowly as is possible without needing another cue, so that no cue is left with one word."""
    min_lines = len(_wrap(text, _MAX_LINE_CELLS))
    max_lines = min_lines if min_lines <= 1 else math.ceil(min_lines / _MAX_LINES_PER_CUE) * _MAX_LINES_PER_CUE
    average_width = cell_len(text) // max(max_lines, 1)
    min_width = min(max(average_width, 2), _MAX_LINE_CELLS)
    wrappings = (_wrap(text, width) for width in range(min_width, _MAX_LINE_CELLS + 1))
    return next(lines for lines in wrappings if len(lines) <= max_lines)


def _wrap(text: str, width: int) -> list[str]:
    """Wrap the text greedily to `width` cells. A word is broken only if its script is written without spaces."""
    lines: list[str] = []
    for word in text.split():
        if lines and cell_len(lines[-1]) + 1 + cell_len(word) <= width:
            lines[-1] += f" {word}"
        elif re.search(f"[{UNSPACED}]", word):
            lines.extend(chop_cells(word, width))
        else:
            lines.append(word)
    return lines
