"""The data folder: everything that Showtell keeps, apart from models."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy.exc import DBAPIError

from app.storage.database import migrate, sqlite_engine
from app.storage.folders import JobFolder
from app.storage.records import Records
from domain.errors import ShowtellError
from domain.files import sync


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._jobs, self._incoming = root / "jobs", root / "incoming"
        self.migration_lock = FileLock(root / "migrate.lock")
        self._engine = sqlite_engine(root / "records.db")
        self.records = Records(self._engine)
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            for folder in (self._jobs, self._incoming):
                folder.mkdir(exist_ok=True)
            with self.migration_lock:
                migrate(self._engine)
        except (OSError, DBAPIError) as error:
            cause = error.strerror if isinstance(error, OSError) else f"records.db: {error.orig}"
            message = f"The data folder {root} cannot be used ({cause}). Set SHOWTELL_DATA_DIR to another."
            raise ShowtellError("storage_unavailable", message) from error

    def close(self) -> None:
        self._engine.dispose()

    def folder(self, job_id: str) -> JobFolder:
        return JobFolder(self._jobs / job_id)

    @contextmanager
    def incoming(self) -> Iterator[JobFolder]:
        """A folder, named by a new job id, for files on their way in. Unless a job comes of it, it is removed."""
        job_id = uuid.uuid4().hex
        with self._in_transit(job_id, timeout=-1):
            (self._incoming / job_id).mkdir()
            yield JobFolder(self._incoming / job_id)

    def keep(self, arrived: JobFolder) -> str:
        """Make the files durable as a job's. The caller then creates its record, before it leaves `incoming`."""
        for path in (*arrived.path.iterdir(), arrived.path):
            sync(path)
        arrived.path.rename(self._jobs / arrived.path.name)
        sync(self._jobs)
        return arrived.path.name

    def delete(self, job_id: str) -> None:
        with self._in_transit(job_id, timeout=-1):
            self.records.delete(job_id)

    def sweep(self) -> None:
        """Clear up after processes that died while a job's files were coming or going."""
        for lock in self._incoming.glob("*.lock"):
            with suppress(Timeout), self._in_transit(lock.stem, timeout=0):
                pass

    @contextmanager
    def _in_transit(self, job_id: str, timeout: float) -> Iterator[None]:
        """The lock file says that these files may lack a record; that it is held, that someone is seeing to it."""
        lock = self._incoming / f"{job_id}.lock"
        with FileLock(lock, timeout=timeout, thread_local=False):
            try:
                yield
            finally:
                shutil.rmtree(self._incoming / job_id, ignore_errors=True)
                if self.records.find(job_id) is None:
                    self.folder(job_id).remove()
                lock.unlink(missing_ok=True)
