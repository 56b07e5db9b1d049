"""What a choice needs of the posterior, as plain numbers that can be stored between selects.

A select that infers a pool with a long history stores the result as a checkpoint. Later selects
use it for as long as what has arrived since could not have moved it much.
"""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from hashlib import blake2s
from itertools import compress
from operator import itemgetter
from typing import Any, NamedTuple

from semantic_loop.core.rules.cells import BOOKKEEPING, DAY, cell_of
from semantic_loop.models.items import Candidate
from semantic_loop.policies.adaptive.constants import STALE_SHARE, STALE_SHIFT, STALE_SURPRISE
from semantic_loop.policies.adaptive.evidence import ANY_PLATFORM
from semantic_loop.policies.adaptive.rows import EXPOSURE, REWARD


class ItemBelief(NamedTuple):
    ratio: float
    shape: float
    """The ratio is Gamma with this shape, given the levels."""
    level_variance: float
    """What the levels add to the variance of its log rate."""
    shared_variance: float
    """The covariance of that with its rival's: the leader's, or for the leader the runner-up's."""
    rate: float | None
    immature: float
    """How many posts' worth of its results are still to arrive."""
    events_per_reward: float
    recent_rate: float
    exposure: float
    reward: float
    """Its sums at the time."""


class Belief(NamedTuple):
    items: list[ItemBelief]
    picks: float
    """The pool's recent picks that have results."""
    events_per_try: float
    """At a ratio of 1."""
    saturation: float = 0
    """What a ratio of 1 is as a share of the highest score. Zero for other kinds of feedback."""
    lifetime: float = 0
    """The days for which it may serve as a checkpoint. Zero if it is as quick to infer again."""
    reward_per_unit: float = 1
    """The reward that an item's `rate` of 1 stands for."""


def fingerprint(*inputs: object) -> str:
    return blake2s(repr(inputs).encode(), digest_size=12).hexdigest()


def as_checkpoint(belief: Belief, key: str, now: datetime) -> dict[str, Any]:
    """`key` is the fingerprint of all that it depends on besides the evidence."""
    return {"key": key, "day": now.timestamp() / DAY, "belief": belief}


def from_checkpoint(
    checkpoint: Mapping[str, Any] | None, key: str, pool: Sequence[Candidate], now: datetime
) -> Belief | None:
    """None if there is none, or it is out of date."""
    if not checkpoint or checkpoint["key"] != key:
        return None
    items, *rest = checkpoint["belief"]
    belief = Belief([*map(ItemBelief._make, items)], *rest)
    if abs(now.timestamp() / DAY - checkpoint["day"]) > belief.lifetime:
        return None
    return belief if all(map(_still_holds, belief.items, pool)) else None


def sums_of(candidate: Candidate) -> tuple[float, float]:
    """Its exposure and its reward, on all channels and for all time."""
    results = [*compress(candidate.evidence.values(), map(_is_result, candidate.evidence))]
    return sum(map(itemgetter(EXPOSURE), results)), sum(map(itemgetter(REWARD), results))


@lru_cache(maxsize=16_384)
def _is_result(key: str) -> bool:
    cell = cell_of(key)
    return cell.kind not in BOOKKEEPING and (cell.kind, cell.name) != ("pick", ANY_PLATFORM)


def _still_holds(item: ItemBelief, candidate: Candidate) -> bool:
    exposure, reward = sums_of(candidate)
    exposure, reward = exposure - item.exposure, reward - item.reward
    if abs(exposure) + abs(reward) < 1e-6:
        return True
    if exposure < 0 or not item.exposure:
        return False
    due = exposure * item.recent_rate * item.events_per_reward
    surprise = abs(reward * item.events_per_reward - due)
    allowed = min(STALE_SHIFT * math.sqrt(item.shape), STALE_SURPRISE * math.sqrt(abs(due) + 1))
    return abs(due) <= STALE_SHARE * item.shape and surprise <= allowed
