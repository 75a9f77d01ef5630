"""A document as GitHub-flavoured Markdown."""

import re

from app.exports.archives import write_zip
from app.exports.blocks import Block, Code, Document, Grid, Heading, Paragraph, Picture
from app.exports.layout import NoteList, NoteView
from app.exports.notes import build_notes
from app.exports.pictures import PictureLoader, to_data_url
from domain.report import Report
from domain.spans import format_time
from domain.text import one_line

# These characters open markup within a line. That includes some editors' $maths$ and ==marks==.
_INLINE_MARKUP = re.compile(r"[\\`*\[\]<>|~$#]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|=(?==)|%(?=%)")
# These open a list or another block at the start of a line.
_BLOCK_MARKUP = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")
# GitHub turns a URL into a link and would keep our backslashes in it, so a URL is written as code instead.
_URL = re.compile(r"((?:https?://|www\.)[^\s`|]*[\w/])")


def render_markdown(document: Document, load_picture: PictureLoader) -> str:
    """Return the document as one file. The pictures are embedded at its end, where they do not clutter the source."""
    return _render(document, {frame_id: to_data_url(load_picture(frame_id)) for frame_id in document.frame_ids})


def render_markdown_without_pictures(report: Report) -> str:
    """Return the notes without picture data. Each image reference still names its frame."""
    return _render(build_notes(report), {})


def render_markdown_zip(document: Document, load_picture: PictureLoader) -> bytes:
    """Return a zip archive that holds notes.md and a folder of its pictures."""
    picture_paths = {frame_id: f"images/{frame_id}.jpg" for frame_id in document.frame_ids}
    files = {"notes.md": _render(document, picture_paths).encode()}
    for frame_id, path in picture_paths.items():
        files[path] = load_picture(frame_id)
    return write_zip(files)


def escape_markdown(text: str) -> str:
    """Escape the text so that Markdown shows it literally, on one line."""
    parts = []
    for index, part in enumerate(_URL.split(one_line(text))):
        is_url = index % 2 == 1
        parts.append(f"`{part}`" if is_url else _INLINE_MARKUP.sub(r"\\\g<0>", part))
    return _BLOCK_MARKUP.sub(r"\1\\", "".join(parts))


def fence_code(lines: list[str], language: str = "") -> list[str]:
    """Put the lines in a code fence that is longer than any run of backticks in them."""
    longest_run = max(map(len, re.findall("`+", " ".join(lines))), default=0)
    fence = "`" * max(3, longest_run + 1)
    return [fence + language, *lines, fence]


def _render(document: Document, picture_urls: dict[str, str]) -> str:
    link_definitions = "\n".join(f"[{frame_id}]: {url}" for frame_id, url in picture_urls.items())
    blocks = [*map(_format_block, document.blocks), link_definitions]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _format_block(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {escape_markdown(text)}"
        case Paragraph(text, label, style):
            quote_mark = "> " if style == "warning" else ""
            return quote_mark + _format_label(label) + escape_markdown(text)
        case NoteList():
            return "\n".join(_format_note(marker, note) for marker, note in block.with_markers())
        case Grid(rows):
            header, *body = [[escape_markdown(cell) for cell in row] for row in rows]
            return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *body])
        case Picture(frame):
            return f"![{escape_markdown(block.description)}][{frame.id}]"
        case Code(lines):
            return "\n".join(fence_code(lines))


def _format_label(label: str) -> str:
    return f"**{escape_markdown(label)}:** " if label else ""


def _format_note(marker: str, note: NoteView) -> str:
    lines = [f"{marker} {_format_label(note.label)}{escape_markdown(note.text)} ({format_time(note.time)})"]
    if note.commands:
        indent = " " * (len(marker) + 1)
        lines.extend(indent + line for line in fence_code(note.commands, language="sh"))
    return "\n".join(lines)
