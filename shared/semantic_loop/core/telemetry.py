"""Where spans go: nowhere, or to OpenTelemetry."""

from typing import TYPE_CHECKING

from semantic_loop.core.protocols import SpanLike
from semantic_loop.errors import needs_extra

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider


class _NoopSpan:
    def set_attribute(self, name: str, value: str | float | bool, /) -> None:
        pass

    def end(self) -> None:
        pass


class NoopTelemetry:
    def start_span(self, name: str, /) -> SpanLike:
        return _NoopSpan()


class OpenTelemetry:
    """Sends spans to `tracer_provider`, or else to the process's global one."""

    def __init__(self, *, tracer_provider: "TracerProvider | None" = None) -> None:
        with needs_extra("otel"):
            from opentelemetry import trace
        self._tracer = trace.get_tracer("semantic_loop", tracer_provider=tracer_provider)

    def start_span(self, name: str, /) -> SpanLike:
        return self._tracer.start_span(name)
