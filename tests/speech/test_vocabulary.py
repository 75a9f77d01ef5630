"""The user's vocabulary against the screen, and in captions."""

import pytest

from domain.evidence import VisionResult
from domain.protocols import no_progress
from domain.recording import Options
from speech.captions.reader import Captions
from speech.captions.vocabulary import respell_captions
from speech.plan import Window
from speech.sentences import join_words, split_into_words, spread_over_time
from speech.spelling import correct_spelling
from speech.terms import Glossary
from speech.transcript import TranscriptMaker
from tests.support.transcripts import make_frame


def words_of(text):
    return spread_over_time(split_into_words(text), 0, 5)


def test_a_misread_logo_is_no_term_beside_the_vocabulary():
    glossary = Glossary(VisionResult(frames=[make_frame("ANDSI", "pgBackRest")]), ["ANDI"])
    assert glossary.terms_near(Window(spans=[(0, 5)]), "en") == ["ANDI", "pgBackRest"]


def test_a_term_of_the_vocabulary_is_never_replaced_by_one_on_screen():
    words = correct_spelling(
        words_of("Start Kubeflo now."),
        terms=["Kubeflo", "Cubeflow"],
        written_words=set(),
        language="en",
        score_texts=lambda _, texts: [10 * ("Cubeflow" in text) + len(text) for text in texts],
        vocabulary=["Kubeflo"],
    )
    assert join_words(words) == " Start Kubeflo now."


@pytest.mark.parametrize(
    ("text", "expected", "codes"),
    [
        ("Welcome to ANDSI, and to kubernetis.", "Welcome to ANDI, and to Kubernetes.", ["captions_respelled"]),
        ("Give prednisolone for hypokalemia.", "Give prednisolone for hypokalemia.", ["option_ignored"]),
        ("The candy is sandy and cheap.", "The candy is sandy and cheap.", ["option_ignored"]),
    ],
)
def test_the_vocabulary_mends_captions_or_says_that_it_did_not(tmp_path, text, expected, codes):
    maker = TranscriptMaker(tmp_path, Options(vocabulary=["ANDI", "Kubernetes", "prednisone", "hyperkalemia"]), None)
    transcript = maker.from_captions(Captions(words_of(text), "en", 5), None, 5, no_progress)
    assert (transcript.segments[0].text, [warning.code for warning in transcript.warnings]) == (expected, codes)


def test_the_changes_to_captions_are_listed():
    _, (notice,) = respell_captions(words_of("Use pg backrest and ANDSI, then ANDSI."), ["ANDI", "pgBackRest"], "en")
    assert notice.message == "The vocabulary changed “pg backrest” to “pgBackRest”, “ANDSI” to “ANDI” in the captions."
