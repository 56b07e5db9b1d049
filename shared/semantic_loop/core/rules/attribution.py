"""Working out which item, pick and post a reported outcome belongs to."""

from collections.abc import Collection
from datetime import datetime, timedelta

from semantic_loop.core.rules.aggregates import storable_score
from semantic_loop.core.rules.engagement import (
    INTERACTION_WEIGHTS,
    derive_engagement_score,
    exposures,
)
from semantic_loop.core.rules.rewrites import answers_to
from semantic_loop.errors import ConflictError, NotFoundError, ValidationError
from semantic_loop.models.outcomes import (
    DerivedOutcome,
    LogEntry,
    OutcomeInput,
    OutcomeSignal,
    Post,
)
from semantic_loop.models.picks import PickRecord

_CLOCK_ERROR = timedelta(days=1)  # Enough for a wrong time zone.
_LEAST_RECOUNT = 0.9  # Platforms take a few views back.


def with_declared_metrics(given: OutcomeInput, own: Collection[str]) -> OutcomeInput:
    if isinstance(given, DerivedOutcome):  # Its names were checked when its parts arrived.
        return given
    try:
        metrics = given.metrics.declared_as(own)
    except ValueError as error:
        raise ValidationError(f"metrics: {error}") from None
    return given if metrics is given.metrics else given.replace(metrics=metrics)


def undated_time(rival: LogEntry | None, now: datetime) -> datetime:
    """The time for an outcome that names none. A reading is as new as any that came before it."""
    dated = rival.outcome.occurred_at if rival else now
    return dated if now < dated <= now + _CLOCK_ERROR else now


def attribute(
    given: OutcomeInput, outcome_id: str, pick: PickRecord | None, post: Post | None, now: datetime
) -> OutcomeSignal:
    """Fill in the blanks of `given` from its stored pick and post, if they agree with it."""
    if given.pick_id and not pick and not (post and post.pick_id == given.pick_id):
        raise unknown_pick(given.pick_id)
    item_id = owner(given.item_id, pick) or (post.item_id if post else None)
    if item_id is None:
        raise NotFoundError(f"post_id: {given.post_id!r} is not linked; link it, or give item_id")
    if pick and pick.size and post and post.pick_id not in (None, pick.id):
        raise ConflictError(
            f"post_id: {post.post_id!r} is of another pick, whose totals these would replace;"
            " give each share its own, such as its pick's id"
        )
    if post and not answers_to(post.item_id, item_id):
        raise taken_post(post.post_id)

    published_at, pick_size = given.published_at, pick.size if pick else None
    if post and post.dated:
        published_at = published_at or post.published_at
    elif pick_size == 0:  # Its people come one by one, long after it was made.
        published_at = published_at or given.occurred_at or now
    elif pick:
        published_at = published_at or pick.created_at
    rating = given.engagement_score
    score = derive_engagement_score(given.metrics) if rating is None else rating
    signal = OutcomeSignal(
        id=outcome_id,
        item_id=post.item_id if post else item_id,
        platform=given.platform,
        occurred_at=given.occurred_at or now,
        metrics=given.metrics,
        engagement_score=storable_score(score),
        rated=rating is not None,
        payload=given.payload,
        pick_id=given.pick_id or (post.pick_id if post else None),
        arm=pick.arm if pick else post.arm if post else None,
        post_id=given.post_id,
        published_at=published_at,
        pick_size=pick_size,
    )
    if isinstance(given, DerivedOutcome):
        return signal.replace(
            weight=given.weight, provisional=given.provisional, revision=given.revision
        )
    return signal


def owner(item_id: str | None, pick: PickRecord | None) -> str | None:
    """The item that an id and a pick name between them."""
    if pick and item_id and not answers_to(pick.item_id, item_id):
        raise ConflictError(
            f"pick_id: that pick was of item {pick.item_id!r}, not {item_id!r}; give one of the two"
        )
    return pick.item_id if pick else item_id


def misdating(reading: OutcomeSignal, now: datetime) -> str | None:
    """A warning if a post's reading is dated so far ahead that true ones will lose to it."""
    if not reading.post_id or reading.occurred_at <= now + _CLOCK_ERROR:
        return None
    return (
        f"occurred_at: the reading {reading.id!r} is dated {reading.occurred_at:%Y-%m-%d}, so no"
        " earlier one of its post counts; retract it if that is a mistake"
    )


def miscounting(outcome: OutcomeSignal) -> str | None:
    """A warning if views outnumber the people, or an act the views, as when 1.200 meant 1200."""
    seen = exposures(outcome.metrics)
    if seen > (outcome.pick_size or seen):
        return (
            f"metrics: {seen:g} views for a share of {outcome.pick_size} people; report each share"
            " by itself, and retract this if it is a mistake"
        )
    for name in INTERACTION_WEIGHTS:
        if 0 < seen < (count := getattr(outcome.metrics, name) or 0):
            return f"metrics: {count:g} {name} from {seen:g} views; retract it if that is a mistake"
    return None


def shrinking(reading: OutcomeSignal, replaced: OutcomeSignal) -> str | None:
    """A warning if a post's views fell, as when a day's own are sent for its running total."""
    seen, before = exposures(reading.metrics), exposures(replaced.metrics)
    if seen >= _LEAST_RECOUNT * before:
        return None
    return (
        f"metrics: this replaces the post's {before:g} views with {seen:g}; send all of its running"
        " totals each time, and retract this if it is a mistake"
    )


def unknown_item(item_id: str) -> NotFoundError:
    return NotFoundError(f"item_id: no item has the id {item_id!r}; seed it first")


def unknown_pick(pick_id: str) -> NotFoundError:
    return NotFoundError(
        f"pick_id: no pick has the id {pick_id!r}; if it is too old to be kept, give item_id alone"
    )


def taken_post(post_id: str) -> ConflictError:
    return ConflictError(
        f"post_id: {post_id!r} is linked to another item; to move it, retract its outcomes"
        " and link it with `move`"
    )
