"""Models on disk: downloaded and prepared once, then used without the network."""

import io
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from domain.errors import Outage
from domain.files import sync
from domain.protocols import Progress


@dataclass(frozen=True)
class Recipe:
    source: str | Path
    """A hub id, or a folder that holds the same files."""
    files: Sequence[str]
    form: str
    """Names what `prepare` makes. A new form needs a new name, or old caches would be taken for it."""
    prepare: Callable[[Path, Path], None]
    """From the folder of source files, fills the folder to keep."""


@dataclass(frozen=True)
class ModelCache:
    folder: Path
    hub: str | None = None

    def has(self, recipe: Recipe) -> bool:
        return (self.folder / _folder_name(recipe)).is_dir()

    def get(self, recipe: Recipe, progress: Progress) -> Path:
        """The prepared model's folder. It appears by rename, so one that exists is whole."""
        try:
            ready = self.folder / _folder_name(recipe)
            if not ready.is_dir():
                self._build_once(recipe, ready, progress)
        except Outage:
            raise
        except Exception as error:
            raise Outage(
                "model_unavailable",
                f"The model {recipe.source} could not be prepared in {self.folder} ({_cause(error)}). "
                "Check the model's files, and that this folder is writable and has room.",
            ) from error
        return ready

    def _build_once(self, recipe: Recipe, ready: Path, progress: Progress) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(f"{ready}.lock")
        while not lock.is_locked:
            try:
                lock.acquire(timeout=1)
            except Timeout:
                progress(0, f"Waiting for another download of {recipe.source}")
        try:
            if not ready.is_dir():
                self._build(recipe, ready, progress)
        finally:
            lock.release()

    def _build(self, recipe: Recipe, ready: Path, progress: Progress) -> None:
        downloads, draft = Path(f"{ready}.download"), Path(f"{ready}.draft")
        if isinstance(recipe.source, str):
            for name in recipe.files:
                self._download(recipe.source, name, downloads, progress)
        progress(0, f"Preparing {recipe.source}")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            recipe.prepare(downloads if isinstance(recipe.source, str) else recipe.source, draft)
        finally:
            shutil.rmtree(downloads, ignore_errors=True)
        for file in draft.iterdir():
            sync(file)
        draft.rename(ready)

    def _download(self, repository: str, name: str, into: Path, progress: Progress) -> None:
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        class Bar(tqdm):  # type: ignore[misc]
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                kwargs.pop("name", None)
                super().__init__(*args, **kwargs | {"file": io.StringIO(), "disable": False})

            def display(self, *args: Any, **kwargs: Any) -> None:
                if self.total and self.total > 1e6:
                    progress(0, f"Downloading {repository}: {self.n / 1e6:.0f} of {self.total / 1e6:.0f} MB")

        progress(0, f"Downloading {repository}")
        try:
            hf_hub_download(repository, name, local_dir=into, endpoint=self.hub, tqdm_class=Bar)
        except Exception as error:
            raise Outage(
                "model_unavailable",
                f"The model {repository} could not be downloaded ({_cause(error)}). Check its name and the "
                "connection, then retry. For a machine that is offline, run `showtell models download` "
                f"on another and copy its model folder to {self.folder}.",
            ) from error


def _folder_name(recipe: Recipe) -> str:
    name = str(recipe.source)
    if isinstance(recipe.source, Path):  # The operator may replace the files in a folder.
        name = f"{name[-120:]}-{max((recipe.source / file).stat().st_mtime_ns for file in recipe.files)}"
    return re.sub(r"[^\w.-]+", "--", f"{name}.{recipe.form}").strip("-")


def _cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:160]}"


def damaged_model(folder: Path, error: Exception) -> Outage:
    message = f"The model in {folder} could not be loaded ({_cause(error)}). Delete that folder, then retry."
    return Outage("model_unavailable", message)
