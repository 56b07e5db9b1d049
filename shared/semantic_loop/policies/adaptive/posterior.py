"""What a pool's evidence says of each item: a hierarchical Gamma–Poisson model.

    expected reward = exposures × level(channel, time) × matured(age) × ratio(item)

Each ratio has a Gamma prior around what the item's text suggests. As in a quasi-Poisson fit, a
group's reward is divided by its dispersion, which turns it into so many independent *events*. It is
also discounted by how far the item may have drifted since. Given the levels, the posterior is Gamma
again. The levels have a Laplace approximation, with the ratios integrated out.
"""

import math
from typing import NamedTuple

import numpy as np

from semantic_loop.policies.adaptive.arrays import Floats, Indices
from semantic_loop.policies.adaptive.changes import Change, find_change
from semantic_loop.policies.adaptive.constants import (
    CHANGE_VARIANCE,
    DRIFT,
    LEAST_VARIANCE,
    MAX_STEPS,
    MOST_CHANGES,
    MOST_DRIFT,
    MOST_VARIANCE,
    ROUGH,
    SETTLED,
    SURE_CHANGE,
    UNLIKELY_CHANGE,
    VARIANCE_PRIOR_ITEMS,
)
from semantic_loop.policies.adaptive.levels import adapted, level_model
from semantic_loop.policies.adaptive.noise import Noise, dispersion, estimate_noise
from semantic_loop.policies.adaptive.priors import Priors
from semantic_loop.policies.adaptive.table import Table


class Posterior(NamedTuple):
    """Given the levels, each item's ratio is Gamma, with the mean `ratio` and this `shape`."""

    ratio: Floats
    shape: Floats
    events: Floats
    """Each item's reward, in events."""
    expected: Floats
    """The events that it would have had at a ratio of 1."""
    coefficients: Floats
    """Of the levels' model. The first ones are the channels' log levels now."""
    covariance: Floats
    sensitivity: Floats
    """By coefficient and item: how far the item's log ratio falls as the coefficient rises."""
    item_variance: float
    noises: list[Noise]
    events_per_reward: Floats
    """By group: the events that one unit of reward is worth."""

    def level(self) -> float:
        """Of the busiest channel, now."""
        return math.exp(self.coefficients[0])

    def rate_loading(self, channel: Indices | int = 0) -> Floats:
        """How each item's log rate on a channel moves with the coefficients."""
        loading = -self.sensitivity
        loading[channel, np.arange(len(self.ratio))] += 1
        return loading

    def log_variance(self, loading: Floats) -> Floats:
        """Each item's own uncertainty, plus that of the levels through this loading."""
        variance: Floats = (self.covariance @ loading * loading).sum(axis=0)
        return variance + 1 / self.shape


def infer(
    table: Table,
    prior_log_mean: Floats,
    priors: Priors,
    half_life: float = math.inf,
    sample_weight: Floats | None = None,
    steady_for: float = 0,
) -> Posterior:
    """`sample_weight` is how far each item speaks for the pool, where some were chosen on merit.

    Items are taken not to drift for `steady_for` half-lives. With no `half_life` they never do.
    """
    weight = np.ones(table.items) if sample_weight is None else sample_weight
    model = _Model(table, prior_log_mean, priors, half_life, weight, steady_for)
    posterior = model.fit(None)
    if not model.levels.days.size:
        return posterior
    model.levels = adapted(model.levels, posterior.coefficients, posterior.covariance, table.scale)
    posterior = model.fit(posterior)
    for _ in range(MOST_CHANGES if math.isfinite(half_life) else 0):
        change = model.find_change(posterior)
        if change.probability < UNLIKELY_CHANGE:
            break
        model.changes.append(change.period)
        changed = model.fit(posterior)
        if change.probability < SURE_CHANGE:
            return _mixture(posterior, changed, change.probability)
        posterior = changed
    return posterior


