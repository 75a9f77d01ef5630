"""A document as a Word file. It uses Word's own styles and lists, so that it can be restyled and edited."""

import io
import re
import zipfile

import docx
from docx.document import Document as WordFile
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Emu, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

from app.exports.archives import write_zip
from app.exports.blocks import Block, Code, Document, Grid, Heading, Paragraph, Picture
from app.exports.direction import is_right_to_left, split_by_direction
from app.exports.layout import NoteList
from app.exports.pictures import PictureLoader, shrink_for_document
from domain.spans import format_time
from domain.text import one_line

_PAGE_WIDTH, _PAGE_HEIGHT = Mm(210), Mm(297)  # The page is A4.
_MARGIN = Mm(22)
_TEXT_WIDTH = _PAGE_WIDTH - 2 * _MARGIN
_MAX_PICTURE_WIDTH, _MAX_PICTURE_HEIGHT = Mm(125), Mm(70)
_MAX_PROPERTY_LENGTH = 255  # In characters. A document's properties may be no longer.
_PARAGRAPH_STYLES = {"body": "Normal", "metadata": "Subtitle", "warning": "Warning"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render_docx(document: Document, load_picture: PictureLoader) -> bytes:
    file = _new_file(document)
    for block in document.blocks:
        _add_block(file, block, load_picture)
    output = io.BytesIO()
    file.save(output)
    with zipfile.ZipFile(output) as archive:  # The library dates each entry, which would make every export differ.
        return write_zip({name: archive.read(name) for name in archive.namelist()}, zipfile.ZIP_DEFLATED)


def _new_file(document: Document) -> WordFile:
    """Return an empty file with the page, the styles and the properties of an export."""
    file = docx.Document()
    page = file.sections[0]
    page.page_width, page.page_height = _PAGE_WIDTH, _PAGE_HEIGHT
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN

    file.styles["Normal"].font.name = "Calibri"
    file.styles["Normal"].paragraph_format.space_after = Pt(6)
    title = file.styles["Title"]
    title.font.size = Pt(22)
    title.element.rPr.remove(title.element.rPr.find(qn("w:spacing")))  # Letter spacing tears Arabic words apart.
    warning = file.styles.add_style("Warning", WD_STYLE_TYPE.PARAGRAPH)
    warning.base_style = file.styles["Normal"]
    warning.font.color.rgb = RGBColor.from_string("7A5200")
    code = file.styles.add_style("Code", WD_STYLE_TYPE.PARAGRAPH)
    code.base_style = file.styles["Normal"]
    code.font.name, code.font.size, code.font.no_proof = "Courier New", Pt(9), True
    code.paragraph_format.left_indent = Mm(10)
    cell = file.styles.add_style("Table Text", WD_STYLE_TYPE.PARAGRAPH)
    cell.base_style = file.styles["Normal"]
    cell.paragraph_format.space_before = cell.paragraph_format.space_after = Pt(2)
    if document.language:
        for default in file.styles.element.iter(qn("w:lang")):
            for script_class in ("w:val", "w:eastAsia", "w:bidi"):
                default.set(qn(script_class), document.language)

    properties = file.core_properties
    properties._element.clear()  # The library's template comes with an author and dates of its own.
    properties.title = _clean(document.title)[:_MAX_PROPERTY_LENGTH]
    return file


def _add_block(file: WordFile, block: Block, load_picture: PictureLoader) -> None:
    match block:
        case Heading(level, text):
            _write(file.add_heading(level=level - 1), text)
        case Paragraph(text, label, style):
            _write(file.add_paragraph(style=_PARAGRAPH_STYLES[style]), text, label)
        case NoteList():
            _add_notes(file, block)
        case Grid():
            _add_table(file, block)
        case Picture(frame):
            _add_picture(file, load_picture(frame.id), block.description)
        case Code(lines):
            _add_code(file, lines)


def _add_notes(file: WordFile, notes: NoteList) -> None:
    numbering_id = _start_numbering(file, notes.first_number) if notes.first_number else None
    for note in notes.notes:
        paragraph = file.add_paragraph(style="List Number" if numbering_id else "List Bullet")
        if numbering_id:
            paragraph._p.get_or_add_pPr().get_or_add_numPr().get_or_add_numId().val = numbering_id
        _write(paragraph, f"{note.text} ({format_time(note.time)})", note.label)
        if note.commands:
            _add_code(file, note.commands)


def _start_numbering(file: WordFile, first_number: int) -> int:
    """Return the id of a new numbered list. Without one, Word would count on from the previous chapter."""
    numbering = file.part.numbering_part.element
    style_list = numbering.num_having_numId(file.styles["List Number"].element.pPr.numPr.numId.val)
    new_list = numbering.add_num(style_list.abstractNumId.val)
    new_list.add_lvlOverride(ilvl=0).add_startOverride(first_number)
    return int(new_list.numId)


def _add_table(file: WordFile, grid: Grid) -> None:
    widths = [Emu(round(share * _TEXT_WIDTH)) for share in grid.column_shares]
    table = file.add_table(rows=len(grid.rows), cols=len(widths), style="Light List Accent 1")
    table.autofit = False
    table._tbl.tblPr.find(qn("w:tblLook")).attrib.update({qn("w:firstColumn"): "0", qn("w:val"): "0420"})
    right_to_left = is_right_to_left(" ".join(cell for row in grid.rows[1:] for cell in row))
    if right_to_left:
        table._tbl.bidiVisual_val = True
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    for row, texts in zip(table.rows, grid.rows, strict=True):
        for cell, text, width in zip(row.cells, texts, widths, strict=True):
            cell.width = width
            cell.paragraphs[0].style = "Table Text"
            _write(cell.paragraphs[0], text, right_to_left=right_to_left)
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # The header repeats on each page.
    file.add_paragraph().paragraph_format.space_after = Pt(0)  # Word would join two tables that touch.


def _add_picture(file: WordFile, jpeg: bytes, description: str) -> None:
    shape = file.add_picture(io.BytesIO(shrink_for_document(jpeg)))
    scale = min(_MAX_PICTURE_WIDTH / shape.width, _MAX_PICTURE_HEIGHT / shape.height)
    shape.width, shape.height = Emu(round(shape.width * scale)), Emu(round(shape.height * scale))
    shape._inline.docPr.set("descr", _clean(description))


def _add_code(file: WordFile, lines: list[str]) -> None:
    file.add_paragraph(_NOT_IN_XML.sub(" ", "\n".join(lines)), style="Code")


def _write(paragraph: WordParagraph, text: str, label: str = "", right_to_left: bool = False) -> None:
    """Fill a paragraph with a bold label and a text. It runs from right to left if told to, or if the text does."""
    right_to_left = right_to_left or is_right_to_left(text)
    if right_to_left:
        paragraph._p.get_or_add_pPr().append(OxmlElement("w:bidi"))
    pieces = [(f"{_clean(label)}: ", True)] if label else []
    for piece, is_bold in [*pieces, (_clean(text), False)]:
        for characters, run_is_right_to_left in split_by_direction(piece, right_to_left):
            run = paragraph.add_run(characters, style="Strong" if is_bold else None)
            if run_is_right_to_left:
                run.font.rtl = True


def _clean(text: str) -> str:
    return _NOT_IN_XML.sub(" ", one_line(text))
