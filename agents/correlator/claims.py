"""What a slide claims: its bullets and the rows of its tables, each with its figures."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from agents.text.languages.english.slide_cues import FIGURE_QUALIFIER, VERBATIM_LINE
from agents.text.quantities import Quantity, locate_quantities
from agents.text.slides import MAX_LINE_LENGTH, bullets, content_lines, strip_bullet_mark
from agents.text.tokens import label_stems
from domain.report import Frame, Table
from domain.text import comparison_key

_CELL_BORDER = re.compile(r" \| ?|\| ")


@dataclass(frozen=True)
class ShownFigure:
    """A quantity on a slide, with the words around it. For a table's cell, those are its row and its column."""

    quantity: Quantity
    before: str
    text: str
    after: str
    quote: str
    """The screen line that holds the figure."""
    column: str = ""

    def stated_with(self, value: str) -> str:
        """Return what the slide would state if it had this value in place of its own."""
        return f"{self.before}{value} {self.after.lstrip()}".rstrip()


@dataclass(frozen=True, eq=False)
class Claim:
    """A bullet, a title with a figure, or a row of a table."""

    text: str
    quote: str
    """The text if it is short enough to quote, and otherwise its first line."""
    stems: set[str]
    figures: list[ShownFigure] = field(default_factory=list)
    table_header: str | None = None
    is_title: bool = False
    subject: set[str] = field(default_factory=set)
    """The stems that name what its figures measure, without their units."""
    worded_cells: list[str] = field(default_factory=list)
    """For a row, what each cell without a figure states."""

    @property
    def can_be_disputed(self) -> bool:
        """A question asserts nothing, nor does a number without a word. A title's figure mostly names a scale."""
        is_scale = self.is_title and any(figure.quantity.value in (1e3, 1e6) for figure in self.figures)
        return bool(self.stems) and not self.text.endswith("?") and not is_scale


def read_claims(frame: Frame, language: str | None) -> list[Claim]:
    """Return a slide's claims: its title, its bullets in reading order, and then the rows of its tables."""
    commands = tuple(command.text for command in frame.commands)
    lines = content_lines(frame)
    title_lines = [line for line in lines if line and comparison_key(line) in comparison_key(frame.title)]
    claims = [_read_bullet(line, lines, language, is_title=True) for line in title_lines[:1]]
    for bullet in bullets(frame):
        if not bullet.endswith(commands) and not _CELL_BORDER.search(bullet):
            claims.append(_read_bullet(bullet, lines, language))
    for table in frame.tables or _tables_typed_as_text(frame):
        claims += (_read_row(row, table.header, language) for row in table.rows if any(row))
    return claims


def _read_bullet(bullet: str, lines: Sequence[str], language: str | None, is_title: bool = False) -> Claim:
    own_lines = [line for line in lines if strip_bullet_mark(line) in bullet] or [bullet[:MAX_LINE_LENGTH]]
    quote = bullet if len(bullet) <= MAX_LINE_LENGTH else own_lines[0]
    figures = []
    if not VERBATIM_LINE.search(bullet):
        text, located = locate_quantities(bullet, language)
        for quantity, start, end in located:
            digits = text[start:end].split()[0]
            line = quote if quote == bullet else next((line for line in own_lines if digits in line), quote)
            figures.append(ShownFigure(quantity, text[:start], text[start:end], text[end:], line))
    # A bare 1, as in `One gel every hour`, is not the bullet's figure if the bullet has another.
    figures = [figure for figure in figures if figure.quantity.measured or figure.quantity.value != 1] or figures
    stems = label_stems(bullet, language)
    units = label_stems(" ".join(figure.quantity.word for figure in figures), language)
    if figures:  # The parser has put a unit of another language into English, so its own word is found by its absence.
        units |= stems - label_stems(figures[0].stated_with(""), language)
    subject = label_stems(FIGURE_QUALIFIER.sub("", bullet), language) - units or stems
    return Claim(bullet, quote, stems, figures, is_title=is_title, subject=subject)


def _read_row(row: Sequence[str], header: Sequence[str], language: str | None) -> Claim:
    quote = _quote_cells(row)
    label = row[0]
    figures = []
    worded_cells = []
    for column, cell in list(zip(header, row, strict=False))[1:]:
        text, located = locate_quantities(cell, language)
        if not located and label_stems(cell, language):
            worded_cells.append(f"{label}, {column}: {cell}")
        for quantity, start, end in located:
            before = f"{label}, {column}: {text[:start]}"
            figures.append(ShownFigure(quantity, before, text[start:end], text[end:], quote, column))
    table_header = _quote_cells(header)
    stems = label_stems(label, language)
    return Claim(f"{header[0]}: {label}", quote, stems, figures, table_header, subject=stems, worded_cells=worded_cells)


def _quote_cells(cells: Sequence[str]) -> str:
    """Join as many whole cells as fit in a quote."""
    line = " | ".join(cells).strip(" |")
    return line if len(line) <= MAX_LINE_LENGTH else line[:MAX_LINE_LENGTH].rsplit(" | ", 1)[0]


def _tables_typed_as_text(frame: Frame) -> Iterator[Table]:
    """Yield each run of lines whose author has typed bars between the cells. Its first line is its header."""
    rows = ([cell.strip() for cell in _CELL_BORDER.split(strip_bullet_mark(line))] for line in frame.text.splitlines())
    for is_table, run in groupby(rows, key=lambda cells: len(cells) > 1):
        header, *body = run
        # A shell's pipes are bars too, but seldom the same number in several lines.
        if is_table and len(body) > 1 and all(len(row) == len(header) for row in body):
            yield Table(header=header, rows=body)
