"""Tests the transcriber with an engine that has only the basic protocol, and with one that has every ability."""

import pytest

from domain.evidence import ScreenText, VisionResult
from domain.protocols import no_progress
from domain.recording import Options
from speech.engine import EncoderDecoderEngine
from speech.loading import load_engine, whisper_configs
from speech.sentences import join_words
from speech.settings import SpeechSettings
from speech.track_selection import choose_track, chosen_audio
from speech.transcriber import Transcriber
from tests.support.clips import GLAZE, RUB, soundtrack, write_clip

DURATION = 16
SCREEN = VisionResult(overlays=[ScreenText(start=0, end=DURATION, text="Glaze: gochujang")])


class BasicEngine:
    """Offers only `transcribe`, and gives no word probabilities, as a hosted API might."""

    name = "basic"

    def __init__(self, whisper):
        self._whisper = whisper

    def transcribe(self, clips, language):
        transcripts = self._whisper.transcribe(clips, language)
        return [[word._replace(probability=None) for word in words] for words in transcripts]


@pytest.fixture(scope="module")
def whisper(models):
    return load_engine(whisper_configs(SpeechSettings("onnx", "base", "cpu")), models, no_progress).engine


@pytest.fixture(scope="module")
def transcribe(tmp_path_factory):
    """Return a function that runs every step of a transcription with an engine, and returns the plan and the words."""
    folder = tmp_path_factory.mktemp("abilities")
    media = write_clip(folder / "glaze.m4a", DURATION, None, soundtrack(DURATION, {1: RUB, 9: GLAZE}))
    track = choose_track(media, DURATION, folder, no_progress)

    def run(engine):
        transcriber = Transcriber(engine)
        plan = transcriber.plan(track, chosen_audio(folder), None, no_progress)
        transcriber.prefetch(plan, chosen_audio(folder), should_stop=lambda: False)
        return plan, transcriber.transcribe(plan, 0, folder, SCREEN, Options(), no_progress)

    return run


def test_a_basic_engine_gives_timed_words_and_a_language_but_no_rescoring(whisper, transcribe):
    engine = BasicEngine(whisper)
    assert not isinstance(engine, EncoderDecoderEngine)
    plan, words = transcribe(engine)
    assert plan.language == "en"
    starts = {word.text.strip(" .,"): word.start for word in words}
    assert 1 < starts["rub"] < 5.5
    assert 9 < starts["honey"] < 15.5
    assert "gochujang" not in join_words(words)


def test_whisper_respells_terms_and_encodes_each_window_once(whisper, transcribe, monkeypatch):
    encode = whisper.encode
    encoded = []

    def counting_encode(samples):
        encoded.append(samples)
        return encode(samples)

    monkeypatch.setattr(whisper, "encode", counting_encode)
    plan, words = transcribe(whisper)
    assert "gochujang" in join_words(words)
    assert len(encoded) == len(plan.track.windows)
