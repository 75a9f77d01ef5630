"""What becomes of the writer's sentences, titles and summaries."""

from dataclasses import replace

import pytest

from agents.base import Findings
from agents.llm.plain_text import read_sentences
from domain.report import Command, Topic
from graph.wiring import AGENTS
from inference.cache import ModelCache
from inference.entailment import EntailmentLoader
from tests.support.chat import LEAD
from tests.support.graph_runner import WRITER_ONLY, note_texts
from tests.support.transcripts import BREAD, PLANETS, TAXES, make_frame, make_segments

TALK = make_segments(*BREAD, each=2)
STARTER = "A starter must be given fresh flour and water each morning."
CRUST = "The loaf gets a crisp crust from steam in the oven."
FALSE = "Fresh bread keeps best in a plastic box."
INVENTED = "The dough should double in size in 90 minutes."


def test_one_false_sentence_is_dropped_and_the_rest_stand(writer, chat):
    chat.always["Notes"] = f"{STARTER} {FALSE} {CRUST}"
    found = writer.run(TALK)
    assert sorted(note_texts(found)) == [STARTER, CRUST]
    assert (writer.faults, writer.notices, writer.used("rejected"), len(chat.asked("Notes"))) == ({}, [], 1, 1)


def test_a_note_has_the_id_and_the_time_of_its_evidence(writer, chat):
    chat.always["Notes"] = f"{CRUST}\n{STARTER}"
    found = writer.run(TALK, kind="how_to")
    written = [(note.text, note.kind, note.evidence, note.time) for note in found.insights if note.written]
    assert written == [(STARTER, "step", ["s2"], 2), (CRUST, "step", ["s8"], 8)]


def test_no_note_cites_two_slides(writer, chat):
    frames = [
        make_frame("Bread", "Rye bread bakes for 60 minutes", end=6),
        make_frame("Bread", "Wheat bread bakes for 40 minutes", start=6, end=12),
    ]
    chat.always["Notes"] = "Rye bread bakes for 60 minutes, and wheat bread bakes for 40 minutes."
    found = writer.run(TALK, frames, kind="how_to")
    assert len(found.topics) == 1
    assert [(note.text, note.evidence) for note in found.insights if note.written] == [
        ("Rye bread bakes for 60 minutes.", ["f0"])
    ]


def test_the_writer_reads_code_and_commands_but_not_what_a_command_prints(writer, chat):
    frames = [
        make_frame("", "$ ls recipes", end=4, kind="code", commands=[Command(time=1, text="ls recipes")]),
        make_frame("", "baguette.txt", "brioche.txt", "focaccia.txt", start=4, end=8, kind="code"),
        make_frame("", "def feed(starter):", "flour = weigh(rye)", "mix(flour)", start=8, end=12, kind="code"),
    ]
    writer.run(TALK, frames, kind="how_to")
    material = " ".join(request.material for request in chat.asked("Notes"))
    assert [text in material for text in ("ls recipes", "brioche.txt", "weigh(rye)")] == [True, False, True]


def test_if_every_sentence_fails_the_report_has_quick_notes_and_says_so(graph, writer, chat):
    chat.always["Notes"] = f"{FALSE} {INVENTED}"
    assert writer.run(TALK) == graph(llm_model=None).run(TALK)
    assert (writer.faults, writer.notices) == ({}, ["replies_rejected"])


def test_a_passage_whose_sentences_all_fail_keeps_its_quick_notes(graph, writer, chat):
    speech = make_segments(*BREAD, *PLANETS, *TAXES, each=10)
    chat.always["Notes"] = f"{STARTER} {LEAD} {TAXES[0]}"
    local, found = graph(llm_model=None).run(speech), writer.run(speech)
    assert [topic.summary for topic in found.topics] == [STARTER, local.topics[1].summary, f"{LEAD} {TAXES[0]}"]
    assert [n for n in found.insights if n.topic == "t2"] == [n for n in local.insights if n.topic == "t2"]
    assert writer.notices == ["replies_rejected"]


def test_an_ordinal_ends_no_sentence():
    sentences = ["Der Boden im 2. Stock ist zu schwach.", "Der Aufzug trägt nur 400.", "Das reicht uns nicht."]
    assert read_sentences(" ".join(sentences), "de") == sentences


def test_no_latex_reaches_the_reader():
    reply = "The speed \\( v \\) is constant.\nThe period is \\( \\frac{2\\pi R}{v} \\).\nType `printf a\\nb` to print."
    assert read_sentences(reply, "en") == ["The speed v is constant.", "Type `printf a\\nb` to print."]


def test_a_false_sentence_of_the_summary_is_dropped(writer, chat):
    chat.always |= {"Notes": f"{STARTER} {CRUST}", "Summary": f"{STARTER} {INVENTED} {CRUST}"}
    found = writer.run(TALK)
    assert (found.summary, found.summary_evidence) == (f"{STARTER} {CRUST}", ["s2", "s8"])


def test_a_note_replaces_the_false_opening_of_a_summary(writer, chat):
    chat.always |= {"Notes": f"{STARTER} {CRUST}", "Summary": f"{INVENTED} Additionally, {CRUST[0].lower()}{CRUST[1:]}"}
    assert writer.run(TALK).summary == f"{STARTER} {CRUST}"


