"""Whisper on faster-whisper and CTranslate2, with greedy decoding. This is the engine that can use a CUDA device."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens

from inference.runtime import thread_count
from speech.audio import SAMPLE_RATE, Samples
from speech.engine import EncoderDecoderEngine
from speech.engines.whisper_tokens import MAX_TOKENS, hinted_prompt, merge_punctuation, plain_prompt
from speech.sentences import Word

# The spectrogram has one frame for every so many samples.
_HOP_LENGTH = 160


class FasterWhisperEncoding(NamedTuple):
    states: Any
    """The encoder's output, of shape (1500, width)."""
    frame_count: int
    """The number of spectrogram frames that hold audio rather than padding."""


class FasterWhisper(EncoderDecoderEngine[FasterWhisperEncoding]):
    def __init__(self, folder: Path, device: str = "cpu") -> None:
        self.name = "faster-whisper" if device == "cpu" else f"faster-whisper on {device}"
        self._whisper = WhisperModel(str(folder), device=device, compute_type="int8", cpu_threads=thread_count())
        self._model = self._whisper.model
        self._tokenizer = cache(self._create_tokenizer)

    def encode(self, samples: Samples) -> FasterWhisperEncoding:
        features = self._whisper.feature_extractor(np.pad(samples, (0, 30 * SAMPLE_RATE - len(samples))), padding=0)
        batch = ctranslate2.StorageView.from_array(np.ascontiguousarray(features[None]))
        states = self._model.encode(batch, to_cpu=True)
        return FasterWhisperEncoding(np.array(states)[0], frame_count=max(len(samples) // _HOP_LENGTH, 2))

    def detect_language(self, encodings: Sequence[FasterWhisperEncoding]) -> list[dict[str, float]]:
        if not self._model.is_multilingual:
            return [{"en": 1.0} for _ in encodings]
        results = []
        for row in self._model.detect_language(_stack_states(encodings)):
            results.append({token.strip("<|>"): probability for token, probability in row})
        return results

    def decode(self, encodings: Sequence[FasterWhisperEncoding], language: str) -> list[list[Word]]:
        tokenizer = self._tokenizer(language)
        states = _stack_states(encodings)
        prompt = plain_prompt(tokenizer)
        results = self._model.generate(
            states,
            [prompt] * len(encodings),
            beam_size=1,
            max_length=2 * (MAX_TOKENS - len(prompt) - 1),  # CTranslate2 generates at most half of this many tokens.
            suppress_tokens=get_suppressed_tokens(tokenizer, [-1]),
        )
        sequences = []
        for result in results:
            text_tokens = [token for token in result.sequences_ids[0] if token < tokenizer.eot]
            # The aligner cannot take an empty text, so a space stands in for one.
            sequences.append(text_tokens or tokenizer.encode(" "))
        frame_counts = [encoding.frame_count for encoding in encodings]
        alignments = self._whisper.find_alignment(tokenizer, sequences, states, frame_counts)
        return [merge_punctuation(list(map(_to_word, alignment))) for alignment in alignments]

    def score_texts(
        self, encoding: FasterWhisperEncoding, language: str, hint: str, texts: Sequence[str]
    ) -> list[float]:
        tokenizer = self._tokenizer(language)
        states = _stack_states([encoding])
        # The aligner adds two tokens itself: the last one of the prompt, and the end of the text.
        prompt = hinted_prompt(tokenizer, hint)[:-1]
        scores = []
        for text in texts:
            tokens = tokenizer.encode(text)[: MAX_TOKENS - len(prompt) - 2]
            (alignment,) = self._model.align(states, prompt, [tokens], encoding.frame_count)
            scores.append(float(np.log(np.maximum(alignment.text_token_probs, 1e-30)).sum()))
        return scores

    def _create_tokenizer(self, language: str) -> Any:
        return Tokenizer(self._whisper.hf_tokenizer, self._model.is_multilingual, "transcribe", language)


def _stack_states(encodings: Sequence[FasterWhisperEncoding]) -> Any:
    return ctranslate2.StorageView.from_array(np.stack([encoding.states for encoding in encodings]))


def _to_word(timing: dict[str, Any]) -> Word:
    return Word(float(timing["start"]), float(timing["end"]), timing["word"], float(timing["probability"]))
