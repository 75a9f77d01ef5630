"""The files of a job. Their names are fixed: nothing that a user typed becomes part of a path."""

import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from domain.files import write_whole

T = TypeVar("T")


@dataclass(frozen=True)
class JobFolder:
    path: Path

    @property
    def media(self) -> Path:
        return self.path / "media"

    @property
    def captions(self) -> Path:
        return self.path / "captions"

    @property
    def wave(self) -> Path:
        """The sound, once a player has asked for it."""
        return self.path / "sound.wav"

    @property
    def frames(self) -> Path:
        return self.path / "frames"

    @property
    def scratch(self) -> Path:
        """The decoded sound and the pieces of the transcript, until the transcript is whole."""
        return self.path / "scratch"

    @property
    def calls(self) -> Path:
        """The replies of language and vision models."""
        return self.path / "calls"

    def picture(self, frame_id: str) -> Path:
        return self.frames / f"{frame_id}.jpg"

    def file(self, name: str) -> Path:
        return self.path / f"{name}.json"

    def has(self, name: str) -> bool:
        return self.file(name).exists()

    def load(self, name: str, kind: type[T]) -> T:
        loaded: T = _adapter(kind).validate_json(self.file(name).read_bytes())
        return loaded

    def save(self, name: str, kind: type[T], value: T) -> None:
        write_whole(self.file(name), _adapter(kind).dump_json(value))

    def forget(self, *names: str) -> None:
        for name in names:
            self.file(name).unlink(missing_ok=True)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)


_adapter: Any = cache(TypeAdapter)
