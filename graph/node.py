"""The wrapper that makes an agent a graph node, and gives it circuit breakers, fallbacks, validation and metrics."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

import pybreaker

from agents.base import Agent, Findings
from agents.llm.context import LLMContext
from agents.validation import InvalidFindings, validate_findings
from domain.errors import Outage
from domain.evidence import Evidence
from domain.protocols import Embedder, Progress
from domain.report import Notice, Usage
from domain.tracing import mark_failed, span
from graph.llm_runner import (
    LanguageModels,
    LLMRunner,
    add_call_usage,
    create_breaker,
    describe_outage,
    fallback_notices,
)
from graph.metrics import AgentMetrics
from graph.review_loop import ReviewDraft, ReviewLoop
from graph.state import AgentOutcome, AgentResult, AnalysisState, Json, RunContext, combine_findings, parse_results
from inference.embeddings import BagOfWordsEmbedder
from inference.llm.builtin import WRITER_UNAVAILABLE
from inference.llm.structured import CallStats

if TYPE_CHECKING:
    from langgraph.runtime import Runtime

_log = logging.getLogger(__name__)

# The value of the gauge `agent_breaker_state` for each state of a circuit breaker.
BREAKER_STATE_VALUES = {pybreaker.STATE_CLOSED: 0, pybreaker.STATE_HALF_OPEN: 1, pybreaker.STATE_OPEN: 2}


class AgentNode(pybreaker.CircuitBreakerListener):
    """Runs an agent's local method, then lets its language model improve the result if one is configured."""

    def __init__(
        self,
        agent: Agent,
        load_embedder: Callable[[str | None, Progress], Embedder],
        metrics: AgentMetrics,
        reset_timeout_s: float,
        models: LanguageModels | None = None,
    ) -> None:
        self.agent = agent
        self._load_embedder = load_embedder
        self._metrics = metrics

        # Each model has its own breaker. With a shared one, a success of one would reset the failure count of another.
        self._embedder_breaker = create_breaker(reset_timeout_s, self)
        llm_breaker = create_breaker(reset_timeout_s, self)
        judge_breaker = create_breaker(reset_timeout_s, self)
        self._export_breaker_gauges([self._embedder_breaker, llm_breaker, judge_breaker])
        metrics.initialize_series(agent.name)

        self._llm_runner: LLMRunner | None = None
        self.review_loop: ReviewLoop | None = None
        if models:
            self._llm_runner = LLMRunner(agent.name, models, llm_breaker, load_embedder, metrics)
            if agent.reviewer and models.max_revisions is not None:
                review_runner = replace(self._llm_runner, circuit_breaker=judge_breaker)
                self.review_loop = ReviewLoop(agent.reviewer, review_runner, max_revisions=models.max_revisions)

    def __call__(self, state: AnalysisState, runtime: "Runtime[RunContext]") -> Json:
        """Run the agent, and return its update to the graph's state."""
        name = self.agent.name
        if name in state["results"]:
            # A retry kept this result. The node must still run, or the nodes that wait for it would never start.
            return {"results": {}}
        with span(name) as current_span:
            result, written_by_model = self._run_agent(state, runtime.context)
            if result.warning:
                mark_failed(current_span, result.warning.code)
        update = {"results": {name: result.model_dump(mode="json")}}
        if self.review_loop and written_by_model:
            first_draft = ReviewDraft(findings=result.findings)
            return update | {"drafts": {name: [first_draft.model_dump(mode="json")]}}
        self._metrics.record_run(name, result)
        return update

    def state_change(self, cb: Any, old_state: Any, new_state: Any) -> None:
        """Count each time that one of the agent's breakers opens. pybreaker calls this."""
        if new_state.name == pybreaker.STATE_OPEN:
            self._metrics.breaker_trips.labels(self.agent.name).inc()

    def _export_breaker_gauges(self, breakers: list[pybreaker.CircuitBreaker]) -> None:
        """Make the agent's gauges show the worst of its breakers."""

        def worst_state() -> int:
            return max(BREAKER_STATE_VALUES[each.current_state] for each in breakers)

        def highest_failure_count() -> int:
            return max(each.fail_counter for each in breakers)

        self._metrics.breaker_state.labels(self.agent.name).set_function(worst_state)
        self._metrics.breaker_failures.labels(self.agent.name).set_function(highest_failure_count)

    def _run_agent(self, state: AnalysisState, context: RunContext) -> tuple[AgentResult, bool]:
        """Return the agent's result, and whether a language model wrote any of it."""
        started_at = datetime.now(UTC)
        start_time = time.perf_counter()
        evidence = Evidence.model_validate(state["evidence"])
        earlier = combine_findings(parse_results(state["results"]).values())

        embedder, warning = self._load_embedder_or_fallback(evidence.language, context.progress)
        findings, failure = self._run_local_method(evidence, earlier, embedder)
        method = "none" if failure else f"local ({embedder.name})"

        stats = CallStats()
        written_by_model = False
        notices: list[Notice] = []
        if self._llm_runner and self.agent.improve and context.use_models and not failure and not warning:
            if context.on_draft and "insights" in findings.model_fields_set:
                draft = AgentResult(
                    outcome="succeeded",
                    findings=findings.dump_set_fields(),
                    warning=None,
                    usage=Usage(seconds=time.perf_counter() - start_time, method=method),
                    started_at=started_at,
                    finished_at=datetime.now(UTC),
                )
                context.on_draft(parse_results(state["results"]) | {self.agent.name: draft})
            improve = partial(self._improve, evidence, earlier, findings)
            improved, warning, stats = self._llm_runner.run_with_models(improve, evidence, context)
            if improved:
                findings = improved
                written_by_model = stats.outcomes["answered"] > 0
            if warning and warning.code == WRITER_UNAVAILABLE:
                # The operator configured nothing that failed, so the job has all that its settings promised.
                notices, warning = [warning], None
            elif not warning:
                notices = fallback_notices(self.agent.name, stats)
        if written_by_model:
            method = f"{', '.join(sorted(stats.models))} after {method}"

        result = AgentResult(
            outcome=_outcome(failure, warning),
            findings=findings.dump_set_fields(),
            warning=failure or warning,
            notices=notices,
            usage=add_call_usage(Usage(seconds=time.perf_counter() - start_time, method=method), stats),
            started_at=started_at,
            finished_at=datetime.now(UTC),
        )
        return result, written_by_model

    def _load_embedder_or_fallback(self, language: str | None, progress: Progress) -> tuple[Embedder, Notice | None]:
        """Return the embedding model, or during an outage a bag-of-words embedder and a warning."""
        try:
            # The local method runs outside the breaker, which would count a bad input as a failure or as a success.
            with self._embedder_breaker.calling():
                return self._load_embedder(language, progress), None
        except (pybreaker.CircuitBreakerError, Outage) as error:
            failure = describe_outage(error)
        self._metrics.errors.labels(self.agent.name, failure.error_type).inc()
        message = f"The {self.agent.name} worked from word counts instead of its model. {failure.message}"
        return BagOfWordsEmbedder(), Notice(code=failure.code, message=message)

    def _run_local_method(
        self, evidence: Evidence, earlier: Findings, embedder: Embedder
    ) -> tuple[Findings, Notice | None]:
        """Return the validated findings, or if the method fails the agent's empty findings and a warning."""
        try:
            findings = Findings.model_validate(self.agent.run(evidence, earlier, embedder))
            validate_findings(findings, earlier, evidence)
        except Exception as error:
            _log.exception("The %s failed", self.agent.name)
            error_type = "invalid_output" if isinstance(error, InvalidFindings) else "exception"
            self._metrics.errors.labels(self.agent.name, error_type).inc()
            message = f"The {self.agent.name} failed, so its part is missing ({type(error).__name__}: {error})."
            return self.agent.empty(evidence), Notice(code="agent_failed", message=message)
        return findings, None

    def _improve(self, evidence: Evidence, earlier: Findings, local: Findings, llm: LLMContext) -> Findings:
        assert self.agent.improve
        findings = self.agent.improve(earlier, local, llm)
        validate_findings(findings, earlier, evidence)
        return findings


def _outcome(failure: Notice | None, warning: Notice | None) -> AgentOutcome:
    if failure:
        return "failed"
    return "degraded" if warning else "succeeded"
