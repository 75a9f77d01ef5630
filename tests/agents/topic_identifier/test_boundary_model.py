"""The trained boundary model, and the chapters of recordings that are long enough for it."""

import random

import numpy as np
import pytest

from agents.text.languages.english.overview import HOUSEKEEPING_TITLE
from agents.topic_identifier.boundary_model import predict_boundaries
from domain.protocols import no_progress
from tests.support.transcripts import BREAD, PLANETS, TAXES, make_frame, make_segments

CHAT = [
    "Good morning everybody, how are you all today?",
    "Can you hear me at the back, or is the microphone off?",
    "Lovely weather we had at the weekend, wasn't it?",
    "Let me just plug the laptop in and look for my slides.",
    "We will wait a minute until everybody is here.",
    "The homework is due on Monday, and there is coffee outside.",
    "Two people have sent their apologies, so shall we get started?",
    "Thank you all for coming so early.",
]


def talk(*subjects, length=40):
    generator = random.Random(0)
    return [sentence for subject in subjects for sentence in generator.choices(subject, k=length)]


@pytest.fixture
def predict(load_embedder):
    return lambda sentences: predict_boundaries(sentences, load_embedder("en", no_progress).embed(sentences))


def test_the_model_expects_a_boundary_where_the_subject_turns(predict):
    assert abs(int(predict(talk(BREAD, PLANETS)).argmax()) - 40) <= 2


def test_the_model_knows_an_announcement_by_its_common_words(predict):
    plain = talk(BREAD, length=80)
    announced = [*plain[:40], "Okay, so now let's move on to the next thing.", *plain[41:]]
    assert predict(announced)[40] > predict(plain)[40] + 1


@pytest.mark.parametrize("sentences", [["Hello."], ["?", "好", "42"], ["Yes."] * 50])
def test_scraps_get_finite_odds_that_average_to_one(predict, sentences):
    assert np.exp(predict(sentences)).mean() == pytest.approx(1)


def test_a_long_recording_is_divided_by_its_subjects(analyse):
    topics = analyse(make_segments(*talk(BREAD, PLANETS, TAXES, BREAD))).topics
    assert [topic.start for topic in topics] == pytest.approx([0, 200, 400, 600], abs=10)
    assert HOUSEKEEPING_TITLE not in [topic.title for topic in topics]


def test_the_small_talk_before_a_lecture_is_a_chapter_of_its_own(analyse):
    found = analyse(make_segments(*CHAT, *talk(BREAD, PLANETS, TAXES)))
    first, second, *_ = found.topics
    assert HOUSEKEEPING_TITLE not in found.summary
    assert (first.title, first.end) == (HOUSEKEEPING_TITLE, 40)
    assert second.title != HOUSEKEEPING_TITLE


def test_a_break_in_a_conversation_is_a_chapter_of_its_own(analyse):
    sentences = [*talk(BREAD, PLANETS), *CHAT, *talk(TAXES)]
    turns = [(f"Speaker {index // 3 % 2 + 1}", sentence) for index, sentence in enumerate(sentences)]
    topics = analyse(make_segments(*turns)).topics
    assert [(topic.start, topic.end) for topic in topics if topic.title == HOUSEKEEPING_TITLE] == [(400, 440)]


def test_an_item_of_the_agenda_that_sounds_like_housekeeping_keeps_its_title(analyse):
    rest = talk(BREAD, PLANETS, TAXES)
    on_slide = analyse(make_segments(*CHAT, *rest), [make_frame("The microphone", end=40)])
    decided = analyse(make_segments(*CHAT[:4], "We decided to buy a microphone.", *CHAT[4:], *rest))
    assert HOUSEKEEPING_TITLE not in [topic.title for topic in (*on_slide.topics, *decided.topics)]
