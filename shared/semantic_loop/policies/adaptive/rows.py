"""A pool's cells, sorted by platform and kind."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from operator import mul
from typing import TypeAlias

from semantic_loop.core.rules.cells import (
    BOOKKEEPING,
    DAY,
    OPEN_BASIS,
    PERIOD,
    Cell,
    Kind,
    cell_of,
    period_at,
    period_of,
)
from semantic_loop.core.rules.engagement import INTERACTION_SHARE
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.items import Evidence
from semantic_loop.policies.adaptive.basis import cell_basis, first_format_basis
from semantic_loop.policies.adaptive.constants import MAX_PLATFORMS
from semantic_loop.policies.adaptive.evidence import OTHER_PLATFORMS

_ERA = 20  # In the first format, the half-lives after which its dated sums began afresh.
_NOTHING = 1e-9

Row: TypeAlias = tuple[int, tuple[int, int], Cell, tuple[float, ...]]
"""An item's place in the pool, the cell's period as it stands now, the cell, and its `Sums`."""
Kinds: TypeAlias = defaultdict[Kind, list[Row]]

OUTCOMES, WEIGHT, EXPOSURE, REWARD, SQUARES, VARIANCE, SQUARED_EXPOSURE, DATED, DELAYED = range(9)


def read_rows(evidence: Sequence[Evidence], config: LoopConfig, now: datetime) -> dict[str, Kinds]:
    """By platform. Silent picks, open ones and those heard anywhere are under the empty name."""
    bases, today = (cell_basis(config), OPEN_BASIS), period_at(now)
    found = defaultdict[str, Kinds](lambda: defaultdict(list))
    for item, own in enumerate(evidence):
        for key, sums in own.items():
            cell, period = _placed(key, today)
            if cell.basis not in bases:
                if cell.basis != first_format_basis(config) or sums[EXPOSURE] < _NOTHING:
                    continue
                cell, sums = _from_first_format(cell, sums, config)
                period = period_of(0, cell.start, today)
            if period and sums[WEIGHT] > _NOTHING:
                found[cell.name][cell.kind].append((item, period, cell, sums))
    return _with_rare_platforms_merged(found) if len(found) > MAX_PLATFORMS else found


def total(rows: Iterable[Row], column: int) -> float:
    return sum([row[3][column] for row in rows])


def absolute_reward(rows: Iterable[Row]) -> float:
    return sum([abs(row[3][REWARD]) for row in rows])


@lru_cache(maxsize=16_384)
def _placed(key: str, today: int) -> tuple[Cell, tuple[int, int] | None]:
    """The cell and, if it holds results, its period."""
    cell = cell_of(key)
    return cell, None if cell.kind in BOOKKEEPING else period_of(cell.merges, cell.start, today)


def _from_first_format(
    cell: Cell, sums: tuple[float, ...], config: LoopConfig
) -> tuple[Cell, tuple[float, ...]]:
    """Release 0.1's evidence serves until `learn` has restated it. Each cell gets its mean time."""
    half_lives = cell.start * _ERA + math.log2(max(1, sums[DATED] / sums[EXPOSURE]))
    day = half_lives * config.learning.half_life_days
    kind = cell.kind
    if kind in ("count", "early") and config.objective == "engagement":
        share = INTERACTION_SHARE
        sums = tuple(map(mul, sums, (1, 1, 1, share, share**2, share**2, 1, 1, 1)))
    if kind == "count":
        kind = "loose"
    elif kind == "rate" and sums[EXPOSURE] == sums[WEIGHT]:
        kind = "views"
    name = "" if kind == "silent" else cell.name
    cell = cell._replace(kind=kind, start=int(day * DAY / PERIOD), name=name)
    return cell, (*sums[:DATED], sums[EXPOSURE] * day, 0)


def _with_rare_platforms_merged(found: dict[str, Kinds]) -> dict[str, Kinds]:
    def outcomes(name: str) -> float:
        return sum(total(rows, OUTCOMES) for rows in found[name].values())

    named = sorted(found.keys() - {"", OTHER_PLATFORMS}, key=lambda name: (-outcomes(name), name))
    for name in named[MAX_PLATFORMS:]:
        for kind, rows in found.pop(name).items():
            found[OTHER_PLATFORMS][kind] += rows
    return found
