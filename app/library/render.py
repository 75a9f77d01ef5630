"""Rendering an answer as plain text, and a guide as Markdown."""

from collections.abc import Iterator, Sequence

from app.exports.markdown import escape_markdown
from domain.library import Citation, Figure, Guide, Row, Statement
from domain.spans import format_time

UNANSWERED = "The recordings do not seem to answer this."
_VERDICT_LABELS = {"agree": "✓ Agree", "differ": "**✗ Differ**", "single": "One source"}


def answer_text(statements: Sequence[Statement]) -> str:
    """Return one line for each statement, ending in the recordings and times that it cites."""
    lines = []
    for statement in statements:
        places = dict.fromkeys(f"{citation.name}, {format_time(citation.time)}" for citation in statement.citations)
        lines.append(f"{_statement_text(statement)} [{'; '.join(places)}]")
    return "\n".join(lines) or UNANSWERED


def guide_markdown(guide: Guide, base_url: str) -> str:
    """Return a guide as Markdown. Its links lead to the web page that is served at `base_url`."""
    return "\n\n".join(_guide_blocks(guide, base_url.rstrip("/"))) + "\n"


def _statement_text(statement: Statement) -> str:
    """Attribute a quote to its source, and append every conflict, whether or not a model has mentioned it."""
    first = statement.citations[0]
    attribution = "On screen" if first.source == "shown" else first.speaker
    is_quote = not statement.written and statement.text == first.quote
    text = f"{attribution}: {statement.text}" if is_quote and attribution else statement.text
    if statement.overridden:
        text = f"Earlier, and since overridden: {text}"
    conflicts = dict.fromkeys(_conflict_note(citation) for citation in statement.citations if citation.disputed_by)
    return " ".join([text, *conflicts])


def _conflict_note(citation: Citation) -> str:
    other_side = "screen shows" if citation.source == "said" else "speaker says"
    return f"(But the {other_side}: {citation.disputed_by})"


def _guide_blocks(guide: Guide, base_url: str) -> Iterator[str]:
    yield f"# {escape_markdown(guide.title)}"
    for warning in guide.warnings:
        yield f"> **Warning:** {escape_markdown(warning.message)}"
    yield "## Quantities"
    yield _table(guide, base_url) if guide.rows else "No quantities were found."
    for section in guide.sections:
        yield f"## {escape_markdown(section.title)}"
        bullets = [_bullet(statement, base_url) for statement in section.statements]
        yield "\n".join(bullets) or "Nothing was found on this."


def _table(guide: Guide, base_url: str) -> str:
    video_links = [f"[{escape_markdown(video.name)}](<{base_url}/#/jobs/{video.job_id}>)" for video in guide.videos]
    header = ["Quantity", *video_links, "Verdict"]
    rows = [header, ["---"] * len(header)]
    rows += [_row_cells(row, base_url) for row in guide.rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def _row_cells(row: Row, base_url: str) -> list[str]:
    cells = [_cell(figures, base_url) for figures in row.cells]
    return [escape_markdown(row.label), *cells, _VERDICT_LABELS[row.verdict]]


def _cell(figures: Sequence[Figure], base_url: str) -> str:
    """Link each figure to its place. If there are two, mark which was shown and which was said."""
    links = []
    for figure in figures:
        link = f"[{escape_markdown(figure.value)}](<{base_url}{figure.link}>)"
        links.append(f"{link} {figure.source}" if len(figures) > 1 else link)
    return ", ".join(links) or "–"


def _bullet(statement: Statement, base_url: str) -> str:
    """Return a statement as a list item, with one link for each recording and second that it cites."""
    links = {}
    for citation in statement.citations:
        time = format_time(citation.time)
        links[citation.job_id, time] = f"[{escape_markdown(citation.name)} {time}](<{base_url}{citation.link}>)"
    return f"- {escape_markdown(_statement_text(statement))} ({', '.join(links.values())})"
