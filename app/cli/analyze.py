"""`showtell analyze`: each input as a job of this process, in the same library as the server's."""

import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from app.cli.inputs import Input
from app.cli.output import Output, print_bytes
from app.cli.progress import progress_bar
from app.jobs.child import Child
from app.jobs.service import Service, open_service
from app.settings import Settings
from app.storage.faults import describe
from app.storage.job import ACTIVE, JobRecord
from domain.errors import BadInput, ShowtellError
from domain.protocols import Progress
from domain.recording import Options, is_captions
from domain.text import one_line

_POLL_S = 0.05
_GIVING_UP_S = 30  # The job would wait for its database without end.


def analyze_all(settings: Settings, child: Child, inputs: Sequence[Input], options: Options, output: Output) -> bool:
    """Whether every input gave a report."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, signal.default_int_handler)
    all_reported = True
    with open_service(settings, child) as service:
        for item in inputs:
            name = one_line(item.path.name)
            try:
                with progress_bar(name) as progress:
                    job = _analyze(service, item, options, progress)
                output.write(service, job)
            except BrokenPipeError:
                raise
            except (ShowtellError, OSError) as error:
                all_reported, notice = False, describe(error)
                print(f"{name}: {one_line(notice.message)} ({notice.code})", file=sys.stderr)
                if output.is_json_lines:
                    failure = {"status": "failed", "video": {"name": name}, "error": dict(notice)}
                    print_bytes(json.dumps(failure).encode() + b"\n")
    return all_reported


def _analyze(service: Service, item: Input, options: Options, progress: Progress) -> JobRecord:
    if item.problem:
        raise item.problem
    job_id = ""
    try:
        with service.store.incoming() as folder:
            job_id = folder.path.name
            _copy(service, item.path, folder.media, captions=is_captions(item.path.name))
            if item.captions:
                _copy(service, item.captions, folder.captions, captions=True)
            job = service.intake.submit(folder, item.path.name, options, owner=None)
        while job.status in ACTIVE:
            progress(job.progress, job.detail or job.stage)
            time.sleep(_POLL_S)
            if (heartbeat := service.worker.supervisor.heartbeat).error and heartbeat.failing_for_s > _GIVING_UP_S:
                raise heartbeat.error
            job = service.job(job_id)
    except BadInput as error:
        if item.captions and error.code == "invalid_captions":
            raise BadInput(error.code, f"{one_line(item.captions.name)}: {error}") from None
        raise
    except KeyboardInterrupt:
        if interrupted := service.store.records.find(job_id):
            service.worker.end(interrupted, "canceled")
        raise
    if job.error:
        raise ShowtellError(job.error.code, job.error.message)
    if job.status == "canceled":
        raise ShowtellError("canceled", "The job was canceled.")
    return job


def _copy(service: Service, source: Path, target: Path, captions: bool) -> None:
    if not os.path.isfile(source):  # noqa: PTH113  (Path.is_file raises for a name that is too long.)
        raise BadInput("file_not_found", f"There is no file {one_line(str(source))}.")
    service.intake.check_size(source.stat().st_size, captions)
    service.intake.check_room(source.stat().st_size)
    try:
        shutil.copyfile(source, target)
    except PermissionError as error:
        raise BadInput("file_unreadable", f"{one_line(str(source))} cannot be read: {error.strerror}.") from error
