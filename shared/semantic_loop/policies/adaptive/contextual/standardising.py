"""Regression standardisation: what each item would earn if the whole audience were served it.

In context, an item is served to the people whom it suits. Its own results then tell as much about
them as about it, and can put the worst item first.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from semantic_loop.core.rules.cells import DAY
from semantic_loop.models.estimates import ItemEstimate
from semantic_loop.policies.adaptive.constants import WINNER
from semantic_loop.policies.adaptive.contextual.model import ContextModel
from semantic_loop.policies.adaptive.estimates import Z90, chances_of_best, differs

_LEAST_SD = 1e-6


def standardise(
    estimates: Mapping[str, ItemEstimate], model: ContextModel, half_life: float
) -> dict[str, ItemEstimate]:
    """The model's estimates for the items that it knows, unless context is no longer sent."""
    known = {id: each for id, each in model.overall().items() if id in estimates}
    heard = (estimates[id].candidate.last_heard.timestamp() / DAY for id in known)
    if not known or max(heard) - model.last_day > half_life:
        return dict(estimates)
    items = list(estimates.values())
    mean, sd = np.array([known.get(id) or _own(each, model) for id, each in estimates.items()]).T
    allowed = [at for at, each in enumerate(items) if not each.guardrail] or range(len(items))
    running = [at for at in allowed if not items[at].sidelined] or list(allowed)
    p_best = np.zeros(len(items))
    p_best[running] = chances_of_best(mean[running], sd[running])
    leader = running[int(mean[running].argmax())]
    rivals = [at for at in running if at != leader and items[at].candidate.aggregate.attempts]
    gap, variance = mean[leader] - mean[rivals], sd[leader] ** 2 + sd[rivals] ** 2
    has_won = (
        len(running) > 1
        and p_best[leader] >= WINNER
        and differs(gap, variance, 2 * model.untried_variance).all()
    )
    found = {}
    for at, (id, each) in enumerate(estimates.items()):
        each = replace(each, p_best=float(p_best[at]), winner=bool(has_won) and at == leader)
        found[id] = _by_model(each, model, *known[id]) if id in known else each
    return found


def _own(estimate: ItemEstimate, model: ContextModel) -> tuple[float, float]:
    """The mean and the standard deviation of an item's own rate, on the model's scale."""
    unit = estimate.reward_per_unit
    sd = unit * (estimate.high - estimate.low) / (2 * Z90 * model.reward_sd)
    return (unit * estimate.rate - model.reward_mean) / model.reward_sd, max(sd, _LEAST_SD)


def _by_model(estimate: ItemEstimate, model: ContextModel, mean: float, sd: float) -> ItemEstimate:
    rate, low, high = (model.rate(mean + z * sd) / estimate.reward_per_unit for z in (0, -Z90, Z90))
    return replace(
        estimate,
        rate=rate,
        low=low,
        high=high,
        pooled_rate=rate,
        log_ratio=math.log(model.ratio(mean)),
        loser=False,  # It may be worse for most people, and still the best for some.
    )