class _Model:
    def __init__(
        self,
        table: Table,
        prior_log_mean: Floats,
        priors: Priors,
        half_life: float,
        weight: Floats,
        steady_for: float,
    ) -> None:
        self.changes: list[int] = []
        self._table, self._priors, self._half_life, self._weight = table, priors, half_life, weight
        self._prior = np.exp(prior_log_mean * table.scale)
        self._usual_variance = priors.variance * table.scale**2
        self._drift = np.minimum(
            DRIFT * np.maximum(table.age / half_life - steady_for, 0), MOST_DRIFT
        )
        self._exposure = table.exposure * table.maturity
        self._series = _numbered(table.item * len(table.channels) + table.channel)
        self._first_noises = estimate_noise(table, priors, table.maturity, self._series)
        self.levels, self._guess = level_model(table, priors, self._first_noises)
        self._tried, self._starts = np.unique(table.item, return_index=True)

    def fit(self, earlier: Posterior | None) -> Posterior:
        """Weigh the groups as an earlier fit suggests, and solve from where it ended."""
        table, coefficients = self._table, earlier.coefficients if earlier else self._guess
        level = np.exp(self.levels.design @ coefficients)
        now = np.exp(coefficients[table.channel])
        factor = level / now * table.maturity
        series = self._series
        for period in self.changes:
            series = 2 * series + (table.period < period)
        noises = (
            estimate_noise(table, self._priors, factor, series) if earlier else self._first_noises
        )

        # Dispersion grows with the rate. Were the raw rate used, an unlucky post would seem surer
        # than a lucky one, so it is shrunk toward the level.
        unit = np.array([noise.unit for noise in noises])[table.channel]
        at_level = dispersion(table, noises, now * factor)
        prior_reward = np.maximum(unit, at_level) / self._usual_variance
        reward, exposure = (
            np.bincount(series, x)[series] for x in (table.reward, table.exposure * factor)
        )
        rate = (reward + prior_reward) / (exposure + prior_reward / now) * factor
        events_per_reward = 1 / dispersion(table, noises, rate)
        if self.changes or self._drift.any():
            events_per_reward *= self._kept(events_per_reward * rate * table.exposure, earlier)
        return self._solve(coefficients, events_per_reward, noises, earlier)

    def find_change(self, posterior: Posterior) -> Change:
        table, levels = self._table, self.levels
        level = np.exp(levels.design @ posterior.coefficients)
        fitted = posterior.events_per_reward * self._exposure * level * posterior.ratio[table.item]
        moved = levels.design[:, levels.steps] @ posterior.coefficients[levels.steps]
        events = posterior.events_per_reward * table.reward
        return find_change(table, levels, events, fitted, moved, self._half_life)

    def _kept(self, events: Floats, earlier: Posterior | None) -> Floats:
        """The share of each group's events that still speaks of its item today.

        Old results tell what the item was. However many there are, they are worth no more events
        than the inverse of the variance that it has drifted by since.
        """
        table = self._table
        place = table.item * (table.period.max() + 1) + table.period
        variance = (
            min(earlier.item_variance, self._usual_variance) if earlier else self._usual_variance
        )
        drift = variance * self._drift
        kept: Floats = 1 / (1 + drift * np.bincount(place, events)[place])
        for period in sorted(self.changes):
            before = table.period < period
            known = table.by_item(events * kept * before)[table.item]
            kept /= 1 + CHANGE_VARIANCE * table.scale**2 * known * before
        return kept

    def _solve(
        self,
        coefficients: Floats,
        events_per_reward: Floats,
        noises: list[Noise],
        earlier: Posterior | None,
    ) -> Posterior:
        """Bounded Newton steps on the levels' coefficients."""
        table, design, weight = self._table, self.levels.design, self._weight
        precision, own_weight = 1 / self.levels.variance, weight[table.item]
        exposure, by_group = events_per_reward * self._exposure, events_per_reward * table.reward
        events, observed = table.by_item(by_group), (by_group * own_weight) @ design
        variance = earlier.item_variance if earlier else self._usual_variance
        mean_events = exposure * np.exp(design @ coefficients)
        expected = table.by_item(mean_events)
        sensitivity = np.zeros((len(coefficients), table.items))
        for done in range(MAX_STEPS):
            shape, scale = 1 / variance + events, 1 / variance / self._prior + expected
            if len(mean_events):
                slopes = design * mean_events[:, None]
                sensitivity[:, self._tried] = np.add.reduceat(slopes, self._starts).T
            sensitivity /= scale
            fitted = mean_events * (shape / scale * weight)[table.item]
            curvature = design.T * fitted @ design - sensitivity * (weight * shape) @ sensitivity.T
            curvature.flat[:: len(precision) + 1] += precision
            covariance: Floats = (
                1 / curvature if len(precision) == 1 else np.linalg.inv(curvature).astype(float)
            )
            step = covariance @ (
                observed - fitted @ design + precision * (self.levels.mean - coefficients)
            )
            stride = max(map(abs, step.tolist()))
            coefficients = coefficients + step / max(1, stride)
            mean_events = exposure * np.exp(design @ coefficients)
            expected = table.by_item(mean_events)
            if (done or earlier) and stride < SETTLED:
                break
            if not done or (stride > ROUGH and done < MAX_STEPS // 3):
                variance = self._item_variance(events, expected * self._prior)
        shape = 1 / variance + events
        ratio = shape / (1 / variance / self._prior + expected)
        return Posterior(
            ratio,
            shape,
            events,
            expected,
            coefficients,
            covariance,
            sensitivity,
            variance,
            noises,
            events_per_reward,
        )

    def _item_variance(self, events: Floats, expected: Floats) -> float:
        """Between items, by the method of moments: squared residuals, less what chance explains."""
        usual, scale = self._usual_variance, self._table.scale**2
        total = 1 + usual * expected
        weight = self._weight / (total * total)
        # Fitting the level has already taken a share of each residual away.
        leverage = self._weight * expected / total
        free = weight - weight * leverage / (leverage.sum() or 1)
        residual = events - expected
        excess = weight.dot(residual * residual) - free.dot(events)
        precision = VARIANCE_PRIOR_ITEMS / usual**2
        estimate = (excess + precision * usual) / (free.dot(expected * expected) + precision)
        return min(MOST_VARIANCE * scale, max(LEAST_VARIANCE * scale, float(estimate)))


def _numbered(codes: Indices) -> Indices:
    """Sorted codes, renumbered from 0 without gaps."""
    numbers = np.zeros(len(codes), dtype=np.intp)
    numbers[1:] = (codes[1:] != codes[:-1]).cumsum()
    return numbers


def _mixture(steady: Posterior, changed: Posterior, probability: float) -> Posterior:
    """Moment matching: for each item, one Gamma with about the mixture's mean and variance."""
    base = changed if probability > 0.5 else steady
    apart = np.log(changed.ratio * changed.level() / (steady.ratio * steady.level()))
    # Only what differs from the leader's own move bears on the choice.
    relative = apart - apart[steady.ratio.argmax()]
    variance = (1 - probability) / steady.shape + probability / changed.shape
    variance += probability * (1 - probability) * relative**2
    ratio = steady.ratio * steady.level() * np.exp(probability * apart) / base.level()
    return base._replace(ratio=ratio, shape=1 / variance)
