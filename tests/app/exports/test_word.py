import io
import zipfile

import docx

from app.exports.direction import split_by_direction
from tests.support.reports import CODE, COMMAND, MARKUP, meeting_fields


def opened(content):
    return docx.Document(io.BytesIO(content))


def cells(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def test_the_notes_have_words_own_styles_their_pictures_and_the_users_text_as_it_is(export):
    file = opened(export("docx"))
    styles = {paragraph.text: paragraph.style.name for paragraph in file.paragraphs}
    assert styles[f"{MARKUP}.mp4"] == "Title"
    assert styles["0:30 Two"] == "Heading 1"
    assert styles[f"Caution, Host <i>: - {MARKUP} (0:05)"] == "List Bullet"
    assert styles[COMMAND] == styles[CODE] == "Code"
    assert cells(file.tables[1]) == [["Cut", "a|b"], ["Loin", "<b>140</b>"], ["Rib", ""]]
    assert file.element.xpath("//wp:docPr/@descr") == [f"Slide {MARKUP}", f"Slide {MARKUP}", "Größe 講義"]
    assert file.core_properties.author == ""


def test_the_minutes_have_a_table_of_actions_and_each_topics_picture(export):
    file = opened(export("minutes-docx", **meeting_fields()))
    assert cells(file.tables[1]) == [
        ["Action", "Owner", "Due", "Time"],
        ["Buy coal.", "Host <i>", "Friday <i>", "0:00"],
    ]
    assert len(file.inline_shapes) == 2


def test_steps_count_on_within_a_chapter_and_start_again_in_the_next(export, report):
    file = opened(export("docx", insights=[*meeting_fields()["insights"], report.insights[1]]))
    lists = file.part.numbering_part.element
    used = [lists.num_having_numId(int(number)) for number in file.element.xpath("//w:numId/@w:val")]
    assert [entry.xpath(".//w:startOverride/@w:val") for entry in used] == [["1"], ["2"], ["1"]]


def test_arabic_runs_from_right_to_left_even_after_a_latin_word(export):
    summary = "SQL Server هي قاعدة البيانات."
    file = opened(export("docx", summary=summary))
    (paragraph,) = (paragraph for paragraph in file.paragraphs if paragraph._p.xpath(".//w:bidi"))
    assert [(run.text, run.font.rtl) for run in paragraph.runs] == [("SQL Server", None), (summary[10:], True)]


def test_a_digit_stays_with_its_latin_word():
    assert split_by_direction("ملف mp4.", True) == [("ملف ", True), ("mp4", False), (".", True)]


def test_characters_that_xml_forbids_and_a_long_name_do_not_fail_the_export(export, report):
    video = report.video.model_copy(update={"name": "a" * 300})
    file = opened(export("docx", video=video, summary="One\x00two\uffffthree"))
    assert "One two three" in [paragraph.text for paragraph in file.paragraphs]


def test_the_file_does_not_depend_on_the_time_of_the_export(export):
    assert {entry.date_time[0] for entry in zipfile.ZipFile(io.BytesIO(export("docx"))).infolist()} == {1980}
