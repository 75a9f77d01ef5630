"""Tests speech that Whisper skips. The engine is scripted, because the sample recording is in one language only."""

import numpy as np
import pytest

from domain.evidence import VisionResult
from domain.protocols import no_progress
from domain.recording import Options
from speech.audio import SAMPLE_RATE
from speech.engine import EncoderDecoderEngine
from speech.plan import Track, Window
from speech.sentences import Word, to_segments
from speech.track_selection import chosen_audio
from speech.transcriber import Transcriber
from speech.vad import STEP_S

LEVELS = {"en": 0.5, "de": 0.3}
SPOKEN = ["en"] * 10 + ["de"] * 3 + ["en"] * 11


class OneLanguageAtATime(EncoderDecoderEngine):
    """Takes each level of the audio for a language, and returns one word for each half second in that language."""

    name = "scripted"

    def __init__(self, confidence):
        self._confidence = confidence

    def encode(self, samples):
        return np.abs(samples[SAMPLE_RATE // 4 :: SAMPLE_RATE // 2])

    def detect_language(self, clips):
        return [{code: np.isclose(clip, level, 0.01).mean() for code, level in LEVELS.items()} for clip in clips]

    def score_texts(self, *arguments):
        raise AssertionError("no term is on screen")

    def decode(self, clips, language):
        confidence = 1 if language == "en" else self._confidence
        places = (np.flatnonzero(np.isclose(clip, LEVELS[language], 0.01)) for clip in clips)
        return [[Word(n / 2, n / 2 + 0.5, f" {language}{n}", confidence) for n in indexes] for indexes in places]


def transcribe(folder, confidence, language):
    sound = chosen_audio(folder)
    levels = np.repeat([LEVELS[code] * 32767 for code in SPOKEN], SAMPLE_RATE).astype(np.int16)
    levels[::2] *= -1  # A steady level would be filtered out as rumble.
    levels.tofile(sound.path)
    voice = np.ones(round(24 / STEP_S), np.float32)
    voice[round(15 / STEP_S) - 1 :][:2] = 0.6  # The best place to halve.
    np.save(folder / "voice.npy", voice)
    track = Track(number=1, windows=[Window(spans=[(0, 24)])], coverage=[(0, 24)], warnings=[])
    transcriber = Transcriber(OneLanguageAtATime(confidence))
    plan = transcriber.plan(track, sound, language, no_progress)
    words = transcriber.transcribe(plan, 0, folder, VisionResult(), Options(language=language), no_progress)
    return [
        word[:2] for segment in to_segments(words, "en") for word in segment.text.split()
    ], track.with_missed_speech(words)


def test_skipped_speech_is_transcribed_separately_in_its_language(tmp_path):
    languages, track = transcribe(tmp_path, 0.9, None)
    assert languages == np.repeat(SPOKEN, 2).tolist()
    assert (track.coverage, track.warnings) == ([(0, 24)], [])


@pytest.mark.parametrize(("confidence", "language"), [(0.2, None), (0.9, "en")], ids=["guessed", "language set"])
def test_speech_that_is_still_not_understood_gets_a_warning_and_no_coverage(tmp_path, confidence, language):
    languages, track = transcribe(tmp_path, confidence, language)
    assert set(languages) == {"en"}
    assert track.coverage == [(0, 10), (13, 24)]
    assert [warning.code for warning in track.warnings] == ["speech_not_understood"]
