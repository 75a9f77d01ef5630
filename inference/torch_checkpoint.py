"""Reads the float tensors of a checkpoint in torch's older file format, without torch.

The file is five pickles, of which the fourth is the checkpoint and the fifth lists its storages. Their values follow,
each after its length.
"""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray


class _Unpickler(pickle.Unpickler):
    """Builds only dictionaries and tensors, so that a file cannot run code. The tensors are views of `storages`."""

    def __init__(self, file: BinaryIO, storages: dict[str, NDArray[np.float32]]) -> None:
        super().__init__(file)
        self._storages = storages

    def find_class(self, module: str, name: str) -> Any:
        known = {
            "collections.OrderedDict": OrderedDict,
            "torch.FloatStorage": np.float32,
            "torch._utils._rebuild_tensor_v2": _view_tensor,
        }
        if f"{module}.{name}" not in known:
            raise pickle.UnpicklingError(f"the checkpoint holds {module}.{name}, which is not a float tensor")
        return known[f"{module}.{name}"]

    def persistent_load(self, reference: Any) -> NDArray[np.float32]:
        _, _, key, _, length, *_ = reference
        return self._storages.setdefault(key, np.zeros(length, np.float32))


def _view_tensor(storage: NDArray[np.float32], offset: int, shape: Any, strides: Any, *_: Any) -> NDArray[np.float32]:
    byte_strides = [stride * storage.itemsize for stride in strides]
    return np.ndarray(shape, np.float32, storage, offset * storage.itemsize, byte_strides)


def read_checkpoint(path: Path) -> Any:
    """Return what `torch.load` would, with NumPy arrays in place of tensors."""
    storages: dict[str, NDArray[np.float32]] = {}
    with path.open("rb") as file:
        *_, checkpoint, keys = [_Unpickler(file, storages).load() for _ in range(5)]
        for key in keys:
            length = int.from_bytes(file.read(8), "little")
            storages[key][:] = np.frombuffer(file.read(4 * length), "<f4")
    return checkpoint
