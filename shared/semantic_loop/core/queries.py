"""Reading a select's query, attributes and message, with no text embedded twice."""

import logging
from dataclasses import dataclass

from semantic_loop.core.context import Context
from semantic_loop.core.embedding import embed_query, model_of
from semantic_loop.core.rules.contexts import pick_context
from semantic_loop.core.rules.keywords import terms
from semantic_loop.errors import SemanticLoopError
from semantic_loop.models.contexts import PickContext
from semantic_loop.models.picks import SelectRequest

_log = logging.getLogger(__name__)


@dataclass
class Query:
    """A request's query, in the forms that items can be matched by."""

    vector: tuple[float, ...] | None
    model: str | None
    terms: frozenset[str] | None
    degraded: str | None
    context: PickContext | None = None
    sample_from: float = 0


def read_query(
    context: Context, request: SelectRequest, degraded: str | None, *, is_routed: bool
) -> Query:
    text, vector, model = (request.query or "").strip(), request.query_vector, None
    if text and context.embedder and not degraded:
        model = model_of(context.embedder)
        try:
            vector = vector or embed_query(context.embedder, text)
        except SemanticLoopError as error:
            _log.warning("selecting without the embedder: %s", error)
            degraded = f"the query was not embedded: {error}"
    query = Query(vector, model, terms(text) if text else None, degraded)
    query.context = _context_of(context, request, query, is_routed=is_routed)
    return query


def _context_of(
    context: Context, request: SelectRequest, query: Query, *, is_routed: bool
) -> PickContext | None:
    """A routed query is the message too, and is not embedded again."""
    asked = (request.query or "").strip()
    message = (request.message or "").strip() or (asked if is_routed else "")
    if not (message or request.context):
        return None
    vector = query.vector if message and message == asked else None
    if message and context.embedder and not (vector or query.degraded):
        try:
            vector = embed_query(context.embedder, message)
        except SemanticLoopError as error:
            _log.warning("selecting without the embedder: %s", error)
            query.degraded = f"the message was not embedded: {error}"
    space = model_of(context.embedder) if context.embedder else None
    keep = context.config.learning.keep_message_days > 0
    return pick_context(request.context or {}, message, vector, space, keep_message=keep)
