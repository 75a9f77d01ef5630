import re
import tomllib
from pathlib import Path

import pytest

from app.library.search.index import Scope
from domain.errors import BadInput, Conflict, Stopped
from domain.report import Table
from tests.support.chat import LEAD
from tests.support.reports import MARKUP
from tests.support.transcripts import make_frame, make_segments


def table(guide):
    return {row.label: (row.verdict, *([figure.value for figure in cell] for cell in row.cells)) for row in guide.rows}


def test_slides_are_compared_with_speech_and_each_cell_is_linked(samples):
    guide = samples.library.guide("pork loin: temperature, glaze", Scope(jobs=(samples.slow, samples.fast)))
    assert table(guide) == {
        "Grill temperature": ("differ", ["225 °F", "250 degrees"], ["375 degrees"]),
        "Cook time": ("differ", ["90 minutes"], ["45 minutes"]),
        "Pull (internal)": ("agree", ["140 °F"], ["140 degrees"]),
        "Rest": ("differ", ["15 minutes"], ["10 minute"]),
        "Glaze": ("single", ["2 tbsp"], []),
    }
    assert [section.title for section in guide.sections] == ["In short", "Temperature", "Glaze"]
    row = next(line for line in guide.markdown.splitlines() if line.startswith("| Rest"))
    assert re.findall(r"/#/jobs/(\w+)\?t=(\d+)", row) == [(samples.slow, "25"), (samples.fast, "20")]


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        ("Tyre pressure: 2.5 bar", "Inflate the tyres to 36 psi", "agree"),
        ("Bolt length: 25 mm", "Bolts: 1 inch", "agree"),
        ("Oven: 180 °C", "Oven temperature: 350 °F", "agree"),
        ("Water: 60 °F", "Water: 140 °F", "differ"),
        ("Freezer: -18 °C", "Freezer: 18 °C", "differ"),
        ("Core: 140 °F", "Core: 145 °F", "differ"),
        ("Drying time: 1.5 hours", "Let it dry for 90 minutes", "agree"),
        ("Dose: 5-10 mg", "Dose: 8 mg", "agree"),
        ("Replicas: 3", "Replica count: 5", "differ"),
        ("Price: $40", "Cost: $45", "differ"),
        ("Fever: 37 °C", "Fever: 104 °F", "differ"),
        ("Dose: 5 mg per day", "Dose: 5 mg per hour", "differ"),
        ("Dose: 5 mg/h", "Dose: 5 mg per hour", "agree"),
        ("Dose: 5 mg per kilo", "Dose: 5 mg per day", "differ"),
        ("Flow: 2 litres per minute", "Flow: 120 L/h", "agree"),
        ("Speed limit: 60 mph", "Speed limit: 97 km/h", "agree"),
        ("Speed limit: 60 mph", "Speed limit: 60 km/h", "differ"),
        ("Wind: 10 m/s", "Wind speed: 36 kph", "agree"),
        ("Wait: under 10 minutes", "Wait: over 10 minutes", "differ"),
        ("Version: 3.10", "Version: 3.1", "differ"),
        ("Storage: -5 to 8 °C", "Storage: 3 °C", "agree"),
        ("Fixer: 5 minutes", "Fix for 8 minutes", "differ"),
        ("Cook time: 10 minutes", "Cooking time: 10 minutes", "agree"),
        ("Prep time: 10 minutes", "Cook time: 10 minutes", "single"),
        ("Oven temperature: 200 °C", "Fridge temperature: 4 °C", "single"),
        ("Minimum load: 5 kg", "Maximum load: 5 kg", "single"),
        ("Sugar: 2 tbsp", "Sugar: 25 g", "single"),
        ("Cable length: 3 m", "Ceiling height: 3 m", "single"),
        ("Timeout: 30 seconds", "Timeout: 30 MB", "single"),
    ],
)
def test_figures_of_any_subject(samples, one, other, verdict):
    jobs = [
        samples.add("any.mp4", make_segments("Here is a slide."), [make_frame("Settings", line)])
        for line in (one, other)
    ]
    assert {row.verdict for row in samples.library.guide("", Scope(jobs=jobs)).rows} == {verdict}


def test_a_cell_keeps_its_rate(samples):
    jobs = [samples.add("a.mp4", make_segments("Here is a slide."), [make_frame("Towing", "Top speed is 80 km/h")])]
    jobs.append(samples.add("b.vtt", make_segments("The top speed is fifty miles an hour.")))
    assert table(samples.library.guide("", Scope(jobs=jobs))) == {"Top speed": ("agree", ["80 km/h"], ["50 mph"])}


