"""Tests the contract of an engine on each of the engines, with real weights."""

import subprocess
import sys
from importlib.util import find_spec
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from domain.protocols import no_progress
from speech.engines.word_alignment import dynamic_time_warp
from speech.loading import load_engine, whisper_configs
from speech.sentences import join_words
from speech.settings import SpeechSettings
from tests.support.clips import FIRE, GLAZE, RUB, soundtrack

EXTRA = pytest.mark.skipif(not find_spec("whisper"), reason="the openai-whisper extra is not installed")


@pytest.fixture(scope="module", params=["onnx", "faster-whisper", pytest.param("openai-whisper", marks=EXTRA)])
def engine(request, models):
    return load_engine(whisper_configs(SpeechSettings(request.param, "base", "cpu")), models, no_progress).engine


@pytest.fixture(scope="module")
def clips(engine):
    return [engine.encode(soundtrack(20, {0: RUB, 9: FIRE})), engine.encode(soundtrack(6.2, {0: GLAZE}))]


def test_the_language_is_detected(engine, clips):
    for probabilities in engine.detect_language(clips):
        assert probabilities["en"] > 0.9
        assert sum(probabilities.values()) == pytest.approx(1, abs=0.01)


def test_ctranslate2_decodes_as_many_tokens_as_the_model_allows(models, monkeypatch):
    monkeypatch.setattr("speech.engines.faster_whisper.engine.MAX_TOKENS", 21)
    engine = load_engine(whisper_configs(SpeechSettings("faster-whisper", "base", "cpu")), models, no_progress).engine
    (words,) = engine.transcribe([soundtrack(20, {0: RUB, 9: FIRE})], "en")
    assert 10 < len(words) <= 16


def test_words_have_their_times(engine, clips):
    long, short = engine.decode(clips, "en")
    assert "tablespoons of brown sugar" in join_words(long)
    assert "honey" in join_words(short)
    assert "honey" not in join_words(long)
    ends = {word.text.strip(" .,"): word.end for word in long}
    assert (ends["first"], ends["temperature"]) == (pytest.approx(3.8, abs=0.4), pytest.approx(10.1, abs=0.5))
    assert all(a.start <= a.end <= b.start for a, b in pairwise(long))
    assert all(0 < word.probability <= 1 and word.text.strip(" .,") for word in long)
    assert short[-1].end <= 6.2


def test_audio_is_transcribed_in_one_call_without_a_language(engine):
    (words,) = engine.transcribe([soundtrack(6.2, {0: GLAZE})], None)
    assert "honey" in join_words(words)


def test_recipes_are_made_without_importing_a_model_library():
    script = (
        "import sys\n"
        "from speech.loading import ENGINES\n"
        "assert all([spec.recipe('base') for spec in ENGINES.values()])\n"
        "print(*{'ctranslate2', 'onnx', 'onnxruntime', 'openvino', 'torch'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == []


def test_a_hint_favours_its_spelling_only_where_that_is_said(engine, clips):
    texts = [f" Near the end, I brush on a glaze of {word} and" for word in ("gochujang", "gotchu jang", "chimichurri")]
    right, misspelled, unsaid = engine.score_texts(clips[1], "en", "gochujang, chimichurri.", texts)
    assert 0 > right > max(misspelled, unsaid + 5)
    assert engine.score_texts(clips[1], "en", "gochujang, chimichurri.", texts[::-1]) == pytest.approx(
        [unsaid, misspelled, right], abs=0.5
    )
    assert engine.score_texts(clips[1], "en", "kamado.", texts[:1])[0] < right


def test_without_a_gpu_the_cpu_takes_over_with_a_warning(models):
    if whisper_configs(SpeechSettings("auto", None, "auto"))[0].device == "cuda":
        pytest.skip("this machine has a GPU")
    assert whisper_configs(SpeechSettings("auto", None, "cuda"))[0].model == "large-v3-turbo"
    loaded = load_engine(whisper_configs(SpeechSettings("auto", None, "cuda")), models, no_progress)
    assert (loaded.method, [warning.code for warning in loaded.warnings]) == ("onnx (base)", ["gpu_unavailable"])


@given(arrays(float, st.tuples(st.integers(1, 4), st.integers(1, 5)), elements=st.integers(-9, 9)))
def test_time_warping_finds_a_cheapest_path(costs):
    def paths(row, column):
        """Yield each path to the cell as its cost and the column at which it enters each row."""
        if row == column == 0:
            yield costs[0, 0], (0,)
        for up, left in ((0, 1), (1, 0), (1, 1)):
            if row >= up and column >= left:
                for cost, starts in paths(row - up, column - left):
                    yield cost + costs[row, column], (*starts, column) if up else starts

    every = list(paths(*np.subtract(costs.shape, 1)))
    assert (min(every)[0], tuple(dynamic_time_warp(costs))) in every
