"""Variance functions: how far one result strays from its item's rate.

With m the item's rate, a post of n exposures has a reward of mean m·n, and of variance

    rate:   m·n·(unit − m) + noise·(m·n)²
    count:  m·unit + noise·m²
    score:  noise·m·(unit − m)

The first term is binomial or Poisson chance, where `unit` is what one act is worth. The second is
overdispersion, as in a negative binomial: what is the post's own, which no number of views averages
out. Counts that are all 0 or 1 are read as scores. Where a weight is negative, the first term is at
least what the item's own acts give.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from semantic_loop.policies.adaptive.arrays import Floats, Indices
from semantic_loop.policies.adaptive.channel import Channel
from semantic_loop.policies.adaptive.constants import (
    LEAST_HEADROOM,
    LEAST_NOISE_ERRORS,
    NOISE_PRIOR_POSTS,
    NOISE_SLACK,
    USUAL_NOISE,
)
from semantic_loop.policies.adaptive.priors import Priors
from semantic_loop.policies.adaptive.table import Table


class Scatter(NamedTuple):
    """What repeated posts say of a channel's noise. Several pools' can be added up."""

    excess: float
    information: float

    def noise(self, usual: float) -> float:
        """The estimate, with `usual` counting for a few posts."""
        prior_precision = NOISE_PRIOR_POSTS / (usual + NOISE_SLACK) ** 2
        precision = self.information + prior_precision
        estimate = (self.excess + prior_precision * usual) / precision
        return max(estimate, LEAST_NOISE_ERRORS * math.sqrt(2 / precision))


class Noise(NamedTuple):
    """One channel's noise, in the terms of the formulas above."""

    unit: float
    chance: float
    inverse_ceiling: float
    """The reciprocal of the highest rate, or 0 where there is none."""
    overdispersion: float
    is_scored: bool
    scatter: Scatter


def dispersion(table: Table, noises: list[Noise], rate: Floats) -> Floats:
    """Variance over mean, for each group at this rate."""
    by_channel = [(noise.chance, noise.inverse_ceiling, noise.overdispersion) for noise in noises]
    chance, inverse_ceiling, overdispersion = np.array(by_channel)[table.channel].T
    found: Floats = chance * np.maximum(1 - rate * inverse_ceiling, LEAST_HEADROOM)
    if table.least_variance is not None:
        found = np.maximum(found, table.least_variance / (rate + 1e-12))
    found += overdispersion * rate * table.squared_exposure / table.exposure
    return found


def estimate_noise(table: Table, priors: Priors, level: Floats, series: Indices) -> list[Noise]:
    """Compare the scatter within each series of groups with what chance would give (Pearson's χ²).

    A series has one item, one channel and one rate, but for `level`: each group's own factor.
    """
    exposure, squared = table.exposure * level, table.squared_exposure * level**2
    reward, squares = table.reward, table.squares / level
    columns = [table.outcomes, table.weight, exposure, reward, squares, squared, exposure]
    if table.sum_only.any():  # Such a group is one result, of many small parts.
        whole: list[Floats | int]
        whole = [1, 1, exposure, reward, reward**2 / exposure, squared, squared / exposure]
        columns = [
            np.where(table.sum_only, one, many) for one, many in zip(whole, columns, strict=True)
        ]
    sums = zip(*(np.bincount(series, column).tolist() for column in columns), strict=True)
    channel_of = dict(zip(series.tolist(), table.channel.tolist(), strict=True))
    repeated = defaultdict(list)
    for number, each in enumerate(sums):
        if each[0] > 1 and each[3] > 0:
            repeated[channel_of[number]].append(each)
    totals = (table.weight, table.exposure, table.reward, table.squares, table.variance)
    by_channel = zip(*(table.by_channel(column).tolist() for column in totals), strict=True)
    return [
        _on_channel(channel, priors, table.scale, own, repeated[at])
        for at, (channel, own) in enumerate(zip(table.channels, by_channel, strict=True))
    ]


def _on_channel(
    channel: Channel,
    priors: Priors,
    scale: float,
    totals: tuple[float, ...],
    series: list[tuple[float, ...]],
) -> Noise:
    posts, seen, earned, squares, variance = totals
    is_single = math.isclose(seen, posts)
    is_scored = channel.measure == "score" or (
        is_single
        and not channel.sum_only
        and (
            channel.loss > 0
            or (channel.measure == "count" and squares <= variance * 1.001 and variance > 0)
        )
    )
    unit = variance / earned if min(earned, variance) > 0 else 1.0
    is_bounded = channel.measure in ("rate", "score") or is_scored
    inverse_ceiling = 1 / unit if is_bounded and not channel.loss else 0.0
    usual = 1.0 if is_scored and channel.measure != "score" else USUAL_NOISE[channel.measure]
    if channel.measure == "score" or not (is_scored or channel.loss):
        usual = priors.noise.get(channel.name, usual)
    elif not is_scored:
        usual *= scale**2
    excess = information = 0.0
    for outcomes, weight, exposure, reward, squares, squared, scatter_exposure in series:
        rate, repeats = reward / exposure, weight - weight / outcomes
        headroom = max(1 - rate * inverse_ceiling, 0)
        chance = 0 if is_scored else rate * unit * max(headroom, LEAST_HEADROOM)
        # The larger posts set the rate, and so cannot stray far from it.
        free = max(0.0, scatter_exposure - squared / exposure * weight / outcomes) / repeats
        # One step of Fisher scoring. `slope` is the derivative of the variance in the noise.
        slope = rate * (unit * headroom if is_scored else rate * free)
        series_weight = slope / ((chance + (usual + NOISE_SLACK) * slope) ** 2 or 1)
        excess += series_weight * (squares - reward * rate - repeats * chance)
        information += series_weight * repeats * slope
    scatter = Scatter(excess, information)
    noise = scatter.noise(usual)
    if is_scored:
        chance = unit * (min(1.0, noise) if inverse_ceiling else noise)
        return Noise(unit, chance, inverse_ceiling, 0, True, scatter)
    return Noise(unit, unit, inverse_ceiling, noise, False, scatter)
