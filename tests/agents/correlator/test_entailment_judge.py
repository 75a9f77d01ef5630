"""The correlator in the full mode, with the real entailment models."""

import pytest

from agents.correlator.comparison import compare
from agents.correlator.entailment_judge import EntailmentJudge
from agents.correlator.slide import read_slides
from domain.errors import Outage
from domain.evidence import Evidence
from domain.protocols import no_progress
from tests.support.transcripts import make_frame, make_segments


@pytest.fixture
def correlate(load_embedder, load_entailment):
    """A function that returns the kind of each correlation, by its screen line or else by its sentence."""

    def run(lines, sentences, language="en"):
        segments = make_segments(*sentences)
        evidence = Evidence(duration=30, language=language, segments=segments, frames=[make_frame(*lines)])
        judge = EntailmentJudge(load_entailment(language, no_progress).infer)
        found = compare(read_slides(evidence, load_embedder(language, no_progress)), judge)
        return {correlation.shown or correlation.said: correlation.kind for correlation in found}

    return run


@pytest.mark.parametrize(
    ("line", "same", "other"),
    [
        ("The ferry sails on Monday", "We board the ferry on Monday.", "We board the ferry on Friday."),
        ("Venue: Lisbon", "The conference is held in Lisbon.", "The conference is held in Madrid."),
        ("Rents rose last year", "Tenants paid more last year.", "Rents went down last year."),
        ("Sand before priming", "You sand it first, and then prime it.", "You sand it after you prime it."),
        ("Do not water the cactus", "Leave the cactus dry.", "Do water the cactus."),
    ],
)
def test_words_conflict_only_if_they_contradict(correlate, line, same, other):
    assert correlate(["Notes", line], [other]) == {line: "conflict"}
    assert correlate(["Notes", line], [same]) == {}


def test_a_figure_conflicts_only_if_it_is_of_the_same_thing(correlate):
    lines = ["The harvest", "Spoilage: 4%"]
    assert correlate(lines, ["Some of the fruit rotted.", "That was 11 percent of it."])[lines[1]] == "conflict"
    assert correlate(lines, ["The fruit was sweet.", "Its sugar content was 11 percent."])[lines[1]] != "conflict"


def test_the_last_figure_of_a_correction_counts(correlate):
    lines = ["Luggage", "Weight limit: 20 kg"]
    assert correlate(lines, ["The weight limit is 25 kilos, sorry, 20 kilos."]) == {lines[1]: "agrees"}
    assert correlate(lines, ["The weight limit is 25 kilos.", "No, sorry.", "20 kilos."]) == {lines[1]: "agrees"}
    assert correlate(lines, ["The weight limit is 20 kilos, sorry, no, it is 25 kilos."]) == {lines[1]: "conflict"}


def test_a_past_figure_is_at_most_doubtful(correlate):
    assert correlate(["Fees", "Entry: 8 euros"], ["Last year the entry was 6 euros."])["Entry: 8 euros"] != "conflict"


def test_a_misheard_name_is_no_conflict(correlate):
    assert "conflict" not in correlate(["Stack", "Backups use Barman"], ["Our backups use Berman."]).values()


def test_only_a_whole_line_that_is_not_said_in_any_words_is_shown_only(correlate):
    lines = [
        "Before you leave",
        "Switch off the lights",
        "Spare keys are under the stairs",
        "Opening hours:",
        "Area of the hall",
    ]
    assert correlate(lines, ["Make the room dark when you go.", "Thanks for coming."]) == {lines[2]: "shown_only"}


def test_a_warning_that_the_slide_gives_in_other_words_is_not_said_only(correlate):
    warning = "Never touch the wires with wet hands."
    assert correlate(["Safety", "Touching cables with damp fingers is forbidden"], [warning]).get(warning) is None
    assert correlate(["Safety", "Fuses"], [warning])[warning] == "said_only"


def test_another_language(correlate):
    lines = ["Die Reise", "Abfahrt am Montag", "Fahrzeit: 2 Stunden", "Haustiere sind im Hotel verboten"]
    warning = "Vorsicht, schwimmen Sie niemals im Fluss, das ist lebensgefährlich."
    found = correlate(lines, ["Wir fahren am Freitag ab.", "Die Fahrt dauert 200 Minuten.", warning], "de")
    assert found == {lines[1]: "conflict", lines[2]: "conflict", lines[3]: "shown_only", warning: "said_only"}


def test_without_the_model_figures_are_still_compared_and_the_report_says_so(graph):
    def unavailable(language, progress):
        raise Outage("model_unavailable", "No hub.")

    runner = graph(load_entailment=unavailable, llm_model=None, llm_agent_models={"correlator": "careful"})
    found = runner.run(make_segments("The pool size is 40 connections."), [make_frame("Pool", "Pool size: 40")])
    assert [correlation.kind for correlation in found.correlations] == ["agrees"]
    assert [notice.code for notice in runner.results["correlator"].notices] == ["checks_weaker"]


@pytest.mark.parametrize(
    "sentences",
    [
        ["The weight limit is 25 kilos, not 20 kilos."],
        ["The weight limit is 20 kilos.", "Sorry, no, that slide is out of date.", "It is 25 kilos now."],
    ],
)
def test_a_speaker_who_corrects_the_slide_conflicts_with_it(correlate, sentences):
    assert correlate(["Luggage", "Weight limit: 20 kg"], sentences) == {"Weight limit: 20 kg": "conflict"}


@pytest.mark.parametrize(
    ("lines", "sentence"),
    [
        (["Common myths", "Goldfish have a short memory"], "Goldfish remember things for months."),
        (["Kitchen rules: what not to do", "Use water on an oil fire"], "Never use water on an oil fire."),
    ],
)
def test_a_title_can_turn_its_lines_round(correlate, lines, sentence):
    assert "conflict" not in correlate(lines, [sentence]).values()


def test_words_conflict_in_a_cell_and_beside_an_unspoken_figure(correlate):
    table = ["Programme", "Event | Day | Room", "Keynote | Monday | Aula", "Dinner | Friday | Garden"]
    assert correlate(table, ["The keynote is on Thursday."]) == {table[2]: "conflict"}
    line = "Workshop on Monday costs $40"
    assert correlate(["Programme", line], ["The workshop is on Friday."]) == {line: "conflict"}


def test_a_past_figure_in_another_language_is_at_most_doubtful(correlate):
    found = correlate(["Eintritt", "Preis: 8 Euro"], ["Letztes Jahr lag der Preis bei 6 Euro."], "de")
    assert found["Preis: 8 Euro"] != "conflict"


def test_a_count_of_other_things_is_no_rival_for_a_measurement(correlate):
    line = "Shipping paused for 72 hours"
    sentences = ["We stopped shipping for three days.", "The drivers lived on pizza, about 50 boxes of it."]
    assert correlate(["The move", line], sentences) == {line: "agrees"}
