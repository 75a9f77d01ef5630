"""Fetches and converts the voice encoder of Resemble AI's Resemblyzer.

Its makers publish the weights in their Python package, which requires torch. So pip only downloads that package, from
the index that it is set to use, and nothing in it is installed or run.
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from domain.errors import Outage
from domain.files import file_sha256
from inference.cache import ModelRecipe

MEL_COUNT = 40

_PACKAGE = "Resemblyzer==0.1.4"
_PACKAGE_SHA256 = "8f12eb2f1a9982d32e8db7856de754709b59c93a77bcf0ff536584b619a9dd1f"
_WEIGHTS_FILE = "pretrained.pt"
_TIMEOUT_S = 300
_LAYER_COUNT = 3
# ONNX orders an LSTM's gates as input, output, forget and cell. These are their positions in torch.
_GATE_ORDER = [0, 3, 1, 2]


def voice_recipe(folder: Path | None = None) -> ModelRecipe:
    """Return the recipe for the weights in a folder, or else for those in their makers' package."""
    if folder:
        return ModelRecipe(folder, [_WEIGHTS_FILE], "onnx", _convert)
    return ModelRecipe("Resemblyzer", [], "onnx", _download_and_convert)


def _download_and_convert(_source: Path, target: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-deps", "--only-binary=:all:", "--retries=1", "--no-input", "--disable-pip-version-check"]
        command = [sys.executable, "-I", "-m", "pip", "download", *options, "--dest", folder, _PACKAGE]
        errors = subprocess.run(command, capture_output=True, text=True, timeout=_TIMEOUT_S, check=False).stderr
        wheel = next(Path(folder).glob("*.whl"), None)
        if wheel is None or file_sha256(wheel) != _PACKAGE_SHA256:
            cause = errors.strip().rpartition("\n")[2] if wheel is None else "Its checksum is wrong"
            raise Outage(
                "model_unavailable",
                f"The voice model could not be fetched with `pip download --no-deps {_PACKAGE}`. {cause.rstrip('.')}. "
                f"You can set SHOWTELL_SPEAKER_MODEL to a folder that holds that package's {_WEIGHTS_FILE}.",
            )
        with zipfile.ZipFile(wheel) as archive:
            weights = Path(archive.extract(f"resemblyzer/{_WEIGHTS_FILE}", folder))
        _convert(weights.parent, target)


def _convert(source: Path, target: Path) -> None:
    """Write a graph from spectrograms (frames, batch, mels) to embeddings (batch, 256) that are not yet normalized."""
    from inference.onnx_graph import GraphBuilder
    from inference.torch_checkpoint import read_checkpoint

    graph = GraphBuilder(read_checkpoint(source / _WEIGHTS_FILE)["model_state"])
    x = graph.input("spectrograms", (None, None, MEL_COUNT))
    for layer in range(_LAYER_COUNT):
        names = [f"lstm.{part}_l{layer}" for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")]
        gates = [np.split(graph.tensor(name), len(_GATE_ORDER)) for name in names]
        weight, recurrence, *biases = (np.concatenate([own[gate] for gate in _GATE_ORDER])[None] for own in gates)
        states = graph.op("LSTM", x, weight, recurrence, np.hstack(biases), hidden_size=recurrence.shape[2])
        x = graph.op("Squeeze", states, [1])
    last_state = graph.op("Gather", x, -1)
    projected = graph.op("Gemm", last_state, graph.tensor("linear.weight"), graph.tensor("linear.bias"), transB=1)
    graph.save(target / "model.onnx", [graph.op("Relu", projected)])
