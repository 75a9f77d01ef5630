"""Which sentences a selected note cites for the figures that it quotes from a slide."""

import pytest

from agents.synthesizer.chapter import Chapter, Note, Sentence
from agents.synthesizer.citations import cite_spoken_figures
from domain.report import Topic
from tests.support.transcripts import BREAD, make_frame, make_segments


def evidence_of(line, speech, kind="fact"):
    frame, topic = make_frame("Results", line), Topic(id="t1", start=0, end=30, title="Results", summary="")
    sentences = [Sentence(segment, segment.text, worth=1, typical=1) for segment in make_segments(*speech)]
    chapter = Chapter(topic, "en", sentences, [frame], correlations=[], commands=[])
    return cite_spoken_figures(Note(kind, line, [frame], worth=1), chapter).evidence


@pytest.mark.parametrize(
    ("line", "speech", "cited"),
    [
        ("Revenue: $3.4 million", ["And now revenue.", "It landed at 3.4 million dollars."], ["s5"]),
        ("Orders shipped: 1,984", ["We shipped about two thousand orders."], ["s0"]),
        ("Churn: 9%", ["Steel rose by 9 percent.", "Next is churn.", "It was nine percent."], ["s10"]),
        ("Open tickets: 12", ["We met on 12 evenings.", "Many tickets are open."], []),
        ("Margin: 42%; Staff: 80", ["The margin is 42 percent.", "Good.", "Our staff is now 80."], ["s0", "s10"]),
    ],
)
def test_a_figure_cites_the_sentence_that_says_it(line, speech, cited):
    assert evidence_of(line, speech) == ["f0", *cited]


def test_a_note_on_what_is_only_shown_cites_no_sentence():
    assert evidence_of("Margin: 42%", ["Steel rose by 42 percent."], kind="shown_only") == ["f0"]


def test_a_statement_from_a_slide_cites_both_its_subject_and_its_figure(analyse):
    line = "The sourdough starter doubles its volume in 6 hours"
    speech = make_segments(*BREAD, "The sourdough starter doubles its volume quickly.", "That takes 6 hours.")
    found = analyse(speech, [make_frame("Starter", line, end=40)])
    notes = [(found.summary, found.summary_evidence), *((t.summary, t.evidence) for t in found.topics)]
    notes += [(insight.text, insight.evidence) for insight in found.insights]
    (evidence,) = (evidence for text, evidence in notes if line in text)
    assert {"f0", "s30", "s35"} <= set(evidence)
