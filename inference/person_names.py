"""Finds the names of people in a text, with a model for named entity recognition."""

import json
from pathlib import Path

from inference.bert_model import BertModel
from inference.cache import ModelRecipe
from inference.embeddings import convert_bert

_FILES = ("config.json", "vocab.txt", "model.safetensors")
NAME_FINDER_RECIPE = ModelRecipe("dslim/bert-base-NER", _FILES, "onnx-int8", convert_bert)

_MAX_TOKENS = 128
_WITHIN_NAME = ("", " ", "-", "'", "’")


class NameFinder:
    """The model was trained on English. It finds many names in other languages that use the Latin script."""

    def __init__(self, folder: Path) -> None:
        labels = json.loads((folder / "config.json").read_bytes())["label2id"]
        self._person_labels = {labels["B-PER"], labels["I-PER"]}
        self._model = BertModel(folder, _MAX_TOKENS)

    def find(self, text: str) -> list[str]:
        """Return the names as the text writes them."""
        encoding, logits = self._model.run(text)
        labels = logits.argmax(axis=1)

        def is_person(word: int) -> bool:  # The model labels only the first token of a word.
            return labels[encoding.word_ids.index(word)] in self._person_labels

        words = dict.fromkeys(word for word in encoding.word_ids if word is not None)
        spans: list[tuple[int, int]] = []
        for word in filter(is_person, words):
            start, end = encoding.word_to_chars(word) or (0, 0)
            if spans and text[spans[-1][1] : start] in _WITHIN_NAME:
                start, _ = spans.pop()
            spans.append((start, end))
        return [text[start:end] for start, end in spans]
