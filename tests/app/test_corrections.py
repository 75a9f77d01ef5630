"""Applying stored corrections to the output of another analysis."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.corrections.sources import correct_segments
from app.corrections.words import replace_names, replace_word
from domain.corrections import SentenceEdited
from tests.support.transcripts import make_segments


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("Cat, cat and catalog.", "cat", "dog", "Dog, dog and catalog."),
        ("Use post gress, Post Gress.", "post gress", "Postgres", "Use Postgres, Postgres."),
        ("C and C++", "C++", "Rust", "C and Rust"),
        ("A path", "path", r"C:\1", r"A C:\1"),
        ("York and New York", "York", "New York", "New York and New York"),
        ("木星是行星", "木星", "土星", "土星是行星"),
        ("nasa", "nasa", "NASA", "NASA"),
    ],
)
def test_only_whole_words_are_replaced(text, old, new, expected):
    assert replace_word(text, old, new) == expected


phrases = st.lists(st.sampled_from(["a", "b", "ab"]), min_size=1, max_size=2).map(" ".join)


@settings(max_examples=200)
@given(st.lists(phrases, max_size=4).map(", ".join), st.sampled_from(["a", "b"]), phrases)
def test_replacing_a_word_twice_changes_nothing_more(text, old, new):
    once = replace_word(text, old, new)
    assert replace_word(once, old, new) == once


def test_a_name_is_replaced_only_in_its_own_case_and_as_a_whole():
    names = {"Marketing": "Chair", "Speaker 1": "Speaker 2", "Speaker 2": "Speaker 1"}
    text = "Marketing told Speaker 1 and Speaker 12 about marketing."
    assert replace_names(text, names) == "Chair told Speaker 2 and Speaker 12 about marketing."


def test_an_edited_sentence_replaces_those_in_its_span_but_swallows_no_others():
    edit = SentenceEdited(start=5.3, end=14.8, new="Edited.")
    corrected, unplaced = correct_segments(make_segments("One.", "Two.", "Three.", "Four."), [edit])
    assert ([own.text for own in corrected], corrected[1].end, unplaced) == (["One.", "Edited.", "Four."], 15, [])
    longer = make_segments("One long sentence.", each=20)
    assert correct_segments(longer, [edit]) == (longer, [edit])
