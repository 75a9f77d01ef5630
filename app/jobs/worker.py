"""This process as an executor of jobs, on DBOS."""

import errno
import logging
import queue
import threading
import uuid
from collections.abc import Callable, Sequence
from typing import Any

from dbos import DBOS, SetWorkflowID
from prometheus_client import CollectorRegistry

from agents.agent import Agent
from agents.quantities import unit_registry
from agents.tagging import tagged
from agents.words import rarity
from app.jobs.child import Child
from app.jobs.metrics import JobMetrics
from app.jobs.pipeline import Pipeline
from app.jobs.supervisor import INTERRUPTED, QUEUE, Supervisor
from app.jobs.tasks import Models
from app.jobs.tracker import Tracker
from app.jobs.twins import Twins
from app.language_models import language_models
from app.settings import Settings
from app.storage.job import ACTIVE, JobRecord, Status, run_id
from app.storage.store import Store
from domain.errors import ShowtellError, Stopped
from domain.report import Notice
from graph.analysis import Analysis, open_checkpoints
from graph.metrics import AgentMetrics
from graph.node import Node
from inference.embeddings import EmbedderLoader
from inference.ledger import Ledger

_log = logging.getLogger(__name__)
# DBOS resumes a workflow only under the version that began it. Change this only if the order of steps changes, and
# then see to the jobs that are under way.
_WORKFLOW_VERSION = "1"
_MOST_DEATHS = 5


