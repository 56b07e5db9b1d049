"""Change-point detection: whether the items' rates changed at once, and when.

At each boundary between periods, each item's rate after it is compared with its rate before. If
nothing changed, the items differ only by what the level did. After a change, each also takes a
step of its own. Both marginal likelihoods are normal, and their ratio is the Bayes factor.
"""

from typing import NamedTuple

import numpy as np

from semantic_loop.core.rules.cells import DAY, PERIOD
from semantic_loop.policies.adaptive.arrays import Floats, sum_by
from semantic_loop.policies.adaptive.constants import (
    CHANGE_VARIANCE,
    CHANGES_PER_HALF_LIFE,
    JUMP_VARIANCE,
    LEAST_SURPRISE,
)
from semantic_loop.policies.adaptive.levels import Levels, most_surprise
from semantic_loop.policies.adaptive.table import Table

_TINY = 1e-9


class Change(NamedTuple):
    probability: float
    period: int
    """The likeliest first period after it."""


def find_change(
    table: Table, levels: Levels, events: Floats, fitted: Floats, moved: Floats, half_life: float
) -> Change:
    """From each group's events, those that the model expects, and its log level's past steps."""
    periods = int(table.period.max()) + 1
    place, size = table.item * periods + table.period, table.items * periods
    grid = np.array([sum_by(place, each, size) for each in (events, fitted, table.outcomes)])
    (seen_before, due_before, _), (seen_after, due_after, since) = _sides(
        grid.reshape(3, -1, periods)
    )
    pooled = np.array(
        [sum_by(table.period, fitted * each, periods) for each in (1, moved, table.age)]
    )
    before, after = _sides(pooled)
    shift, apart = after[1:] / after[0] - before[1:] / before[0]
    ages = pooled[2] / (pooled[0] + _TINY)
    days = np.maximum(ages[:-1] - ages[1:], PERIOD / DAY)

    # The square root stabilises a Poisson variance. Twice its difference is close to the log ratio.
    step = shift + 2 * (np.sqrt(seen_after / due_after) - np.sqrt(seen_before / due_before))
    precision = 1 / np.maximum(1 / due_after + 1 / due_before, step**2 / most_surprise(since))
    scale = table.scale**2
    inflation = 1 + precision * (CHANGE_VARIANCE * scale)
    weights = np.array([precision, precision / inflation])
    total, score, deviance = ((weights * each).sum(axis=1) for each in (1, step, step**2))
    deviance[1] += np.log(inflation).sum(axis=0)

    smooth = levels.drift * scale * np.abs(apart) / 2
    common = np.array([smooth, smooth + JUMP_VARIANCE * scale])[:, None]
    log_fits = (score**2 * common / (1 + common * total) - np.log1p(common * total) - deviance) / 2
    steady, changed = np.logaddexp(log_fits[0], log_fits[1] + np.log(levels.jumps * days))
    log_odds = changed - steady + np.log(CHANGES_PER_HALF_LIFE / half_life * days)
    # Only evidence for a change counts. The prior chance of one is already in the items' drift.
    log_odds[changed - steady < LEAST_SURPRISE] = -np.inf
    odds = float(np.exp(np.minimum(log_odds, 30)).sum())
    return Change(odds / (1 + odds), int(log_odds.argmax()) + 1)


def _sides(by_period: Floats) -> tuple[Floats, Floats]:
    """The sums before and after each boundary."""
    running = by_period.cumsum(axis=-1)
    after = by_period[..., ::-1].cumsum(axis=-1)[..., -2::-1]
    return running[..., :-1] + _TINY, after + _TINY
