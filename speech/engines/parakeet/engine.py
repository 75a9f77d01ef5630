"""Parakeet on the ONNX graphs that `convert.py` builds, with greedy decoding.

Parakeet is a token-and-duration transducer (TDT). At each step it gives a token or a blank, and the number of steps
to move on by, so word times need no second pass. It cannot be told the language, and does not name it.
"""

import json
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from inference.runtime import open_onnx_session, open_openvino_model
from speech.audio import Samples
from speech.engines.parakeet.numerals import write_numerals
from speech.sentences import Word
from speech.spectrogram import FRAME_S, mel_spectrogram

# The encoder gives one step for this many frames of the spectrogram.
_FRAMES_PER_STEP = 8
_STEP_S = _FRAMES_PER_STEP * FRAME_S
_PREEMPHASIS = 0.97
# A Hann window of 25 ms, in the middle of the 512 samples that are transformed.
_WINDOW = np.pad(np.hanning(400), 56).astype(np.float32)
_WORD_START = "▁"
# The scripts besides Latin, by their names in Unicode. Latin is allowed in every language, for names and jargon.
_LANGUAGES_BY_SCRIPT = {"CYRILLIC": ("bg", "ru", "uk"), "GREEK": ("el",)}


class _Token(NamedTuple):
    id: int
    step: int
    duration: int
    """In steps."""
    probability: float


class Parakeet:
    name = "parakeet"

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self._mel_count = config["encoder_config"]["num_mel_bins"]
        self._encoder_width = config["encoder_config"]["hidden_size"]
        self._state_count = 2 * config["num_decoder_layers"]
        self._blank = config["blank_token_id"]
        self._durations = np.array(config["durations"])
        self._max_tokens_per_step = config["max_symbols_per_step"]
        self._encoder = open_openvino_model(folder / "encoder.onnx", folder.parent)
        self._predictor = open_onnx_session(folder / "predictor.onnx")
        self._joint = open_onnx_session(folder / "joint.onnx")
        self._embeddings = np.load(folder / "tokens.npy", mmap_mode="r")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        vocabulary = self._tokenizer.get_vocab()
        self._token_texts = {token_id: text for text, token_id in vocabulary.items()}
        self._tokens_by_script = {
            script: [token_id for text, token_id in vocabulary.items() if script in unicodedata.name(text[-1], "")]
            for script in _LANGUAGES_BY_SCRIPT
        }

    def transcribe(self, clips: Sequence[Samples], language: str | None) -> list[list[Word]]:
        decoded = self._decode_greedily([self._encode(clip) for clip in clips], self._foreign_tokens(language))
        return [write_numerals(self._to_words(tokens), language) for tokens in decoded]

    def _foreign_tokens(self, language: str | None) -> list[int]:
        """Return the tokens in a script that the language does not use. A short clip can pass for another language."""
        return [
            token_id
            for script, token_ids in self._tokens_by_script.items()
            if language and language not in _LANGUAGES_BY_SCRIPT[script]
            for token_id in token_ids
        ]

    def _encode(self, samples: Samples) -> Samples:
        """Return the clip's steps, of shape (steps, width)."""
        emphasized = samples - _PREEMPHASIS * np.pad(samples, (1, 0))[:-1]
        spectrogram = np.log(mel_spectrogram(emphasized, _WINDOW, self._mel_count) + np.float32(2**-24))
        spectrogram = (spectrogram - spectrogram.mean(axis=0)) / (spectrogram.std(axis=0) + np.float32(1e-5))
        positions, distances = _relative_positions(-(-len(spectrogram) // _FRAMES_PER_STEP), self._encoder_width)
        return np.asarray(self._encoder.infer([spectrogram[None, None], positions[None], distances])[0][0])

    def _decode_greedily(self, encodings: Sequence[Samples], suppressed: Sequence[int]) -> list[list[_Token]]:
        """Decode all clips together, since reading the weights takes longer than computing with them."""
        decoded: list[list[_Token]] = [[] for _ in encodings]
        shape = (1 + self._state_count, len(encodings), self._embeddings.shape[1])
        # For each clip, the first row is the prediction, and the others are the states of the LSTM.
        states = self._predict(np.full(len(encodings), self._blank), np.zeros(shape, np.float32))
        lengths = np.array([len(encoding) for encoding in encodings])
        steps = np.zeros_like(lengths)
        tokens_at_step = np.zeros_like(lengths)
        while (rows := np.flatnonzero(steps < lengths)).size:
            inputs = {
                "steps": np.stack([encodings[row][steps[row]] for row in rows.tolist()]),
                "predictions": states[0, rows],
            }
            token_logits, duration_logits = np.split(self._joint.run(None, inputs)[0], [self._blank + 1], axis=1)
            odds = np.exp(token_logits - token_logits.max(axis=1, keepdims=True))
            token_logits[:, suppressed] = -np.inf
            ids = token_logits.argmax(axis=1)
            durations = self._durations[duration_logits.argmax(axis=1)]
            is_token = ids != self._blank
            for index in np.flatnonzero(is_token):
                probability = odds[index, ids[index]] / odds[index].sum()
                token = _Token(int(ids[index]), int(steps[rows[index]]), int(durations[index]), float(probability))
                decoded[rows[index]].append(token)
            if is_token.any():
                states[:, rows[is_token]] = self._predict(ids[is_token], states[:, rows[is_token]])
            must_move = ~is_token | (tokens_at_step[rows] + 1 >= self._max_tokens_per_step)
            moves = np.maximum(durations, must_move)
            steps[rows] += moves
            tokens_at_step[rows] = np.where(moves, 0, tokens_at_step[rows] + 1)
        return decoded

    def _predict(self, ids: NDArray[np.intp], states: Samples) -> Samples:
        inputs = {f"state{index}": state for index, state in enumerate(states[1:])}
        return np.stack(self._predictor.run(None, {"embedded": self._embeddings[ids].astype(np.float32), **inputs}))

    def _to_words(self, tokens: Sequence[_Token]) -> list[Word]:
        """Group tokens into words. Punctuation comes during the pause after a word, so it adds no time to it."""
        groups: list[list[_Token]] = []
        for token in tokens:
            if not groups or self._token_texts[token.id].startswith(_WORD_START):
                groups.append([])
            groups[-1].append(token)
        words = []
        for group in groups:
            if text := self._tokenizer.decode([token.id for token in group]).strip():
                spoken = [token for token in group if self._is_spoken(token)] or group
                end_step = spoken[-1].step + max(spoken[-1].duration, 1)
                probability = fmean(token.probability for token in spoken)
                words.append(Word(group[0].step * _STEP_S, end_step * _STEP_S, f" {text}", probability))
        return words

    def _is_spoken(self, token: _Token) -> bool:
        return any(character.isalnum() for character in self._token_texts[token.id])


def _relative_positions(step_count: int, width: int) -> tuple[Samples, NDArray[np.int32]]:
    """Return the sinusoids of all distances from the greatest to the least, and where each pair of steps finds its own.

    The second result indexes a flattened matrix that has a row for each step and a column for each distance.
    """
    angles = np.outer(np.arange(step_count - 1, -step_count, -1), 10000.0 ** -(np.arange(0, width, 2) / width))
    sinusoids = np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(len(angles), width)
    queries, keys = np.ogrid[:step_count, :step_count]
    indexes = queries * len(angles) + step_count - 1 - queries + keys
    return sinusoids.astype(np.float32), indexes.astype(np.int32)
