"""Saying why a pick was made, from what was stored with it."""

from collections.abc import Sequence

from semantic_loop.core.context import Context
from semantic_loop.core.paging import contents
from semantic_loop.errors import NotFoundError
from semantic_loop.models.picks import PickRecord
from semantic_loop.models.rewrites import Serving
from semantic_loop.reports.models.overview import ExplainedPick


def explain(context: Context, pick_id: str) -> ExplainedPick:
    picks = context.store.get_picks([pick_id])
    if not picks:
        days = context.config.learning.keep_picks_days
        raise NotFoundError(
            f"pick_id: no pick has the id {pick_id!r}; give one that select returned "
            f"in the last {days:g} days"
        )
    return explained(context, picks)[0]


def explained(context: Context, picks: Sequence[PickRecord]) -> list[ExplainedPick]:
    """Each with the texts that its item and the runner-up had when it was made."""
    picks = _without_hidden_rivals(context, picks) if context.within else picks
    own = {p.id: Serving(item_id=p.item_id, at=p.created_at, pick_id=p.id) for p in picks}
    rivals = {
        pick.id: Serving(item_id=pick.explanation.runner_up.item_id, at=pick.created_at)
        for pick in picks
        if pick.explanation and pick.explanation.runner_up
    }
    asked = [*own.values(), *rivals.values()]
    texts = dict(zip(asked, context.store.served_texts(asked) if asked else (), strict=True))
    return [
        ExplainedPick(
            **vars(pick),
            reason=_reason(pick),
            content=texts[own[pick.id]],
            runner_up_content=texts[rivals[pick.id]] if pick.id in rivals else None,
        )
        for pick in picks
    ]


def is_sticky(pick: PickRecord) -> bool:
    """Whether it repeats what its subject was given before.

    The adaptive policy explains every other pick, which still tells once the subject is erased.
    """
    is_certain = pick.probability == 1 and not pick.explanation
    return is_certain and (pick.subject is not None or pick.policy == "adaptive")


def _without_hidden_rivals(context: Context, picks: Sequence[PickRecord]) -> list[PickRecord]:
    """A select that named no tribe may have had its runner-up in one that the caller cannot see."""
    rivals = {p.id: (why, why.runner_up) for p in picks if (why := p.explanation) and why.runner_up}
    seen = contents(context, (rival.item_id for _, rival in rivals.values()))
    hidden = {key: why for key, (why, rival) in rivals.items() if rival.item_id not in seen}
    return [
        p.replace(explanation=hidden[p.id].replace(runner_up=None)) if p.id in hidden else p
        for p in picks
    ]


def _reason(pick: PickRecord) -> str:
    if pick.explanation:
        return pick.explanation.reason
    if is_sticky(pick):
        return "This subject was given it before, or nothing else fits."
    if pick.strategy == "explore":
        return "It was drawn from among the highest weighted scores, to explore."
    return "It had the highest weighted score, or shared it."
