"""OpenTelemetry set-up in a harness process. Spans go to the loopback server and nowhere else."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

# The default queue of 2048 would silently drop spans of a wide fan-out.
_QUEUE_SIZE = 1_000_000


@contextmanager
def traced(
    traces_url: str, service: str, scope: str, instrument: Callable[[TracerProvider], None]
) -> Iterator[None]:
    """Run under one span of ours, as an application's request handler would."""
    provider = TracerProvider(resource=Resource.create({"service.name": service}))
    exporter = OTLPSpanExporter(endpoint=traces_url)
    provider.add_span_processor(BatchSpanProcessor(exporter, max_queue_size=_QUEUE_SIZE))
    trace.set_tracer_provider(provider)
    instrument(provider)
    try:
        with provider.get_tracer(scope).start_as_current_span("task"):
            yield
    finally:
        provider.force_flush()
