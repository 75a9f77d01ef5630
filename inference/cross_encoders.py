"""Models that read a question together with a text: a reranker scores the text, and a reader finds the answer in it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from inference.bert_model import BertModel
from inference.cache import ModelRecipe
from inference.embeddings import MODEL_FILES, convert_bert

_ENGLISH_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_MULTILINGUAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
_READER_FILES = ("config.json", "vocab.json", "merges.txt", "model.safetensors")
READER_RECIPE = ModelRecipe("deepset/roberta-base-squad2", _READER_FILES, "onnx-int8", convert_bert)

_MAX_TOKENS = 384  # For the question and the text together.
_MAX_ANSWER_TOKENS = 40


def reranker_recipe(language: str | None) -> ModelRecipe:
    """Return the recipe of the reranker for this language. An unknown language gets the English model."""
    model = _ENGLISH_RERANKER if language in (None, "en") else _MULTILINGUAL_RERANKER
    return ModelRecipe(model, MODEL_FILES, "onnx-int8", convert_bert)


class AnswerSpan(NamedTuple):
    """The characters of a text that best answer a question."""

    start: int
    end: int
    margin: float
    """The logit of this answer less that of no answer."""


class _CrossEncoder:
    def __init__(self, folder: Path) -> None:
        self._model = BertModel(folder, _MAX_TOKENS)


class Reranker(_CrossEncoder):
    def score(self, question: str, text: str) -> float:
        """Return a text's relevance to the question as a logit, from about -11 to 11."""
        return float(self._model.run(question, text)[1][0])


class Reader(_CrossEncoder):
    """An English model for extractive question answering, which was also trained on questions without an answer."""

    def read(self, question: str, text: str) -> AnswerSpan:
        encoding, logits = self._model.run(question, text)
        tokens = [index for index, sequence in enumerate(encoding.sequence_ids) if sequence == 1]
        if not tokens:
            return AnswerSpan(0, 0, -np.inf)
        scores = np.add.outer(logits[tokens, 0], logits[tokens, 1])
        lengths = -np.subtract.outer(tokens, tokens)
        scores[(lengths < 0) | (lengths >= _MAX_ANSWER_TOKENS)] = -np.inf
        first, last = np.unravel_index(scores.argmax(), scores.shape)
        margin = float(scores[first, last] - logits[0].sum())
        return AnswerSpan(encoding.offsets[tokens[first]][0], encoding.offsets[tokens[last]][1], margin)
