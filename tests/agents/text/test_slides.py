"""Reading the structure of a slide's text."""

import pytest

from agents.text.slides import bullets, content_lines, is_boilerplate
from tests.support.transcripts import make_frame


def test_wrapped_lines_are_one_bullet():
    lines = ["All trips to the centre of Lower", "Town should take no more than", "20 minutes.", "Buses run all night"]
    assert bullets(make_frame("Goals", *lines)) == [" ".join(lines[:3]), lines[3]]


@pytest.mark.parametrize(
    "line", ["Source: NASA", "Image by the author", "Courtesy of NASA", "Licensed under CC BY 4.0", "© 2020 NASA"]
)
def test_a_credit_is_not_content(line):
    assert content_lines(make_frame("Orbits", line, "Source code is free")) == ["Orbits", "Source code is free"]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        *((title, True) for title in ("References", "References (2 of 3)", "Agenda:", "Thank you for listening")),
        *((title, False) for title in ("References and borrowing", "Thanksgiving", "The end of Rome", "Outline fonts")),
    ],
)
def test_a_title_is_boilerplate_as_a_whole_and_not_by_its_first_word(title, expected):
    assert is_boilerplate(make_frame(title)) == expected


def test_a_short_line_that_ends_in_a_name_does_not_run_into_the_next():
    lines = ["Tickets go on sale on Monday", "Concert hall in Leeds"]
    assert bullets(make_frame("Plans", *lines)) == lines
