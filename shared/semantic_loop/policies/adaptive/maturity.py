"""How much of a result has arrived by a given age.

Readings of running totals follow a curve for each channel, which `learn` fits to posts that were
read more than once. Events follow an exponential delay, as in Chapelle (2014), and its mean is
estimated from the events themselves.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from semantic_loop.core.rules.cells import DAY
from semantic_loop.models.metrics import Objective
from semantic_loop.models.outcomes import OutcomeSignal
from semantic_loop.policies.adaptive.arrays import Floats
from semantic_loop.policies.adaptive.constants import (
    AGE_CLASSES,
    BROAD_SD,
    BROAD_SHARE,
    DELAY_GRID,
    LEAST_BROAD_SD,
    MINUTE,
    STEP_NOISE,
    USUAL_DELAY,
)
from semantic_loop.policies.adaptive.evidence import age_class
from semantic_loop.policies.adaptive.priors import Curve
from semantic_loop.policies.adaptive.rewards import reward_of
from semantic_loop.policies.adaptive.rows import (
    DELAYED,
    OUTCOMES,
    VARIANCE,
    Row,
    absolute_reward,
    total,
)

_LOG_AGES = math.log(MINUTE) + math.log(2) * np.arange(AGE_CLASSES)
_BROAD = -np.log1p(USUAL_DELAY / np.exp(_LOG_AGES))
_DELAYS = np.array(DELAY_GRID)
_DELAY_PRIOR = -np.square(np.log(_DELAYS / USUAL_DELAY) / np.ptp(np.log(_DELAYS)) * 4) / 2


def reading_maturity(curve: Curve | None, measure: str, ages: list[float]) -> tuple[Floats, Floats]:
    """The log of the share that is in at each age, and the standard deviation of that."""
    log_ages = np.log(np.maximum(ages, MINUTE))
    broad = np.interp(log_ages, _LOG_AGES, _BROAD)
    if curve is None:
        return BROAD_SHARE[measure] * broad, BROAD_SD * broad
    return np.interp(log_ages, _LOG_AGES, curve.log_shares), curve.sd * broad


def mean_delay(events: float, delay: float, ages: list[float], exposures: list[float]) -> float:
    """From `events` whose delays average `delay`, and exposures of these ages.

    Long delays have had no time to show, so the likelihood is that of a truncated exponential.
    """
    # The bound is no whole second, which many delays are: a sum's rounding would then decide.
    if events and delay < DELAY_GRID[1]:
        return DELAY_GRID[0]
    arrived = -np.expm1(-np.maximum(ages, DELAY_GRID[0]) / _DELAYS[:, None]) @ exposures
    log_odds = _DELAY_PRIOR - events * (np.log(_DELAYS * arrived) + delay / _DELAYS)
    odds = np.exp(log_odds - log_odds.max())
    return math.exp(odds @ np.log(_DELAYS) / odds.sum())


def event_maturity(age: float, delay: float) -> float:
    """Events that come within the shortest delay that is told apart are all in at once."""
    return 1.0 if delay <= DELAY_GRID[0] else -math.expm1(-max(age, DELAY_GRID[0]) / delay)


def fit_curves(readings: Iterable[OutcomeSignal], objective: Objective) -> dict[str, Curve]:
    """By channel: chain-ladder development factors, smoothed toward the broad curve."""
    posts = defaultdict(list)
    for reading in readings:
        reward = reward_of(reading, 0, objective)
        start = reading.published_at or reading.occurred_at
        age = (reading.occurred_at - start).total_seconds() / DAY
        if age >= MINUTE and reward.exposure != 1 and not (reward.impossible or reward.is_score):
            measure = "rate" if reward.exposure else "count"
            posts[f"{measure}|{reading.platform}", reading.post_id].append((age, reward))
    steps = defaultdict[str, dict[tuple[int, int], Floats]](dict)
    for (channel, _), seen in posts.items():
        for (young, before), (old, after) in pairwise(sorted(seen, key=lambda pair: pair[0])):
            if min(before.amount, after.amount) < 0 or not after.variance:
                continue
            # In events, at the earlier reading's exposure; and no post counts for too many.
            scale = after.amount / after.variance
            now = after.amount * (before.exposure / after.exposure if after.exposure else 1)
            scale /= 1 + STEP_NOISE * now * scale
            terms = scale * np.array(
                [before.amount, now, now * math.log(young), now * math.log(old)]
            )
            key = age_class(young), age_class(old)
            steps[channel][key] = steps[channel].get(key, 0) + terms
    return {name: _smoothed(np.array([*each.values()]), name) for name, each in steps.items()}


def _smoothed(steps: Floats, channel: str) -> Curve:
    """The posterior mean of the curve's rises from each age to the next, by linear regression."""
    before, after, young, old = steps[steps[:, 1] > 0].T
    passed = [
        np.clip((at / after)[:, None] - _LOG_AGES[:-1], 0, math.log(2)) for at in (young, old)
    ]
    design = (passed[1] - passed[0]) / math.log(2)
    measured = np.log((after + 0.5) / (before + 0.5))
    precision = 1 / (np.abs(1 / (before + 0.5) - 1 / (after + 0.5)) + STEP_NOISE)

    broad = np.diff(_BROAD)
    usual = BROAD_SHARE[channel.partition("|")[0]] * broad
    correlation = 0.5 ** np.abs(np.subtract.outer(*[np.arange(len(broad))] * 2))
    own_sd = BROAD_SD * (broad + broad.mean())
    prior = BROAD_SD**2 * np.outer(broad, broad) + np.outer(own_sd, own_sd) * correlation
    information = design.T * precision @ design
    score = design.T @ (precision * (measured - design @ usual))
    rises = usual + np.linalg.solve(np.linalg.inv(prior) + information, score)
    log_shares = np.append(-np.cumsum(rises[::-1])[::-1], 0)
    sd = (BROAD_SD**-2 + broad @ information @ broad) ** -0.5
    return Curve(log_shares=tuple(log_shares.tolist()), sd=max(LEAST_BROAD_SD, float(sd)))


def mean_delay_of(events: list[Row], ages: list[float], exposures: list[float]) -> float:
    mass, variance = absolute_reward(events), total(events, VARIANCE)
    count = min(total(events, OUTCOMES), mass**2 / variance) if variance > 0 else 0
    return mean_delay(count, total(events, DELAYED) / (mass or 1), ages, exposures)
