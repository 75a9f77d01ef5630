"""Prometheus metrics of the agents and their breakers."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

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
        self.speedup = Histogram(
            "graph_parallel_speedup",
            "The agents' summed time over the time during which any of them ran.",
            buckets=(1, 1.1, 1.25, 1.5, 1.75, 2),
            registry=registry,
        )
