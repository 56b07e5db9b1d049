"""What past pools teach about the next: the priors, and examples for the text model."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import compress
from typing import NamedTuple

import numpy as np

from semantic_loop.core.rules.cells import DAY
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.items import Candidate
from semantic_loop.policies.adaptive.arrays import Flags, Floats, Indices
from semantic_loop.policies.adaptive.constants import (
    FIT_PRIOR_ITEMS,
    FIT_ROUNDS,
    FIT_STEPS,
    LEAST_LEVEL_VARIANCE,
    LEAST_POOLS,
    LEAST_VARIANCE,
    MANY_ACTS,
    MOST_VARIANCE,
    NEIGHBOURS,
    OLD_POOL,
    PRIOR_POOLS,
    USUAL_LEVEL_VARIANCE,
    USUAL_NOISE,
    VARIANCE_MARGIN,
)
from semantic_loop.policies.adaptive.lifespans import lifespans
from semantic_loop.policies.adaptive.noise import Scatter
from semantic_loop.policies.adaptive.posterior import infer
from semantic_loop.policies.adaptive.priors import Curve, Priors
from semantic_loop.policies.adaptive.table import Table, tabulate


class Typical(NamedTuple):
    """A pool's typical item today, and how to show a rate that is some log ratio away from it."""

    log_rate: float
    offset: float
    share: float
    scale: float
    measure: str
    platform: str

    def shown(self, log_ratio: float) -> float:
        return (math.exp(self.log_rate + self.scale * log_ratio) - self.offset) / self.share


@dataclass(frozen=True)
class Examples:
    """Each tried item's log rate, as one noisy reading: the working response of a Poisson GLM."""

    item_ids: list[str]
    log_rate: Floats
    variance: Floats
    pool: Indices
    channel: Indices
    """For each pool, a number for its busiest channel."""
    day: Floats
    """When each was shown, on average."""
    typical: list[Typical]
    """For each pool."""

    def only(self, kept: Flags) -> "Examples":
        """Some of them. Every pool must keep at least one."""
        ids = [*compress(self.item_ids, kept)]
        columns = {
            name: getattr(self, name)[kept] for name in ("log_rate", "variance", "pool", "day")
        }
        return replace(self, item_ids=ids, **columns)

    def precision(self, item_variance: float) -> Floats:
        return 1 / (item_variance + self.variance)

    def pool_means(self, values: Floats, precision: Floats) -> tuple[Floats, Floats]:
        """The weighted mean of each pool's values, and the precision of that mean."""
        total = np.bincount(self.pool, precision).astype(float)
        return np.bincount(self.pool, precision * values) / total, total


class _Pool(NamedTuple):
    members: list[Candidate]
    table: Table
    end: datetime

    @classmethod
    def of(
        cls, members: list[Candidate], config: LoopConfig, curves: Mapping[str, Curve]
    ) -> "_Pool":
        end = max(member.last_heard for member in members)
        return cls(members, tabulate([c.evidence for c in members], config, end, curves), end)


def study(
    tried: Sequence[Candidate], config: LoopConfig, curves: dict[str, Curve]
) -> tuple[Priors, Examples | None]:
    """Empirical Bayes over pools, each seen as it stood at its last result."""
    grouped = defaultdict(list)
    for candidate in tried:
        grouped[candidate.item.tribe, candidate.item.kind].append(candidate)
    dated = (_Pool.of(members, config, curves) for members in grouped.values())
    pools = [pool for pool in dated if pool.table.item.size]
    if not pools:
        return Priors(curves=curves), None
    spans = lifespans([(pool.table, pool.end) for pool in pools], config.learning.half_life_days)
    priors = Priors(noise=_noise(pools), curves=curves, lifespans=spans)
    channels = sorted({pool.table.channels[0].name for pool in pools})
    examples = _examples(pools, channels, priors, config.learning.half_life_days)
    item_variance = priors.variance
    for _ in range(FIT_ROUNDS):
        ever = _levels(examples, channels, item_variance, np.ones(len(pools)))
        level_priors = [ever.get(pool.table.channels[0].name, (0, math.inf)) for pool in pools]
        item_variance = _item_variance(examples, *np.array(level_priors).T, usual=priors.variance)
    times = np.array(
        [pool.end.timestamp() / DAY / config.learning.half_life_days for pool in pools]
    )
    levels = _levels(examples, channels, item_variance, OLD_POOL + 2 ** (times - times.max()))
    return priors.replace(variance=item_variance + VARIANCE_MARGIN, levels=levels), examples


def _noise(pools: list[_Pool]) -> dict[str, float]:
    scatters = defaultdict(list)
    for table in (pool.table for pool in pools):
        noises = infer(table, np.zeros(table.items), Priors()).noises
        for channel, noise in zip(table.channels, noises, strict=True):
            if not channel.loss and noise.is_scored == (channel.measure == "score"):
                scatters[channel.name, channel.measure].append(noise.scatter)
    return {
        name: Scatter(*np.sum(found, axis=0).tolist()).noise(USUAL_NOISE[measure])
        for (name, measure), found in scatters.items()
    }


