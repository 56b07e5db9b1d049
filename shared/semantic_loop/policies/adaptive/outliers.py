"""Winsorising: capping the results that are too far from the rest to be believed at once.

A result is looked at only if its class of size or of reward is rare on its channel, since only
then does it have a cell to itself.
"""

import math
from collections import Counter, defaultdict
from typing import NamedTuple, TypeAlias

from semantic_loop.core.rules.cells import Sums
from semantic_loop.policies.adaptive.constants import (
    CONFIRMATIONS,
    ENOUGH_ACTS,
    FIRST_RESULT_RATIO,
    LEAST_TO_JUDGE,
    LUCKY_ACTS,
    OUTLIER_RATIO,
    RARE_COUNT,
    RARE_SHARE,
    REPORTED_RATIO,
    SIZE_STEP,
)
from semantic_loop.policies.adaptive.rows import (
    EXPOSURE,
    OUTCOMES,
    REWARD,
    VARIANCE,
    WEIGHT,
    Row,
    absolute_reward,
    total,
)

_Class: TypeAlias = tuple[int, int]
"""A cell's size and magnitude."""


class Outlier(NamedTuple):
    """One result that was capped, or the mean of a few like it."""

    item: int
    platform: str
    exposure: float
    reward: float


def cap_outliers(rows: list[Row], late: list[Row]) -> list[Outlier]:
    """Change a channel's rows in place: those with exposures, and the counts that came apart.

    Returns the results that are worth a warning.
    """
    rare = _rare_classes(rows + late)
    usual = _Usual(rows, late, rare) if rare else None
    if not (usual and usual.rate):
        return []
    found = []
    for given in (rows, late):
        for place, (item, period, cell, sums) in enumerate(given):
            if (cell.size, cell.magnitude) in rare and not usual.is_confirmed(item):
                late_in = period if given is late else None
                capped, is_reported = usual.capped(item, late_in, Sums(*sums))
                given[place] = item, period, cell, capped
                if is_reported:
                    size, reward = (sums[column] / sums[WEIGHT] for column in (EXPOSURE, REWARD))
                    found.append(Outlier(item, cell.name, size, reward))
    return found


class _Usual:
    """What a channel's other results are like. `rate` is 0 if they are too few to tell."""

    def __init__(self, rows: list[Row], late: list[Row], rare: set[_Class]) -> None:
        self._rare = defaultdict[int, list[Row]](list)
        self._exposed, self._usual = (defaultdict[int, list[Row]](list) for _ in range(2))
        exposure = variance = mass = largest = 0.0
        for given in (rows, late):
            for row in given:
                item, _, cell, sums = row
                if (cell.size, cell.magnitude) in rare:
                    self._rare[item].append(row)
                    continue
                self._usual[item].append(row)
                variance, mass = variance + sums[VARIANCE], mass + abs(sums[REWARD])
                if given is rows:
                    self._exposed[item].append(row)
                    exposure, largest = exposure + sums[EXPOSURE], max(largest, cell.size)
        self._unit = variance / mass if mass else 0
        self.rate = mass / exposure if exposure and mass >= LEAST_TO_JUDGE * self._unit > 0 else 0
        self._largest = max(SIZE_STEP ** (largest + 1), ENOUGH_ACTS * self._unit / (self.rate or 1))

    def is_confirmed(self, item: int) -> bool:
        """The item has had several such results, and in their periods they are the rule."""
        periods = {row[1] for row in self._rare[item]}
        others = (row for row in self._usual[item] if row[1] in periods and row[3][REWARD])
        return total(self._rare[item], OUTCOMES) >= max(CONFIRMATIONS, total(others, OUTCOMES))

    def capped(self, item: int, late_in: tuple[int, int] | None, given: Sums) -> tuple[Sums, bool]:
        """What is believed of rare results, and whether they are worth a warning."""
        seen = total(self._exposed[item], EXPOSURE)
        own_rate = absolute_reward(self._usual[item]) / seen if seen else 0
        exposure = given.exposure
        if late_in:
            exposure = total((row for row in self._exposed[item] if row[1] == late_in), EXPOSURE)
        shrink = min(1.0, self._largest * given.weight / given.exposure) if given.exposure else 1.0
        expected = max(self.rate, own_rate) * exposure + LUCKY_ACTS * self._unit * given.weight
        surprise, reward = abs(given.reward) / expected, given.reward
        if surprise > OUTLIER_RATIO:
            reward *= (1 if seen else FIRST_RESULT_RATIO) / surprise
        elif shrink < 1 and abs(reward) * OUTLIER_RATIO < own_rate * exposure:
            reward = math.copysign(own_rate * exposure, reward)
        is_reported = surprise > REPORTED_RATIO or shrink < 1 / REPORTED_RATIO**2
        return _capped(given, reward, shrink, self._unit), is_reported


def _rare_classes(rows: list[Row]) -> set[_Class]:
    outcomes = defaultdict[_Class, float](float)
    for _, _, cell, sums in rows:
        outcomes[cell.size, cell.magnitude] += sums[OUTCOMES]
    if len(outcomes) < 2:
        return set()
    sizes, magnitudes = Counter[int](), Counter[int]()
    for (size, magnitude), count in outcomes.items():
        sizes[size] += round(count)
        magnitudes[_unsigned(magnitude)] += round(count)
    largest, highest = _largest_usual(sizes), _largest_usual(magnitudes)
    return {each for each in outcomes if each[0] > largest + 1 or _unsigned(each[1]) > highest}


def _largest_usual(outcomes: Counter[int]) -> int:
    rare, above = max(RARE_COUNT, RARE_SHARE * outcomes.total()), 0
    for step in sorted(outcomes, reverse=True):
        above += outcomes[step]
        if above > rare:
            return step
    return max(outcomes, default=0)


def _capped(given: Sums, reward: float, shrink: float, unit: float) -> Sums:
    """The same results, had they earned `reward` and been `shrink` times as large."""
    if reward != given.reward:
        squares = reward**2 / (given.exposure or given.weight)
        delayed = given.delayed if given.exposure else given.delayed * reward / given.reward
        given = given._replace(
            reward=reward, squares=squares, variance=unit * abs(reward), delayed=delayed
        )
    shrunk = Sums(given.outcomes, given.weight, *(term * shrink for term in given[EXPOSURE:]))
    return shrunk._replace(squared_exposure=shrunk.squared_exposure * shrink)


def _unsigned(magnitude: int) -> int:
    return max(magnitude, -1 - magnitude)
