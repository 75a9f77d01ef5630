"""Trains the chapter boundary model on the examples that `boundary_examples.py` wrote: make boundary-model."""

import sys
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.commands import ROOT

WEIGHTS = ROOT / "agents/topic_identifier/boundary_model.npz"
# These sizes must be those of `agents/topic_identifier/boundary_model.py`.
OPENING_WORDS = 4
DILATIONS = (1, 2, 4, 8, 16)

# The data has few boundaries, so several small networks, briefly trained, do better than one large one.
NETWORKS = 6
WORD_DIMENSIONS = 6
CHANNELS = 24
STEPS = 550  # Each step takes one recording from each source, so that no kind of recording prevails.
WORD_DROPOUT = 0.15
DROPOUT = 0.25
HELD_OUT_EVERY = 7  # Every seventh recording is kept for tuning the segmentation.
# People place a boundary a sentence or two apart, so this share of the loss accepts the neighbours too.
TOLERANT_SHARE = 0.5
NEIGHBOURS = 3


class Example(NamedTuple):
    measures: Tensor
    word_ids: Tensor
    boundaries: Tensor


class BoundaryNetwork(nn.Module):
    """A residual stack of dilated convolutions over the sentences of a recording."""

    def __init__(self, vocabulary_size: int, measures: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary_size + 2, WORD_DIMENSIONS, padding_idx=0)
        nn.init.normal_(self.words.weight[1:].data, std=0.1)
        self.input = nn.Linear(measures + (OPENING_WORDS + 1) * WORD_DIMENSIONS, CHANNELS)
        self.layers = nn.ModuleList(nn.Conv1d(CHANNELS, CHANNELS, 3, padding=d, dilation=d) for d in DILATIONS)
        self.output = nn.Linear(CHANNELS, 1)
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, measures: Tensor, word_ids: Tensor) -> Tensor:
        if self.training:
            word_ids = torch.where(torch.rand(word_ids.shape) < WORD_DROPOUT, word_ids.clamp(max=1), word_ids)
        words = self.words(word_ids)
        bag = words.sum(dim=1) / (word_ids > 0).sum(dim=1, keepdim=True).clamp(min=1).sqrt()
        hidden = self.input(torch.cat([measures, words[:, :OPENING_WORDS].flatten(1), bag], dim=1)).T
        for layer in self.layers:
            hidden = hidden + layer(self.dropout(hidden.relu()))
        return self.output(hidden.relu().T)[:, 0]


def boundary_loss(logits: Tensor, boundaries: Tensor) -> Tensor:
    """Ask where a recording's boundaries are, and not how many, since each source divides more or less finely."""
    log_shares = logits.log_softmax(dim=0)
    near = (boundaries[:, None] + torch.arange(-NEIGHBOURS, NEIGHBOURS + 1)).clamp(0, len(logits) - 1)
    tolerant = log_shares[near].logsumexp(dim=1)
    return -(TOLERANT_SHARE * tolerant + (1 - TOLERANT_SHARE) * log_shares[boundaries]).mean()


def train_network(sources: Collection[list[Example]], vocabulary_size: int, seed: int) -> BoundaryNetwork:
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    network = BoundaryNetwork(vocabulary_size, next(iter(sources))[0].measures.shape[1])
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=STEPS)
    for _ in range(STEPS):
        optimizer.zero_grad()
        for examples in sources:
            measures, word_ids, boundaries = examples[random.integers(len(examples))]
            boundary_loss(network(measures, word_ids), boundaries).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        schedule.step()
    return network.eval()


def train(folder: Path) -> None:
    torch.set_num_threads(1)
    vocabulary = (folder / "vocabulary.txt").read_text().split()
    training: dict[str, list[Example]] = {}
    held_out: dict[str, list[Example]] = {}
    for path in sorted(folder.glob("*.npz")):
        source, number = path.stem.split("-")
        arrays = np.load(path)
        example = Example(*(torch.from_numpy(arrays[name]) for name in Example._fields))
        (training if int(number) % HELD_OUT_EVERY else held_out).setdefault(source, []).append(example)

    networks = [train_network(training.values(), len(vocabulary), seed) for seed in range(NETWORKS)]
    with torch.no_grad():
        for source, examples in held_out.items():
            losses = [
                boundary_loss(sum(network(measures, word_ids) for network in networks) / NETWORKS, boundaries)
                for measures, word_ids, boundaries in examples
            ]
            print(f"Loss on held-out recordings of {source}: {np.mean(losses):.3f}")
    states = [network.state_dict() for network in networks]
    weights = {name: np.stack([state[name].numpy() for state in states]) for name in states[0]}
    np.savez_compressed(WEIGHTS, vocabulary=vocabulary, **weights)


if __name__ == "__main__":
    train(Path(sys.argv[1]))
