"""A channel holds results that are on one scale: one measure on one platform.

Within it, a group is what one item earned in one period, from posts of like size and age.
"""

import math
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from semantic_loop.policies.adaptive.constants import (
    EVENT_SD,
    LEAST_MATURITY,
)
from semantic_loop.policies.adaptive.outliers import Outlier
from semantic_loop.policies.adaptive.rows import (
    REWARD,
    VARIANCE,
)

Measure: TypeAlias = Literal["rate", "count", "score", "early"]
GroupKey: TypeAlias = tuple[int, tuple[int, int], int, int]
"""The item, the period, and the classes of size and of age."""


@dataclass
class Channel:
    measure: Measure
    platform: str
    groups: dict[GroupKey, tuple[float, ...]]
    outliers: list[Outlier]
    maturity: dict[GroupKey, tuple[float, float]] = field(default_factory=dict)
    """Where not all is in: the share that is, and the standard deviation of its log."""
    sum_only: set[GroupKey] = field(default_factory=set)
    """The groups whose counts came apart from their exposures, so that only the sum is known."""
    loss: float = 0
    """The sum of negative rewards, as a positive number."""
    informative: float = 1
    """The share of its level that results make, and not a stand-in for silence."""
    outcomes: float = 0
    stands_in: bool = False
    """Whether shares' sizes stand in for their views."""
    overcounted: bool = False
    """Whether shares have about twice as many views as people, or more."""
    unmeasured: float = 0
    """The views that were left out, since they came before any act was reported."""

    @property
    def name(self) -> str:
        return f"{self.measure}|{self.platform}"

    @property
    def acts(self) -> float:
        """How many independent acts its reward is worth."""
        variance = self.total(VARIANCE)
        return self.total(REWARD) ** 2 / variance if variance > 0 else 0

    @property
    def is_blank(self) -> bool:
        return self.measure == "count" and not (self.loss or self.total(REWARD))

    def total(self, column: int) -> float:
        return sum([sums[column] for sums in self.groups.values()])

    def set_maturity(self, key: GroupKey, share: float) -> None:
        if share < 1 - LEAST_MATURITY:
            share = max(LEAST_MATURITY, share)
            self.maturity[key] = share, EVENT_SD * math.log(share)
