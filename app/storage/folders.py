"""The files of a job. Their names are fixed: nothing that a user typed becomes part of a path."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")
MEDIA = "media"
SOUND = "sound.wav"  # Made once a player has asked for it.


@dataclass(frozen=True)
class JobFolder:
    path: Path

    @property
    def media(self) -> Path:
        return self.path / MEDIA

    @property
    def captions(self) -> Path:
        return self.path / "captions"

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
        return self.path / picture_name(frame_id)

    def file(self, name: str) -> Path:
        return self.path / f"{name}.json"

    def has(self, name: str) -> bool:
        return self.file(name).exists()

    def load(self, name: str, kind: type[T]) -> T:
        return decoded(kind, self.file(name).read_bytes())


def picture_name(frame_id: str) -> str:
    return f"frames/{frame_id}.jpg"


def encoded(kind: type[T], value: T) -> bytes:
    return bytes(_adapter(kind).dump_json(value))


def decoded(kind: type[T], content: bytes) -> T:
    value: T = _adapter(kind).validate_json(content)
    return value


_adapter: Any = cache(TypeAdapter)