def test_rows_of_one_unit_are_told_apart(samples):
    first = [make_frame("Plan", "Warm-up: 10 minutes", "Main run: 40 minutes", "Stretching afterwards: 5 minutes")]
    second = make_segments(
        "Start with a five minute warm-up.", "The run itself takes 40 minutes.", "Then stretch for 10 minutes."
    )
    jobs = [samples.add("a.mp4", make_segments("Here is the plan."), first), samples.add("b.vtt", second)]
    assert table(samples.library.guide("", Scope(jobs=jobs))) == {
        "Warm-up": ("differ", ["10 minutes"], ["5 minute"]),
        "Main run": ("agree", ["40 minutes"], ["40 minutes"]),
        "Stretching afterwards": ("differ", ["5 minutes"], ["10 minutes"]),
    }


def test_spoken_prices_and_compound_units_stay_whole(samples):
    speech = make_segments(
        "The unit cost is seventeen fifty Euro.",
        "A rival remote costs twenty thirty Pounds.",
        "The speed of sound is 340 meters per second.",
        "The gravitational acceleration is 9.8 meters per second squared.",
    )
    assert table(samples.library.guide("", Scope(jobs=(samples.add("a.vtt", speech),)))) == {
        "Unit cost": ("single", ["17.50 Euro"]),
        "Rival remote cost": ("single", ["20 to 30 Pounds"]),
        "Speed of sound": ("single", ["340 meters per second"]),
        "Gravitational acceleration": ("single", ["9.8 meters per second squared"]),
    }


def test_recordings_on_different_subjects_share_no_row_and_only_one_fits_a_request(samples):
    career = make_segments("I work as a nurse at the hospital.", "My training took ages.", "The job lasts two years.")
    mining = make_segments("Miners add transactions to the blockchain.", "Each block takes ten minutes.")
    scope = Scope(jobs=(samples.add("career.vtt", career), samples.add("mining.vtt", mining)))
    assert table(samples.library.guide("", scope)) == {
        "Job": ("single", ["2 years"], []),
        "Block": ("single", [], ["10 minutes"]),
    }
    assert [*table(samples.library.guide("blockchain: time", scope))] == ["Block"]


def test_the_worked_examples_of_lectures_do_not_disagree(samples):
    def lecture(height, first, second):
        speech = make_segments(
            f"And h equals {height} meters, plus or minus two centimeters.",
            f"The height is {height} meters.",
            f"The initial velocity is {first} meters per second.",
            f"The initial velocity is {second} meters per second.",
            "The speed of sound is 340 meters per second.",
            each=90,
        )
        return samples.add(
            "lecture.vtt", speech, [make_frame("Motion", f"≈ {height} m", f"x = {first}")], kind="lecture"
        )

    guide = samples.library.guide("", Scope(jobs=(lecture(3, 4, 9), lecture(4, 5, 12))))
    assert [(row.label, row.verdict) for row in guide.rows] == [("Speed of sound", "agree")]


def test_the_film_guide_pairs_its_figures(samples):
    def recording(script):
        frames, sentences = [], []
        for slide in tomllib.loads(script.read_text())["slide"]:
            start = 5 * len(sentences)
            sentences += [text for _, said in slide["steps"] for text in re.split(r"(?<=\.) ", said)]
            frames.append(
                make_frame(slide["title"], *(line for line, _ in slide["steps"]), start=start, end=5 * len(sentences))
            )
        return samples.add(script.name, make_segments(*sentences), frames)

    scripts = sorted((Path(__file__).parents[3] / "benchmarks/pairs").glob("film-*.toml"))
    rows = table(samples.library.guide("", Scope(jobs=tuple(map(recording, scripts))))).values()
    assert [(verdict, one[0], other[0]) for verdict, one, other in rows if one and other] == [
        ("agree", "500 ml", "0.5 litres"),
        ("agree", "20 °C", "68 °F"),
        ("differ", "9 minutes", "7 minutes"),
        ("differ", "every 60 seconds", "30 seconds"),
        ("agree", "1 minute", "60 seconds"),
        ("differ", "5 minutes", "8 minutes"),
        ("agree", "10 minutes", "10 min"),
        ("differ", "4 hours", "about 2 hours"),
    ]
    assert ("single", ["2 ml"], []) in rows and ("single", [], ["3 minutes"]) in rows


def test_a_figure_that_is_only_shown_links_to_a_time_at_which_it_is_on_screen(samples):
    built_up = make_frame("Settings", "Pressure: 3 bar", end=60).model_copy(update={"time": 58})
    guide = samples.library.guide("", Scope(jobs=(samples.add("a.mp4", make_segments("Here it is."), [built_up]),)))
    assert guide.rows[0].cells[0][0].time == 58
    assert samples.library.stored_guide(guide.thread, None).markdown == guide.markdown


def test_a_tables_cells_are_figures(samples):
    prices = Table(header=["Plan", "Storage", "Price"], rows=[["Basic", "50 GB", "$4"], ["Team", "2 TB", "$12"]])
    jobs = [samples.add("a.mp4", make_segments("These are the plans."), [make_frame("Plans", tables=[prices])])]
    jobs.append(samples.add("b.vtt", make_segments("The price of the team plan is fifteen dollars.")))
    assert [*table(samples.library.guide("", Scope(jobs=jobs))).values()][:2] == [
        ("differ", ["$12"], ["15 dollars"]),
        ("single", ["50 GB"], []),
    ]


