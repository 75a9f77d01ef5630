"""The correlator without a language model."""

import pytest

from domain.report import Table
from tests.support.transcripts import make_frame, make_segments

POOL = "Pool size: 40 connections"


def kinds(findings):
    return [correlation.kind for correlation in findings.correlations]


@pytest.mark.parametrize(
    ("line", "sentence", "kind"),
    [
        (POOL, "We set the pool size to forty connections.", "agrees"),
        (POOL, "We set the pool size to sixty connections.", "conflict"),
        ("Idle timeout: 90 seconds", "The idle timeout is a minute and a half.", "agrees"),
        ("Idle timeout: 90 seconds", "The idle timeout is five minutes.", "conflict"),
        ("Idle timeout: 90 seconds", "Nothing else needed to change.", "shown_only"),
        ("Longest headway: 30 minutes", "The longest headway is 13 minutes.", "doubtful"),
        ("Density: 5,000 people", "The density is 5 people.", "doubtful"),
        ("Trips on time: 95%", "The other 5 percent of trips are not on time.", "doubtful"),
        (POOL, "Last year the pool size was sixty connections.", "doubtful"),
        ("Ticket: INC-4471", "The outage lasted all morning.", "shown_only"),
        ("Reading: chapter 18", "Do the reading before Monday.", "shown_only"),
        ("Credit line: $25 million", "The bank is still on our side.", "shown_only"),
        ("One package: 12,000 bees", "They come in a crate, about 12,000 of them.", "agrees"),
        ("Lifespan: 120 days", "Each one lasts ninety days.", "conflict"),
        ("Bake for 40 minutes", "Then let it cool for fifteen minutes.", "doubtful"),
        ("Revenue: $12 million", "Revenue in Europe was five million dollars.", "doubtful"),
        ("Dose: 500 mg", "For children the dose is 250 milligrams.", "doubtful"),
        ("Exam: 90 minutes", "Please arrive thirty minutes before the exam.", "doubtful"),
        ("Image size: 200 MB", "The image size is 350 MB.", "conflict"),
        ("License fee: $400", "The license fee is 900 dollars.", "conflict"),
        ("Source voltage: 12 V", "The source voltage is 24 volts.", "conflict"),
        ("Ramp angle: 15 degrees", "The ramp angle is 60 degrees.", "conflict"),
        ("Water temperature: 15 °C", "The water temperature is 59 degrees.", "agrees"),
        ("Water temperature: 59 degrees", "The water temperature is 15 degrees Celsius.", "agrees"),
        ("Water temperature: 15 °C", "The water temperature is 59 °C.", "conflict"),
        ("Water temperature: 59 °C", "The water temperature is 15 degrees.", "conflict"),
        ("R squared = 0.87961", "The R squared value comes to 0.87.", "agrees"),
        ("R squared = 0.87961", "The R squared value comes to 0.86.", "conflict"),
        ("Lumber cost: $135", "With walnut the lumber would cost 190 dollars.", "doubtful"),
    ],
)
def test_a_line_and_a_sentence(analyse, line, sentence, kind):
    (found,) = analyse(make_segments(sentence), [make_frame("Settings", line)]).correlations
    assert (found.kind, found.shown, found.said) == (kind, line, None if kind == "shown_only" else sentence)


@pytest.mark.parametrize(
    ("line", "sentence"),
    [
        (POOL, "The pool size matters, since we run twelve servers."),
        ("Tons of CO2 per capita, 2009", "America emits 16 tons of CO2 per capita."),
        ("Scale factor: 0.01", "On one table we lowered the scale factor."),
        ("Revenue: $12 million", "Profit was four million dollars."),
        ("Founded in 1984", "The company went public in 1991."),
        ("Battery life: 10 hours", "It takes three hours to charge the battery."),
        ("2. Waiting time", "Waiting time is 7 minutes."),
    ],
)
def test_another_quantity_is_no_dispute(analyse, line, sentence):
    assert not {"conflict", "doubtful"} & {*kinds(analyse(make_segments(sentence), [make_frame("Facts", line)]))}


@pytest.mark.parametrize(
    ("line", "naming", "same", "another"),
    [
        ("Albumin: 42 g", "Albumin is the main protein.", "It comes to 30 grams.", "The globulins come to 30 grams."),
        ("Yeast: 7 g", "Tip in the yeast.", "You want ten grams.", "You want ten grams of salt."),
        ("Europe grew 17%", "Europe stood out.", "It grew twelve percent.", "Asia grew twelve percent."),
        ("Wage: 80 cents", "Why take such work?", "The wage was fifty cents.", "A farm hand got fifty cents."),
    ],
)
def test_a_figure_in_other_words_conflicts_unless_it_is_of_another_thing(analyse, line, naming, same, another):
    assert kinds(analyse(make_segments(naming, same), [make_frame("Facts", line)])) == ["conflict"]
    assert "conflict" not in kinds(analyse(make_segments(naming, another), [make_frame("Facts", line)]))


