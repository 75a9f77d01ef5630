import pytest

from agents.library.writing import NO_ANSWER
from app.library.search.index import Scope
from domain.errors import NotFound
from tests.support.chat import Raw
from tests.support.transcripts import make_segments


@pytest.fixture
def llm_library(samples, chat):
    return samples.library_with(llm_model="careful", llm_base_url=chat.address)


def cited(reply):
    return {(citation.name, citation.time) for statement in reply.statements for citation in statement.citations}


def test_an_answer_quotes_each_video_and_tells_where_screen_and_speaker_differ(samples):
    reply = samples.library.ask("What grill temperature should I use?", Scope())
    assert {("slow.mp4", 5), ("fast.vtt", 5)} <= cited(reply)
    assert all(figure in reply.answer for figure in ("225", "250", "seventy five", "[slow.mp4, 0:05]"))


@pytest.mark.parametrize(
    "question", ["Who won the World Cup?", "Which wine goes with pork?", "How long do I cook chicken?"]
)
def test_it_says_when_the_videos_do_not_answer(samples, question):
    reply = samples.library.ask(question, Scope())
    assert (reply.answered, reply.statements, "do not" in reply.answer) == (False, [], True)


def test_a_follow_up_remembers_the_question_and_the_scope_in_another_process(samples):
    first = samples.library.ask("How long does the pork rest?", Scope(jobs=(samples.fast,)))
    assert cited(first) == {("fast.vtt", 20)}
    later = samples.library_with()
    assert cited(later.ask("And the cook time?", Scope(), first.thread)) == {("fast.vtt", 10)}
    assert not later.ask("What about Saturn?", Scope(), first.thread).answered
    thread = later.ask("How long does the pork rest?", Scope()).thread
    assert later.ask("What about the slow one?", Scope(), thread).statements[0].citations[0].time == 25
    assert ("slow.mp4", 25) not in cited(later.ask("What about the slow one?", Scope()))


def test_a_question_about_the_whole_gets_the_summary(samples):
    (statement,) = samples.library.ask("What is this video about?", Scope(jobs=(samples.bread,))).statements
    assert "sourdough" in statement.text.lower()


@pytest.fixture(scope="module")
def meetings(samples):
    first = make_segments(
        ("Chair", "We have decided to make the case yellow."),
        ("Designer", "I will send the drawings to the supplier by Friday."),
        ("Engineer", "We decided to use a rechargeable battery with a solar cell."),
    )
    second = make_segments(("Chair", "We have decided to sell it in Spain."), ("Buyer", "That suits our shops."))
    return Scope(
        jobs=(samples.add("kickoff.vtt", first, kind="meeting"), samples.add("review.vtt", second, kind="meeting"))
    )


@pytest.mark.parametrize(
    ("question", "expected", "absent"),
    [
        ("What are the action items?", ["drawings"], "yellow"),
        ("List the assigned tasks", ["drawings"], "yellow"),
        ("Who attended?", ["Chair", "Designer", "Engineer", "Buyer"], "yellow"),
        ("Who attended REVIEW.vtt?", ["Chair", "Buyer"], "Designer"),
        ("Summarize review.vtt", ["review.vtt"], "kickoff"),
        ("What decisions did they make?", ["battery", "Spain"], "drawings"),
        ("What was decided about the battery?", ["battery"], "Spain"),
    ],
)
def test_the_reports_own_parts_answer(samples, meetings, question, expected, absent):
    answer = samples.library.ask(question, meetings).answer
    assert ([word for word in expected if word in answer], absent in answer) == (expected, False), answer


def test_a_thread_keeps_its_turns_for_its_owner(samples):
    first = samples.library.ask("Which planet has rings?", Scope())
    samples.library.ask("Who won the World Cup?", Scope(), first.thread)
    turns = samples.library_with().conversation(first.thread, None).turns
    assert [(turn.question, turn.statements) for turn in turns] == [
        ("Which planet has rings?", first.statements),
        ("Who won the World Cup?", []),
    ]
    with pytest.raises(NotFound):
        samples.library.conversation(first.thread, "another key")


