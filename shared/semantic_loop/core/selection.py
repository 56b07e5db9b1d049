"""Choosing items: one read, the policy's choice, one write."""

from datetime import timedelta
from functools import partial

from semantic_loop.core.context import Context
from semantic_loop.core.deciding import TRIES, Reading, pick_record, read_pool, store_picks
from semantic_loop.core.queries import read_query
from semantic_loop.core.rules.assignments import assigned, assignment_key, choose
from semantic_loop.errors import UnavailableError, ValidationError
from semantic_loop.models.picks import PickRecord, SelectedCandidate, SelectRequest
from semantic_loop.models.routing import RouteDecision


def select(
    context: Context,
    request: SelectRequest,
    *,
    routing: RouteDecision | None = None,
    degraded: str | None = None,
    filtered: bool = True,
) -> list[SelectedCandidate]:
    """Choose, and store the picks. `degraded` says that the embedder has just failed.

    Unless the pool is `filtered` by the query, a match is only a head start.
    """
    if routing is None and (request.current or request.hidden or request.recent_turns):
        raise ValidationError("current, hidden and recent_turns: set route, or leave them out")
    with context.span("select") as span:
        query = read_query(context, request, degraded, is_routed=routing is not None)
        for _ in range(TRIES):  # Only calls that race, for a subject or a use, go round again.
            reading = read_pool(context, request, query, filtered=filtered)
            request, earlier = reading.request, reading.shortlist.assignment
            choices = reading.decide(
                partial(
                    choose,
                    context.policy_for,
                    reading.config,
                    earlier=earlier,
                    count=request.count,
                    random=context.random,
                    now=reading.now,
                )
            )
            picks = [
                SelectedCandidate(
                    **reading.stamped(choice), subject=request.subject, routing=routing
                )
                for choice in choices
            ]
            key = assignment_key(request)
            assignment = assigned(key, earlier, picks, reading.now) if key else None
            records = [_record(reading, pick) for pick in picks]
            replacing = earlier.item_ids if earlier else ()
            if stored := store_picks(context, reading, picks, records, assignment, replacing):
                span.set_attribute("item_id", stored[0].candidate.item.id)
                span.set_attribute("strategy", stored[0].strategy)
                return stored
    if request.subject is None:
        raise UnavailableError("other calls keep using the chosen item first; try again")
    raise UnavailableError("subject: other calls keep changing its items; try again")


def _record(reading: Reading, pick: SelectedCandidate) -> PickRecord:
    window = reading.config.selection.reward_window_hours
    expires_at = None if window is None else reading.now + timedelta(hours=window)
    return pick_record(pick, expires_at=expires_at)
