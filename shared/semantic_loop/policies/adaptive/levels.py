"""The level of each channel, which moves all its items together: a random walk with jumps.

A log level is linear in some coefficients, each with a normal prior: its value now, its step back
from each period to the one before, and the error of the curve by which its results mature.
"""

import math
from typing import NamedTuple

import numpy as np

from semantic_loop.policies.adaptive.arrays import Floats
from semantic_loop.policies.adaptive.constants import (
    FAR_LEVEL,
    FIRST_LEVEL_DRIFT,
    FIRST_SURPRISE,
    JUMP_VARIANCE,
    LEVEL_DRIFTS,
    LEVEL_JUMPS,
    LEVEL_ODDS,
    MOVING_LEVELS,
    NEXT_SURPRISE,
    UNKNOWN_LEVEL,
)
from semantic_loop.policies.adaptive.noise import Noise
from semantic_loop.policies.adaptive.priors import Priors
from semantic_loop.policies.adaptive.table import Table

_DRIFTS, _JUMPS = np.array(LEVEL_DRIFTS)[:, None], np.array(LEVEL_JUMPS)[:, None]
_LOG_ODDS = np.log(LEVEL_ODDS)
_SHORTEST_STEP = 0.005  # In days. Two periods' mean times can all but meet.


class Levels(NamedTuple):
    design: Floats
    """By group and coefficient. The channels' levels now come first, and then the steps."""
    mean: Floats
    variance: Floats
    steps: slice
    days: Floats
    """The length of each step."""
    since: Floats
    """How many results have come since each step."""
    drift: float = FIRST_LEVEL_DRIFT
    jumps: float = LEVEL_JUMPS[0]


def level_model(table: Table, priors: Priors, noises: list[Noise]) -> tuple[Levels, Floats]:
    """The model, and a first guess at its coefficients."""
    count = len(table.channels)
    rewards = table.by_channel(table.reward)
    exposures = table.by_channel(table.exposure * table.maturity)
    current = [
        _prior(priors.levels.get(channel.name) if table.scale == 1 else None, noise.unit, *sums)
        for channel, noise, *sums in zip(
            table.channels, noises, rewards.tolist(), exposures.tolist(), strict=True
        )
    ]
    on_channel = np.eye(count)[table.channel]
    blocks, days, since = [on_channel], [np.zeros(0)], [np.zeros(0)]
    for own in on_channel.T[:MOVING_LEVELS] if table.period.any() else ():
        weight = np.bincount(table.period, own * table.weight)
        ages = (
            np.bincount(table.period, own * table.weight * table.age)[weight > 0]
            / weight[weight > 0]
        )
        ages.sort()
        days.append(np.maximum(ages[1:] - ages[:-1], _SHORTEST_STEP))
        blocks.append(((table.age[:, None] - ages[:-1]) / days[-1]).clip(0, 1) * own[:, None])
        since.append(own * table.outcomes @ (1 - blocks[-1]))
    if table.maturity_sd.any():
        maturity_sds = on_channel * table.maturity_sd[:, None]
        blocks.append(maturity_sds[:, maturity_sds.any(axis=0)])
    design, lengths = np.concatenate(blocks, axis=1), np.concatenate(days)
    steps = slice(count, count + len(lengths))
    guess, mean, variance = np.zeros((3, design.shape[1]))
    variance += 1
    guess[:count], mean[:count], variance[:count] = zip(*current, strict=True)
    variance[steps] = FIRST_LEVEL_DRIFT * table.scale**2 * lengths
    return Levels(design, mean, variance, steps, lengths, np.concatenate(since)), guess


def adapted(levels: Levels, fitted: Floats, covariance: Floats, scale: float) -> Levels:
    """With the steps' variances that a first fit suggests: how fast the level moves, and its jumps.

    This is empirical Bayes. Each step's likelihood, which is its posterior with its own prior taken
    out, is weighed under each of a few rates of drift.
    """
    precision = 1 / covariance.diagonal()[levels.steps]
    information = np.maximum(precision - 1 / levels.variance[levels.steps], 0)
    smooth = _DRIFTS * scale**2 * levels.days
    variances = np.array([smooth, smooth + JUMP_VARIANCE * scale**2])
    inflation = 1 + variances * information
    squared_score = np.minimum(
        (fitted[levels.steps] * precision) ** 2, information * most_surprise(levels.since)
    )
    log_likelihoods = squared_score * variances / inflation - np.log(inflation)
    jump_odds = np.log(_JUMPS * levels.days)
    either = np.logaddexp(log_likelihoods[0] / 2, log_likelihoods[1] / 2 + jump_odds)
    log_odds = _LOG_ODDS + (either - np.logaddexp(0, jump_odds)).sum(axis=1)
    odds = np.exp(log_odds - log_odds.max())
    odds /= odds.sum()
    jumped = np.exp(log_likelihoods[1] / 2 + jump_odds - either)
    variance = levels.variance.copy()
    variance[levels.steps] = np.exp(odds @ np.log(smooth + jumped * JUMP_VARIANCE * scale**2))
    drift, jumps = np.exp(odds @ np.log(np.hstack([_DRIFTS, _JUMPS]))).tolist()
    return levels._replace(variance=variance, drift=drift, jumps=jumps)


def most_surprise(results: Floats) -> Floats:
    """The largest z² that so many results can show. Tails are heavy, so one alone proves little."""
    most: Floats = FIRST_SURPRISE + NEXT_SURPRISE * np.maximum(results - 1, 0)
    return most


def _prior(
    learned: tuple[float, float] | None, unit: float, reward: float, exposure: float
) -> tuple[float, float, float]:
    """A guess at a channel's log level, and the mean and the variance of its prior."""
    mean, variance = learned or (math.log((reward + unit / 2) / (exposure + 1)), UNKNOWN_LEVEL)
    guess = math.log((reward + unit) / (exposure + unit / math.exp(mean)))
    return guess, mean, max(variance, ((guess - mean) / FAR_LEVEL) ** 2)
