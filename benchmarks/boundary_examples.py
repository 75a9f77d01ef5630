"""Writes the training examples of the chapter boundary model from the data folder: make boundary-model."""

import json
import lzma
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import wordfreq

from agents.topic_identifier.boundary_features import extract_features
from app.settings import Settings
from benchmarks.commands import Json
from domain.protocols import no_progress
from inference.cache import ModelCache
from inference.embeddings import EmbedderLoader

# The model knows a word only if it is among the commonest of English,
COMMONEST_WORDS = 1500
# and has this frequency in every source. That leaves out the words of any one subject.
MIN_FREQUENCY = 1e-4
# The episodes of this podcast are long and alike, so only every third is used.
THINNED_SOURCE = "optech"


def choose_vocabulary(recordings: list[Json]) -> list[str]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for recording in recordings:
        counts[recording["source"]].update(re.findall("[a-z]+", " ".join(recording["sentences"]).lower()))
    needed = [(own, MIN_FREQUENCY * own.total()) for own in counts.values()]
    candidates = dict.fromkeys([*wordfreq.top_n_list("en", COMMONEST_WORDS), "ll", "ve"])
    return [word for word in candidates if all(own[word] >= minimum for own, minimum in needed)]


def write_examples(data: Path, folder: Path) -> None:
    with lzma.open(data / "data/chapters/chaptered.jsonl.xz", "rt") as lines:
        recordings = [json.loads(line) for line in lines]
    vocabulary = choose_vocabulary(recordings)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "vocabulary.txt").write_text("\n".join(vocabulary))
    settings = Settings()
    embedder = EmbedderLoader(ModelCache(settings.model_dir, settings.model_hub))("en", no_progress)
    for number, recording in enumerate(recordings):
        boundaries = [chapter["sentence"] for chapter in recording["chapters"] if chapter["sentence"]]
        if not boundaries or (recording["source"] == THINNED_SOURCE and number % 3):
            continue
        embeddings = folder / f"{number}.npy"  # They take most of the time, so they are kept for the next run.
        if not embeddings.exists():
            np.save(embeddings, embedder.embed(recording["sentences"]).astype(np.float16))
        features = extract_features(recording["sentences"], np.load(embeddings).astype(np.float32), vocabulary)
        np.savez(folder / f"{recording['source']}-{number}.npz", boundaries=boundaries, **features._asdict())


if __name__ == "__main__":
    write_examples(Path(sys.argv[1]), Path(sys.argv[2]))
