"""Written sentences against their sources, with the real entailment model."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.llm.attribution import attributable_sources
from agents.llm.fact_check import FactChecker
from agents.llm.sources import Source
from agents.llm.verification import with_prices
from agents.text.languages.english.written_claims import make_standalone, may_be_promise, name_speaker, split_clauses
from domain.protocols import no_progress

PRICES = "The remote sells for 25 euros and costs 12 euros to make."
COST = "The production cost is twelve fifty per unit."
SUPPLIER = "We buy the chips from Siemens and the batteries from Panasonic."
ENERGY = "The kinetic energy E equals one half m v squared."
SPEED = "The speed v equals d divided by t."
CLEAN = "Run git clean -n to list the untracked files."


@pytest.fixture
def check(embedder, load_entailment):
    """A function that checks a sentence against sources. A text stands for a spoken sentence."""
    llm = SimpleNamespace(embedder=embedder, language="en", translates=False, evidence=SimpleNamespace(language="en"))
    checker = FactChecker(llm, load_entailment("en", no_progress), subject="")

    def run(sentence, *sources):
        spoken = [Source(f"s{n}", text, n) if isinstance(text, str) else text for n, text in enumerate(sources)]
        return checker.check(sentence, spoken)

    return run


@pytest.mark.parametrize(
    ("sentence", "source"),
    [
        ("The remote costs 12 euros to make.", PRICES),
        ("The production cost is 12.50 per unit.", COST),
        ("The chips are bought from Siemens.", SUPPLIER),
        ("The kinetic energy is E = 1/2 mv^2.", ENERGY),
        ("The kinetic energy is E = ½mv².", ENERGY),
        ("The speed is v = d/t.", SPEED),
        ("The time is 5.8 ± 0.1 milliseconds.", "The time is 5.8 milliseconds, plus or minus 0.1."),
        ("Run `git clean -n` to list the untracked files.", CLEAN),
    ],
)
def test_a_true_sentence_passes(check, sentence, source):
    checked = check(sentence, source)
    assert (checked.text, checked.problem) == (sentence, None)


FALSE_SENTENCES = {
    "wrong figure": ("The remote sells for 35 euros.", PRICES),
    "wrong price": ("The production cost is 12.15 per unit.", COST),
    "swapped figures": ("The remote sells for 12 euros and costs 25 euros to make.", PRICES),
    "invented currency": ("The production cost is $12.50 per unit.", COST),
    "unknown name": ("The chips are bought from Toshiba.", SUPPLIER),
    "swapped name": ("The chips are bought from Panasonic.", SUPPLIER),
    "negated claim": ("The drug has side effects.", "The drug has no side effects."),
    "reversed claim": ("Plastic is more expensive than titanium.", "Titanium is more expensive than plastic."),
    "altered command": ("Run `git clean -f` to list the untracked files.", CLEAN),
    "altered command without backticks": ("Run git clean -f to list the untracked files.", CLEAN),
    "wrong power": ("The kinetic energy is E = 1/2 mv^3.", ENERGY),
    "wrong operator": ("The speed is v = d + t.", SPEED),
    "inverted formula": ("The speed is v = t/d.", SPEED),
    "unit of another figure": (
        "The bullet crosses 5 meters.",
        "The bullet crosses in 5 milliseconds, and we need two percent of five.",
    ),
    "invented formula": ("The force is F = m*a.", "The force of the wind is strong today."),
    "formula that shares a number": ("The energy is E = m*c^2.", "The energy comes from 2 apples."),
    "other subject": ("Penguins live in the Antarctic.", PRICES),
}


@pytest.mark.parametrize(("sentence", "source"), FALSE_SENTENCES.values(), ids=FALSE_SENTENCES)
def test_a_false_sentence_fails(check, sentence, source):
    checked = check(sentence, source)
    assert (checked.text, checked.evidence, bool(checked.problem)) == ("", [], True)


@pytest.mark.parametrize("clause", [", which delights the shareholders", ", and the batteries cost 3 euros"])
def test_a_false_last_clause_is_cut_off(check, clause):
    checked = check(f"The remote costs 12 euros to make{clause}.", PRICES, SUPPLIER)
    assert (checked.text, [source.id for source in checked.evidence]) == ("The remote costs 12 euros to make.", ["s0"])
    assert checked.problem


def test_each_clause_adds_its_own_evidence(check):
    sentence = "The remote costs 12 euros to make, and the chips are bought from Siemens."
    checked = check(sentence, PRICES, CLEAN, SUPPLIER)
    assert (checked.text, [source.id for source in checked.evidence]) == (sentence, ["s0", "s2"])


@pytest.mark.parametrize(("joint", "kept"), [(", and", "The basic plan costs 10 euros a month."), (" and", "")])
def test_lines_of_two_slides_are_never_joined(check, joint, kept):
    basic = Source("f0", "The basic plan costs 10 euros a month", 0, is_screen=True)
    team = Source("f1", "The team plan costs 40 euros a month", 30, is_screen=True)
    checked = check(f"The basic plan costs 10 euros a month{joint} the team plan costs 40 euros.", basic, team)
    assert (checked.text, checked.evidence) == (kept, [basic] if kept else [])


@pytest.mark.parametrize(("name", "passes"), [("Marketing", False), ("The Designer", True)])
def test_a_remark_passes_only_as_that_of_its_speaker(check, name, passes):
    remarks = [
        Source("s0", "People are always losing their remotes.", 0, "Marketing"),
        Source("s1", "I suggest a locator button on the television.", 5, "Designer"),
        Source("s2", "True.", 9, "Marketing"),
    ]
    assert bool(check(f"{name} suggested a locator button on the television.", *remarks).text) == passes


def test_sentences_are_freed_of_their_ties_to_the_one_before():
    reply = ["The team chose rubber.", "The team agreed on red.", "They also agreed on a logo.", "However, it is dear."]
    assert make_standalone(reply)[2:] == ["The team agreed on a logo.", "It is dear."]
    about_others = ["The designer described the users.", "They preferred voice control."]
    assert make_standalone(about_others) == about_others


@pytest.mark.parametrize(
    ("sentence", "named"),
    [
        ("Proposed a lower price.", "Chair proposed a lower price."),
        ("The speaker likes the price.", "Chair likes the price."),
        ("Feed the starter.", None),
        ("Proposed features include a clock.", None),
    ],
)
def test_a_sentence_that_names_nobody_gets_its_speaker(sentence, named):
    assert name_speaker(sentence, "Chair", "I like it.") == (named or sentence)


def test_a_loudspeaker_is_not_taken_for_the_person_who_speaks():
    assert name_speaker("The speaker is cheap.", "Chair", "That speaker is cheap.") == "The speaker is cheap."


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("I need to send the drawings by Friday.", True),
        ("I'm sending them tomorrow.", True),
        ("I can't do it by Friday.", False),
        ("I'm not going to send them.", False),
        ("Let's work on the colours.", False),
    ],
)
def test_a_promise_is_in_the_first_person_and_not_negated(sentence, expected):
    assert may_be_promise(sentence) == expected


@pytest.mark.parametrize(("speaker", "other"), [("Speaker 1", "Speaker 10"), ("Smith (PM)", "Al")])
def test_speakers_are_told_apart_by_their_whole_names(speaker, other):
    own, others = Source("s0", "Red.", 0, speaker), Source("s1", "Blue, says Speaker 12.", 1, other)
    assert attributable_sources(f"{speaker} also likes red.", [own, others]) == [own]


@pytest.mark.parametrize(
    ("speech", "written"),
    [("It costs seventeen fifty euros.", "It costs 17.50 euros."), ("Set the grill to two fifty.", None)],
)
def test_two_numbers_are_read_as_a_price_only_beside_a_currency(speech, written):
    assert with_prices(speech, "en") == (written or speech)


PHRASES = ["If", "the dough rises in the oven", "it", ",", ";", ", and", ", which", "because", ", leaving", "12,5", ""]


@given(st.lists(st.sampled_from(PHRASES), max_size=12).map(lambda words: " ".join(words).replace(" ,", ",")))
def test_clauses_join_back_to_their_sentence(sentence):
    clauses = split_clauses(sentence)
    assert "".join(clauses) == sentence
    assert all(clauses) or not sentence


@pytest.mark.parametrize(
    ("speech", "figure_sentence"),
    [
        (["And revenue is what you all came for.", "It landed at 3.4 million dollars."], "s2"),
        (["We shipped 3.4 tonnes of seed.", "Revenue came to 3.4 million dollars."], "s2"),
        (["We shipped 3.4 tonnes of seed.", "The weather was wet."], None),
    ],
)
def test_a_figure_from_a_slide_cites_the_sentence_that_says_it(check, speech, figure_sentence):
    frame = Source("f0", "The revenue was $3.4 million", 0, is_screen=True)
    checked = check("The revenue was $3.4 million.", frame, *speech)
    assert [source.id for source in checked.evidence] == ["f0", *filter(None, [figure_sentence])]


def test_a_figure_a_sentence_after_its_subject_is_cited_and_not_the_same_figure_elsewhere(check):
    speech = ["Steel prices rose by 9 percent.", SUPPLIER, "Next is the customer churn.", "It was 9 percent."]
    assert [source.id for source in check("The customer churn was 9 percent.", *speech).evidence] == ["s2", "s3"]
