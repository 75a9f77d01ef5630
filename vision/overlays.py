"""Text on screen that is not the content: burnt-in captions, logos, footers, clocks and window chrome."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from rapidfuzz import fuzz

from domain.evidence import ScreenText
from domain.text import squash, word_count
from vision.commands import prompt_in
from vision.lines import Box, Line, as_one, enclosing, rows
from vision.views import View

_CAPTION_ZONES = (Box(0, 0.68, 1, 1), Box(0, 0, 1, 0.16))
_CAPTION_PACE_S = 8.0  # Captions are replaced at least this often; a slide's last line is not.
_EDGE = 0.12  # Chrome and footers lie within this share of the top or the bottom.
_CLOCK = re.compile(r"(?i)(?:\w{2,9}[., ]+){0,3}\d{1,2}:\d\d(?::\d\d)?\s*(?:[ap]m)?")
_PAGE_NUMBER = re.compile(r"\d{1,3}(?:\s*(?:/|of)\s*\d{1,3})?")
_MENU = re.compile(r"File|Edit|View|Go\b|Tools|Window|Help|Terminal|Insert|Format|History|Bookmarks")


def remove_overlays(views: Sequence[View]) -> list[ScreenText]:
    """Take them out of each view's lines. Returns the burnt-in captions, which know how things are spelled."""
    captions = []
    for zone in _CAPTION_ZONES:
        if found := _caption_band(views, zone):
            band, height = found
            for view in views:
                lines = [line for line in view.lines if _is_caption(line, band, height, view.lines)]
                _set_aside(view, lines)
                view.overlays.append(band)
                if lines:
                    captions.append(ScreenText(start=view.start, end=view.end, text=" ".join(n.text for n in lines)))
    recurring = _recurring(views)
    for view in views:
        _set_aside(view, [*_window_chrome(view.lines), *(n for n in view.lines if n in recurring or _is_counter(n))])
    return captions


def _set_aside(view: View, lines: Sequence[Line]) -> None:
    view.overlays += lines
    view.lines = [line for line in view.lines if line not in lines]


def _caption_band(views: Sequence[View], zone: Box) -> tuple[Box, float] | None:
    """Where in the zone phrases keep replacing each other above an unchanged screen, and how tall they are."""

    def phrases(view: View) -> list[Line]:
        inside = (as_one(row) for row in rows(line for line in view.lines if line.share_in(zone) > 0.8))
        return [n for n in inside if n.left < 0.5 < n.right and word_count(n.text) >= 2 and not prompt_in(n.text)]

    def rest(view: View) -> str:
        return " ".join(line.text for row in rows(view.lines) for line in row if line.share_in(zone) < 0.2)

    replaced: list[Line] = []
    times = []
    for before, view in pairwise(views):
        old = phrases(before)
        swaps = [n for n in phrases(view) if any(n.meets(o) for o in old) and not any(_alike(n, o) for o in old)]
        if swaps and before.end - before.start <= _CAPTION_PACE_S and fuzz.ratio(rest(before), rest(view)) > 80:
            replaced += swaps
            times += [(before.start, view.end)]
    if len(times) < 2 or len(times) < views[-1].end / 60 or median(word_count(n.text) for n in replaced) < 3:
        return None
    height = median(line.height for line in replaced)
    usual = enclosing([line for line in replaced if abs(line.height / height - 1) < 0.3] or replaced)
    return Box(0, max(usual.top - 1.1 * height, zone.top), 1, min(usual.bottom + 1.1 * height, zone.bottom)), height


def _alike(one: Line, other: Line) -> bool:
    return fuzz.partial_ratio(squash(one.text), squash(other.text)) > 80


def _is_caption(line: Line, band: Box, height: float, lines: Sequence[Line]) -> bool:
    row = enclosing(
        [n for n in lines if abs(n.middle - line.middle) < height / 2 and n.height > 0.7 * height] or [line]
    )
    return line.share_in(band) > 0.7 and 0.7 < line.height / height < 1.5 and row.left < 0.5 < row.right


def _window_chrome(lines: Sequence[Line]) -> list[Line]:
    """A menu bar near the top, and the title bars above it."""
    bars = [row for row in rows(lines) if row[0].top < 0.2 and len({*_MENU.findall(as_one(row).text)}) >= 3]
    return [line for line in lines if bars and line.middle < as_one(bars[-1]).bottom]


def _is_counter(line: Line) -> bool:
    in_corner = line.left > 0.7 or line.right < 0.15
    low, high = line.top > 1 - _EDGE, line.bottom < _EDGE
    return bool(
        ((low or high) and in_corner and _CLOCK.fullmatch(line.text))
        or (low and line.height < 0.05 and in_corner and _PAGE_NUMBER.fullmatch(line.text))
    )


def _recurring(views: Sequence[View]) -> set[Line]:
    """Lines that keep their place at an edge while the content changes, and are too small to be a heading."""
    groups: dict[int, list[tuple[Line, list[tuple[Line, str]]]]] = defaultdict(list)
    contents = set()
    for view in views:
        inner = sorted((n for n in view.lines if _EDGE / 3 < n.middle < 1 - _EDGE), key=lambda n: n.top)
        contents.add(" ".join(squash(line.text) for line in inner[:3]))
        for line in view.lines:
            if min(line.middle, 1 - line.middle) < _EDGE and not prompt_in(line.text):
                content = " ".join(squash(n.text) for n in inner[:4] if n is not line)
                step = round(line.middle * 50)
                near = (group for n in (step, step - 1, step + 1) for group in groups[n][-60:])
                members = next((m for first, m in near if _same_furniture(first, line)), None)
                if members is None:
                    groups[step].append((line, members := []))
                members.append((line, content))
    tallest = [max(line.height for line in view.lines) for view in views if view.lines]
    found: set[Line] = set()
    for first, members in (group for row in groups.values() for group in row):
        seen_with = len({content for _, content in members})
        small = first.height < 0.6 * median(tallest) or first.top > 1 - _EDGE
        logo = word_count(first.text) <= 2 and len(members) > 0.7 * len(views) and seen_with >= 4
        if logo or (small and seen_with >= max(2, min(3, len(contents)))):
            found.update(line for line, _ in members)
    return found


def _same_furniture(one: Line, other: Line) -> bool:
    """A footer's page number may differ."""
    texts = [squash(re.sub(r"\d+\s*(?:/\s*\d+)?$", "", n.text) if n.top > 0.5 else n.text) for n in (one, other)]
    return one.meets(other) and bool(texts[0]) and fuzz.ratio(*texts) > 80
