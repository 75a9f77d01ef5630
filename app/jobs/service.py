"""Everything that can be done with jobs. The API and the command line are thin layers over this."""

import hashlib
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from agents.agent import Agent
from app.jobs import tasks
from app.jobs.child import Child
from app.jobs.results import Results
from app.jobs.worker import Worker
from app.settings import Settings
from app.storage.folders import JobFolder
from app.storage.job import JobRecord
from app.storage.store import Store
from domain.errors import BadInput, Conflict, ShowtellError, TooLarge
from domain.protocols import unwatched
from domain.recording import Options, is_captions
from domain.text import one_line
from graph.wiring import AGENTS

MOST_CAPTION_BYTES = 20_000_000

_CHECK_S = 30.0
_LONGEST_NAME = 255


class Service(Results):
    def __init__(self, settings: Settings, store: Store, worker: Worker, checker: Child) -> None:
        super().__init__(store)
        self.settings, self.worker, self._checker = settings, worker, checker
        self._decoding_sound = threading.Lock()

    def check_size(self, size: int, captions: bool) -> None:
        limit = MOST_CAPTION_BYTES if captions else self.settings.max_upload_bytes
        if size > limit:
            what = "Caption files" if captions else "Files"
            raise TooLarge("file_too_large", f"{what} may be at most {limit:,} bytes long.")

    def submit(self, arrived: JobFolder, name: str, options: Options, owner: str | None) -> JobRecord:
        """Make a job of the files in a folder from `store.incoming`. When this returns, the job survives a crash."""
        name = one_line(re.split(r"[/\\]", name)[-1])[-_LONGEST_NAME:] or "recording"
        if not arrived.media.stat().st_size:
            raise BadInput("empty_file", "The file is empty.")
        media_type = digest = None
        if is_captions(name):
            if arrived.captions.exists():
                raise BadInput("invalid_request", "The file is itself a caption file, so it cannot have captions.")
            arrived.media.rename(arrived.captions)
        else:
            with arrived.media.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            known = self.store.records.with_digest(digest, owner)
            media_type = known[0].media_type if known else self._check(arrived.media)
        if arrived.captions.exists():
            self._checker.call(tasks.read_captions, unwatched, arrived.captions, options.language or "en")
        job = self.store.records.create(self.store.keep(arrived), name, options, owner, media_type, digest)
        self.worker.start(job)
        return job

    def _check(self, media: Path) -> str:
        try:
            return self._checker.call(tasks.check_media, unwatched, media)
        except ShowtellError as error:
            raise error if isinstance(error, BadInput) else BadInput(error.code, error.message) from None

    def sound(self, job: JobRecord) -> Path:
        """Decoded at first need, and then kept with the job."""
        media, video, wave = self.media(job), self.report(job).video, self.store.folder(job.id).wave
        if not wave.exists():
            with self._decoding_sound, closing(Child()) as child:
                if not wave.exists():
                    child.call(tasks.write_wave, unwatched, media, video.audio_track, video.duration, wave)
        return wave

    def cancel(self, job: JobRecord) -> JobRecord:
        """Whichever process runs the job sees this at its next report of progress, and kills the work."""
        if not self.worker.end(job, "canceled") and self.job(job.id).status != "canceled":
            raise Conflict("job_finished", "The job has already finished.")
        return self.job(job.id)

    def retry(self, job: JobRecord) -> JobRecord:
        mendable = job.status in ("failed", "canceled") or (job.status == "partial" and job.missing != ["media"])
        again = self.store.records.requeue(job) if mendable else None
        if again is None:
            why = "what is missing is not in the file" if job.status == "partial" else f"its status is {job.status}"
            raise Conflict("nothing_to_retry", f"The job has nothing to retry: {why}.")
        self.worker.start(again)
        return again

    def delete(self, job: JobRecord) -> None:
        self.store.delete(job.id)
        self.worker.forget(job)


@contextmanager
def open_service(settings: Settings, own: Child | None = None, agents: Sequence[Agent] = AGENTS) -> Iterator[Service]:
    """Given a child process, it runs only its own jobs, one at a time. Otherwise it serves the shared queue."""
    children = [own] if own else [Child() for _ in range(settings.worker_slots)]
    with (
        closing(Store(settings.data_dir)) as store,
        closing(own or Child(_CHECK_S)) as checker,
        Worker(settings, store, agents, children, shared=not own) as worker,
    ):
        yield Service(settings, store, worker, checker)