@pytest.fixture(scope="module")
def series(samples):
    first = make_segments(
        ("Chair", "We have decided to give the remote a touch screen."),
        ("Chair", "We will sell the remote for twenty five euros."),
        ("Anna", "So what is the case made of?"),
        ("Ben", "The case is made of recycled rubber."),
    )
    second = make_segments(
        ("Chair", "We have decided that the remote will not have a touch screen."),
        ("Chair", "We dropped the touch screen because its chips cost too much."),
        ("Dora", "The chips come from a supplier in Taiwan."),
    )
    return Scope(jobs=(samples.add("may.vtt", first, kind="meeting"), samples.add("june.vtt", second, kind="meeting")))


def test_a_later_decision_overrides_an_earlier_one_and_the_answer_says_so(samples, series):
    reply = samples.library.ask("Does the remote have a touch screen?", series)
    marks = {s.text: s.overridden for s in reply.statements if "decided" in s.text}
    assert {("not" in text, overridden) for text, overridden in marks.items()} == {(True, False), (False, True)}
    assert "Earlier, and since overridden: " in reply.answer


def test_a_written_answer_is_overridden_too(llm_library, series, chat):
    chat.always["Answer"] = "Yes, they decided to give the remote a touch screen."
    statements = llm_library.ask("Does the remote have a touch screen?", series).statements
    assert ("will not have" in statements[0].text, statements[-1].written, statements[-1].overridden) == (True,) * 3


@pytest.mark.parametrize(
    "question",
    [
        "What temperature should chicken be cooked to?",
        "What is the price of Bitcoin today?",
        "How much does the remote weigh?",
        "Is the touch screen waterproof?",
    ],
)
def test_a_near_miss_is_refused(samples, series, question):
    reply = samples.library.ask(question, Scope(jobs=(*series.jobs, samples.slow, samples.fast)))
    assert not reply.answered, reply.answer


def test_follow_ups_keep_their_subject(samples, series):
    thread = samples.library.ask("Does the remote have a touch screen?", series).thread
    assert "chips cost too much" in samples.library.ask("Why?", Scope(), thread).answer

    people = make_segments(
        "The parts are assembled at the factory in Leeds.",
        "Maria works there as the head of testing.",
        *["Nothing else has changed since the spring, and the figures are much the same as ever."] * 8,
        "The brochure is printed at the office in Bath.",
        "Tom works there as a designer.",
    )
    first = samples.library.ask("Where is the brochure printed?", Scope(jobs=(samples.add("sites.vtt", people),)))
    answer = samples.library.ask("Who works there?", Scope(), first.thread).statements[0].text
    assert ("Tom" in answer, "Maria" in answer) == (True, False)


def test_the_difference_between_two_recordings_is_a_comparison(samples):
    thread = samples.library.ask("What grill temperature should I use?", Scope()).thread
    texts = [s.text for s in samples.library.ask("What is the difference between the two?", Scope(), thread).statements]
    assert "Cook time differs: 90 minutes in slow.mp4, 45 minutes in fast.vtt." in texts


def test_a_recording_is_named_by_its_order_and_its_name_may_be_the_subject(samples, series):
    scope = Scope(
        jobs=(*series.jobs, samples.add("Gauss's law.vtt", make_segments("Gauss's law relates flux to charge.")))
    )
    attended = samples.library.ask("Who attended the last meeting?", scope).answer
    assert ("Dora" in attended, "Anna" in attended) == (True, False)
    assert "flux" in samples.library.ask("What is Gauss's law?", scope).answer


def test_a_follow_up_may_name_another_recording(samples):
    thread = samples.library.ask("How long does the pork rest in fast.vtt?", Scope()).thread
    assert {name for name, _ in cited(samples.library.ask("What about slow.mp4?", Scope(), thread))} == {"slow.mp4"}