def _examples(
    pools: list[_Pool], channels: list[str], priors: Priors, half_life: float
) -> Examples:
    item_ids, parts, typical = [], [], []
    for number, (members, table, end) in enumerate(pools):
        posterior = infer(table, np.zeros(len(members)), priors, half_life)
        seen = np.flatnonzero(posterior.expected)
        ratio = posterior.ratio[seen]
        fitted = posterior.expected[seen] * ratio
        log_ratio = np.log(ratio) + posterior.events[seen] / fitted - 1
        weight = table.by_item(table.weight)[seen]
        day = end.timestamp() / DAY - table.by_item(table.weight * table.age)[seen] / weight

        # One post with many acts has log-normal noise, so its own log rate is the reading.
        reward, variance = (table.by_item(each)[seen] for each in (table.reward, table.variance))
        is_post = (
            (table.by_item(table.outcomes)[seen] == 1)
            & (reward**2 >= MANY_ACTS * variance)
            & (reward > 0)
        )
        log_ratio[is_post] = np.log((posterior.events[seen] / posterior.expected[seen])[is_post])
        trend = _trend(day, log_ratio)
        level, main = math.log(posterior.level()), table.channels[0]
        now = trend[day.argmax()] + np.median(log_ratio - trend)
        typical.append(
            Typical(
                level + now,
                table.offset[0],
                table.share[0],
                table.scale,
                main.measure,
                main.platform,
            )
        )
        log_rate = level + (log_ratio - trend + trend.mean()) / table.scale
        item_ids += [members[at].item.id for at in seen]
        parts.append((log_rate, 1 / fitted / table.scale**2, np.full(len(seen), number), day))
    log_rates, variances, numbers, days = map(np.concatenate, zip(*parts, strict=True))
    channel = np.array([channels.index(pool.table.channels[0].name) for pool in pools])
    return Examples(item_ids, log_rates, variances, numbers, channel, days, typical)


def _trend(day: Floats, log_ratio: Floats) -> Floats:
    """What the level's periods were too long to show: the rolling median over a busy account."""
    trend, width = np.zeros(len(day)), 2 * NEIGHBOURS + 1
    if len(np.unique(day.round(3))) >= 2 * width:
        order = np.argsort(day, kind="stable")
        medians = np.median(
            np.lib.stride_tricks.sliding_window_view(log_ratio[order], width), axis=1
        )
        trend[order] = np.pad(medians, NEIGHBOURS, mode="edge")
    return trend


def _item_variance(
    examples: Examples, level: Floats, level_variance: Floats, *, usual: float
) -> float:
    """The variance between the items of a pool, by Fisher scoring.

    The levels' prior must be in the likelihood, since the policy used it to choose what to try.
    """
    item_variance, prior_precision = usual, FIT_PRIOR_ITEMS / usual**2
    offset = examples.log_rate - level[examples.pool]
    for _ in range(FIT_STEPS):
        precision = examples.precision(item_variance)
        means, totals = examples.pool_means(offset, precision)
        level_precision = totals + 1 / level_variance
        residual = offset - (means * totals / level_precision)[examples.pool]
        projected = precision * (1 - precision / level_precision[examples.pool])
        score = np.sum(np.square(precision * residual) - projected)
        score += prior_precision * (usual - item_variance)
        item_variance += float(score / (projected @ precision + prior_precision))
        item_variance = min(MOST_VARIANCE, max(LEAST_VARIANCE, item_variance))
    return item_variance


def _levels(
    examples: Examples, channels: list[str], item_variance: float, weight: Floats
) -> dict[str, tuple[float, float]]:
    """By channel, the mean and the variance of its pools' log levels: a random-effects fit."""
    means, totals = examples.pool_means(examples.log_rate, examples.precision(item_variance))
    levels = {}
    for number, channel in enumerate(channels):
        own = examples.channel == number
        if own.sum() < LEAST_POOLS:
            continue
        level, error, recency = means[own], 1 / totals[own], weight[own]
        mean, variance = 0.0, USUAL_LEVEL_VARIANCE
        for _ in range(FIT_STEPS):
            mean = float(np.average(level, weights=recency / (variance + error)))
            weights = recency * np.square(variance / (variance + error))
            excess = weights @ (np.square(level - mean) - error)
            variance = (excess + PRIOR_POOLS * USUAL_LEVEL_VARIANCE) / (weights.sum() + PRIOR_POOLS)
            variance = max(LEAST_LEVEL_VARIANCE, float(variance))
        levels[channel] = mean, variance
    return levels
