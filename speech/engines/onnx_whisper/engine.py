"""Whisper on the ONNX graphs that `convert.py` builds, with greedy decoding.

OpenVINO runs the encoder and ONNX Runtime runs the decoder, because each is twice as fast as the other at its part.
One pass gives the words, their probabilities and their times. The decoder reads a clip's memory (the keys and values
of its cross-attention) at every step, so that is computed once and kept for further calls about the same clip.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tokenizers
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from numpy.typing import NDArray
from openvino import Tensor

from inference.derived_files import derive_once
from inference.runtime import open_onnx_session, open_openvino_model
from speech.audio import SAMPLE_RATE, Samples
from speech.engine import EncoderDecoderEngine
from speech.engines.onnx_whisper.quantized_memory import quantize_outputs
from speech.engines.whisper_tokens import MAX_TOKENS, hinted_prompt, merge_punctuation, plain_prompt
from speech.engines.word_alignment import ENCODER_STEP_S, align_tokens
from speech.sentences import Word

# The memory of a batch takes at most this many bytes, which allows eight clips with the base model.
_MAX_MEMORY_BYTES = 75_000_000
# A larger model may exceed that for this many clips, since each step of a batch reads all its weights.
_MIN_BATCH_SIZE = 4
# The encoder gives this many states for a 30 s clip.
_ENCODER_STEPS = 1500
# Decoding of a clip stops when this many tokens only repeat, since the loop would hold up the whole batch.
_LOOP_TOKENS = 96


@dataclass(eq=False)
class OnnxEncoding:
    states: NDArray[np.float16]
    step_count: int
    """The number of the encoder's 1500 steps that hold audio rather than padding."""


class _DecoderOutput(NamedTuple):
    log_probabilities: Samples
    attention: Samples
    past: list[Samples]
    """The keys and values of the self-attention for all tokens so far."""


class _DecodedToken(NamedTuple):
    id: int
    log_probability: float
    attention: Samples
    """The cross-attention of the alignment heads, of shape (heads, steps)."""


