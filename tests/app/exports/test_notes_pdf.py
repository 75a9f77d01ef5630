import io
import os

import pypdf
import pytest
import typst

from app.exports.blocks import Document, Heading, Paragraph
from app.exports.fonts import find_unprintable
from app.exports.notes_pdf import render_pdf
from domain.errors import Conflict
from tests.support.reports import COMMAND, MARKUP

ARABIC = "سعر البيع هو خمسة وعشرون يورو"
A4_WIDTH_PT = 595


def opened(content):
    return pypdf.PdfReader(io.BytesIO(content))


def text_of(pdf):
    return " ".join(" ".join(page.extract_text() for page in pdf.pages).split())


def pdf_of(text, fonts=None):
    return opened(render_pdf(Document("Notes", None, [Heading(1, "Notes"), Paragraph(text)]), None, fonts))


def left_edges(pdf):
    """Return where each piece of text starts on the first page, in points."""
    edges = []

    def record(text, page_matrix, text_matrix, font, size):
        if text.strip():
            edges.append(page_matrix[4] + text_matrix[4])

    pdf.pages[0].extract_text(visitor_text=record)
    return edges


def require_font(text):
    if find_unprintable(text, typst.Fonts()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("This test needs fonts-noto-core and fonts-noto-cjk.")


@pytest.fixture
def built_in_fonts():
    return typst.Fonts(include_system_fonts=False)


def test_the_notes_have_their_pictures_bookmarks_and_the_users_text_as_it_is(export):
    summary = '#panic("run") *a* $x$ @b "c" -- // d'
    pdf = opened(export("notes-pdf", summary=summary))
    for expected in (summary, COMMAND, "<b>140</b>", "Not heard: 0:40 to 1:05."):
        assert expected in text_of(pdf)
    assert pdf.metadata.title == pdf.outline[0].title == f"{MARKUP}.mp4"
    assert {image.image.size for page in pdf.pages for image in page.images} == {(1280, 720)}


def test_a_recording_without_pictures_has_notes_too(export):
    assert "1. Not a list." in text_of(opened(export("notes-pdf", frames=[])))


@pytest.mark.parametrize("text", ["这是会议记录", "회의록입니다", "नमक", "שלום", "การประชุม"])
def test_other_scripts_are_printed(text):
    require_font(text)
    assert set(text) <= set(text_of(pdf_of(text)))


def test_arabic_starts_at_the_right_margin():
    require_font(ARABIC)
    title, *arabic, _page_number = left_edges(pdf_of(ARABIC))
    assert title < A4_WIDTH_PT / 2 < min(arabic)


def test_european_languages_need_no_installed_font(built_in_fonts):
    text = "Größe, Łódź, Iași, Ήλιος, Україна – “25 €”"
    assert text in text_of(pdf_of(text, built_in_fonts))


def test_a_script_without_a_font_is_refused_by_name(built_in_fonts):
    with pytest.raises(Conflict, match=r"no font .*\(Arabic\)") as refusal:
        pdf_of(ARABIC, built_in_fonts)
    assert refusal.value.code == "font_missing"


def test_a_stray_character_without_a_font_is_named_under_a_warning(built_in_fonts):
    text = text_of(pdf_of("Test it \U0001f9ea first.", built_in_fonts))
    assert "Warning: No font was found" in text
    assert "Test it [U+1F9EA] first." in text
