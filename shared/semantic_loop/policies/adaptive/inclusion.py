"""Inclusion probabilities: the chance that an item of a large pool was shortlisted at all.

A shortlist holds some items on merit, always. The rest are a run of items in the order of their
hashes, from a random start. The share of all hashes that the run spans estimates the chance of
being in it. As in a bottom-k sketch, the reciprocal of that estimate is unbiased.
"""

import heapq
from collections.abc import Sequence
from hashlib import md5
from typing import NamedTuple

from semantic_loop.core.rules.cells import lower_bound
from semantic_loop.models.items import Candidate
from semantic_loop.models.picks import Pool
from semantic_loop.policies.adaptive.constants import LEADERS, NEAREST, SAMPLE, UNTRIED


class Inclusion(NamedTuple):
    listed: float
    """The chance of being in the shortlist, which the policy chooses from."""
    sampled: float
    """And of being in the part of it that the holdout draws from."""


def inclusion_chances(pool: Pool) -> dict[str, Inclusion]:
    """By id. Empty for a pool that came whole."""
    if pool.whole:
        return {}
    tried = [c for c in pool.candidates if c.aggregate.attempts]
    untried = [c for c in pool.candidates if not c.aggregate.attempts]
    certain = [
        *heapq.nlargest(LEADERS, tried, key=lambda c: lower_bound(c.evidence)),
        *heapq.nlargest(UNTRIED, untried, key=lambda c: c.prior),
    ]
    near = (c for c in pool.candidates if pool.matched_by and c.sampled and c.similarity)
    nearest = heapq.nlargest(NEAREST, near, key=lambda c: c.similarity)
    of_all = _span(pool.candidates, UNTRIED if pool.matched_by else SAMPLE, pool.sample_from)
    chances = dict.fromkeys((c.item.id for c in untried), Inclusion(of_all, of_all))
    of_tried = 1 if len(tried) <= LEADERS else _span(tried, LEADERS, pool.sample_from)
    chances |= dict.fromkeys((c.item.id for c in tried), Inclusion(max(of_all, of_tried), of_all))
    chances |= dict.fromkeys((c.item.id for c in certain), Inclusion(1, of_all))
    return chances | dict.fromkeys((c.item.id for c in nearest), Inclusion(1, 1))


def _span(candidates: Sequence[Candidate], run: int, start: float) -> float:
    lots = (md5(c.item.id.encode(), usedforsecurity=False).hexdigest()[:8] for c in candidates)
    distances = sorted((int(lot, 16) / 16**8 - start) % 1 for lot in lots)
    return min(1.0, distances[run - 1] * run / (run - 1)) if len(distances) >= run else 1.0
