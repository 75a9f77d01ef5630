"""Reuses the stage outputs of the same owner's earlier jobs on the same file.

Frames and transcripts carry a fingerprint of the code, models and options that made them. They are copied only if this
job would give them the same fingerprint.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from inspect import getfile
from pathlib import Path

import agents
import domain
import inference
import speech
import vision
from app.jobs import tasks
from app.storage import outputs
from app.storage.files import Workspace
from app.storage.folders import picture_name
from app.storage.job import JobRecord
from app.storage.store import Store
from domain.evidence import Transcript, VisionResult
from domain.files import atomic_write
from domain.recording import Mode, Recording
from domain.report import Usage

# The code that shapes frames and transcripts. The layers of imports let these packages use no other of Showtell's.
_STAGE_PACKAGES = (domain, inference, speech, vision)
# A transcript with one of these warnings is not reused, since the missing model may be there for the next job.
FALLBACK_WARNINGS = frozenset({"speech_model_unavailable", "speakers_unavailable"})


@dataclass(frozen=True)
class StageCache:
    job: JobRecord
    store: Store
    models: tasks.StageModels
    mode: Mode

    def vision_fingerprint(self) -> str:
        """Return the fingerprint of the frames that this job would extract."""
        return _fingerprint(_source_fingerprint(), _model_version(self.models.ocr_model), self.job.options.time_range)

    def speech_fingerprint(self, vision_result: VisionResult) -> str:
        """Return the fingerprint of the transcript that this job would make.

        It includes the fingerprint of the frames, because the words on the screen guide the spelling.
        """
        speech_settings = self.models.speech
        models = (speech_settings.whisper_model, self.models.speaker_model, self.models.entailment_model)
        versions = [_model_version(model) for model in models]
        options = self.job.options.model_dump_json(include={"language", "vocabulary", "speakers"})
        time_range = self.job.options.time_range
        return _fingerprint(
            _source_fingerprint(), vision_result.made_with, speech_settings, versions, options, time_range, self.mode
        )

    def copy_outputs(self, workspace: Workspace) -> None:
        """Copy into the workspace each output that it lacks and that an earlier job has."""
        folder = workspace.folder
        for source_id in self._jobs_with_same_file():
            with suppress(FileNotFoundError):  # That job has not got so far, or is being deleted.
                if not folder.has(outputs.PROBE):
                    self._copy_probe(source_id, workspace)
                if not folder.has(outputs.VISION) and folder.load(outputs.PROBE, Recording).has_picture:
                    self._copy_frames(source_id, workspace)
                if not folder.has(outputs.TRANSCRIPT) and not folder.captions.exists():
                    self._copy_transcript(source_id, workspace)

    def _jobs_with_same_file(self) -> Iterator[str]:
        jobs = self.store.records.with_digest(self.job.digest, self.job.owner) if self.job.digest else []
        return (job.id for job in jobs if job.id != self.job.id)

    def _copy_probe(self, source_id: str, workspace: Workspace) -> None:
        recording = self.store.load(source_id, outputs.PROBE, Recording)
        usage = Usage(seconds=0, method="pyav")
        workspace.save(outputs.PROBE, Recording, recording.model_copy(update={"usage": usage}))

    def _copy_frames(self, source_id: str, workspace: Workspace) -> None:
        result = self.store.load(source_id, outputs.VISION, VisionResult)
        if result.made_with != self.vision_fingerprint():
            return
        folder = workspace.folder
        workspace.clear_folder(folder.frames)
        folder.frames.mkdir()
        for frame in result.frames:
            atomic_write(folder.picture(frame.id), self.store.files.read(source_id, picture_name(frame.id)))
        workspace.publish_folder(folder.frames)
        frames = [
            frame.model_copy(update={"image": frame.image.replace(source_id, self.job.id)}) for frame in result.frames
        ]
        usage = Usage(seconds=0, method=result.usage.method)
        workspace.delete_outputs(outputs.AGENTS, outputs.TRANSCRIPT)
        workspace.save(outputs.VISION, VisionResult, result.model_copy(update={"frames": frames, "usage": usage}))

    def _copy_transcript(self, source_id: str, workspace: Workspace) -> None:
        vision_result = workspace.folder.load_or_empty(outputs.VISION, VisionResult)
        transcript = self.store.load(source_id, outputs.TRANSCRIPT, Transcript)
        if transcript.made_with == self.speech_fingerprint(vision_result):
            usage = Usage(seconds=0, method=transcript.usage.method)
            workspace.save(outputs.TRANSCRIPT, Transcript, transcript.model_copy(update={"usage": usage}))


@cache
def current_versions() -> dict[str, str]:
    """Return the release, and a hash of the code that shapes a report, which also tells builds of one release apart."""
    files = sorted(Path(getfile(agents)).parent.rglob("*.py"))
    code = _fingerprint(_source_fingerprint(), *(file.read_bytes() for file in files))
    return {"showtell": version("showtell"), "code": code}


def _fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _model_version(model: str | Path | None) -> tuple[str, int]:
    """Return the model's name and when its files last changed, since an operator may replace them in place."""
    path = Path(model).expanduser() if model else None
    files = [path, *path.glob("*")] if path and path.exists() else []
    return str(model), max((file.stat().st_mtime_ns for file in files), default=0)


@cache
def _source_fingerprint() -> str:
    """Hash the stages' source code, so that an upgrade never reuses a result that it could now improve on."""
    files = [Path(getfile(tasks))]
    for package in _STAGE_PACKAGES:
        files.extend(Path(getfile(package)).parent.rglob("*.py"))
    return _fingerprint(*(file.read_bytes() for file in sorted(files)))