@pytest.mark.parametrize(
    ("reply", "taken"),
    [
        ('Title: "A starter and a crisp crust"', "A starter and a crisp crust"),
        ("Bread: A starter and a crisp crust", "A starter and a crisp crust"),
        ("**Title:** A starter and a crisp crust", "A starter and a crisp crust"),
        ("Quarterly sales of penguins", None),
        ("A crisp crust in 90 minutes", None),
        (f"{STARTER} {CRUST}", None),
    ],
)
def test_a_title_is_taken_only_if_it_fits_its_notes(graph, writer, chat, reply, taken):
    chat.always |= {"Notes": f"{STARTER} {CRUST}", "Title": reply}
    assert writer.run(TALK).topics[0].title == (taken or graph(llm_model=None).run(TALK).topics[0].title)


def test_a_chapter_with_no_content_gets_no_notes(graph, chat, monkeypatch):
    topics = [
        Topic(id="t1", title="Bread", start=0, end=12, summary=""),
        Topic(id="t2", title="Pause", start=12, end=27, summary=""),
    ]
    agents = [replace(AGENTS[0], run=lambda *_: Findings(topics=topics)), *AGENTS[1:]]
    monkeypatch.setattr("tests.support.graph_runner.AGENTS", agents)
    found = graph(**WRITER_ONLY).run([*TALK, *make_segments("Okay.", "Yeah.", "Um, so.", start=12)])
    first, empty = found.topics
    assert first.summary and (empty.summary, empty.evidence) == ("", [])
    assert empty.id not in {note.topic for note in found.insights}
    assert len(chat.asked("Notes")) == 1


@pytest.mark.parametrize(
    ("answer", "given", "kind"),
    [("This is a Tutorial.", None, "how_to"), ("lecture", None, "lecture"), ("tutorial", "lecture", "lecture")],
)
def test_the_kind_is_judged_from_the_content_unless_the_user_gave_it(writer, chat, answer, given, kind):
    chat.always["Kind"] = answer
    assert writer.run(TALK, kind=given).kind == kind
    assert [BREAD[0] in request.material for request in chat.asked("Kind")] == ([] if given else [True])


def test_a_spoken_formula_becomes_a_note_of_its_own_kind(writer, chat):
    chat.always["Notes"] = formula = "The kinetic energy is E = 1/2 mv^2."
    found = writer.run(make_segments("The kinetic energy E equals one half m v squared."), kind="lecture")
    assert [(note.kind, note.text) for note in found.insights] == [("formula", formula)]


def test_in_a_lecture_only_a_definition_is_marked_as_one(writer, chat):
    definition = "Gluten is defined as the network of proteins in a dough."
    chat.always["Notes"] = f"{STARTER} {CRUST} {definition}"
    found = writer.run(make_segments(*BREAD, definition, each=2), kind="lecture")
    assert [note.text for note in found.insights if note.kind == "definition"] == [definition]


def test_german_notes_are_checked_and_the_report_says_that_the_check_is_weaker(writer, chat):
    speech = make_segments(
        "Sauerteigbrot geht auf, weil wilde Hefe das Mehl vergärt.", "Der Teig darf nicht kalt stehen."
    )
    chat.always |= {"Notes": "Wilde Hefe vergärt das Mehl. Der Teig muss kalt stehen.", "Summary": "None"}
    assert note_texts(writer.run(speech, language="de")) == ["Wilde Hefe vergärt das Mehl."]
    assert (writer.faults, writer.notices) == ({}, ["checks_weaker"])


def test_without_the_entailment_model_figures_are_still_checked(graph, chat, hub, tmp_path):
    chat.always |= {"Notes": f"{STARTER} {INVENTED}", "Restate": "None"}
    runner = graph(EntailmentLoader(ModelCache(tmp_path / "models", hub.address)), **WRITER_ONLY)
    assert note_texts(runner.run(TALK)) == [STARTER]
    assert (runner.faults, runner.notices) == ({}, ["checks_weaker"])


def test_a_term_that_the_lecturer_introduces_is_defined_and_the_definition_is_checked(writer, chat):
    speech = make_segments(
        *BREAD,
        "Before kneading we let the flour and water rest together, and we call this the autolyse.",
        "After the autolyse the dough is shaped, in a cane basket that is called a banneton.",
        "Flour the banneton well.",
        each=2,
    )
    definition = "The autolyse is a rest of the flour and water before kneading."
    chat.always["Notes"] = STARTER
    chat.always["Define"] = definition
    found = writer.run(speech, kind="lecture")
    assert [note.text for note in found.insights if note.kind == "definition"] == [definition]
    chat.always["Define"] = "The autolyse is a bath of the loaf in boiling lye."
    assert "lye" not in str(writer.run(speech, kind="lecture", focus="terms").insights)


def test_a_note_does_not_speak_of_the_transcript(writer, chat):
    chat.always["Notes"] = f"The transcript states that {CRUST[0].lower()}{CRUST[1:]}"
    assert note_texts(writer.run(TALK)) == [CRUST]
