"""Tables as rows and columns, from ruled cells or from text that lines up."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

from domain.report import Table
from domain.text import word_count
from vision.grids import Grid
from vision.lines import Box, Line, as_one, enclosing, rows, without_bullet

_SAME_EDGE = 0.012
_LONGEST_UNRULED_CELL = 4  # Mean words. Longer ones side by side are columns of prose.


def extract_tables(lines: Sequence[Line], grids: Sequence[Grid]) -> tuple[list[tuple[Box, Table]], list[Line]]:
    """The tables with their places, and the lines that are in none."""
    found: list[tuple[Box, Table]] = []
    for grid in grids:
        if ruled := _ruled(grid, lines):
            found.append(ruled)
    found += _aligned(_outside(lines, found))
    return sorted(found, key=lambda pair: pair[0].top), _outside(lines, found)


def table_text(table: Table) -> str:
    return "\n".join(" | ".join(row).rstrip(" |") for row in (table.header, *table.rows))


def _outside(lines: Iterable[Line], tables: Sequence[tuple[Box, Table]]) -> list[Line]:
    return [line for line in lines if not any(line.share_in(box) > 0.5 for box, _ in tables)]


def _edges(positions: Iterable[float]) -> list[float]:
    edges: list[float] = []
    for position in sorted(positions):
        if not edges or position - edges[-1] > _SAME_EDGE:
            edges.append(position)
    return edges


def _ruled(grid: Grid, lines: Sequence[Line]) -> tuple[Box, Table] | None:
    texts = {c: " ".join(as_one(row).text for row in rows(n for n in lines if n.share_in(c) > 0.5)) for c in grid}
    lefts = _edges(cell.left for cell in grid)

    def cell_at(left: float, top: float) -> Box | None:
        x, y = left + _SAME_EDGE, top + _SAME_EDGE
        return next((c for c in grid if c.left <= x < c.right and c.top <= y < c.bottom), None)

    table = [[cell_at(left, top) for left in lefts] for top in _edges(cell.top for cell in grid)]
    # A cell across the whole width, above or below the rest, is a caption or a note.
    divided = [index for index, row in enumerate(table) if len({*row} - {None}) > 1]
    if len(divided) < 2:
        return None
    table = table[divided[0] : divided[-1] + 1]
    cells = [cell for row in table for cell in row if cell]
    if fmean(bool(texts[cell]) for cell in cells) < 0.6:
        return None

    def words(*stacked: Box | None) -> str:
        return " ".join(texts[cell] for cell in dict.fromkeys(stacked) if cell and texts[cell])

    # A heading that spans columns is completed by the row below it.
    depth = 2 if len(table) > 2 and len({*table[0]}) < len({*table[1]}) else 1
    header = [words(*column) for column in zip(*table[:depth], strict=True)]
    body = [[words(c) if c not in row[:n] else "" for n, c in enumerate(row)] for row in table[depth:]]
    return enclosing(cells), Table(header=header, rows=[row for row in body if any(row)])


def _aligned(lines: Sequence[Line]) -> list[tuple[Box, Table]]:
    runs: list[list[list[Line]]] = []
    for row in rows(lines):
        if runs and _continues(runs[-1][-1], row):
            runs[-1].append(row)
        else:
            runs.append([row])
    found = []
    for run in runs:
        cells = [cell for row in run for cell in row]
        if len(run) < 3 or len(run[0]) < 2 or any(without_bullet(cell.text) != cell.text for cell in cells):
            continue
        numeric = any(all(re.search(r"\d", row[n].text) for row in run[1:]) for n in range(1, len(run[0])))
        if numeric and fmean(word_count(cell.text) for cell in cells) <= _LONGEST_UNRULED_CELL:
            header, *body = ([cell.text for cell in row] for row in run)
            found.append((enclosing(cells), Table(header=header, rows=body)))
    return found


def _continues(above: Sequence[Line], row: Sequence[Line]) -> bool:
    return (
        len(above) == len(row)
        and row[0].top - above[0].bottom < 2.5 * row[0].height
        and all(a.left < b.right and b.left < a.right for a, b in zip(above, row, strict=True))
    )
