"""What the library's graphs are given for one request: the search, the small models and any language model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from agents.library.excerpts import LoadRecording
from agents.library.quotes import EmbedderForLanguage
from agents.library.retrieved import SearchResults
from agents.llm.context import LLMContext
from domain.evidence import Evidence
from domain.protocols import Progress
from domain.report import Notice, Report, Usage
from graph.llm_runner import LanguageModels, LLMRunner, add_call_usage, create_breaker, fallback_notices
from graph.metrics import AgentMetrics
from graph.state import RunContext
from inference.cross_encoders import Reader, Reranker
from inference.embeddings import EmbedderLoader
from inference.entailment import EntailmentModel
from inference.llm.call_cache import CallCache

T = TypeVar("T")

# The library goes by this agent name in the settings and the metrics.
AGENT_NAME = "librarian"


def build_library_runner(
    load_embedder: EmbedderLoader, metrics: AgentMetrics, breaker_reset_s: float, models: LanguageModels | None
) -> LLMRunner | None:
    """Build the runner for the library's language model, or return None if it has none."""
    if not models or AGENT_NAME not in models.writers:
        return None
    return LLMRunner(AGENT_NAME, models, create_breaker(breaker_reset_s), load_embedder, metrics)


class SearchFunction(Protocol):
    def __call__(self, query: str, *, context: str, jobs: Sequence[str], limit: int) -> SearchResults:
        """Search these jobs or, if none are given, all the jobs of the request."""


class ReaderModels(NamedTuple):
    """The extractive reader, with the entailment model that checks its answers."""

    model: Reader
    entailment: EntailmentModel


@dataclass
class LibraryContext:
    search: SearchFunction
    job_names: Callable[[], dict[str, str]]
    """Returns the name of each of the request's jobs by its id, oldest first."""
    main_language: Callable[[], str | None]
    """Returns the language of most of those jobs."""
    load_recording: LoadRecording
    embedder_for: EmbedderForLanguage
    reranker_for: Callable[[str | None], Reranker | None]
    load_reader: Callable[[], ReaderModels | None]
    """Like `reranker_for`, it adds a warning and returns None if its models cannot be had."""
    record_quoted_jobs: Callable[[Iterable[str]], None]
    """Must be called with the ids of jobs before their words go into the thread's checkpoint."""
    llm_runner: LLMRunner | None
    call_cache: CallCache
    warnings: list[Notice]
    progress: Progress
    """It raises Stopped once nobody waits for the result any more."""
    usage: Usage = field(default_factory=lambda: Usage(seconds=0, method="local"))

    def load_report(self, job_id: str) -> Report:
        return self.load_recording(job_id).report

    def run_llm(self, work: Callable[[LLMContext], T], report: Report | None = None) -> T | None:
        """Run work that needs the language model, in the language of a report, and record its usage and warnings.

        Return None if there is no model, or if the model failed.
        """
        if self.llm_runner is None:
            return None
        evidence = Evidence(duration=0, language=None, segments=[], frames=[])
        if report:
            video = report.video
            evidence = Evidence(duration=video.duration, language=video.language, segments=report.transcript, frames=[])
        result, failure, stats = self.llm_runner.run_with_models(
            work, evidence, RunContext(self.progress, self.call_cache)
        )
        if failure:
            self.warnings.append(failure)
        else:
            self.warnings.extend(fallback_notices(self.llm_runner.name, stats))
        self.usage = add_call_usage(self.usage, stats)
        if stats.outcomes["answered"]:
            self.usage = self.usage.model_copy(update={"method": ", ".join(sorted(stats.models))})
        return result
