"""Shares' views beside their people: those that were counted again, and those that never came."""

import math
from collections import defaultdict
from collections.abc import Iterable

from semantic_loop.policies.adaptive.evidence import OF_COUNTED_SPLIT, OF_SPLIT
from semantic_loop.policies.adaptive.rows import DATED, EXPOSURE, Kinds, Row

_REPEATED = 1.5  # Views for each person.
_DUE = 0.5  # The days by which a wave has been delivered.
_LEAST_LOSS = 0.03
_BEYOND_CHANCE = 4  # Standard errors.


def repeated(kinds: Kinds) -> bool:
    """Whether counts that add up have outgrown their shares' people, as running totals do."""
    people = _by_period(row for row in kinds["pick"] if row[2].size == OF_COUNTED_SPLIT)
    views = _by_period(row for row in kinds["rate"] if not (row[2].age or row[2].size))
    return any(views[key] > _REPEATED * count for key, count in people.items())


def lacking(kinds: Kinds, today: float) -> list[int]:
    """The places of the items whose shares lack more views than the others' bounces explain."""
    views = _by_period(kinds["rate"] + kinds["views"])
    reached = _by_period(
        row
        for row in kinds["pick"]
        if row[2].size == OF_SPLIT and today - row[3][DATED] / row[3][EXPOSURE] > _DUE
    )
    people, missing = defaultdict[int, float](float), defaultdict[int, float](float)
    for key, count in reached.items():
        if views[key] >= count / 2:  # With fewer, the share's size stands for them.
            people[key[0]] += count
            missing[key[0]] += max(0, count - views[key])
    everyone, all_missing, found = sum(people.values()), sum(missing.values()), []
    for item, own in people.items() if len(people) > 1 else ():
        others, usual = everyone - own, all_missing / everyone
        excess = missing[item] / own - (all_missing - missing[item]) / others
        error = math.sqrt(usual * (1 - usual) * (1 / own + 1 / others))
        if excess > max(_LEAST_LOSS, _BEYOND_CHANCE * error):
            found.append(item)
    return found


def _by_period(rows: Iterable[Row]) -> dict[tuple[int, tuple[int, int]], float]:
    exposures = defaultdict[tuple[int, tuple[int, int]], float](float)
    for item, period, _, sums in rows:
        exposures[item, period] += sums[EXPOSURE]
    return exposures
