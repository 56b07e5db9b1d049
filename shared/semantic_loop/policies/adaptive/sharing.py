"""Sharing a wave of people: batched Thompson sampling, sharpened as the end comes near.

Each item's share is a power of its chance of being best. At the power 1, that is the probability
matching of Thompson (1933).
"""

import math
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from semantic_loop.models.config import LoopConfig
from semantic_loop.models.picks import Decision, Pool
from semantic_loop.policies.adaptive.arrays import Floats
from semantic_loop.policies.adaptive.beliefs import ItemBelief
from semantic_loop.policies.adaptive.choosing import appraise
from semantic_loop.policies.adaptive.constants import FLOOR, SHARPNESS

_GRID = np.linspace(-4, 4, 33)  # In deviations.
_WEIGHTS = np.exp(-(_GRID**2) / 2)
_PROBIT = 1.702  # A logistic curve this steep is within 0.01 of the normal distribution function.


def share(config: LoopConfig, pool: Pool, waves_left: float | None, now: datetime) -> Decision:
    found = appraise(config, pool, now)
    places = sorted(found.open_to, key=lambda at: -found.belief.items[at].ratio)
    if waves_left == 0:  # Nothing that it teaches could be used.
        # An item that was sent and brought no word is no leader, if others did.
        places.sort(key=lambda at: found.candidates[at].is_unheard)
        ranks = [
            (found.candidates[at].is_unheard, round(math.log(found.belief.items[at].ratio), 9))
            for at in places
        ]
        odds = np.array([rank == ranks[0] for rank in ranks], dtype=float)
        own = shares = odds / odds.sum()
    else:
        sharpness = SHARPNESS * (1 + 1 / (waves_left or math.inf))
        items = [found.belief.items[at] for at in places]
        log_chances = _log_chances_of_best(items, pool.exploration)
        odds = np.exp(sharpness * (log_chances - log_chances.max()))
        own = odds / odds.sum()
        shares = (1 - FLOOR) * own + FLOOR / len(places)
    choices = [
        found.explainer.choice(
            at,
            [other for other in places if other != at],
            float(shares[rank]),
            None,
            by_lot=own[rank] < FLOOR / len(places),
            first=True,
        )
        for rank, at in enumerate(places)
    ]
    return Decision(choices, found.checkpoint)


def _log_chances_of_best(items: Sequence[ItemBelief], exploration: float) -> Floats:
    """By quadrature, with each log rate taken as normal, less what it shares with its rival's.

    Unlike `estimates.chances_of_best` it works in logs, which keeps the tails that a power raises.
    """
    mean = np.log([item.ratio for item in items])
    sd = exploration * np.sqrt(
        [1 / item.shape + max(0, item.level_variance - item.shared_variance) for item in items]
    )
    draws = mean[:, None] + sd[:, None] * _GRID
    beats = -np.logaddexp(0, -_PROBIT * (draws[:, :, None] - mean) / sd)
    beats[np.arange(len(items)), :, np.arange(len(items))] = 0
    found: Floats = np.logaddexp.reduce(beats.sum(axis=2) + np.log(_WEIGHTS), axis=1)
    return found