def test_no_speaker_is_given_anothers_words(samples, series):
    (statement, *_) = samples.library.ask("What is the case made of?", series).statements
    assert [citation.speaker for citation in statement.citations if "rubber" in citation.quote] == ["Ben"]


def test_a_model_words_the_answer_and_code_gives_the_times(llm_library, chat):
    chat.always["Answer"] = "Saturn has bright rings of ice."
    reply = llm_library.ask("Which planet has bright rings?", Scope())
    assert [(s.text, s.written) for s in reply.statements] == [("Saturn has bright rings of ice.", True)]
    assert (cited(reply), reply.usage.model_calls) == ({("planets.vtt", 10)}, 1)

    chat.always["Reword"] = "What are the rings of Saturn made of?"
    llm_library.ask("Of what?", Scope(), reply.thread)
    assert chat.asked("Answer")[-1].question.endswith("What are the rings of Saturn made of?")


def test_a_written_answer_keeps_the_conflict_and_the_other_recordings_answer(samples, llm_library, chat):
    chat.always["Answer"] = "The grill temperature should be 250 degrees."
    reply = llm_library.ask("What grill temperature should I use?", Scope(jobs=(samples.slow, samples.fast)))
    assert reply.statements[0].written and all(figure in reply.answer for figure in ("225", "250", "seventy five"))


def test_a_formula_is_read_from_after_its_announcement(samples, llm_library, chat):
    lecture = make_segments(
        "I now would like to write down the equation for the position when the acceleration is constant.",
        "It is going to be one dimensional again.",
        "So x equals x zero plus v zero t plus one half a t squared.",
        each=40,
    )
    chat.always["Answer"] = formula = "The position is x = x₀ + v₀t + ½at²."
    scope = Scope(jobs=(samples.add("motion.vtt", lecture, kind="lecture"),))
    reply = llm_library.ask("What is the equation for position under constant acceleration?", scope)
    assert (reply.statements[0].text, "one half a t squared" in chat.asked("Answer")[0].material) == (formula, True)


@pytest.mark.parametrize(
    "text", ["Saturn has 7 bright rings of ice.", "Saturn has no bright rings of ice.", "Bread is baked in ovens."]
)
def test_an_unsupported_answer_is_rejected_and_a_quote_stands(samples, llm_library, chat, text):
    chat.always["Answer"] = text
    reply = llm_library.ask("Which planet has bright rings?", Scope(jobs=(samples.planets,)))
    assert (any(s.written for s in reply.statements), reply.usage.rejected) == (False, 1)
    assert "Saturn has bright" in reply.answer


def test_a_model_cannot_lend_the_questions_subject_to_a_recording(samples, llm_library, chat):
    chat.always["Answer"] = "The chicken should be cooked to an internal temperature of 140 degrees."
    reply = llm_library.ask("What temperature should chicken be cooked to?", Scope(jobs=(samples.slow, samples.fast)))
    assert not reply.answered, reply.answer


def test_a_model_that_finds_no_answer_is_asked_again(llm_library, chat):
    chat.always["Answer"] = NO_ANSWER
    chat.once["Insist"] = ["The transcript does not say which planet it is.", "Saturn has bright rings of ice."]
    assert [llm_library.ask("Which planet has bright rings?", Scope()).answered for _ in range(2)] == [False, True]


def test_quotes_stand_while_the_model_is_down(llm_library, chat):
    chat.once["Answer"] = [Raw(status=401)]
    reply = llm_library.ask("Which planet has bright rings?", Scope())
    assert (reply.answered, [warning.code for warning in reply.warnings]) == (True, ["llm_key_refused"])


def test_a_recording_in_another_language_is_quoted(samples):
    speech = make_segments(
        "Der Ofen wird auf 200 Grad vorgeheizt.", "Der Teig ruht über Nacht im Kühlschrank.", each=40
    )
    reply = samples.library.ask("Wo ruht der Teig?", Scope(jobs=(samples.add("de.vtt", speech, language="de"),)))
    assert ("Kühlschrank" in reply.statements[0].text, reply.warnings) == (True, [])
