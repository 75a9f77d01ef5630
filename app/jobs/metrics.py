"""Prometheus metrics of jobs and stages."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from app.storage.records import Records
from graph.metrics import SECONDS_BUCKETS


class JobMetrics:
    def __init__(self, registry: CollectorRegistry, records: Records) -> None:
        self.stage_seconds = Histogram(
            "stage_seconds", "Time of one stage of a job.", ["stage"], buckets=SECONDS_BUCKETS, registry=registry
        )
        self.finished = Counter("jobs_finished", "Attempts that ended, by status.", ["status"], registry=registry)
        self.video_seconds = Counter("video_seconds_processed", "Length of what was analysed.", registry=registry)
        buckets = (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10)
        self.cost = Histogram("video_cost", "Price of one report's model calls.", buckets=buckets, registry=registry)
        waiting = Gauge("jobs_queue_depth", "Jobs that wait for a worker.", registry=registry)
        waiting.set_function(lambda: records.count("queued"))
        for status in ("succeeded", "partial", "failed", "canceled"):
            self.finished.labels(status)
