"""A meeting's minutes: actions, decisions, and what gets none."""

import pytest

from inference.cache import ModelCache
from inference.entailment import EntailmentLoader
from tests.support.graph_runner import WRITER_ONLY, note_texts
from tests.support.transcripts import make_segments

OPENING = ("Chair", "The remote control costs 12 euros to make.")
CLOSING = ("Engineer", "The battery lasts for two years.")
PROMISE = ("Designer", "I will send the drawings by Friday.")


def of_kind(found, kind):
    return [note for note in found.insights if note.kind == kind]


@pytest.mark.parametrize(
    ("turn", "text", "owner", "due"),
    [
        (PROMISE, "Send the drawings by Friday.", "Designer", "Friday"),
        (
            ("Chair", "Engineer, please build a prototype of the circuit by next week."),
            "Build a prototype of the circuit by next week.",
            "Engineer",
            "next week",
        ),
    ],
    ids=["promise", "request"],
)
def test_an_action_has_its_owner_and_its_deadline(writer, chat, turn, text, owner, due):
    chat.always["Notes"] = OPENING[1]
    (action,) = of_kind(writer.run(make_segments(OPENING, turn, CLOSING), kind="meeting"), "action")
    assert (action.text, action.owner, action.due, action.evidence, action.time) == (text, owner, due, ["s5"], 5)


def test_a_task_that_is_worded_falsely_is_quoted_instead(writer, chat):
    chat.always |= {"Notes": OPENING[1], "Task": "Order 500 batteries from the supplier."}
    found = writer.run(make_segments(OPENING, PROMISE, CLOSING), kind="meeting")
    assert chat.asked("Task") and "batteries" not in " ".join(note_texts(found))
    assert [(note.text, note.owner, note.written) for note in of_kind(found, "action")] == [
        (PROMISE[1], "Designer", False)
    ]


def test_an_overturned_decision_is_left_out(writer, chat):
    chat.always["Notes"] = OPENING[1]
    speech = make_segments(
        OPENING,
        ("Chair", "We have decided to make the case yellow."),
        ("Designer", "We have decided to use a rechargeable battery."),
        ("Chair", "We have decided to make the case black."),
    )
    found = writer.run(speech, kind="meeting")
    assert [note.text for note in of_kind(found, "decision")] == [
        "The team decided to use a rechargeable battery.",
        "The team decided to make the case black.",
    ]
    assert "yellow" not in " ".join([found.summary, *note_texts(found)])


def test_without_the_entailment_model_a_meeting_keeps_its_decision_and_its_action(graph, chat, hub, tmp_path):
    speech = make_segments(OPENING, ("Chair", "We have decided to ship the remote in yellow."), PROMISE, CLOSING)
    runner = graph(EntailmentLoader(ModelCache(tmp_path / "models", hub.address)), **WRITER_ONLY)
    local, found = graph(llm_model=None).run(speech, kind="meeting"), runner.run(speech, kind="meeting")
    assert of_kind(local, "decision") and of_kind(local, "action")
    assert of_kind(found, "decision") and of_kind(found, "action")


def test_a_short_recording_that_mixes_work_and_small_talk_keeps_its_notes(writer, chat):
    chat.always |= {"Notes": OPENING[1], "SmallTalk": "It is a mix of small talk and work."}
    assert OPENING[1] in note_texts(writer.run(make_segments(OPENING, CLOSING), kind="meeting"))


def test_a_microphone_check_gets_no_minutes(writer, chat):
    speech = make_segments(
        ("Chair", "Testing, testing, can you hear me?"),
        ("Designer", "Yes, I will turn the microphone up a little."),
        ("Chair", "Good, the microphone works."),
    )
    chat.always["Notes"] = "The microphone works."
    found = writer.run(speech, kind="meeting")
    assert (found.summary, note_texts(found), writer.faults, writer.notices) == ("", [], {}, [])
    assert [topic.title for topic in found.topics] == ["Small talk and housekeeping"]


def test_a_note_that_names_the_wrong_speaker_gets_the_right_one(writer, chat):
    chat.always["Notes"] = "Chair suggested a button that helps to find the remote."
    idea = ("Engineer", "I suggest a button that helps you to find the remote.")
    found = writer.run(make_segments(OPENING, idea, CLOSING), kind="meeting")
    assert note_texts(found) == ["Engineer suggested a button that helps to find the remote."]


def test_a_note_without_a_subject_gets_its_speaker(writer, chat):
    chat.always["Notes"] = "Proposed a button that helps to find the remote."
    idea = ("Engineer", "I propose a button that helps you to find the remote.")
    found = writer.run(make_segments(OPENING, idea, CLOSING), kind="meeting")
    assert note_texts(found) == ["Engineer proposed a button that helps to find the remote."]


def test_a_proposal_is_not_reported_as_a_decision(writer, chat):
    chat.always |= {"Notes": OPENING[1], "Decisions": "The team decided to use a touch screen."}
    idea = ("Designer", "Maybe we could have a touch screen, but I am not sure.")
    assert note_texts(writer.run(make_segments(OPENING, idea, CLOSING), kind="meeting")) == [OPENING[1]]


def test_what_was_left_open_is_marked(writer, chat):
    unresolved = "It is still unclear who will pay for the licence."
    chat.always["Notes"] = f"{OPENING[1]} {unresolved}"
    found = writer.run(make_segments(OPENING, ("Designer", unresolved), CLOSING), kind="meeting")
    assert [note.text for note in of_kind(found, "open_question")] == [unresolved]
