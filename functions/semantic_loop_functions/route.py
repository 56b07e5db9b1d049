"""Routing messages, and keeping the routes in good order."""

from semantic_loop import routing
from semantic_loop.loop import SemanticLoop
from semantic_loop.models.base import Model
from semantic_loop.models.routing import RouteDecision
from semantic_loop.routing.context import RoutingContext
from semantic_loop.routing.models.corrections import (
    CorrectionRequest,
    CorrectionResult,
    ForgetRequest,
    GapRequest,
    RouteCorrection,
)
from semantic_loop.routing.models.reviews import ContentGap, RouteAudit
from semantic_loop.routing.models.routes import Route, RouteDefinition, RouteRequest
from semantic_loop_functions.runtime import Function, NoQuery, entry_points

# It fits the scorer, which at the limit of 1,000 routes takes 750 MB beside the embedder.
function = Function(name="route", memory_mb=2048, timeout_seconds=300, embeds=True)


class Routes(Model):
    routes: list[Route]


class Gaps(Model):
    gaps: list[ContentGap]


class Corrections(Model):
    corrections: list[RouteCorrection]


class Forgotten(Model):
    forgotten: int


@function.post(access="client", scoped=True)
def route(context: RoutingContext, body: RouteRequest) -> RouteDecision:
    """Decide where a message goes, and say why."""
    return routing.route(context, body)


@function.post("/define", access="editor")
def define(context: RoutingContext, body: RouteDefinition) -> Routes:
    """Add routes, or replace those with the same ids."""
    return Routes(routes=routing.define_routes(context, body))


@function.get("/list", access="viewer", scoped=True)
def list_routes(loop: SemanticLoop, query: NoQuery) -> Routes:
    """List the routes."""
    return Routes(routes=loop.routes())


@function.post("/correct", access="editor")
def correct(context: RoutingContext, body: CorrectionRequest) -> CorrectionResult:
    """Teach the router a message's right route, or confirm the one that it gave."""
    return routing.correct_route(context, body)


@function.get("/corrections", access="viewer")
def corrections(loop: SemanticLoop, query: NoQuery) -> Corrections:
    """List the corrections and confirmations, oldest first."""
    return Corrections(corrections=loop.route_corrections())


@function.post("/forget", access="editor")
def forget(context: RoutingContext, body: ForgetRequest) -> Forgotten:
    """Delete corrections and unmatched messages, by their text or by who wrote them."""
    return Forgotten(forgotten=routing.forget_route_messages(context, body))


@function.get("/audit", access="viewer")
def audit(loop: SemanticLoop, query: NoQuery) -> RouteAudit:
    """Find routes that overlap, and examples that read as another route's."""
    return loop.audit_routes()


@function.get("/gaps", access="viewer")
def gaps(loop: SemanticLoop, query: NoQuery) -> Gaps:
    """Group the messages that found no route by topic."""
    return Gaps(gaps=loop.content_gaps())


@function.post("/fill", access="editor")
def fill(context: RoutingContext, body: GapRequest) -> Corrections:
    """Make a content gap's messages examples of a route, which may be a new one."""
    return Corrections(corrections=routing.fill_gap(context, body))


app, lambda_handler, cloud_function = entry_points(function)
