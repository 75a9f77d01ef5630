"""Spans for OpenTelemetry. They cost nothing until an exporter is set up, and never hold a recording's words."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_W3C = TraceContextTextMapPropagator()


@contextmanager
def span(
    name: str, attributes: Mapping[str, str | int] | None = None, parent: str | None = None
) -> Iterator[trace.Span]:
    """`parent` is from `traceparent`, for a span that continues another process's trace."""
    context = _W3C.extract({"traceparent": parent}) if parent else None
    with trace.get_tracer("showtell").start_as_current_span(
        name, context, attributes=attributes, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield current
        except Exception as error:  # Its message might quote the recording.
            fail(current, str(getattr(error, "code", type(error).__name__)))
            raise


def fail(current: trace.Span, code: str) -> None:
    current.set_attribute("error.type", code)
    current.set_status(trace.StatusCode.ERROR)


def traceparent() -> str | None:
    carrier: dict[str, str] = {}
    _W3C.inject(carrier)
    return carrier.get("traceparent")
