"""Releasing a conversation's route, so that its next message is routed afresh."""

from semantic_loop.routing.context import RoutingContext
from semantic_loop.routing.models.routes import NO_ROUTE


def release_conversation(context: RoutingContext, subject: str) -> None:
    """A scoped key releases only the route that it sees."""
    if not context.within:
        context.store.release_route(subject)
        return
    from semantic_loop.routing.tables import read_routes  # Other callers are spared NumPy.

    if current := read_routes(context, subject)[1]:
        context.store.hold_route(subject, NO_ROUTE, context.now(), replacing=current)
