"""The heartbeat of this process, and its watch over jobs that nobody is running."""

import logging
import threading
import time
from itertools import count
from typing import Protocol

from dbos import DBOS, WorkflowStatus

from app.storage.job import JobRecord, Status
from app.storage.store import Store
from domain.report import Notice

QUEUE = "jobs"

_log = logging.getLogger(__name__)
_ROUND_S = 1.0
_ROUNDS_BETWEEN_CLEARING = 60
INTERRUPTED = Notice(code="interrupted", message="The job was interrupted too often to finish. Retry it to go on.")


class Adopter(Protocol):
    def start(self, job: JobRecord) -> None: ...

    def end(self, job: JobRecord, status: Status, error: Notice | None = None) -> bool: ...


class Supervisor:
    def __init__(self, executor: str, store: Store, timeout_s: float, adopter: Adopter | None) -> None:
        self._executor, self._store, self._timeout_s, self._adopter = executor, store, timeout_s, adopter
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="supervisor", daemon=True)
        self._unstarted: dict[str, float] = {}
        self.healthy = True

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join()

    def beat(self) -> None:
        self._store.records.beat(self._executor, self._timeout_s)

    def _watch(self) -> None:
        for number in count():
            try:
                self.beat()
                self._store.sweep()
                if self._adopter:
                    self._reconcile(self._adopter)
                if number % _ROUNDS_BETWEEN_CLEARING == 1:
                    self._clear_workflows()
                self.healthy = True
            except Exception:
                if self.healthy:
                    _log.exception("The worker cannot reach its databases")
                self.healthy = False
            if self._stop.wait(_ROUND_S):
                return

    def _clear_workflows(self) -> None:
        """Those of attempts that have ended, unless a live process is still inside one."""
        listed = DBOS.list_workflows(load_input=False, load_output=False)
        wanted, alive = {job.run_id for job in self._store.records.active()}, self._store.records.live_executors()
        ended = (w for w in listed if w.status != "ENQUEUED" and (w.status != "PENDING" or w.executor_id not in alive))
        if stale := [workflow.workflow_id for workflow in ended if workflow.workflow_id not in wanted]:
            DBOS.delete_workflows(stale)

    def _reconcile(self, adopter: Adopter) -> None:
        """The order of reading matters: whoever owned a workflow when it was listed had beaten before."""
        jobs = self._store.records.active()
        ids = [job.run_id for job in jobs]
        listed = DBOS.list_workflows(workflow_ids=ids, load_input=False, load_output=False) if ids else []
        workflows = {workflow.workflow_id: workflow for workflow in listed}
        alive = self._store.records.live_executors()
        now = time.monotonic()
        self._unstarted = {run: self._unstarted.get(run, now) for run in ids if run not in workflows}
        for job in jobs:
            workflow = workflows.get(job.run_id)
            if workflow is None:  # Its process died between making the record and starting it, or is just about to.
                if now - self._unstarted[job.run_id] > self._timeout_s:
                    adopter.start(job)
            elif workflow.status == "PENDING":
                if workflow.executor_id not in alive:
                    _adopt(workflow)
            elif workflow.status not in ("ENQUEUED", "DELAYED"):
                adopter.end(job, "failed", error=INTERRUPTED)


def _adopt(workflow: WorkflowStatus) -> None:
    if workflow.queue_name and workflow.executor_id:
        DBOS.recover_workflows([workflow.executor_id])
    else:  # Begun by `analyze`. Recovery would put it on DBOS's own queue, from which another `analyze` would take it.
        DBOS.resume_workflow(workflow.workflow_id, queue_name=QUEUE)
