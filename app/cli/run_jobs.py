"""Running jobs in this process, and waiting for each."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from app.cli.standard_output import print_json_line
from app.jobs.service import JobService
from app.jobs.worker_process import WorkerProcess
from app.services import Services, open_services
from app.settings import Settings
from app.storage.faults import database_outage, describe_error
from app.storage.job import ACTIVE, JobRecord
from domain.errors import ShowtellError
from domain.protocols import Progress
from domain.text import one_line

_POLL_INTERVAL_S = 0.25
_MAX_DATABASE_OUTAGE_S = 60  # The command gives up after this long. The job itself would wait for ever.


def open_foreground_services(settings: Settings, worker_process: WorkerProcess) -> AbstractContextManager[Services]:
    """Open services that run only this process's jobs, and make SIGTERM and SIGHUP act like Ctrl-C."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # An ignored signal, as under nohup, stays ignored.
            signal.signal(number, signal.default_int_handler)
    return open_services(settings, worker_process)


@contextmanager
def cancel_on_interrupt(service: JobService, job_id: str) -> Iterator[None]:
    """Cancel the job, if it exists, when Ctrl-C interrupts the block."""
    try:
        yield
    except KeyboardInterrupt:
        if interrupted := service.store.records.find(job_id):
            service.worker.end(interrupted, "canceled")
        raise


def wait_for_job(service: JobService, job: JobRecord, progress: Progress) -> JobRecord:
    """Show the job's progress until it ends, and return it. Raise if it failed or was canceled."""
    heartbeat = service.worker.supervisor.heartbeat
    while job.status in ACTIVE:
        progress(job.progress, job.detail or job.stage)
        service.worker.wait_for_an_attempt(_POLL_INTERVAL_S)
        if heartbeat.error and heartbeat.failing_for_s > _MAX_DATABASE_OUTAGE_S:
            raise heartbeat.error
        try:
            job = service.job(job.id)
        except Exception as error:
            if not database_outage(error):
                raise
    if job.error:
        raise ShowtellError(job.error.code, job.error.message)
    if job.status == "canceled":
        raise ShowtellError("canceled", "The job was canceled.")
    return job


def print_failure(name: str, error: Exception, as_json: bool) -> None:
    """Print why an input failed on standard error and, with `as_json`, as a JSON line in place of its report."""
    notice = describe_error(error)
    print(f"{one_line(name)}: {one_line(notice.message)} ({notice.code})", file=sys.stderr)
    if as_json:
        print_json_line(json.dumps({"status": "failed", "video": {"name": name}, "error": dict(notice)}))
