"""Prometheus metrics of the agents and their breakers."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from graph.state import AgentResult

SECONDS_BUCKETS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600)


class AgentMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        agent = ["agent_name"]
        self.seconds = Histogram(
            "agent_execution_seconds", "Time of one run.", agent, buckets=SECONDS_BUCKETS, registry=registry
        )
        self.errors = Counter("agent_errors", "Runs that met an error.", [*agent, "error_type"], registry=registry)
        self.runs = Counter("agent_runs", "Runs by outcome.", [*agent, "outcome"], registry=registry)
        self.breaker_state = Gauge("agent_breaker_state", "0 closed, 1 half open, 2 open.", agent, registry=registry)
        self.breaker_failures = Gauge("agent_breaker_failures", "Outages in a row.", agent, registry=registry)
        self.breaker_trips = Counter("agent_breaker_trips", "Times the breaker opened.", agent, registry=registry)
        self.calls = Counter("agent_model_calls", "Paid calls to a model.", agent, registry=registry)
        self.rejected = Counter("agent_rejected_replies", "Replies that failed the checks.", agent, registry=registry)
        self.tokens = Counter("agent_tokens", "Tokens of paid calls.", [*agent, "direction"], registry=registry)
        self.cost = Counter(
            "agent_cost", "Price of paid calls, in dollars unless set otherwise.", agent, registry=registry
        )
        self.speedup = Histogram(
            "graph_parallel_speedup",
            "The agents' summed time over the time during which any of them ran.",
            buckets=(1, 1.1, 1.25, 1.5, 1.75, 2),
            registry=registry,
        )

    def start_series(self, name: str) -> None:
        """A series that starts at 0 lets rate() see its first event."""
        for metric in (self.breaker_trips, self.seconds, self.calls, self.rejected, self.cost):
            metric.labels(name)
        for metric, values in (
            (self.errors, ("outage", "breaker_open", "invalid_output", "exception")),
            (self.runs, ("succeeded", "degraded", "failed")),
            (self.tokens, ("input", "output")),
        ):
            for value in values:
                metric.labels(name, value)

    def finished(self, name: str, result: AgentResult) -> None:
        self.seconds.labels(name).observe(result.usage.seconds)
        self.runs.labels(name, result.outcome).inc()
