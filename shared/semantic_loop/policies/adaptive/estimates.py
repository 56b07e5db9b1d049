"""From a posterior to what people ask: how good, how sure, and which is best."""

import math
from collections.abc import Sequence
from datetime import datetime
from statistics import NormalDist

import numpy as np

from semantic_loop.models.config import LoopConfig
from semantic_loop.models.estimates import ItemEstimate
from semantic_loop.models.items import Candidate
from semantic_loop.models.lives import FOR_GOOD
from semantic_loop.policies.adaptive.arrays import Flags, Floats, Indices
from semantic_loop.policies.adaptive.constants import (
    INTERVAL,
    LOSER,
    LOSER_ATTEMPTS,
    WINNER,
    WINNER_ODDS,
)
from semantic_loop.policies.adaptive.evidence import exposures_of, totals_of
from semantic_loop.policies.adaptive.guardrails import breaches, open_places
from semantic_loop.policies.adaptive.posterior import Posterior, infer
from semantic_loop.policies.adaptive.priors import Priors
from semantic_loop.policies.adaptive.table import Table, tabulate

Z90 = NormalDist().inv_cdf((1 + INTERVAL) / 2)

_LOSER_Z = NormalDist().inv_cdf(LOSER)
_Z = np.linspace(-8, 8, 801)
_LOG_CDF = np.log([math.erfc(-z / math.sqrt(2)) / 2 for z in _Z])
_COARSE_GRID, _FINE_GRID = np.linspace(0, 1, 128), np.linspace(-5, 5, 41)
_CONTENDERS = 8  # Each gets a fine grid of its own, as its posterior may be far the narrowest.
_CHUNK = 4096


def estimate_items(
    pool: Sequence[Candidate], priors: Priors, config: LoopConfig, now: datetime
) -> dict[str, ItemEstimate]:
    """For each active item. Archived ones still tell the level and the noise."""
    active = [at for at, candidate in enumerate(pool) if candidate.item.archived_at is None]
    if not active:
        return {}
    table = tabulate([c.evidence for c in pool], config, now, priors.curves)
    posterior = infer(
        table,
        np.array([c.prior for c in pool], dtype=float),
        priors,
        config.learning.half_life_days,
        steady_for=1,
    )
    breached = breaches([pool[at] for at in active], config, now)
    running = [active[at] for at in open_places(len(active), breached)]
    # Those that are gone for good leave the race, once a tried item is left to run it.
    gone = {at for at in active if pool[at].item.absence(now) in FOR_GOOD}
    left = [at for at in running if at not in gone]
    sidelined = gone if any(pool[at].aggregate.attempts for at in left) else set()
    running = left if sidelined else running
    log_ratio = np.log(posterior.ratio)
    leader = running[int(log_ratio[running].argmax())]

    # Between items, an error in a level matters only as far as their sensitivities to it differ.
    sd = np.sqrt(posterior.log_variance(posterior.sensitivity - posterior.sensitivity[:, [leader]]))
    p_best = np.zeros(len(pool))
    # A Gamma variable's cube root is nearly normal (Wilson and Hilferty, 1931). Its logarithm
    # would overrate long shots.
    root = np.cbrt(posterior.ratio)
    centre = root * (1 - 1 / (9 * posterior.shape))
    p_best[running] = chances_of_best(centre[running], (root * sd / 3)[running])

    attempts = table.by_item(table.outcomes)
    gap, gap_variance = log_ratio[leader] - log_ratio, sd**2 + sd[leader] ** 2
    rivals = [at for at in running if at != leader and attempts[at]]
    winner = np.zeros(len(pool), dtype=bool)
    winner[leader] = (
        p_best[leader] >= WINNER
        and attempts[leader] > 1
        and len(running) > 1
        and differs(gap[rivals], gap_variance[rivals], 2 * posterior.item_variance).all()
    )
    loser = (gap > _LOSER_Z * np.sqrt(gap_variance)) & (attempts >= LOSER_ATTEMPTS)
    channel = _own_channels(table)
    rate, low, high = _rates(table, posterior, channel, config).tolist()
    is_counted = table.by_item(table.exposure) > 0
    pooled = posterior.ratio * posterior.level() * bool(table.item.size)
    found = {}
    for place, at in enumerate(active):
        own = table.channels[channel[at]]
        found[pool[at].item.id] = ItemEstimate(
            candidate=pool[at],
            measure="count" if own.measure == "early" else own.measure,
            platform=own.platform,
            exposures=exposures_of(pool[at].evidence) if is_counted[at] else 0,
            rate=rate[at],
            low=low[at],
            high=high[at],
            p_best=float(p_best[at]),
            log_ratio=float(log_ratio[at] / table.scale),
            winner=bool(winner[at]),
            loser=bool(loser[at]) and at not in gone,
            pooled_rate=table.shown(float(pooled[at])),
            counts=totals_of(pool[at].evidence),
            guardrail=str(breached[place]) if place in breached else None,
            absence=pool[at].item.absence(now),
            sidelined=at in sidelined,
            reward_per_unit=table.share[channel[at]],
        )
    return found


