"""Everything that Showtell keeps, apart from models: the database, the jobs' files and the temporary ones."""

import logging
import shutil
import threading
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from filelock import FileLock, Timeout
from sqlalchemy.exc import DBAPIError

from app.storage.collections import Collections
from app.storage.database import Database
from app.storage.faults import describe_error, is_expected
from app.storage.files import DiskFiles, Files
from app.storage.folders import JobFolder, decode_json
from app.storage.heartbeats import Heartbeats
from app.storage.job import JobRecord, NewJob, run_id
from app.storage.outbox import Outbox
from app.storage.pending_files import PendingEntry, PendingFiles
from app.storage.queue_limit import QueueLimit
from app.storage.records import Records
from app.storage.revisions import Revisions
from app.storage.threads import Threads
from app.storage.vocabulary import Vocabulary
from domain.errors import ShowtellError
from domain.text import one_line

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver

    from app.settings import Settings

_log = logging.getLogger(__name__)
T = TypeVar("T")


class Store:
    """Opens the database and the file store, and keeps the two consistent when jobs are created and deleted."""

    def __init__(
        self,
        root: Path,
        database_url: str | None = None,
        storage_url: str | None = None,
        max_queued_jobs: int | None = None,
    ) -> None:
        self.root = root
        self._incoming = root / "incoming"
        self.executor = uuid.uuid4().hex
        """The id of this process in heartbeats, claims and DBOS."""
        self.database = Database(root, database_url)
        engine = self.database.engine
        queue_limit = QueueLimit(max_queued_jobs)
        self.records = Records(engine, queue_limit)
        self.outbox = Outbox(engine)
        self.heartbeats = Heartbeats(engine)
        self._pending_files = PendingFiles(engine)
        self.collections = Collections(engine)
        self.revisions = Revisions(engine, queue_limit)
        self.vocabulary = Vocabulary(engine)
        self.threads = Threads(engine)
        self.files = _open_files(root, storage_url)
        self._in_use: Counter[str] = Counter()
        self._in_use_lock = threading.Lock()
        self._checkpoints_lock = threading.Lock()
        self._cleanup = ExitStack()
        self._checkpoints: BaseCheckpointSaver[Any] | None = None
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            for folder in (root / "jobs", self._incoming):
                folder.mkdir(exist_ok=True)
            self.database.migrate()
        except (OSError, DBAPIError) as error:
            raise self._explain_open_failure(error) from error

    @classmethod
    def from_settings(cls, settings: "Settings", limit_queue: bool = False) -> "Store":
        """Open the configured store. A process that puts jobs on the shared queue passes `limit_queue`."""
        database_url = settings.database_url.get_secret_value() if settings.database_url else None
        storage_url = settings.storage_url.get_secret_value() if settings.storage_url else None
        return cls(settings.data_dir, database_url, storage_url, settings.max_queued_jobs if limit_queue else None)

    def _explain_open_failure(self, error: OSError | DBAPIError) -> ShowtellError:
        if isinstance(error, DBAPIError) and self.database.address:
            message = f"The database {self.database} cannot be used: {one_line(str(error.orig))}"
            return ShowtellError("database_unavailable", message)
        cause = error.strerror if isinstance(error, OSError) else f"records.db: {error.orig}"
        message = f"The data folder {self.root} cannot be used ({cause}). Set SHOWTELL_DATA_DIR to another."
        return ShowtellError("storage_unavailable", message)

    def close(self) -> None:
        self._cleanup.close()
        self.database.engine.dispose()

    @property
    def checkpoints(self) -> "BaseCheckpointSaver[Any]":
        """LangGraph's checkpoint saver. It is opened on first use, because LangGraph is slow to import."""
        with self._checkpoints_lock:  # Two threads must not import it at once, since its imports are circular.
            from app.storage.checkpoints import open_checkpoints

            if self._checkpoints is None:
                self._checkpoints = self._cleanup.enter_context(open_checkpoints(self.database))
            return self._checkpoints

    def load(self, job_id: str, name: str, kind: type[T]) -> T:
        """Read one of a job's stored outputs."""
        return decode_json(kind, self.files.read(job_id, f"{name}.json"))

    @contextmanager
    def incoming(self) -> Iterator[JobFolder]:
        """Yield a temporary folder on this machine, named by a new job id. A file lock keeps sweeps away from it."""
        name = uuid.uuid4().hex
        with self._lock_incoming(name, timeout=-1):
            (self._incoming / name).mkdir()
            yield JobFolder(self._incoming / name)

    @contextmanager
    def using(self, job_id: str) -> Iterator[None]:
        """Mark the job's files as in use by this process, so that a sweep leaves them alone."""
        with self._in_use_lock:
            self._in_use[job_id] += 1
        try:
            yield
        finally:
            with self._in_use_lock:
                self._in_use -= Counter([job_id])

    def is_using(self, job_id: str) -> bool:
        with self._in_use_lock:
            return job_id in self._in_use

    def create_job(self, upload: JobFolder, new: NewJob) -> JobRecord:
        """Create a job from the files in a folder from `incoming`."""
        job_id = upload.path.name
        with self.using(job_id):
            self._pending_files.register(job_id, self.executor)
            try:
                self.files.keep(upload)
                return self.records.create(job_id, new, self.executor)
            except BaseException:
                with _defer_errors_to_sweep():
                    self._resolve_pending(PendingEntry(job_id, executor=None, attempts=0))
                raise

    def delete(self, job_id: str) -> None:
        """Delete a job and its files. What its worker still writes is removed by a sweep once the worker stops."""
        if entry := self._pending_files.delete_job_record(job_id):
            with _defer_errors_to_sweep():
                self._delete_job_data(entry)

    def end_thread(self, thread: str) -> None:
        """Delete a conversation or guide, with its checkpoints."""
        self.checkpoints.delete_thread(thread)
        self.threads.delete(thread)

    def sweep(self) -> None:
        """Clean up after deletions, and after processes that died while they were storing or deleting files."""
        for lock in self._incoming.glob("*.lock"):
            with suppress(Timeout), self._lock_incoming(lock.stem, timeout=0):
                if (self.root / "jobs" / lock.stem).exists() and self.records.find(lock.stem) is None:
                    # An older release, which did not register pending files, left this folder.
                    DiskFiles(self.root / "jobs").remove(lock.stem)
        if pending := self._pending_files.all():
            live_peers = self.heartbeats.alive().keys() - {self.executor}
            abandoned = [
                entry for entry in pending if entry.executor not in live_peers and not self.is_using(entry.job_id)
            ]
            if any(entry.attempts for entry in abandoned):
                self.database.erase_deleted_terms()
            for entry in abandoned:
                self._resolve_pending(entry)

    def _resolve_pending(self, entry: PendingEntry) -> None:
        """Delete pending files unless their job has a record, and stop tracking them."""
        self._pending_files.mark_for_deletion(entry.job_id)
        if self.records.find(entry.job_id) is None:
            self._delete_job_data(entry)
        self._pending_files.unregister(entry.job_id)

    def _delete_job_data(self, entry: PendingEntry) -> None:
        """Delete a job's files, its checkpoints, and the threads that quote it."""
        self.files.remove(entry.job_id)
        for attempt in range(1, entry.attempts + 1):
            self.checkpoints.delete_thread(run_id(entry.job_id, attempt))
        for thread in self.threads.find_quoting(entry.job_id):
            self.end_thread(thread)

    @contextmanager
    def _lock_incoming(self, name: str, timeout: float) -> Iterator[None]:
        """Hold the lock of a folder in `incoming`, and delete the folder afterwards."""
        lock = self._incoming / f"{name}.lock"
        with FileLock(lock, timeout=timeout, thread_local=False):
            try:
                yield
            finally:
                shutil.rmtree(self._incoming / name, ignore_errors=True)
                lock.unlink(missing_ok=True)


def _open_files(root: Path, address: str | None) -> Files:
    if address is None:
        return DiskFiles(root / "jobs")
    from app.storage.s3 import BucketFiles

    return BucketFiles(address)


@contextmanager
def _defer_errors_to_sweep() -> Iterator[None]:
    """Log a storage error instead of raising it, because a later sweep finishes the deletion."""
    try:
        yield
    except Exception as error:
        if not is_expected(error) and not isinstance(error, OSError):
            raise
        _log.warning("Some files will be removed later", extra={"cause": describe_error(error).message})
