"""The one place where the job service and the library are built and connected. Neither imports the other."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial

from prometheus_client import CollectorRegistry

from agents.base import Agent
from agents.text.languages.english.pos_tags import pos_tags
from agents.text.quantities import unit_registry
from agents.text.tokens import rarity
from app.jobs.service import JobService
from app.jobs.worker import Worker
from app.jobs.worker_process import WorkerProcess
from app.language_models import build_language_models
from app.library.maintenance import LibraryMaintenance
from app.library.service import Library
from app.settings import Settings
from app.storage.store import Store
from app.telemetry import export_traces
from app.writer import open_writer
from graph.analysis import AnalysisGraph
from graph.library_context import build_library_runner
from graph.metrics import AgentMetrics
from graph.node import AgentNode
from graph.wiring import AGENTS
from inference.cache import ModelCache
from inference.embeddings import EmbedderLoader

# An upload is refused if checking it makes no progress for this long.
_UPLOAD_CHECK_TIMEOUT_S = 30.0


@dataclass(frozen=True)
class Services:
    jobs: JobService
    library: Library


@contextmanager
def open_services(
    settings: Settings, own_process: WorkerProcess | None = None, agents: Sequence[Agent] = AGENTS
) -> Iterator[Services]:
    """Start a worker and the library.

    Given `own_process`, the worker runs only the jobs that this process submits, one at a time. Otherwise it serves
    the shared queue.
    """
    shared = own_process is None
    if own_process:
        processes = [own_process]
    else:
        processes = [WorkerProcess(low_priority=True) for _ in range(settings.worker_slots)]
    registry = CollectorRegistry()
    metrics = AgentMetrics(registry)
    load_embedder = EmbedderLoader(ModelCache(settings.model_dir, settings.model_hub))

    with (
        export_traces(),
        closing(Store.from_settings(settings, limit_queue=shared)) as store,
        open_writer(settings, low_priority=shared) as writer,
    ):
        models = build_language_models(settings, writer)
        nodes = [AgentNode(agent, load_embedder, metrics, settings.breaker_reset_s, models) for agent in agents]
        runner = build_library_runner(load_embedder, metrics, settings.breaker_reset_s, models)
        library = Library(settings, store, load_embedder, runner)
        analysis = AnalysisGraph(nodes, lambda: store.checkpoints, metrics)
        if shared:
            analysis.compile()
        warm_up = partial(_warm_up, analysis, load_embedder)
        with (
            closing(own_process or WorkerProcess(stall_timeout_s=_UPLOAD_CHECK_TIMEOUT_S)) as upload_checker,
            Worker(settings, store, analysis, library.indexer.add, registry, processes, shared, warm_up) as worker,
            LibraryMaintenance(store, library, settings) if shared else nullcontext(),
        ):
            yield Services(JobService(settings, store, worker, upload_checker), library)


def _warm_up(analysis: AnalysisGraph, load_embedder: EmbedderLoader) -> None:
    """Load what the agents need while the earlier stages run, so that the agents do not wait for it."""
    with suppress(Exception):  # The job meets the same error, and reports it.
        analysis.compile()
    load_embedder.load_if_cached("en")
    unit_registry()
    pos_tags(["ready"])
    rarity("ready", "en")