def _own_channels(table: Table) -> Indices:
    """For each item, the pool's busiest channel on which it has results; else the busiest."""
    channel = np.zeros(table.items, dtype=np.intp)
    tried, first = np.unique(table.item, return_index=True)
    channel[tried] = table.channel[first]
    return channel


def _rates(table: Table, posterior: Posterior, channel: Indices, config: LoopConfig) -> Floats:
    """Each item's rate on its channel, and the two ends of its interval."""
    if not table.item.size:  # With no result at all, even the scale is unknown.
        return np.outer([0.0, 0.0, 1.0], np.ones(table.items))
    sd = np.sqrt(posterior.log_variance(posterior.rate_loading(channel)))
    quantiles = np.array([np.ones(len(sd)), _gamma_quantile(sd, -Z90), _gamma_quantile(sd, Z90)])
    rates = posterior.ratio * np.exp(posterior.coefficients[channel]) * quantiles
    offset, share = np.array([table.offset, table.share])[:, channel]
    shares = ("score", "rate") if isinstance(config.objective, str) else ("score",)
    ceiling = np.array([1 if each.measure in shares else np.inf for each in table.channels])
    found: Floats = np.minimum((rates - offset) / share, ceiling[channel])
    return found


def differs(gap: Floats, variance: Floats, prior_variance: float) -> Flags:
    """Whether a gap rules out that two items are the same, however often that is asked.

    It is the Bayes factor of a normal prior against no gap at all, by the Savage–Dickey ratio.
    """
    log_odds = (gap**2 / variance + np.log(variance / prior_variance)) / 2
    return log_odds > math.log(WINNER_ODDS)


def own_log_rates(pool: Sequence[Candidate], config: LoopConfig) -> dict[str, tuple[float, float]]:
    """Each tried item's log ratio to its pool's level, and the sampling variance of that.

    Neither the text model nor drift has a part in it, so it can test claims about wording.
    """
    table = tabulate([c.evidence for c in pool], config, max(c.last_heard for c in pool), {})
    posterior, scale = infer(table, np.zeros(len(pool)), Priors()), table.scale
    # A continuity correction of half an act, which under overdispersion is far less than an event.
    unit = np.array([noise.unit for noise in posterior.noises])[table.channel]
    per_act = posterior.events_per_reward * unit
    mean_per_act = table.by_item(per_act * table.weight) / (table.by_item(table.weight) + 1e-9)
    half = mean_per_act.clip(0.1, 1) / 2
    events, expected = posterior.events.tolist(), posterior.expected.tolist()
    return {
        c.item.id: (math.log((y + h) / (e + h)) / scale, 1 / (e + 0.5) / scale**2)
        for c, y, e, h in zip(pool, events, expected, half.tolist(), strict=True)
        if e > 0
    }


def chances_of_best(mean: Floats, sd: Floats) -> Floats:
    """The chance that each of these independent normal variables is the largest.

    The maximum's distribution is the product of all of theirs. On a fine grid, each step of it
    is shared out by how much of the step's logarithm each variable brings.
    """
    start, end = (mean - 5 * sd).max(), (mean + 6 * sd).max()
    near = np.argsort(-mean)[:_CONTENDERS]
    fine = mean[near, None] + sd[near, None] * _FINE_GRID
    grid = np.sort(np.concatenate([start + (end - start) * _COARSE_GRID, fine[fine > start]]))

    def log_cdf(at: int) -> Floats:
        part = slice(at, at + _CHUNK)
        logs: Floats = np.interp((grid - mean[part, None]) / sd[part, None], _Z, _LOG_CDF)
        return logs

    chunks = range(0, len(mean), _CHUNK)
    joint = np.sum([log_cdf(at).sum(axis=0) for at in chunks], axis=0)
    share = np.diff(np.exp(joint)) / np.maximum(np.diff(joint), 1e-300)
    chances: Floats = np.concatenate([np.diff(log_cdf(at)) @ share for at in chunks])
    return chances / float(chances.sum())


def _gamma_quantile(sd: Floats, z: float) -> Floats:
    """Of a Gamma variable with mean 1, by the Wilson–Hilferty approximation."""
    third = np.minimum(sd, 2) / 3
    return np.maximum(1 - third**2 + z * third, 0) ** 3
