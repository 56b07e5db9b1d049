"""What the policy earned over the holdout: a plain comparison, with no model of the items."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from semantic_loop.core.rules.cells import cell_of
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.estimates import Lift
from semantic_loop.models.items import Candidate, Evidence
from semantic_loop.policies.adaptive.arrays import Flags, Floats
from semantic_loop.policies.adaptive.estimates import Z90
from semantic_loop.policies.adaptive.noise import dispersion, estimate_noise
from semantic_loop.policies.adaptive.priors import Priors
from semantic_loop.policies.adaptive.table import Table, tabulate

_NOTHING = 1e-15


class _Arm(NamedTuple):
    """One side's results on one channel of one pool."""

    outcomes: float
    exposure: float
    rate: float
    variance: float


def lift_over_holdout(
    pools: Iterable[Sequence[Candidate]], config: LoopConfig, now: datetime
) -> Lift | None:
    """The ratio of the two arms' rates, with Mantel–Haenszel weights.

    Each channel of each pool is a stratum, so that it does not matter where each arm's picks
    happened to fall. The interval is by the delta method on the log ratio, from the posts' scatter.
    """
    strata = [
        stratum
        for pool in pools
        for stratum in _strata(
            [c.evidence for c in pool], config.for_tribe(pool[0].item.tribe), now
        )
    ]
    weights = [1 / (1 / policy.exposure + 1 / holdout.exposure) for policy, holdout in strata]
    earned, attempts, variance = [], [], 0.0
    for side in (0, 1):
        arms = [(weight, stratum[side]) for weight, stratum in zip(weights, strata, strict=True)]
        earned.append(sum(weight * arm.rate for weight, arm in arms))
        if earned[side] <= _NOTHING * sum(weights):
            return None
        attempts.append(max(1, round(sum(arm.outcomes for _, arm in arms))))
        variance += sum((weight / earned[side]) ** 2 * arm.variance for weight, arm in arms)
        # As if one post were wholly uncertain, so that a few like results are not taken for proof.
        variance += 1 / attempts[side] ** 2
    students_t = Z90 * (1 + 1 / max(1, min(attempts) - 1))
    ratio, margin = earned[0] / earned[1], math.exp(students_t * math.sqrt(min(variance, 100)))
    return Lift(
        estimate=ratio - 1,
        low=ratio / margin - 1,
        high=ratio * margin - 1,
        policy_attempts=attempts[0],
        holdout_attempts=attempts[1],
    )


def _strata(
    pool: Sequence[Evidence], config: LoopConfig, now: datetime
) -> Iterator[tuple[_Arm, _Arm]]:
    policy, holdout = (
        [{key: sums for key, sums in own.items() if cell_of(key).arm == arm} for own in pool]
        for arm in ("policy", "holdout")
    )
    if not any(holdout):
        return
    table = tabulate(policy + holdout, config, now, {})
    series = table.item * len(table.channels) + table.channel
    noises = estimate_noise(table, Priors(), table.maturity, series)
    level = table.by_channel(table.reward) / (table.by_channel(table.exposure) + _NOTHING)
    dispersions = dispersion(table, noises, level[table.channel])
    for at, noise in enumerate(noises):
        sides = [(table.channel == at) & ((table.item >= len(pool)) == side) for side in (0, 1)]
        if all(side.any() for side in sides):
            # Posts are weighted by their precision, or a few huge ones would decide the matter.
            ours, theirs = (
                _arm(table, side, noise.unit / dispersions, dispersions) for side in sides
            )
            yield (
                ours._replace(rate=ours.rate - table.offset[at]),
                theirs._replace(rate=theirs.rate - table.offset[at]),
            )


def _arm(table: Table, own: Flags, weight: Floats, dispersions: Floats) -> _Arm:
    weight, seen = weight * own, table.exposure * table.maturity
    outcomes, exposure = float(table.outcomes @ own), float(weight @ seen)
    rate = float(weight @ table.reward) / exposure
    expected = rate * table.maturity
    scatter = table.squares - 2 * expected * table.reward + expected**2 * table.exposure
    # Where only a group's sum is known, its scatter is that of the model.
    scatter = np.where(
        table.sum_only, dispersions * rate * seen, scatter * table.exposure / table.outcomes
    )
    variance = max(0.0, float(weight**2 @ scatter)) / exposure**2
    return _Arm(outcomes, exposure, rate, variance * outcomes / max(1.0, outcomes - 1))
