"""The format of evidence: what a store must know to add it up. SQL has the same rules.

An item's evidence is the cell-wise sum of its counted outcomes'. Whatever must be told apart
later is in a cell's key, and its value is nine plain sums. So the order of arrival cannot matter,
and an undo is exact.

Time is cut into periods of 45 minutes, so that 32 make a day. Two neighbours merge once they are
as old as they are long together. An item then has about 20 periods after a year, and 25 after ten.
"""

import math
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from operator import add
from typing import Literal, NamedTuple, TypeAlias, cast

from semantic_loop.models.items import Evidence

FORMAT = "2:"
"""How a basis begins. Raise it when the cells change, and `learn` restates every outcome."""
OPEN_BASIS = FORMAT + "open"
"""Open picks have earned nothing, under any objective."""
DAY = 86_400
PERIOD = DAY // 32

Kind: TypeAlias = Literal[
    "rate",  # Counts, with the exposures that earned them.
    "views",  # Exposures alone.
    "acts",  # Counts alone, for a pick.
    "loose",  # Counts alone, for an item.
    "count",  # A post's totals, with no exposures.
    "early",  # The same, from pushed events, while its real totals are awaited.
    "score",  # A rating.
    "pick",  # A pick that was heard of on a platform. It counts once, however many outcomes say so.
    "silent",  # A pick whose reward window closed with no word.
    "open",  # A pick whose window is still open. A store adds these as it reads an item.
    "totals",  # Not `Sums`: a count of outcomes, and then the plain sums of the metrics named.
    "guarded",  # A metric that has a guardrail.
    "impossible",  # An outcome that cannot be true.
]
REWARDED = {"rate", "views", "acts", "loose", "count", "score", "silent"}
BOOKKEEPING = {"totals", "guarded", "impossible"}
"""The kinds that are kept for reports and guardrails. No rate is estimated from them."""


class Cell(NamedTuple):
    """What the outcomes that are summed together have in common."""

    basis: str
    kind: Kind
    arm: str = ""
    merges: int = 0
    start: int = 0
    """It covers 2 ** `merges` periods from this one. The kinds that have no time start at 0."""
    size: int = 0
    magnitude: int = 0
    age: int = 0
    """These three are classes of exposure, of reward, and of a reading's age."""
    name: str = ""
    """The platform; or the metrics, for the last three kinds."""

    @property
    def key(self) -> str:
        return "|".join(map(str, self))


class Sums(NamedTuple):
    """A cell's value. All but the first are multiplied by each outcome's sample weight."""

    outcomes: float
    weight: float
    exposure: float = 0
    reward: float = 0
    squares: float = 0
    """Of reward² / exposure, which shows how much results scatter."""
    variance: float = 0
    """What chance alone would give the reward, were every act an independent event."""
    squared_exposure: float = 0
    dated: float = 0
    """Of exposure × the day on which it happened, counted from 1970."""
    delayed: float = 0
    """Of exposure × age in days, for a reading. For an event, of |reward| × its delay."""


def period_at(moment: datetime) -> int:
    return int(moment.timestamp() // PERIOD)


def period_of(merges: int, start: int, now: int) -> tuple[int, int]:
    """The `merges` and `start` of the period that a cell has become part of by `now`."""
    if start and (age := now - start) > 2:
        due = age.bit_length() - 1
        merges = max(merges, due - ((now >> due) - (start >> due) < 2))
    return merges, start >> merges << merges


@lru_cache(maxsize=16_384)
def cell_of(key: str) -> Cell:
    """A cell of the first format has fewer parts, and its `start` is its era."""
    if key.startswith("1:"):
        basis, kind, arm, size, era, name = key.split("|", maxsplit=5)
        return Cell(basis, cast(Kind, kind), arm, 0, int(era), int(size), name=name)
    basis, kind, arm, *classes, name = key.split("|", maxsplit=8)
    return Cell._make((basis, kind, arm, *map(int, classes), name))


@lru_cache(maxsize=16_384)
def merged_key(key: str, now: int) -> str:
    if not key.startswith(FORMAT):
        return key
    cell = cell_of(key)
    merges, start = period_of(cell.merges, cell.start, now)
    return key if merges == cell.merges else cell._replace(merges=merges, start=start).key


def add_evidence(total: Evidence, added: Iterable[Evidence], now: int) -> Evidence:
    """The cell-wise sum, with what is added filed under the periods as they stand at `now`."""
    total = dict(total)
    for evidence in added:
        for given, sums in evidence.items():
            key = merged_key(given, now)
            total[key] = tuple(map(add, total[key], sums)) if key in total else sums
    return total


def counts_once(key: str) -> bool:
    """Whether a pick adds this cell only once, however many of its outcomes bring it."""
    return key.startswith(FORMAT) and cell_of(key).kind == "pick"


def lower_bound(evidence: Evidence) -> float:
    """A rough rate that the item has very likely earned. Large pools are shortlisted by it."""
    cells = [sums for key, sums in evidence.items() if cell_of(key).kind in REWARDED]
    outcomes, weight, exposure, reward, _, variance, *_ = map(
        sum, zip(*cells, (0,) * 9, strict=True)
    )
    if abs(reward) < 1e-9:
        return 0.0
    rate = reward / max(exposure, weight, 1)
    error = math.sqrt(max(0, variance) / reward**2 + 0.25 / max(1, outcomes))
    return float(rate - abs(rate) * error / (1 + error))
