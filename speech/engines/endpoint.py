"""A speech engine on an OpenAI-compatible transcription endpoint.

Each clip is one request. As WAV it is under 1 MB, where OpenAI's limit is 25 MB, however long the recording is.
"""

import io
import math
import wave
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from domain.errors import Outage
from domain.text import comparison_key, one_line
from inference.llm.endpoint import Endpoint, remove_foreign_headers
from speech.audio import BYTES_PER_SAMPLE, SAMPLE_RATE, Samples
from speech.sentences import Word, split_into_words, spread_over_time

_PARALLEL_REQUESTS = 4
# With these, a batch of eight clips fails before the job's watchdog would take the silence for a hung process.
_TIMEOUT_S = 120
_MAX_RETRIES = 1


class EndpointEngine:
    name = "endpoint"

    def __init__(self, endpoint: Endpoint) -> None:
        import openai

        self._endpoint = endpoint
        self._client = openai.OpenAI(
            base_url=endpoint.base_url,
            api_key=endpoint.api_key.get_secret_value() or "none",
            timeout=_TIMEOUT_S,
            max_retries=_MAX_RETRIES,
            http_client=openai.DefaultHttpxClient(event_hooks={"request": [remove_foreign_headers]}),
        )
        self._has_word_times = True

    def transcribe(self, clips: Sequence[Samples], language: str | None) -> list[list[Word]]:
        with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
            return list(pool.map(partial(self._transcribe_clip, language=language), clips))

    def _transcribe_clip(self, samples: Samples, language: str | None) -> list[Word]:
        import openai

        try:
            return _to_words(self._request(samples, language).to_dict(warnings=False), len(samples) / SAMPLE_RATE)
        except (openai.OpenAIError, AttributeError, KeyError, TypeError, ValueError) as error:
            raise self._to_outage(error) from None  # The original error holds the request, and so the API key.

    def _request(self, samples: Samples, language: str | None) -> Any:
        import openai

        send = partial(
            self._client.audio.transcriptions.create,
            model=self._endpoint.model,
            file=("clip.wav", _to_wav(samples), "audio/wav"),
            language=language or openai.omit,
        )
        if self._has_word_times:
            try:
                return send(response_format="verbose_json", timestamp_granularities=["word", "segment"])
            except (openai.BadRequestError, openai.UnprocessableEntityError):
                pass  # Some models, such as gpt-4o-transcribe, give only text.
        reply = send(response_format="json")
        self._has_word_times = False
        return reply

    def _to_outage(self, error: Exception) -> Outage:
        import openai

        if isinstance(error, openai.APIStatusError):
            detail = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            cause = f"answered HTTP {error.status_code}: {one_line(self._endpoint.redact_key(str(detail)))[:200]}"
        elif isinstance(error, openai.APIConnectionError):
            cause = "could not be reached, or did not answer in time"
        else:
            cause = "did not answer as a transcription server does"
        return Outage("transcription_unavailable", f"{self._endpoint.host} {cause.rstrip('.')}.")


def _to_wav(samples: Samples) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(BYTES_PER_SAMPLE)
        file.setframerate(SAMPLE_RATE)
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return content.getvalue()


def _to_words(reply: dict[str, Any], duration: float) -> list[Word]:
    """Return the words of the reply's text, with the most exact times that the reply has."""
    segments = reply.get("segments") or []
    texts = split_into_words(reply["text"])
    if reply.get("words"):
        words = _align(texts, [Word(item["start"], item["end"], item["word"]) for item in reply["words"]])
    elif segments:
        words = [
            word
            for item in segments
            for word in spread_over_time(split_into_words(item["text"]), item["start"], item["end"])
        ]
    else:
        words = spread_over_time(texts, 0, duration)
    log_probabilities = [item["avg_logprob"] for item in segments if item.get("avg_logprob")]
    probability = min(math.exp(fmean(log_probabilities)), 1) if log_probabilities else None
    return [word._replace(probability=probability) for word in words]


def _align(texts: Sequence[str], timed: Sequence[Word]) -> list[Word]:
    """Give the words of the text the times of the timed words, which lack punctuation and may be split otherwise."""
    keys = [comparison_key(text) for text in texts]
    words: list[Word] = []
    for block in Levenshtein.opcodes(keys, [comparison_key(word.text) for word in timed]):
        own_texts = texts[block.src_start : block.src_end]
        matches = timed[block.dest_start : block.dest_end]
        if len(own_texts) == len(matches):
            words += [word._replace(text=text) for text, word in zip(own_texts, matches, strict=True)]
        else:
            time = words[-1].end if words else timed[0].start
            words += spread_over_time(own_texts, time, time)
    return words
