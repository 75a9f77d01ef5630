"""The layout of a job's folder. The names are fixed: nothing that a user typed becomes part of a path."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")
MEDIA = "media"
EARLIER_FRAMES = "earlier_frames"
SOUND = "sound.wav"  # This file is made when a player first asks for it.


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
    def earlier_frames(self) -> Path:
        """The folder that holds the old report's pictures while a new analysis reads the screen again."""
        return self.path / EARLIER_FRAMES

    @property
    def scratch(self) -> Path:
        """The folder that holds the decoded sound and the transcript's pieces until the transcript is complete."""
        return self.path / "scratch"

    @property
    def calls(self) -> Path:
        """The folder that caches the replies of language and vision models."""
        return self.path / "calls"

    def picture(self, frame_id: str) -> Path:
        return self.path / picture_name(frame_id)

    def file(self, name: str) -> Path:
        """Return the path of a step's output. `outputs.py` lists the names."""
        return self.path / f"{name}.json"

    def has(self, name: str) -> bool:
        return self.file(name).exists()

    def load(self, name: str, kind: type[T]) -> T:
        return decode_json(kind, self.file(name).read_bytes())

    def load_or_empty(self, name: str, kind: type[T]) -> T:
        """Load an output, or return an empty `kind()` if its step has stored none."""
        return self.load(name, kind) if self.has(name) else kind()


def picture_name(frame_id: str, folder: str = "frames") -> str:
    """Return the name of a key frame's picture in the file store."""
    return f"{folder}/{frame_id}.jpg"


def encode_json(kind: type[T], value: T) -> bytes:
    return bytes(_adapter(kind).dump_json(value))


def decode_json(kind: type[T], content: bytes) -> T:
    value: T = _adapter(kind).validate_json(content)
    return value


_adapter: Any = cache(TypeAdapter)