def test_a_figure_disputes_only_the_line_that_it_fits_best(analyse):
    frame = make_frame("Baking", "Oven: 190 °C", "Done at 88 °C inside")
    found = analyse(make_segments("Get your oven on at 210 degrees."), [frame]).correlations
    assert {c.shown: c.kind for c in found} == {"Oven: 190 °C": "conflict", "Done at 88 °C inside": "shown_only"}


@pytest.mark.parametrize(("heard", "read"), [(0.5, 0.99), (0.95, 0.7)])
def test_unsure_hearing_or_reading_makes_a_conflict_doubtful(analyse, heard, read):
    def dispute(heard, read):
        speech = make_segments("We set the pool size to sixty connections.", confidence=heard)
        speech += make_segments("The rest of the day was calm.", start=5, each=20, confidence=0.95)
        return analyse(speech, [make_frame("Settings", POOL, confidence=read)]).correlations[0]

    sure, unsure = dispute(0.95, 0.99), dispute(heard, read)
    assert (sure.kind, unsure.kind) == ("conflict", "doubtful")
    assert unsure.confidence < 0.5 < sure.confidence


def test_a_figure_said_just_before_its_slide_agrees(analyse):
    frames = [make_frame("Intro", end=8), make_frame("Settings", POOL, start=8)]
    assert kinds(analyse(make_segments("Next comes the pool size of forty connections."), frames)) == ["agrees"]


def test_an_aside_from_the_audience_is_no_conflict(analyse):
    lecture = [("Teacher", text) for text in ("Look at the settings.", "They are cautious.", "Any questions?")]
    speech = make_segments(*lecture, ("Student", "Our pool size is sixty connections."))
    assert kinds(analyse(speech, [make_frame("Settings", POOL)])) == ["doubtful"]


def test_a_table_is_one_shown_only_unless_it_is_read_out(analyse):
    table = Table(header=["Route", "Headway"], rows=[["Coach", "10 minutes"], ["Tram", "25 minutes"]])
    frame = make_frame("Headways", "Route | Headway", "Coach | 10 minutes", "Tram | 25 minutes", tables=[table])
    assert kinds(analyse(make_segments("Every agency has such rules."), [frame])) == ["shown_only"]
    assert kinds(analyse(make_segments("The tram headway is 25 minutes."), [frame])) == ["agrees"]
    assert kinds(analyse(make_segments("The coach headway is 25 minutes."), [frame])) == ["shown_only"]


def test_one_lines_value_does_not_hide_anothers_conflict(analyse):
    speech = make_segments("The retry delay is thirty seconds.", "The idle timeout is sixty seconds.")
    found = analyse(
        speech, [make_frame("Settings", "Idle timeout: 30 seconds", "Retry delay: 30 seconds")]
    ).correlations
    assert [(c.shown[:4], c.kind) for c in found] == [("Retr", "agrees"), ("Idle", "conflict")]


def test_a_difference_said_before_its_slide_is_up_is_doubtful(analyse):
    frames = [make_frame("Intro", end=8), make_frame("Settings", POOL, start=8)]
    assert kinds(analyse(make_segments("We set the pool size to sixty connections."), frames)) == ["doubtful"]


def test_a_warning_that_the_slide_lacks_is_said_only(analyse):
    speech = make_segments("Always wear gloves near the acid.", "Never unplug the charger first.")
    (found,) = analyse(speech, [make_frame("Safety", "Wear gloves near acid")]).correlations
    assert (found.kind, found.shown, found.said) == ("said_only", None, speech[1].text)


def test_the_notes_quote_the_slides_number_and_not_a_misheard_one(analyse):
    lines = ["Buses serve all districts with densities greater", "than 5,000 people per square mile."]
    speech = make_segments("Buses serve all the districts with densities greater than 5 people per square mile.")
    found = analyse(speech, [make_frame("Coverage", *lines)])
    notes = " ".join([found.summary, found.topics[0].summary, *(insight.text for insight in found.insights)])
    assert "greater than 5,000 people" in notes
    assert "5 people" not in notes


PRICES = ("Prices", "Room | Summer | Winter", "Single| 80 | 60", "Double | 120 | 95")


@pytest.mark.parametrize(
    ("sentence", "kind"),
    [
        ("It is 120 in summer, and 75 in winter.", "conflict"),
        ("It is 120 in summer, and 95 in winter.", "agrees"),
        ("It is 102, sorry, 120.", "agrees"),
        ("It is 120 in summer, and if it were 75 in winter we would be full.", "agrees"),
    ],
)
def test_a_cell_of_a_table_is_compared_with_the_figure_for_its_row_and_column(analyse, sentence, kind):
    (found,) = analyse(make_segments("Now the double room.", sentence), [make_frame(*PRICES)]).correlations
    assert (found.kind, found.shown, found.said) == (kind, PRICES[3], sentence)


