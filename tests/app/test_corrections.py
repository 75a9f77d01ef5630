"""Applying stored corrections to the output of another analysis."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.corrections.report import correct_report
from app.corrections.requests import read_changes
from app.corrections.sources import correct_segments
from app.corrections.words import replace_names, replace_word
from domain.corrections import Edit, SentenceEdited
from domain.report import Insight, Topic
from tests.support.reports import marked_up_report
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
        ("Don, don't.", "Don", "Dawn", "Dawn, don't."),
        ("5.5, 2.5 or 5.", "5", "6", "5.5, 2.5 or 6."),
        ("राम और रामायण", "राम", "श्याम", "श्याम और रामायण"),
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


class Recording:
    """A report whose notes quote its sentences, and which is made anew from them after each correction."""

    def __init__(self, segments):
        self.segments, self.requests = segments, []

    def report(self):
        changes = [change for request in self.requests for change in request]
        segments, unplaced = correct_segments(self.segments, changes)
        notes = [Insight(kind="fact", text=own.text, topic="t1", time=own.start, evidence=[own.id]) for own in segments]
        topics = [Topic(id="t1", start=0, end=60, title="All", summary="")]
        parts = {"transcript": segments, "frames": [], "insights": notes, "topics": topics, "warnings": []}
        return correct_report(marked_up_report().model_copy(update=parts), changes, unplaced)

    def edit(self, **fields):
        self.requests.append(list(read_changes(Edit.model_validate(fields), self.report(), [])))

    def notes(self):
        return [note.text for note in self.report().insights]


def test_a_change_to_a_note_never_moves_to_a_similar_one():
    recording = Recording(make_segments("Sales sends the budget by Friday.", "Sales sends the slides by Friday."))
    recording.edit(notes={recording.report().insights[0].id: "The budget is due."})
    recording.edit(segments={"s0": "Something else entirely."})
    assert {"The budget is due.", "Sales sends the slides by Friday."} <= set(recording.notes())


def test_a_removed_note_stays_away_after_a_word_of_it_is_replaced():
    recording = Recording(make_segments("Ask IT.", "That is all."))
    recording.edit(notes={recording.report().insights[0].id: None})
    recording.edit(replace=[{"from": "IT", "to": "the technical service desk"}])
    assert recording.notes() == ["That is all."]


def test_replacements_in_a_row_are_applied_once_to_quotes_and_in_order_to_the_users_titles():
    recording = Recording(make_segments("We fly to York."))
    recording.edit(topics={"t1": "York"})
    recording.edit(replace=[{"from": "York", "to": "Nu York"}])
    recording.edit(replace=[{"from": "Nu", "to": "New"}])
    assert (recording.notes(), recording.report().topics[0].title) == (["We fly to New York."], "New York")


def test_a_name_stays_with_its_speaker_when_an_earlier_merge_is_undone():
    recording = Recording(make_segments(("A", "One."), ("A", "Two."), ("B", "Three.")))
    recording.edit(speakers={"A": "B"})
    recording.edit(speakers={"B": "Chair"})
    del recording.requests[0]
    assert [own.speaker for own in recording.report().transcript] == ["A", "A", "Chair"]


def test_of_two_sentences_with_one_span_the_named_one_is_edited():
    (first,) = make_segments(("A", "Yes."))
    recording = Recording([first, first.model_copy(update={"id": "s1", "speaker": "B", "text": "No."})])
    recording.edit(segments={"s1": "Not yet."})
    assert [own.text for own in recording.report().transcript] == ["Yes.", "Not yet."]
