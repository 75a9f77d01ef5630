"""Makes this process a DBOS executor that runs jobs as durable workflows."""

import logging
import os
import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from dbos import DBOS, SetWorkflowID
from prometheus_client import CollectorRegistry

from app.jobs.metrics import JobMetrics, WebhookMetrics
from app.jobs.retry import OutageRetry
from app.jobs.runner import JobRunner
from app.jobs.supervisor import QUEUE, Supervisor
from app.jobs.webhooks.client import WebhookClient
from app.jobs.webhooks.sender import WebhookSender
from app.jobs.webhooks.signature import signing_key
from app.jobs.worker_health import WorkerUnhealthy
from app.jobs.worker_process import WorkerProcess
from app.settings import Settings
from app.storage.database import IDLE_TRANSACTION_S
from app.storage.faults import describe_error, is_expected
from app.storage.job import JobRecord, Status
from app.storage.store import Store
from domain.errors import Stopped
from domain.report import Notice, Report
from graph.analysis import AnalysisGraph

_log = logging.getLogger(__name__)

# DBOS resumes a workflow only under the version that began it. Change this only if the order of steps changes, and
# then provide for the jobs that are under way.
_WORKFLOW_VERSION = "1"
# At shutdown, running jobs get this long to stop and release their claims.
_RELEASE_TIMEOUT_S = 15.0
# If shutdown takes longer than this, the process exits by force.
_SHUTDOWN_TIMEOUT_S = 40.0


class Worker:
    """Runs one job at a time in each of its processes. With no processes, it only puts jobs on the queue.

    A `shared` worker uses the queue, adopts the jobs of dead workers and sends webhooks. Any other runs only the jobs
    that it starts.
    """

    def __init__(
        self,
        settings: Settings,
        store: Store,
        analysis: AnalysisGraph,
        index_report: Callable[[int, Report], None],
        registry: CollectorRegistry,
        processes: Sequence[WorkerProcess],
        shared: bool,
        warm_up: Callable[[], None],
    ) -> None:
        self.shared = shared
        self._store = store
        self._processes = processes
        self._idle: queue.LifoQueue[WorkerProcess] = queue.LifoQueue()
        for process in processes:
            self._idle.put(process)
        self._closing = threading.Event()
        self._attempt_ended = threading.Event()
        if shared:
            self.supervisor = Supervisor(settings, store, slots=len(processes), worker=self)
        else:
            self.supervisor = Supervisor(settings, store, slots=0, worker=None)
        self._webhooks = None
        if shared and settings.webhook_hosts:
            client = WebhookClient(settings.webhook_hosts, signing_key(settings.webhook_secret))
            retry = OutageRetry(self._closing, settings.storage_wait_s)
            self._webhooks = WebhookSender(store.outbox, client, WebhookMetrics(registry), retry)
            self.supervisor.periodic_tasks.append(self._webhooks.task)
        self.metrics = JobMetrics(registry, store, self.supervisor.periodic_tasks, self.supervisor.heartbeat)
        self._runner = JobRunner(
            settings,
            store,
            analysis,
            index_report,
            self.metrics,
            self._closing,
            shared,
            self.start,
            self._start_warm_up,
        )
        self.health = self._runner.health
        self._warm_up_thread = threading.Thread(target=warm_up, daemon=True)

    def __enter__(self) -> "Worker":
        DBOS(
            config={
                "name": "showtell",
                "system_database_url": self._store.database.workflows_url,
                "sys_db_pool_size": 5 + len(self._processes),
                "sys_db_idle_transaction_timeout_sec": IDLE_TRANSACTION_S,
                "use_listen_notify": False,  # No workflow waits for a message.
                "application_version": _WORKFLOW_VERSION,
                "executor_id": self._store.executor,
                "log_level": "ERROR",
                "notification_listener_polling_interval_sec": 0.1,
            }
        )

        # DBOS's limit on recoveries would count orderly shutdowns too, so the runner counts crashes instead.
        @DBOS.workflow(name="analyse", max_recovery_attempts=None)
        def analyse(job_id: str, attempt: int) -> None:
            try:
                self._run_attempt(job_id, attempt)
            except WorkerUnhealthy:
                self._runner.health.back_off()
                raise

        self._workflow = analyse
        DBOS.listen_queues([QUEUE] if self.shared and self._processes else [])
        with self._store.database.migration_lock():
            # The heartbeat must exist before this process owns a workflow, or another worker would take it for dead.
            self.supervisor.beat()
            DBOS.launch()
        self.supervisor.start()
        if self.shared and self._processes:
            self._start_warm_up()
        return self

    def _start_warm_up(self) -> None:
        """A command does this only once the frames are read, since reading them takes the most memory."""
        with suppress(RuntimeError):  # It has been started before.
            self._warm_up_thread.start()

    def __exit__(self, *_: object) -> None:
        """Shut down. Jobs that are under way stay pending, and the next worker adopts them at once."""
        self._closing.set()
        # DBOS waits for a lost database for ever, in threads that keep the process from exiting.
        exit_code = 0 if self.shared else 1
        forced_exit = threading.Timer(_SHUTDOWN_TIMEOUT_S, os._exit, [exit_code])
        forced_exit.daemon = True
        forced_exit.start()
        for process in self._processes:
            process.close()
        self._wait_until_idle()
        self.supervisor.stop()
        if self._webhooks:
            self._webhooks.wait()
        if self._warm_up_thread.is_alive():
            self._warm_up_thread.join()
        DBOS.destroy(destroy_registry=True)
        self.supervisor.sign_off()

    def start(self, job: JobRecord) -> None:
        """Queue or start the workflow of the job's current attempt. Doing so twice is harmless."""
        try:
            with SetWorkflowID(job.run_id):
                if self.shared:
                    DBOS.enqueue_workflow(QUEUE, self._workflow, job.id, job.attempt)
                else:
                    DBOS.start_workflow(self._workflow, job.id, job.attempt)
        except Exception as error:
            if not self.shared or not is_expected(error):
                raise
            _log.warning("Job will be queued later", extra={"job_id": job.id, "cause": describe_error(error).message})

    def end(self, job: JobRecord, status: Status, error: Notice | None = None) -> bool:
        """End the job's attempt, whichever worker is running it. Return False if it had already ended."""
        return self._runner.finish(job.model_copy(update={"executor": None}), status, error=error)

    def wait_for_an_attempt(self, timeout_s: float) -> None:
        """Return when an attempt has ended here since the last call, or else after the timeout."""
        if self._attempt_ended.wait(timeout_s):
            self._attempt_ended.clear()

    def _run_attempt(self, job_id: str, attempt: int) -> None:
        with self._store.using(job_id):
            process = self._take_idle_process()
            try:
                self._runner.run(job_id, attempt, process, _run_dbos_step)
            finally:
                self._idle.put(process)
                self._attempt_ended.set()

    def _take_idle_process(self) -> WorkerProcess:
        while not self._closing.is_set():
            with suppress(queue.Empty):
                return self._idle.get(timeout=0.2)
        raise Stopped

    def _wait_until_idle(self) -> None:
        """Wait until every job has stopped and returned its process.

        The wait is limited, because a job may be stuck in a database call or in an agent's long computation.
        """
        deadline = time.monotonic() + _RELEASE_TIMEOUT_S
        with suppress(queue.Empty):
            for _ in self._processes:
                self._idle.get(timeout=max(deadline - time.monotonic(), 0))


def _run_dbos_step(name: str, work: Callable[[], Any]) -> Any:
    def step() -> Any:
        return work()

    return DBOS.run_step({"name": name}, step)