@pytest.mark.parametrize(
    ("language", "line", "same", "other"),
    [
        ("es", "Presupuesto: 1,5 M€", "El presupuesto es de 1.500.000 euros.", "El presupuesto es de 900 mil euros."),
        ("de", "Dauer: 2 h", "Die Dauer ist 120 Minuten.", "Die Dauer ist 90 Minuten."),
        ("fr", "Remise : 15 %", "La remise est de quinze pour cent.", "La remise est de vingt pour cent."),
    ],
)
def test_units_and_scales_of_other_languages(analyse, language, line, same, other):
    assert kinds(analyse(make_segments(same), [make_frame("2026", line)], language)) == ["agrees"]
    assert kinds(analyse(make_segments(other), [make_frame("2026", line)], language)) == ["conflict"]


@pytest.mark.parametrize("said", ["The rent is 50 euros.", "The rent is 6 euros."])
def test_a_number_whose_hundreds_were_not_heard_is_doubtful(analyse, said):
    assert kinds(analyse(make_segments(said), [make_frame("Costs", "Rent: 650 euros")])) == ["doubtful"]


@pytest.mark.parametrize(
    "lines",
    [
        ["Cost per 100 km:"],
        ["Emissions per capita, 2009."],
        ["Long Range Planning (5 Years)"],
        ["This work is licensed under the Creative Commons licence", "See https://example.org/licence for more"],
    ],
)
def test_a_label_or_a_credit_is_not_shown_only(analyse, lines):
    assert kinds(analyse(make_segments("Let us go on."), [make_frame("Overview", *lines)])) == []


@pytest.mark.parametrize(
    ("lines", "sentences", "expected"),
    [
        ([POOL], ["The pool size is 60 connections.", "The timeout is 40 seconds."], ["conflict"]),
        (["Entry: 25 euros"], ["The entry is 30 euros.", "We expect 25 visitors."], ["conflict"]),
        (["Weight limit: 20 kg"], ["The slide says 20 kilos.", "But the weight limit is 25 kilos."], ["conflict"]),
        (["Discount: 15%", "Tax: 20%"], ["The discount is 20 percent.", "The tax is 15 percent."], ["conflict"] * 2),
        (
            ["Source: Office for National Statistics, the last census", "Unemployment: 5%"],
            ["Unemployment is 9 percent."],
            ["conflict"],
        ),
        (
            ["Plan | Price | Seats", "Pro | $25 | 20", "Team | $60 | 50"],
            ["Pro is 25 dollars.", "Our competitor charges 40 dollars."],
            ["agrees"],
        ),
    ],
)
def test_another_figure_nearby_neither_hides_nor_makes_a_conflict(analyse, lines, sentences, expected):
    assert kinds(analyse(make_segments(*sentences), [make_frame("Facts", *lines)])) == expected


def test_another_subject_in_another_language_is_no_conflict(analyse):
    speech = make_segments("Wir wohnen im Hotel am See.", "Das Parken kostet 40 Euro.")
    assert kinds(analyse(speech, [make_frame("Reise", "Hotel: 90 Euro")], "de")) == ["shown_only"]


def test_a_turkish_unit_in_capitals(analyse):
    assert kinds(analyse(make_segments("Süre 300 saniye."), [make_frame("Plan", "SÜRE: 5 DAKİKA")], "tr")) == ["agrees"]


def test_the_words_of_the_slide_before_do_not_hide_a_warning(analyse):
    frames = [make_frame("Brine", "Salt: plenty", end=5), make_frame("The rub", start=5)]
    speech = make_segments("Do not add salt after the brine.", start=6)
    assert kinds(analyse(speech, frames)) == ["said_only"]


@pytest.mark.parametrize(
    ("language", "said"), [("en", "It covers 600 square metres."), ("es", "Son unos seiscientos metros cuadrados.")]
)
def test_an_area_in_words_agrees_with_its_symbol(analyse, language, said):
    assert kinds(analyse(make_segments(said), [make_frame("Plan", "Area: 612 m²")], language)) == ["agrees"]


def test_an_address_that_is_said_without_its_scheme_is_not_shown_only(analyse):
    frames = [make_frame("More", "See https://www.example.org")]
    assert kinds(analyse(make_segments("Go to example.org for more."), frames)) == []
    assert kinds(analyse(make_segments("Go to our site for more."), frames)) == ["shown_only"]


def test_a_line_that_is_said_on_one_slide_is_not_missed_on_the_next(analyse):
    frames = [
        make_frame("More", "See https://example.org"),
        make_frame("End", "See https://example.org", start=30, end=90),
    ]
    assert kinds(analyse(make_segments("Go to example.org for more.", "Goodbye.", each=9), frames)) == []
