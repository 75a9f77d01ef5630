"""What the child process is asked to do. Imports are local: the parent names these functions but never runs them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from domain.protocols import Progress, part_of

if TYPE_CHECKING:
    from app.storage.folders import JobFolder
    from domain.evidence import Heard, Seen
    from domain.recording import Options, Recording
    from inference.cache import ModelCache
    from speech.sentences import Word
    from speech.track import Plan
    from speech.transcriber import Transcriber
    from vision.ocr import Reader


@dataclass(frozen=True)
class Models:
    cache: ModelCache
    whisper_engine: str
    whisper_model: str
    ocr_model: Path | None


_warm: dict[tuple[str, Models], Any] = {}


def check_media(progress: Progress, media: Path) -> str:
    from domain.probe import check

    return check(media)


def probe_media(progress: Progress, media: Path) -> Recording:
    from domain.probe import probe

    return probe(media, progress)


def read_captions(progress: Progress, captions: Path, language: str | None) -> Heard:
    from speech import captions as module

    return module.read_captions(captions, language)


def find_frames(progress: Progress, models: Models, folder: JobFolder, duration: float) -> Seen:
    from vision.frames import see

    return see(folder.media, duration, folder.frames, f"/v1/jobs/{folder.path.name}/frames", _reader(models), progress)


def plan_speech(
    progress: Progress, models: Models, folder: JobFolder, recording: Recording, language: str | None
) -> Plan:
    from speech.choice import choose_track, chosen_sound
    from speech.track import Plan

    folder.scratch.mkdir(exist_ok=True)
    track = choose_track(folder.media, recording.readable, folder.scratch, part_of(progress, 0, 0.5))
    if not track.windows:
        return Plan(track=track)
    progress = part_of(progress, 0.5, 1)
    return _transcriber(models, progress).plan(track, chosen_sound(folder.scratch), language, progress)


def transcribe(progress: Progress, models: Models, folder: JobFolder, piece: int, options: Options) -> list[Word]:
    from domain.evidence import Seen
    from speech.track import Plan

    seen = folder.load("seen", Seen) if folder.has("seen") else Seen()
    plan = folder.load("scratch/plan", Plan)
    return _transcriber(models, progress).transcribe(plan, piece, folder.scratch, seen, options, progress)


def _reader(models: Models) -> Reader:
    from vision.ocr import Reader

    if ("ocr", models) not in _warm:
        _warm["ocr", models] = Reader(models.ocr_model)
    reader: Reader = _warm["ocr", models]
    return reader


def _transcriber(models: Models, progress: Progress) -> Transcriber:
    from speech.engine import load_engine
    from speech.transcriber import Transcriber

    if ("whisper", models) not in _warm:
        engine = load_engine(models.whisper_engine, models.whisper_model, models.cache, part_of(progress, 0, 0))
        _warm["whisper", models] = Transcriber(engine)
    transcriber: Transcriber = _warm["whisper", models]
    return transcriber
