"""Transcription by an OpenAI-compatible endpoint."""

import numpy as np
import pytest
from pydantic import SecretStr

from domain.errors import Outage
from inference.llm.endpoint import Endpoint
from speech.engines.endpoint import EndpointEngine
from speech.settings import SpeechSettings
from tests.support.clips import RATE, RUB, soundtrack, write_clip
from tests.support.transcription import TranscriptionServer

KEY = "sk-a-secret-of-some-length"
TEXT = "Mix it, then wait."
TIMED_WORDS = [{"word": word, "start": n, "end": n + 0.9} for n, word in enumerate(["Mix", "it", "then", "wait"])]


def endpoint(server):
    return Endpoint(model="whisper-1", base_url=server.address, api_key=SecretStr(KEY))


def text_only(body):
    return (400, {"error": {"message": "No such format."}}) if b"verbose_json" in body else (200, {"text": TEXT})


@pytest.mark.parametrize(
    ("reply", "span"),
    [
        (lambda _: (200, {"text": TEXT, "words": TIMED_WORDS}), (0, 3.9)),
        (lambda _: (200, {"text": TEXT, "segments": [{"text": TEXT, "start": 1, "end": 3}]}), (1, 3)),
        (text_only, (0, 30)),
    ],
    ids=["words", "segments", "text"],
)
def test_the_words_keep_their_punctuation_and_get_the_best_times_there_are(reply, span):
    with TranscriptionServer(reply) as server:
        (words,) = EndpointEngine(endpoint(server)).transcribe([np.zeros(30 * RATE, np.float32)], "en")
    assert "".join(word.text for word in words) == f" {TEXT}"
    assert (words[0].start, words[-1].end) == pytest.approx(span)
    path, authorization, body = server.requests[-1]
    assert (path, authorization, len(body) < 1_000_000) == ("/v1/audio/transcriptions", f"Bearer {KEY}", True)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [((401, {"error": {"message": f"Wrong key {KEY}"}}), "HTTP 401: Wrong key"), ((200, ["a list"]), "did not answer")],
)
def test_a_failure_is_an_outage_that_keeps_the_key_secret(reply, cause):
    with TranscriptionServer(lambda _: reply) as server, pytest.raises(Outage, match=cause) as failure:
        EndpointEngine(endpoint(server)).transcribe([np.zeros(RATE, np.float32)], "en")
    assert KEY not in str(failure.value)


@pytest.mark.parametrize(("mode", "method"), [("full", "endpoint (whisper-1)"), ("quick", "onnx (base)")])
def test_only_the_full_mode_sends_sound_to_the_endpoint(tmp_path, transcribe, mode, method):
    path = write_clip(tmp_path / "a.mka", 26, None, soundtrack(26, {20: RUB}))
    with TranscriptionServer(lambda _: (200, {"text": TEXT, "words": TIMED_WORDS})) as server:
        transcript = transcribe(path, SpeechSettings(device="cpu", endpoint=endpoint(server)), mode=mode)
    segment = transcript.segments[0]
    assert (transcript.usage.method, segment.text == TEXT, bool(server.requests)) == (method, *[mode == "full"] * 2)
    assert 19.5 < segment.start < 21
