"""What a context does to the belief about each item, and to the value of picking it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from semantic_loop.core.rules.engagement import clamp
from semantic_loop.models.contexts import PickContext
from semantic_loop.models.items import Candidate
from semantic_loop.models.picks import Pool
from semantic_loop.policies.adaptive.beliefs import Belief, ItemBelief
from semantic_loop.policies.adaptive.constants import (
    CONTEXT_OPTIMISM,
    ITEM_OPTIMISM,
    LEAST_RESULTS,
    MOST_TEXT_EFFECT,
    MOVED_SHARE,
    MOVERS,
    TASTE_LIFE,
)
from semantic_loop.policies.adaptive.contextual.model import ContextModel
from semantic_loop.policies.adaptive.contextual.tastes import Tastes


class Adjusted(NamedTuple):
    belief: Belief
    values: dict[int, float] | None
    """None if the knowledge gradient is to value the adjusted belief."""
    parts: list[dict[str, float]]
    """By item: what each attribute adds."""


def adjust(
    belief: Belief,
    candidates: Sequence[Candidate],
    open_to: Sequence[int],
    pool: Pool,
    tastes: Mapping[str, Any] | None,
) -> Adjusted | None:
    """None if context has shown no effect, here or in the tribes that this one learns from."""
    model = ContextModel.from_stored(pool.context_model or {})
    if pool.context is None or not (model.items or (tastes and tastes["words"])):
        return None
    # An item's own effects come from its results. Until it has them, they come from its wording.
    new = [c for c in candidates if model.items.get(c.item.id, 0) < TASTE_LIFE]
    by_words = (
        Tastes.from_stored(tastes or {}).effects([c.item.content for c in new], pool.context)
        if tastes and new
        else []
    )
    by_wording = dict(zip((c.item.id for c in new), by_words, strict=False))
    if model.items:
        return _by_model(belief, candidates, open_to, model, pool.context, by_wording)
    weight = 1 / (1 + (model.results / TASTE_LIFE) ** 2)
    parts = [
        {name: weight * each for name, each in by_wording[c.item.id].items()} for c in candidates
    ]
    items = [_shifted(item, own) for item, own in zip(belief.items, parts, strict=True)]
    return Adjusted(belief._replace(items=items), None, parts)


def movers(parts: Sequence[Mapping[str, float]], at: int, rivals: Sequence[int]) -> tuple[str, ...]:
    """The attributes that favour this item over its average rival, the strongest first."""
    names = {name for place in (at, *rivals) for name in parts[place]}
    edge = {
        name: parts[at].get(name, 0) - sum(parts[r].get(name, 0) for r in rivals) / len(rivals)
        for name in (names if rivals else ())
    }
    least = max(1e-3, MOVED_SHARE * max(map(abs, edge.values()), default=0))
    return tuple(
        sorted((name for name in edge if edge[name] >= least), key=lambda n: (-edge[n], n))[:MOVERS]
    )


def _by_model(
    belief: Belief,
    candidates: Sequence[Candidate],
    open_to: Sequence[int],
    model: ContextModel,
    context: PickContext,
    by_wording: Mapping[str, dict[str, float]],
) -> Adjusted:
    """An upper confidence bound on each item's reward in this context, as in LinUCB (Li et al.,
    2010), but with the weights' covariance taken as diagonal."""
    found, place = model.predict(context), {item: at for at, item in enumerate(model.items)}
    means, item_variances = found.mean.tolist(), found.item_variance.tolist()
    context_variances = found.context_variance.tolist()
    effects = {name: each.tolist() for name, each in found.parts.items()}
    unit, usual = model.unit, sum(means) / len(means)
    items, values, parts = [], {}, []
    for at, (candidate, item) in enumerate(zip(candidates, belief.items, strict=True)):
        seen = model.items.get(candidate.item.id, 0)
        weight = 1 / (1 + seen / LEAST_RESULTS)
        own = {n: weight * unit * e for n, e in by_wording.get(candidate.item.id, {}).items()}
        if (known := place.get(candidate.item.id)) is None:
            mean = usual + unit * (item.ratio - 1) + sum(own.values())
            tries = candidate.aggregate.attempts + candidate.pending
            item_variance = 1 / (1 / model.untried_variance + tries)
            context_variance = max(context_variances)
        else:
            mean = means[known] + sum(own.values())
            item_variance, context_variance = item_variances[known], context_variances[known]
            item_variance /= 1 + min(candidate.pending, seen) / (seen + 1)
            own |= {name: own.get(name, 0) + each[known] for name, each in effects.items()}
        ratio, rate = model.ratio(mean), model.rate(mean) / belief.reward_per_unit
        shape = (ratio * unit) ** 2 / (item_variance + context_variance)
        items.append(item._replace(ratio=ratio, shape=shape, rate=rate))
        bonus = math.sqrt(ITEM_OPTIMISM**2 * item_variance + CONTEXT_OPTIMISM**2 * context_variance)
        values[at] = 1 + (mean + bonus) / unit
        parts.append(own)
    return Adjusted(belief._replace(items=items), {at: values[at] for at in open_to}, parts)


def _shifted(item: ItemBelief, effects: Mapping[str, float]) -> ItemBelief:
    ratio = item.ratio * math.exp(clamp(sum(effects.values()), -MOST_TEXT_EFFECT, MOST_TEXT_EFFECT))
    return item._replace(ratio=ratio, rate=item.rate and item.rate * ratio / item.ratio)
