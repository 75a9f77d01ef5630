import base64
import io
import json
import zipfile
from html.parser import HTMLParser
from pathlib import Path

import jsonschema
import pypdf
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image

from app.cli.render import print_report
from app.exports.formats import FORMAT_SPECS, Format, detect_format
from app.exports.layout import build_report_view
from app.exports.markdown import escape_markdown
from app.exports.schema import report_schema
from domain.errors import Conflict
from domain.report import Insight
from domain.text import one_line
from tests.support.reports import CODE, COMMAND, MARKUP, meeting_fields
from tests.support.transcripts import make_frame

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text.strip())

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


@given(st.text(" ab1.)#*_`[]()<>!&;-+=|~\\$:é", max_size=14))
@example("1. one")
@example("&amp; __init__ ---")
def test_any_text_stays_text_in_markdown(text):
    tokens = MARKDOWN.parse(escape_markdown(text))
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in (*tokens, *inline)} <= {"paragraph_open", "inline", "text", "paragraph_close"}
    assert "".join(child.content for child in inline) == one_line(text)


def test_an_address_is_code_since_github_would_link_it_with_its_escapes():
    assert escape_markdown("See https://a.test/~b#c, or www.a.test.") == "See `https://a.test/~b#c`, or `www.a.test`."


def test_ordinary_words_are_not_escaped():
    assert escape_markdown("2.5 kg of max_wal_size (R&D), 3-4%!") == "2.5 kg of max_wal_size (R&D), 3-4%!"


@pytest.mark.parametrize("name", ["md", "html"])
def test_notes_hold_their_pictures_tables_and_commands_and_no_markup_of_the_users(export, name):
    text = export(name).decode()
    page = Parsed(MARKDOWN.render(text) if name == "md" else text)
    assert {f"{MARKUP}.mp4", f"# Summary {MARKUP}", "1. Not a list.", COMMAND, CODE, "a|b", "<b>140</b>"} <= set(
        page.texts
    )
    assert "Not heard: 0:40 to 1:05." in page.texts
    assert {"script", "b", "i"}.isdisjoint(tag for tag, _ in page.tags)
    assert [tag for tag, _ in page.tags].count(
        "ol"
    ) == 1  # The step is a list, and the summary that starts with "1." is not.
    assert page.values("onerror") == []
    assert set(page.values("href")) <= {f"#{key}" for key in page.values("id")}
    pictures = [base64.b64decode(source.removeprefix("data:image/jpeg;base64,")) for source in page.values("src")]
    assert {Image.open(io.BytesIO(picture)).size for picture in pictures} == {(1280, 720)}


@pytest.mark.parametrize("name", ["md", "html", "terminal"])
def test_a_meeting_lists_its_outcomes_first_and_only_once(export, report, capsys, name):
    if name == "terminal":
        print_report(report.model_copy(update=meeting_fields()))
        text = " ".join(capsys.readouterr().out.split())
        assert "1. Light it." in text and "2. Wait." in text
    else:
        source = export(name, **meeting_fields()).decode()
        page = Parsed(MARKDOWN.render(source) if name == "md" else source)
        text = " ".join(filter(None, page.texts))
        assert [attributes.get("start", "1") for tag, attributes in page.tags if tag == "ol"] == ["1", "2"]
    in_order = [
        "Participants: Host <i> (1:05), Guest (0:05)",
        "Decisions",
        "The grill stays.",
        "Actions",
        "Host <i>, due Friday <i>: Buy coal.",
        "Part <i>",
        "Light it.",
    ]
    assert sorted(in_order, key=text.index) == in_order
    assert (text.count("Buy coal."), text.count("Open questions")) == (1, 0)


def test_the_zip_holds_every_picture_that_its_notes_name(export):
    archive = zipfile.ZipFile(io.BytesIO(export("zip")))
    named = Parsed(MARKDOWN.render(archive.read("notes.md").decode())).values("src")
    assert set(named) == set(archive.namelist()) - {"notes.md"} == {"images/f0.jpg", "images/f30.jpg"}


def test_the_pdf_has_each_slide_once_with_a_bookmark_and_its_text(export):
    pdf = pypdf.PdfReader(io.BytesIO(export("pdf")))
    assert [entry.title for entry in pdf.outline] == [f"0:00 Slide {MARKUP}", "0:30 Größe 講義", "1:09"]
    assert [page.images[0].image.size for page in pdf.pages] == [(1920, 1080)] * 3
    assert "Heat: 225 °F" in pdf.pages[0].extract_text()


def test_footage_alone_still_gives_a_pdf_and_sound_alone_none(export, report):
    assert len(pypdf.PdfReader(io.BytesIO(export("pdf", frames=report.frames[3:4]))).pages) == 1
    with pytest.raises(Conflict, match="no pictures"):
        export("pdf", frames=[])


def test_the_published_schema_is_current_and_fits_the_report(export):
    published = json.loads((Path(__file__).parents[3] / "docs/report.schema.json").read_text())
    assert published == report_schema(), "Run `make schema`."
    jsonschema.validate(json.loads(export("json")), published)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(json.loads(export("json")) | {"topics": [{}]}, published)


@pytest.mark.parametrize("name", Format)
def test_a_format_is_known_by_its_file_name(name):
    assert detect_format(FORMAT_SPECS[name].file_name("talk.mp4").upper()) == name


@pytest.mark.parametrize(
    ("recording", "name"),
    [("a.b.mp4", "a.b.md"), ('-x:"y"?.mov', "x__y__.md"), ("...", "report.md"), ("講" * 99, "講" * 66 + ".md")],
)
def test_a_file_name_is_valid_anywhere(recording, name):
    assert FORMAT_SPECS[Format.MD].file_name(recording) == name


def test_a_table_that_appears_just_before_a_chapter_is_listed_in_that_chapter(report):
    frame = report.frames[0].model_copy(update={"start": 29.8, "end": 50})
    view = build_report_view(report.model_copy(update={"frames": [frame]}))
    assert [chapter.listings for chapter in view.chapters] == [[], [frame]]


@pytest.mark.parametrize("name", ["md", "html"])
def test_a_terminals_output_is_not_listed_like_source_code(export, report, name):
    terminal = make_frame("Terminal", "texput.log", "untitled folder", start=69, end=70, kind="code")
    assert b"texput.log" not in export(name, frames=[*report.frames[:-1], terminal])
    assert b"texput.log" in export(name, frames=[*report.frames[:-1], terminal.model_copy(update={"title": ""})])


def test_minutes_have_participants_decisions_a_table_of_actions_and_open_questions(export):
    fields = meeting_fields()
    fields["insights"].append(Insight(kind="action", text=MARKUP, topic="t1", time=61, evidence=["s0"]))
    page = Parsed(MARKDOWN.render(export("minutes", **fields).decode()))
    texts = list(filter(None, page.texts))
    assert texts[texts.index("Participants") : texts.index("Topics")] == [
        *("Participants", "Name", "Speaking time", "Host <i>", "1:05", "Guest", "0:05"),
        *("Decisions", "The grill stays. (0:00)"),
        *("Actions", "Action", "Owner", "Due", "Time"),
        *("Buy coal.", "Host <i>", "Friday <i>", "0:00"),
        *(MARKUP, "Not stated", "Not stated", "1:01"),
        *("Open questions", "None were found in the recording."),
    ]
    assert "Not heard: 0:40 to 1:05." in texts
    assert {"img", "i"}.isdisjoint(tag for tag, _ in page.tags)


def test_minutes_list_the_decisions_of_any_kind_of_recording(export):
    assert b"The grill stays." in export("minutes", insights=meeting_fields()["insights"])
