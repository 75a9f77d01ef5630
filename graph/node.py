"""The one wrapper that makes an agent a node: its breaker, its fallbacks, its checks and its metrics."""

import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import pybreaker
from langgraph.runtime import Runtime

from agents.agent import Agent, Findings
from agents.checks import InvalidFindings, check
from domain.errors import Outage, Stopped
from domain.evidence import Evidence
from domain.protocols import Embedder, Progress
from domain.report import Notice, Usage
from graph.metrics import AgentMetrics
from graph.state import AgentResult, Json, State, Watcher, combined, parse_results
from inference.embeddings import WordEmbedder

_log = logging.getLogger(__name__)
_OUTAGES_TO_OPEN = 3
_STATES = {pybreaker.STATE_CLOSED: 0, pybreaker.STATE_HALF_OPEN: 1, pybreaker.STATE_OPEN: 2}
_ERROR_TYPES = ("outage", "breaker_open", "invalid_output", "exception")


class Node(pybreaker.CircuitBreakerListener):
    def __init__(
        self, agent: Agent, load_model: Callable[[str | None, Progress], Embedder], metrics: AgentMetrics, rest_s: float
    ) -> None:
        self.agent, self._load_model, self._metrics = agent, load_model, metrics
        self._breaker = pybreaker.CircuitBreaker(
            _OUTAGES_TO_OPEN,
            rest_s,
            exclude=[Stopped],
            listeners=[self],
            name=agent.name,
            throw_new_error_on_trip=False,
        )
        metrics.breaker_state.labels(agent.name).set_function(lambda: _STATES[self._breaker.current_state])
        metrics.breaker_failures.labels(agent.name).set_function(lambda: self._breaker.fail_counter)
        # A series that starts at 0 lets rate() see its first event.
        metrics.breaker_trips.labels(agent.name)
        metrics.seconds.labels(agent.name)
        for error_type in _ERROR_TYPES:
            metrics.errors.labels(agent.name, error_type)
        for outcome in ("succeeded", "degraded", "failed"):
            metrics.runs.labels(agent.name, outcome)

    def state_change(self, cb: Any, old_state: Any, new_state: Any) -> None:
        if new_state.name == pybreaker.STATE_OPEN:
            self._metrics.breaker_trips.labels(self.agent.name).inc()

    def __call__(self, state: State, runtime: Runtime[Watcher]) -> dict[str, dict[str, Json]]:
        name = self.agent.name
        if name in state["results"]:  # Carried over by a retry. The node still runs, or the join would never fire.
            return {"results": {}}
        started_at, clock = datetime.now(UTC), time.perf_counter()
        evidence = Evidence.model_validate(state["evidence"])
        earlier = combined(parse_results(state["results"]).values())
        embedder, warning = self._model(evidence.language, runtime.context.progress)
        findings, failure = self._run(evidence, earlier, embedder)
        result = AgentResult(
            outcome="failed" if failure else "degraded" if warning else "succeeded",
            findings=findings.model_dump(mode="json", include=findings.model_fields_set),
            warning=failure or warning,
            usage=Usage(seconds=time.perf_counter() - clock, method="none" if failure else f"local ({embedder.name})"),
            started_at=started_at,
            finished_at=datetime.now(UTC),
        )
        self._metrics.seconds.labels(name).observe(result.usage.seconds)
        self._metrics.runs.labels(name, result.outcome).inc()
        return {"results": {name: result.model_dump(mode="json")}}

    def _model(self, language: str | None, progress: Progress) -> tuple[Embedder, Notice | None]:
        """Only this is inside the breaker: pybreaker would count a bad input as a failure or as a success."""
        try:
            with self._breaker.calling():
                return self._load_model(language, progress), None
        except pybreaker.CircuitBreakerError:
            error_type, code, cause = "breaker_open", "breaker_open", "Its breaker is open after repeated outages."
        except Outage as outage:
            error_type, code, cause = "outage", outage.code, outage.message
        self._metrics.errors.labels(self.agent.name, error_type).inc()
        message = f"The {self.agent.name} worked from word counts instead of its model. {cause}"
        return WordEmbedder(), Notice(code=code, message=message)

    def _run(self, evidence: Evidence, earlier: Findings, embedder: Embedder) -> tuple[Findings, Notice | None]:
        try:
            findings = Findings.model_validate(self.agent.run(evidence, earlier, embedder))
            check(findings, earlier, evidence)
        except Exception as error:
            _log.exception("The %s failed", self.agent.name)
            error_type = "invalid_output" if isinstance(error, InvalidFindings) else "exception"
            self._metrics.errors.labels(self.agent.name, error_type).inc()
            message = f"The {self.agent.name} failed, so its part is missing ({type(error).__name__}: {error})."
            return self.agent.empty(evidence), Notice(code="agent_failed", message=message)
        return findings, None