def test_fillers_are_neither_labels_nor_units(samples):
    job = samples.add(
        "a.vtt", make_segments("Um , uh , five minutes .", "That is one uh point .", "The uh drying takes um 3 hours .")
    )
    assert [*table(samples.library.guide("", Scope(jobs=(job,))))] == ["Drying"]


def test_an_aspect_that_is_a_kind_of_quantity_gets_every_videos_figures(samples):
    _, amounts, times = samples.library.guide(
        "pork: amounts and times", Scope(jobs=(samples.slow, samples.fast))
    ).sections
    assert [statement.text for statement in amounts.statements] == ["Glaze: 2 tbsp"]
    assert [statement.citations[0].name for statement in times.statements] == ["slow.mp4"] * 2 + ["fast.vtt"] * 2


def test_users_text_stays_text(samples):
    job = samples.add(
        f"{MARKUP}.mp4", make_segments("Here is a slide."), [make_frame("Sizes", "[a](b) <i>width: 3 m *x*")]
    )
    markdown = samples.library.guide(MARKUP, Scope(jobs=(job,))).markdown
    assert re.findall(r"(?<!\\)<(?!http://127)|(?<!\\)\]\((?!<http://127)", markdown) == []
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in markdown.splitlines() if line.startswith("|")} == {4}


def test_a_follow_up_revises_it_with_few_calls(samples, chat):
    library = samples.library_with(llm_model="careful", llm_base_url=chat.address)
    first = library.guide("pork loin: temperature, glaze", Scope(jobs=(samples.slow, samples.fast)))
    assert (first.usage.model_calls, LEAD in first.markdown, "| Glaze |" in first.markdown) == (3, True, True)

    def revise(request):
        dropped = [key for key, label in request.lines.items() if label in ("Rest", "Glaze")]
        return {"drop": dropped, "leave_out": ["the glaze"], "add": ["parsley"]}

    chat.once["Revision"] = [{"drop": [], "leave_out": ["pork"], "add": []}, revise]
    second = library.guide("Leave out the glaze and the last row, and add parsley", Scope(), first.thread)
    assert "glaze" not in second.markdown.partition("\n")[2].lower()
    assert [*table(second)] == ["Grill temperature", "Cook time", "Pull (internal)"]
    assert ([s.title for s in second.sections][1:], second.usage.model_calls) == (["Temperature", "Parsley"], 3)
    assert [(w.code, w.message.rpartition(": ")[2]) for w in second.warnings] == [("parts_dropped", "Rest.")]


def test_a_section_keeps_to_its_subject_and_loses_no_figure_on_screen(samples, chat):
    chat.always["Section"] = "The cook time is about an hour and a half. The internal temperature is 140 degrees."
    library = samples.library_with(llm_model="careful", llm_base_url=chat.address)
    _, section = library.guide("pork loin: temperature", Scope(jobs=(samples.slow,))).sections
    assert [(s.text, s.written) for s in section.statements] == [
        ("The internal temperature is 140 degrees.", True),
        ("Grill temperature: 225 °F", False),
    ]


def test_a_draft_has_a_limit_of_written_parts(samples, chat, monkeypatch):
    monkeypatch.setattr("graph.guide.MAX_REQUESTS", 1)
    library = samples.library_with(llm_model="careful", llm_base_url=chat.address)
    guide = library.guide("pork loin: temperature", Scope(jobs=(samples.slow, samples.fast)))
    assert (guide.usage.model_calls, [w.code for w in guide.warnings]) == (1, ["budget_spent"])
    assert guide.sections[1].statements[-1].citations[0].name == "fast.vtt"


def test_a_revision_that_is_stopped_leaves_the_last_draft(samples, chat):
    def stop_at_the_search(share, detail=None):
        if detail == "Searching the recordings":
            raise Stopped

    library = samples.library_with(llm_model="careful", llm_base_url=chat.address)
    first = library.guide("pork loin: temperature, glaze", Scope(jobs=(samples.slow, samples.fast)))
    chat.once["Revision"] = [{"drop": [], "leave_out": ["the glaze"], "add": ["parsley"]}]
    with pytest.raises(Stopped):
        library.guide("Leave out the glaze and add parsley", Scope(), first.thread, progress=stop_at_the_search)
    assert library.stored_guide(first.thread, None).markdown == first.markdown


def test_what_a_guide_refuses(samples):
    thread = samples.library.guide("", Scope(jobs=(samples.slow,))).thread
    with pytest.raises(Conflict, match="needs a language model"):
        samples.library.guide("leave out the glaze", Scope(), thread)
    with pytest.raises(BadInput, match="1 to 12"):
        samples.library.guide("pork", Scope())
