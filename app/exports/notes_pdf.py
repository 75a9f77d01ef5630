"""A document as a PDF, set by Typst with this machine's fonts.

The layout is in notes_pdf.typ. The document reaches it as JSON, so no text is ever read as Typst's markup.
"""

import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import typst

from app.exports.blocks import Block, Code, Document, Grid, Heading, Paragraph, Picture
from app.exports.direction import is_right_to_left
from app.exports.fonts import find_unprintable, name_scripts
from app.exports.layout import NoteList
from app.exports.pictures import PictureLoader, shrink_for_document
from domain.errors import Conflict
from domain.spans import format_time
from domain.text import one_line

_LAYOUT = Path(__file__).with_suffix(".typ")
# Up to this many characters without a font, such as an emoji or a misread sign, are written as their code points.
_MAX_REPLACED_CHARACTERS = 20


def render_pdf(document: Document, load_picture: PictureLoader, fonts: typst.Fonts | None = None) -> bytes:
    """Return the PDF, or raise a Conflict if the document is in a script that none of the fonts has."""
    fonts = fonts or typst.Fonts()
    language = re.match(r"[a-z]{2,3}\b", document.language or "")
    content = {
        "title": one_line(document.title),
        "language": language[0] if language else "en",
        "blocks": [_block_data(block) for block in document.blocks],
    }
    with tempfile.TemporaryDirectory(prefix="showtell-") as folder:
        for frame_id in document.frame_ids:
            Path(folder, f"{frame_id}.jpg").write_bytes(shrink_for_document(load_picture(frame_id)))
        inputs = {"document": _printable_json(content, fonts)}
        layout = shutil.copy(_LAYOUT, folder)  # Typst can read no file outside this folder.
        return typst.compile(str(layout), root=folder, font_paths=fonts, sys_inputs=inputs)


def _printable_json(content: dict[str, Any], fonts: typst.Fonts) -> str:
    """Return the content as JSON in which every character has a font. A warning tells of any that were replaced."""
    text = json.dumps(content, ensure_ascii=False)
    unprintable = find_unprintable(text, fonts)
    if not unprintable:
        return text
    occurrences = [character for character in text if character in unprintable]
    if len(occurrences) > _MAX_REPLACED_CHARACTERS:
        raise Conflict(
            "font_missing",
            f"The machine that runs Showtell has no font for some of these notes' characters "
            f"({name_scripts(occurrences)}). Install one, such as fonts-noto-core and fonts-noto-cjk on Debian, "
            "or export the notes as docx or html.",
        )
    warning = "No font was found for some characters. Each is written as its Unicode number, in square brackets."
    title, *rest = content["blocks"]
    blocks = [title, _block_data(Paragraph(warning, label="Warning", style="warning")), *rest]
    replacements = {ord(character): f"[U+{ord(character):04X}]" for character in unprintable}
    return json.dumps(content | {"blocks": blocks}, ensure_ascii=False).translate(replacements)


def _block_data(block: Block) -> dict[str, Any]:
    match block:
        case Heading(level, text):
            return {"type": "heading", "level": level, **_text_data(text)}
        case Paragraph(text, label, style):
            return {"type": "paragraph", "style": style, **_text_data(text, label)}
        case NoteList(notes, first_number):
            items = [
                {**_text_data(note.text, note.label), "time": format_time(note.time), "code": "\n".join(note.commands)}
                for note in notes
            ]
            rtl = is_right_to_left(" ".join(note.text for note in notes))
            return {"type": "notes", "start": first_number, "items": items, "rtl": rtl}
        case Grid(rows):
            cells = [[_text_data(cell) for cell in row] for row in rows]
            rtl = is_right_to_left(" ".join(cell for row in rows[1:] for cell in row))
            return {"type": "table", "rows": cells, "shares": block.column_shares, "rtl": rtl}
        case Picture(frame):
            return {"type": "picture", "path": f"/{frame.id}.jpg", "description": one_line(block.description)}
        case Code(lines):
            return {"type": "code", "code": "\n".join(lines)}


def _text_data(text: str, label: str = "") -> dict[str, Any]:
    return {"text": one_line(text), "label": one_line(label), "rtl": is_right_to_left(text)}
