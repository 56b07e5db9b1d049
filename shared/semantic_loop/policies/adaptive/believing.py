"""From a pool's evidence to the belief that a choice is made on."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from semantic_loop.core.rules.cells import lower_bound
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.items import Candidate
from semantic_loop.models.picks import Pool
from semantic_loop.policies.adaptive.arrays import Floats
from semantic_loop.policies.adaptive.beliefs import Belief, ItemBelief, sums_of
from semantic_loop.policies.adaptive.constants import (
    FIRST_EVENTS,
    LEADERS,
    LIFETIME,
    LONG_HISTORY,
    MATURING_LIFETIME,
)
from semantic_loop.policies.adaptive.noise import dispersion
from semantic_loop.policies.adaptive.posterior import Posterior, infer
from semantic_loop.policies.adaptive.priors import Priors, priors_in
from semantic_loop.policies.adaptive.table import Table, tabulate

_UNLEARNED = Priors()


def believe(
    config: LoopConfig,
    pool: Pool,
    candidates: Sequence[Candidate],
    prior_log_means: list[float],
    open_to: list[int],
    now: datetime,
) -> Belief:
    """About `candidates`, of which those at the places `open_to` may be chosen."""
    offered, candidates = len(candidates), (*candidates, *pool.absent)
    prior_log_means = prior_log_means + [c.prior for c in pool.absent]
    priors = Priors.from_stored(priors_in(pool.learned) or _UNLEARNED)
    table = tabulate([c.evidence for c in candidates], config, now, priors.curves)
    half_life = config.learning.half_life_days
    sample_weight = None if pool.whole else _sample_weights(pool, candidates)
    posterior = infer(table, np.array(prior_log_means), priors, half_life, sample_weight)

    ratios: list[float] = posterior.ratio.tolist()
    *_, second, leader = sorted(open_to if open_to[1:] else open_to * 2, key=ratios.__getitem__)
    loading = posterior.rate_loading()
    covariances = posterior.covariance @ loading
    shared = (covariances[:, leader] @ loading).tolist()
    shared[leader] = shared[second]
    level, is_tried = posterior.level(), table.item.size > 0
    is_long = table.period.any() or table.outcomes.sum() >= LONG_HISTORY
    is_maturing = table.maturity_sd.any()
    immature = (
        table.by_item(table.weight * (1 - table.maturity)) if is_maturing else [0] * table.items
    )
    columns = zip(
        ratios,
        posterior.shape.tolist(),
        (covariances * loading).sum(axis=0).tolist(),
        shared,
        [table.shown(ratio * level) if is_tried else None for ratio in ratios],
        map(float, immature),
        _checkpoint_terms(table, posterior, candidates)
        if is_long
        else [(0, 0, 0, 0)] * table.items,
        strict=True,
    )
    items = [ItemBelief._make((*row, *marks)) for *row, marks in columns][:offered]
    if not is_tried:
        return Belief(items, 0, FIRST_EVENTS)
    levels, noise = np.exp(posterior.coefficients[table.channel]), posterior.noises[0]
    dispersions = dispersion(table, posterior.noises, levels * posterior.ratio[table.item])
    return Belief(
        items,
        picks=float(table.weight * table.maturity @ 0.5 ** (table.age / half_life)),
        events_per_try=float(levels * table.exposure @ (1 / dispersions) / table.weight.sum()),
        saturation=level * noise.inverse_ceiling if noise.is_scored else 0,
        lifetime=(MATURING_LIFETIME if is_maturing else LIFETIME) if is_long else 0,
        reward_per_unit=table.share[0],
    )


def _checkpoint_terms(
    table: Table, posterior: Posterior, candidates: Sequence[Candidate]
) -> list[tuple[float, float, float, float]]:
    """What a checkpoint needs in order to tell how much each item's later results would teach."""
    levels = np.exp(posterior.coefficients[table.channel]) * posterior.ratio[table.item]
    exposure = np.maximum(table.by_item(table.exposure), 1e-9)
    dispersions = dispersion(table, posterior.noises, levels)
    events_per_reward = table.by_item(table.exposure / dispersions) / exposure
    rate = (
        table.by_item(table.exposure * (levels - np.array(table.offset)[table.channel])) / exposure
    )
    rows = zip(events_per_reward.tolist(), rate.tolist(), map(sums_of, candidates), strict=True)
    return [(events, recent, *sums) for events, recent, sums in rows]


def _sample_weights(pool: Pool, candidates: Sequence[Candidate]) -> Floats:
    """A shortlist's leaders count toward the level only as often as a fair sample would hold them.

    The larger the share of all tried items that the leaders are, the more the two overlap.
    """
    tried = sorted(
        (c for c in pool.candidates if c.aggregate.attempts), key=lambda c: -lower_bound(c.evidence)
    )
    leaders = {c.item.id for c in tried[:LEADERS]}
    overlap = min(1.0, max(0.05, 2 - len(tried) / LEADERS))
    return np.array([overlap if c.item.id in leaders else 1.0 for c in candidates])