class OnnxWhisper(EncoderDecoderEngine[OnnxEncoding]):
    name = "onnx"

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self._encoder = open_openvino_model(folder / "encoder.onnx", folder.parent)
        self._memory_network = open_openvino_model(folder / "memory.onnx", folder.parent, quantize_outputs)
        self._decoder = _open_decoder(folder)
        self._token_embeddings = np.load(folder / "tokens.npy", mmap_mode="r")
        self._position_embeddings = np.load(folder / "positions.npy", mmap_mode="r")
        self._feature_extractor = FeatureExtractor(config["num_mel_bins"])

        self._language_tokens = {name.strip("<|>"): token for name, token in config.get("lang_to_id", {}).items()}
        is_multilingual = bool(self._language_tokens)
        vocabulary = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer = cache(lambda language: Tokenizer(vocabulary, is_multilingual, "transcribe", language))
        self._suppressed_at_start = config.get("begin_suppress_tokens") or []

        layers = config["decoder_layers"]
        heads = config["decoder_attention_heads"]
        width = config["d_model"] // heads
        self.batch_size = max(_MAX_MEMORY_BYTES // (2 * layers * heads * width * _ENCODER_STEPS), _MIN_BATCH_SIZE)
        self._memory: dict[str, NDArray[Any]] = {}  # By the decoder's input, in the order of the network's outputs.
        for index, shape in enumerate([(width, _ENCODER_STEPS), (_ENCODER_STEPS, width)] * layers):
            self._memory[f"memory{index}"] = np.empty((self.batch_size, heads, 1, *shape), np.int8)
            self._memory[f"scales{index}"] = np.empty((self.batch_size, heads, 1, width), np.float32)
        self._empty_past = [np.empty((self.batch_size, heads, 0, width), np.float32)] * 2 * layers
        self._in_memory: list[OnnxEncoding] = []

    def encode(self, samples: Samples) -> OnnxEncoding:
        spectrogram = self._feature_extractor(np.pad(samples, (0, 30 * SAMPLE_RATE - len(samples))), padding=0)
        states = self._encoder.infer([spectrogram[None]], share_outputs=True)[0].astype(np.float16)
        return OnnxEncoding(states, step_count=max(int(len(samples) / SAMPLE_RATE / ENCODER_STEP_S), 1))

    def detect_language(self, encodings: Sequence[OnnxEncoding]) -> list[dict[str, float]]:
        if not self._language_tokens:
            return [{"en": 1.0} for _ in encodings]
        results = []
        for batch in self._split_into_batches(encodings):
            memory_row = self._load_memory(batch)
            start_tokens = [[self._tokenizer("en").sot]] * len(batch)
            output = self._run_decoder(start_tokens, memory_row, self._empty_past)
            scores = output.log_probabilities[:, 0, list(self._language_tokens.values())]
            for odds in np.exp(scores.astype(np.float64)):
                results.append(dict(zip(self._language_tokens, (odds / odds.sum()).tolist(), strict=True)))
        return results

    def decode(self, encodings: Sequence[OnnxEncoding], language: str) -> list[list[Word]]:
        tokenizer = self._tokenizer(language)
        results = []
        for batch in self._split_into_batches(encodings):
            results += [_to_words(tokens, tokenizer) for tokens in self._decode_greedily(batch, tokenizer)]
        return results

    def score_texts(self, encoding: OnnxEncoding, language: str, hint: str, texts: Sequence[str]) -> list[float]:
        """Score the first text in full, and each other text only from the token at which it differs from the first."""
        memory_row = self._load_memory([encoding])
        tokenizer = self._tokenizer(language)
        prompt = hinted_prompt(tokenizer, hint)
        sequences = [[*prompt, *tokenizer.encode(text)][:MAX_TOKENS] for text in texts]
        first = sequences[0]
        first_output = self._run_decoder([first], memory_row, self._empty_past)
        first_token_scores = first_output.log_probabilities[0, np.arange(len(first) - 1), first[1:]]
        scores = []
        for tokens in sequences:
            shared = _common_prefix_length(tokens, first)
            score = first_token_scores[len(prompt) - 1 : shared - 1].sum()
            rest = tokens[shared:]
            if rest:
                past = [part[:, :, : shared - 1] for part in first_output.past]
                output = self._run_decoder([tokens[shared - 1 : -1]], memory_row, past)
                score += output.log_probabilities[0, np.arange(len(rest)), rest].sum()
            scores.append(float(score))
        return scores

    def _split_into_batches(self, encodings: Sequence[OnnxEncoding]) -> Iterator[list[OnnxEncoding]]:
        for first in range(0, len(encodings), self.batch_size):
            yield list(encodings[first : first + self.batch_size])

    def _load_memory(self, batch: list[OnnxEncoding]) -> int:
        """Compute the batch's memory unless the buffers already hold it, and return the row at which it starts."""
        first_row = self._in_memory.index(batch[0]) if batch[0] in self._in_memory else 0
        if self._in_memory[first_row : first_row + len(batch)] == batch:
            return first_row
        self._in_memory = []
        for row, encoding in enumerate(batch):
            for index, buffer in enumerate(self._memory.values()):
                self._memory_network.set_output_tensor(index, Tensor(buffer[row : row + 1], shared_memory=True))
            self._memory_network.infer([encoding.states.astype(np.float32)], share_inputs=True, share_outputs=True)
        self._in_memory = batch
        return 0

    def _run_decoder(self, tokens: Any, memory_row: int, past: Sequence[Samples]) -> _DecoderOutput:
        """Run the decoder on new tokens of shape (clips, tokens), whose clips' memory starts at `memory_row`."""
        rows, new_length = np.shape(tokens)
        past_length = past[0].shape[2]
        total_length = past_length + new_length
        embedded = self._token_embeddings[np.asarray(tokens)].astype(np.float32)
        inputs = {
            "embedded": embedded + self._position_embeddings[past_length:total_length],
            "mask": np.triu(np.full((new_length, total_length), -np.inf, np.float32), past_length + 1),
        }
        inputs |= {f"past{index}": part[:rows] for index, part in enumerate(past)}
        inputs |= {name: part[memory_row : memory_row + rows] for name, part in self._memory.items()}
        log_probabilities, attention, *new_past = self._decoder.run(None, inputs)
        return _DecoderOutput(log_probabilities, attention, new_past)

    def _decode_greedily(self, batch: list[OnnxEncoding], tokenizer: Any) -> list[list[_DecodedToken]]:
        memory_row = self._load_memory(batch)
        prompt = plain_prompt(tokenizer)
        decoded: list[list[_DecodedToken]] = [[] for _ in batch]
        active_rows = set(range(len(batch)))
        tokens = np.array([prompt] * len(batch))
        past = self._empty_past
        for position in range(MAX_TOKENS - len(prompt) - 1):
            # Finished rows are dropped only from the end of the batch. Dropping others would mean moving the memory.
            log_probabilities, attention, past = self._run_decoder(tokens[: max(active_rows) + 1], memory_row, past)
            scores = log_probabilities[:, -1, : tokenizer.eot + 1]
            if position == 0:
                scores[:, self._suppressed_at_start] = -np.inf
            tokens = scores.argmax(axis=1)[:, None]
            for row in list(active_rows):
                token = int(tokens[row, 0])
                token_attention = attention[row, :, -1, : batch[row].step_count].copy()
                decoded[row].append(_DecodedToken(token, scores[row, token], token_attention))
                if token == tokenizer.eot or _ends_in_loop(decoded[row]):
                    active_rows.remove(row)
            if not active_rows:
                break
        return decoded


def _open_decoder(folder: Path) -> Any:
    def rewrite(decoder_file: Path) -> bytes:
        from speech.engines.onnx_whisper.quantized_attention import quantize_inputs  # ONNX is slow to import.

        return quantize_inputs(decoder_file)

    graph = derive_once(folder / "decoder.onnx", "int8-memory", rewrite, folder.parent)
    return open_onnx_session(folder / "decoder.onnx", graph)


def _common_prefix_length(one: Sequence[int], other: Sequence[int]) -> int:
    for index, (token, other_token) in enumerate(zip(one, other, strict=False)):
        if token != other_token:
            return index
    return min(len(one), len(other))


def _ends_in_loop(tokens: Sequence[_DecodedToken]) -> bool:
    """Return whether the latest tokens consist of one pattern that occurs at least four times."""
    if len(tokens) < _LOOP_TOKENS:
        return False
    ids = [token.id for token in tokens[-_LOOP_TOKENS:]]
    return any(ids[period:] == ids[:-period] for period in range(1, _LOOP_TOKENS // 4 + 1))


def _to_words(tokens: Sequence[_DecodedToken], tokenizer: Any) -> list[Word]:
    """Group tokens into timed words. The last token adds no text, and only marks where the last word ends."""
    starts = align_tokens(np.stack([token.attention for token in tokens], axis=1))
    texts, token_groups = tokenizer.split_to_word_tokens([token.id for token in tokens[:-1]])
    bounds = pairwise([0, *accumulate(map(len, token_groups))])
    words = []
    for text, (first, stop) in zip(texts, bounds, strict=True):
        probability = np.exp([token.log_probability for token in tokens[first:stop]]).mean()
        words.append(Word(float(starts[first]), float(starts[stop]), text, float(probability)))
    return merge_punctuation(words)
