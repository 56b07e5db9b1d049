"""What a policy believes of its items, and of what it has earned."""

from dataclasses import dataclass
from typing import Literal

from semantic_loop.models.base import Model
from semantic_loop.models.items import Candidate
from semantic_loop.models.lives import Absence


@dataclass(frozen=True)
class ItemEstimate:
    candidate: Candidate
    measure: Literal["rate", "count", "score"]
    platform: str
    """What `rate` is measured on: the pool's busiest channel of those that the item is on."""
    exposures: float
    rate: float
    low: float
    high: float
    p_best: float
    log_ratio: float
    """To the pool's level: the head start of a child bred from this item."""
    winner: bool
    loser: bool
    """It was tried several times, and is all but surely worse than the leader."""
    pooled_rate: float
    """Its rate on the pool's busiest channel, by which items of any platform can be ranked."""
    counts: dict[str, float]
    guardrail: str | None
    """The limit that it is likely past, in words."""
    absence: Absence | None = None
    sidelined: bool = False
    """It is spent or has ended, and `p_best` and the winner are among the items that are left."""
    reward_per_unit: float = 1
    """The reward that a `rate` of 1 stands for. Engagement per post is shown as interactions."""


class Lift(Model):
    """What the policy earned over the holdout, as a share: 0.2 is 20% more."""

    estimate: float
    low: float
    high: float
    """The ends of a 90% interval."""
    policy_attempts: int
    holdout_attempts: int
