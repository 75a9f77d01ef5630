"""Whisper on faster-whisper and CTranslate2, in int8 with greedy decoding."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ctranslate2 import StorageView
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens, merge_punctuations

from inference.runtime import cores
from speech.engine import CLOSING_MARKS, OPENING_MARKS
from speech.sentences import Word
from speech.sound import RATE, Samples

_HOP = 160  # Samples for each column of the spectrogram.
_MOST_TOKENS = 448


class Encoded(NamedTuple):
    states: Samples
    """The encoder's output, of shape (1500, width)."""
    columns: int


class FasterWhisper:
    def __init__(self, folder: Path) -> None:
        self._whisper = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=cores())
        self._model = self._whisper.model
        self._tokenizer = cache(self._new_tokenizer)

    def encode(self, samples: Samples) -> Encoded:
        features = self._whisper.feature_extractor(np.pad(samples, (0, 30 * RATE - len(samples))), padding=0)
        return Encoded(np.array(self._whisper.encode(features))[0], max(len(samples) // _HOP, 2))

    def languages(self, clip: Encoded) -> dict[str, float]:
        if not self._model.is_multilingual:
            return {"en": 1.0}
        return {token.strip("<|>"): share for token, share in self._model.detect_language(_stacked([clip]))[0]}

    def words(self, clips: Sequence[Encoded], language: str) -> list[list[Word]]:
        tokenizer, states = self._tokenizer(language), _stacked(clips)
        # The aligner cannot take an empty text, so a blank stands in for one.
        tokens = [found or tokenizer.encode(" ") for found in self._generate(states, len(clips), tokenizer, None)]
        results = []
        for timed in self._whisper.find_alignment(tokenizer, tokens, states, [clip.columns for clip in clips]):
            merge_punctuations(timed, OPENING_MARKS, CLOSING_MARKS)
            words = [Word(float(w["start"]), float(w["end"]), w["word"], float(w["probability"])) for w in timed]
            results.append([word for word in words if word.text.strip()])
        return results

    def texts(self, clips: Sequence[Encoded], language: str, hint: str) -> list[str]:
        tokenizer = self._tokenizer(language)
        return [tokenizer.decode(tokens) for tokens in self._generate(_stacked(clips), len(clips), tokenizer, hint)]

    def _generate(self, states: Any, count: int, tokenizer: Any, hint: str | None) -> list[list[int]]:
        prompt = self._whisper.get_prompt(tokenizer, [], without_timestamps=True, hotwords=hint)
        results = self._model.generate(
            states,
            [prompt] * count,
            beam_size=1,
            max_length=_MOST_TOKENS,
            suppress_tokens=get_suppressed_tokens(tokenizer, [-1]),
        )
        return [[token for token in result.sequences_ids[0] if token < tokenizer.eot] for result in results]

    def _new_tokenizer(self, language: str) -> Any:
        return Tokenizer(self._whisper.hf_tokenizer, self._model.is_multilingual, "transcribe", language)


def _stacked(clips: Sequence[Encoded]) -> Any:
    return StorageView.from_array(np.stack([clip.states for clip in clips]))
