"""The slides as a PDF: a page and a bookmark for each, with its text beneath the picture for searching."""

import io
from typing import Final

from reportlab import rl_config
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from app.exports.pictures import PictureLoader
from domain.errors import Conflict
from domain.report import Frame, Report
from domain.spans import format_time

_PAGE_WIDTH_PT = 720
_INVISIBLE_TEXT_MODE: Final = 3  # PDF's text rendering mode that neither fills nor strokes.
_MIN_COLUMNS = 60  # The hidden text is small enough for a line of at least this many characters.


def render_slides_pdf(report: Report, load_picture: PictureLoader) -> bytes:
    """Return a PDF of the slides. Frames of people and scenes are left out, unless there is nothing else."""
    frames = [frame for frame in report.frames if not frame.repeat_of]
    if not frames:
        raise Conflict("nothing_to_export", "The recording has no pictures. For its notes, use the format notes-pdf.")
    slides = [frame for frame in frames if frame.kind not in ("person", "scene")]
    # ASCII85 encoding is slow and makes the pictures a quarter larger. ReportLab has only a global switch for it.
    rl_config.useA85 = 0
    output = io.BytesIO()
    canvas = Canvas(output, invariant=True)
    canvas.setTitle(report.video.name)
    canvas.setCreator("Showtell")
    canvas.setAuthor("")
    canvas.setSubject("")
    for frame in slides or frames:
        image = ImageReader(io.BytesIO(load_picture(frame.id)))
        image_width, image_height = image.getSize()
        height = _PAGE_WIDTH_PT * image_height / image_width
        canvas.setPageSize((_PAGE_WIDTH_PT, height))
        canvas.drawImage(image, 0, 0, _PAGE_WIDTH_PT, height)
        _add_text_layer(canvas, frame, height)
        canvas.bookmarkPage(frame.id)
        canvas.addOutlineEntry(f"{format_time(frame.start)} {frame.title}".strip(), frame.id)
        canvas.showPage()
    canvas.save()
    return output.getvalue()


def _add_text_layer(canvas: Canvas, frame: Frame, height: float) -> None:
    """Add the frame's text as an invisible, searchable layer. The built-in font has Western European letters only."""
    lines = frame.text.encode("cp1252", "ignore").decode("cp1252").splitlines()
    columns = max([_MIN_COLUMNS, *map(len, lines)])
    font_size = min(height / (len(lines) + 2), _PAGE_WIDTH_PT / columns)
    text = canvas.beginText(0, height - font_size)
    text.setFont("Helvetica", font_size, leading=font_size)
    text.setTextRenderMode(_INVISIBLE_TEXT_MODE)
    text.textLines(lines)
    canvas.drawText(text)
