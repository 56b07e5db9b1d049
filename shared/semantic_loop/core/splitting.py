"""Sharing a wave of people among a pool's items, with one stored pick for each."""

from semantic_loop.core.context import Context
from semantic_loop.core.dealing import with_subjects
from semantic_loop.core.deciding import TRIES, Reading, pick_record, read_pool, store_picks
from semantic_loop.core.events import count_events
from semantic_loop.core.queries import read_query
from semantic_loop.core.rules.splits import apportion, with_holdout
from semantic_loop.errors import UnavailableError, ValidationError
from semantic_loop.models.picks import Choice, SelectRequest
from semantic_loop.models.splits import Share, SplitRequest

_UNHEARD = (
    "items that were sent before have no result yet; if results are due, check that they arrive,"
    " and that whatever receives them has the same `objective`"
)


def split(context: Context, request: SplitRequest) -> list[Share]:
    waves_left = None if request.remaining is None else request.remaining / request.people
    with context.span("split"):
        for _ in range(TRIES):  # Only calls that race for an item's use go round again.
            reading, found = read_shares(context, request.pool, waves_left)
            sizes = apportion([share for _, share in found], request.people, context.random())
            shares = [
                Share(**reading.stamped(choice), size=size)
                for (choice, _), size in zip(found, sizes, strict=True)
                if size
            ]
            records = [pick_record(share, size=share.size) for share in shares]
            if stored := store_picks(context, reading, shares, records):
                return with_subjects(stored, request, context.random())
    raise UnavailableError("other calls keep using the chosen items first; try again")


def read_shares(
    context: Context, request: SelectRequest, waves_left: float | None
) -> tuple[Reading, list[tuple[Choice, float]]]:
    """Each choice with its share, by all that is known: the events that are waiting too."""
    count_events(context, request.tribe)
    reading = read_pool(context, request, read_query(context, request, None, is_routed=False))
    if len({candidate.item.tribe for candidate in reading.pool.candidates}) > 1:
        raise ValidationError("tribe: name one, since a wave is of one audience")
    choices = reading.decide(lambda pool: reading.policy.share(pool, waves_left, reading.now))
    if waves_left is not None and any(each.is_unheard for each in reading.pool.candidates):
        reading.query.degraded = reading.query.degraded or _UNHEARD
    return reading, with_holdout(choices, reading.config.selection.holdout)
