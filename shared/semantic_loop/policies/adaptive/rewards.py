"""What an outcome earned under the objective, and over how many exposures.

A reward is linear in the counts, so it comes to the same whether they are sent together or apart.
"""

from collections.abc import Mapping
from typing import NamedTuple

from semantic_loop.core.rules.engagement import (
    FULL_WATCH_SECONDS,
    INTERACTION_SHARE,
    INTERACTION_WEIGHTS,
    WATCH_SHARE,
    clamp,
    exposures,
)
from semantic_loop.models.metrics import Objective
from semantic_loop.models.outcomes import OutcomeSignal
from semantic_loop.policies.adaptive.basis import weights_of
from semantic_loop.policies.adaptive.constants import FEW_ACTS, WHOLE_AUDIENCE

EXPOSURES = ("views", "impressions")
_AVERAGE = "avg_watch_seconds"
_ENGAGEMENT = {name: INTERACTION_SHARE * weight for name, weight in INTERACTION_WEIGHTS.items()}
_ONCE_PER_VIEW = (*INTERACTION_WEIGHTS, "follows", "unsubscribes")


class Reward(NamedTuple):
    amount: float
    variance: float
    """What chance alone would give it."""
    exposure: float = 0
    """Zero if none was reported."""
    is_score: bool = False
    is_reported: bool = True
    """False if the outcome says nothing of what the objective counts, not even that it is zero."""
    unit: float = 1
    """What its most valuable act is worth."""
    impossible: str | None = None
    """The metric that cannot be true."""


def reward_of(outcome: OutcomeSignal, final_score: float, objective: Objective) -> Reward:
    counts, weights = outcome.metrics.counts(), weights_of(objective)
    if weights and (counts.keys() & {*weights, *EXPOSURES} or not outcome.rated):
        return _weighted(counts, weights)
    seen = exposures(outcome.metrics)
    if outcome.rated or objective == "final_score":
        score = clamp(final_score if objective == "final_score" else outcome.engagement_score)
        if not seen:
            return Reward(score, score, is_score=True)
        return Reward(score * max(1, seen), score * max(1, seen), max(1, seen))
    reward = _weighted(counts, _ENGAGEMENT)
    watched = WATCH_SHARE * clamp(counts.get(_AVERAGE, 0) / FULL_WATCH_SECONDS)
    if not watched:
        return reward
    if not seen:
        return reward if reward.is_reported else Reward(watched, watched, is_score=True)
    return reward._replace(
        amount=reward.amount + watched * reward.exposure,
        variance=reward.variance + watched**2 * reward.exposure,
        is_reported=True,
    )


def is_amount(metric: str, count: float) -> bool:
    """Whole numbers count independent acts. Any other is an amount, spread over the exposures."""
    return metric == "revenue" or bool(count % 1)


def _weighted(counts: Mapping[str, float], weights: Mapping[str, float]) -> Reward:
    # A metric that is itself the aim cannot also be the denominator.
    seen = next((counts[name] for name in EXPOSURES if counts.get(name) and name not in weights), 0)
    exposure = max(1.0, seen)
    amount = variance = 0.0
    impossible = None
    for name in (name for name in counts if name in weights):
        count = counts[name] * (exposure if name == _AVERAGE else 1)
        amount += weights[name] * count
        variance += weights[name] ** 2 * (count**2 / exposure if is_amount(name, count) else count)
        too_many = count > max(seen, FEW_ACTS) or count == seen >= WHOLE_AUDIENCE
        if seen and too_many and name in _ONCE_PER_VIEW:
            impossible = name
    return Reward(
        amount,
        variance,
        exposure if seen else 0,
        is_reported=not counts.keys().isdisjoint(weights),
        unit=max(map(abs, weights.values())),
        impossible=impossible,
    )