class Worker:
    """With `shared`, it takes jobs from the queue and adopts those of dead processes; without, only its own."""

    def __init__(
        self, settings: Settings, store: Store, agents: Sequence[Agent], children: Sequence[Child], shared: bool
    ) -> None:
        self._store, self._children, self._shared = store, children, shared
        self.registry = CollectorRegistry()
        self._metrics = JobMetrics(self.registry, store.records)
        self._models = Models.of(settings)
        agent_metrics, load_embedder = AgentMetrics(self.registry), EmbedderLoader(self._models.cache)
        self._warm_up = threading.Thread(target=_warm_up, args=(load_embedder,), daemon=True)
        chats, self._budget = language_models(settings), (settings.llm_max_calls, settings.llm_max_tokens)
        nodes = [Node(agent, load_embedder, agent_metrics, settings.breaker_reset_s, chats) for agent in agents]
        with store.migration_lock:
            self._checkpoints = open_checkpoints(store.root / "checkpoints.db")
        self._analysis = Analysis(nodes, self._checkpoints, agent_metrics)
        self._idle: queue.LifoQueue[Child] = queue.LifoQueue()
        for child in self._children:
            self._idle.put(child)
        self._closing = threading.Event()
        self._id = uuid.uuid4().hex
        self._supervisor = Supervisor(self._id, store, settings.worker_timeout_s, self if shared else None)

    def __enter__(self) -> "Worker":
        DBOS(
            config={
                "name": "showtell",
                "system_database_url": f"sqlite:///{self._store.root / 'workflows.db'}",
                "application_version": _WORKFLOW_VERSION,
                "executor_id": self._id,
                "log_level": "ERROR",
                "notification_listener_polling_interval_sec": 0.1,
            }
        )

        @DBOS.workflow(name="analyse", max_recovery_attempts=None)  # DBOS would count orderly stops too.
        def analyse(job_id: str, attempt: int) -> None:
            self._attempt(job_id, attempt)

        self._workflow = analyse
        DBOS.listen_queues([QUEUE] if self._shared else [])
        self._supervisor.beat()  # Before it can own a workflow, or another would take it for dead.
        with self._store.migration_lock:
            DBOS.launch()
        if self._shared:
            DBOS.register_queue(QUEUE, worker_concurrency=len(self._children), polling_interval_sec=0.25)
        self._supervisor.start()
        self._warm_up.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Jobs under way stay pending, and the next worker adopts them at once."""
        self._closing.set()
        self._supervisor.stop()
        self._warm_up.join()
        for child in self._children:
            child.close()
        for _child in self._children:  # A slot comes back when its job has let go.
            self._idle.get()
        DBOS.destroy(destroy_registry=True)
        self._checkpoints.conn.close()
        self._store.records.sign_off(self._id)

    @property
    def healthy(self) -> bool:
        return self._supervisor.healthy

    def start(self, job: JobRecord) -> None:
        """Harmless if this attempt was started before."""
        with SetWorkflowID(job.run_id):
            if self._shared:
                DBOS.enqueue_workflow(QUEUE, self._workflow, job.id, job.attempt)
            else:
                DBOS.start_workflow(self._workflow, job.id, job.attempt)

    def end(self, job: JobRecord, status: Status, error: Notice | None = None) -> bool:
        """Whoever is at work on it."""
        return self._finish(job.model_copy(update={"executor": None}), status, error=error)

    def _finish(self, job: JobRecord, status: Status, missing: Sequence[str] = (), error: Notice | None = None) -> bool:
        ended = self._store.records.finish(job, status, missing, error)
        if ended:
            self._metrics.finished.labels(status).inc()
        return ended

    def forget(self, job: JobRecord) -> None:
        for attempt in range(1, job.attempt + 1):
            self._analysis.forget(run_id(job.id, attempt))

    def _attempt(self, job_id: str, attempt: int) -> None:
        child = self._take_slot()
        try:
            job = self._store.records.claim(job_id, attempt, self._id)
            if job and job.deaths > _MOST_DEATHS:
                self._finish(job, "failed", error=INTERRUPTED)
            elif job:
                self._run(job, child)
            self._analysis.forget(run_id(job_id, attempt))  # The agents' results are in the job's folder by now.
            if self._store.records.find(job_id) is None:
                self._store.delete(job_id)  # Whatever was written while it was being deleted.
        finally:
            self._idle.put(child)

    def _take_slot(self) -> Child:
        while not self._closing.is_set():
            try:
                return self._idle.get(timeout=0.2)
            except queue.Empty:
                continue
        raise Stopped

    def _run(self, job: JobRecord, child: Child) -> None:
        tracker = Tracker(job, self._store.records, self._closing.is_set)
        folder, twins = self._store.folder(job.id), Twins(job, self._store, self._models)
        ledger = Ledger(folder.calls, *self._budget)
        pipeline = Pipeline(job, folder, tracker, child, self._models, twins, self._analysis, self._metrics, ledger)
        try:
            report = pipeline.run(_durably)
        except Stopped:
            child.reset()
            self._store.records.release(job)
        except Exception as error:
            child.reset()
            if self._finish(job, "failed", error=describe(error)) and not isinstance(error, ShowtellError):
                _log.exception("Job %s failed", job.id)
        else:
            if self._finish(job, report.status, report.missing):
                self._metrics.video_seconds.inc(report.video.duration)
                self._metrics.cost.observe(sum(usage.cost for usage in report.usage.values()))
        now = self._store.records.find(job.id)
        if now and now.run_id == job.run_id and now.status in ACTIVE:
            raise Stopped  # It is handed back, or was adopted while this process was paused: its workflow goes on.


def _warm_up(load_embedder: EmbedderLoader) -> None:
    """So that the agents need not wait for it once the stages are done."""
    load_embedder.if_cached("en")
    unit_registry()
    tagged(["ready"])
    rarity("ready", "en")


def _durably(name: str, work: Callable[[], Any]) -> Any:
    def step() -> Any:
        return work()

    return DBOS.run_step({"name": name}, step)


def describe(error: Exception) -> Notice:
    if isinstance(error, ShowtellError):
        return Notice(code=error.code, message=error.message)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Notice(code="disk_full", message="The data folder's disk is full. Make room, then try again.")
    return Notice(code="internal_error", message=f"Showtell met an unexpected {type(error).__name__}; see its log.")
