"""Where logs and traces go."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import version

import structlog
from opentelemetry import trace
from structlog.typing import EventDict, Processor

from app.settings import Settings

_OURS = ("app", "graph", "inference")
_EXPORTERS = {"http/protobuf": "http", "grpc": "grpc"}


def configure_logs(settings: Settings) -> None:
    """For a server or a worker. Libraries are heard only from warnings up."""
    steps: list[Processor] = [
        structlog.processors.TimeStamper("iso", key="time"),
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.ExtraAdder(),
        _add_trace,
        structlog.stdlib.ProcessorFormatter.remove_processors_meta,
        structlog.processors.format_exc_info,
    ]
    as_text = settings.log_format == "text" or (settings.log_format == "auto" and sys.stderr.isatty())
    text = structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty(), timestamp_key="time", repr_native_str=True)
    steps.append(text if as_text else structlog.processors.JSONRenderer())
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processors=steps))
    handler.setLevel(settings.log_level.upper())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("dbos").handlers = [logging.NullHandler()]  # Or it would add its own, and pass nothing on.
    logging.getLogger("dbos").propagate = True
    for name in _OURS:
        logging.getLogger(name).setLevel(logging.DEBUG)


def _add_trace(logger: object, method: str, event: EventDict) -> EventDict:
    if (context := trace.get_current_span().get_span_context()).is_valid:
        event["trace_id"] = trace.format_trace_id(context.trace_id)
    return event


@contextmanager
def exporting_traces() -> Iterator[None]:
    """If the OTEL_* variables name a collector. The SDK reads the rest of them itself."""
    chosen = os.getenv("OTEL_TRACES_EXPORTER") or ("otlp" if _otlp("ENDPOINT") else "none")
    wanted = "otlp" in map(str.strip, chosen.split(",")) and os.getenv("OTEL_SDK_DISABLED", "").lower() != "true"
    protocol = _EXPORTERS.get(_otlp("PROTOCOL") or "http/protobuf")
    if wanted and protocol is None:
        logging.getLogger(__name__).warning("No traces are sent: the OTLP protocol must be http/protobuf or grpc")
    if not wanted or protocol is None:
        yield
        return
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    ours = Resource.create({"service.name": "showtell", "service.version": version("showtell")})
    provider = TracerProvider(resource=ours.merge(OTELResourceDetector().detect()))
    exporter = import_module(f"opentelemetry.exporter.otlp.proto.{protocol}.trace_exporter").OTLPSpanExporter()
    provider.add_span_processor(BatchSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()


def _otlp(name: str) -> str | None:
    return os.getenv(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or os.getenv(f"OTEL_EXPORTER_OTLP_{name}")
