"""The answer to a question that asks how some recordings differ."""

from collections.abc import Sequence

from agents.library.guide_table import build_table
from agents.library.guides import Brief, summary_statements
from domain.library import Citation, Row, Statement
from domain.protocols import Embedder, Progress
from domain.report import Report

MAX_COMPARED_FIGURES = 8


def compare_recordings(reports: Sequence[Report], embedder: Embedder, progress: Progress) -> list[Statement]:
    """Return the figures on which the recordings differ, then those on which they agree, or else their summaries."""
    rows, _ = build_table(reports, Brief.from_request(""), embedder, progress)
    shared = [row for row in rows if sum(map(bool, row.cells)) > 1]
    shared.sort(key=lambda row: row.verdict != "differ")
    statements = [_row_statement(row) for row in shared[:MAX_COMPARED_FIGURES]]
    return statements or [statement for report in reports for statement in summary_statements(report)]


def _row_statement(row: Row) -> Statement:
    cells = [cell for cell in row.cells if cell]
    values = [f"{' or '.join(figure.value for figure in cell)} in {cell[0].name}" for cell in cells]
    return Statement(
        text=f"{row.label} {'differs' if row.verdict == 'differ' else 'is the same'}: {', '.join(values)}.",
        citations=[
            Citation(**figure.model_dump(exclude={"value", "disputed_by"})) for cell in cells for figure in cell
        ],
    )
