"""A split's results, as the log would hold them had its people been picked for one by one.

Whatever learns from the log takes each row as one draw, at its propensity. A split has one row for
each item, however many people drew it, so its rows are cut into equal ones and shuffled.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from semantic_loop.models.contexts import PickResult
from semantic_loop.models.metrics import Objective

MOST_ROWS = 10_000
"""With more people than this, each row is of several. It bounds the time."""


def as_single_draws(
    results: Sequence[PickResult], objective: Objective
) -> list[tuple[int, PickResult]]:
    """In the order given, each with the place of the result that it comes from."""
    people = sum(_people(result) for result in results if result.size is not None)
    if not people:
        return list(enumerate(results))
    step, rng = max(1.0, people / MOST_ROWS), np.random.default_rng(0)
    weights = [1.0] if isinstance(objective, str) else objective.counts().values()
    rows: list[tuple[int, PickResult]] = []
    for day, together in groupby(enumerate(results), key=lambda row: _time_of_split(row[1])):
        if day is None:
            rows += together
            continue
        cut = [
            (at, result._replace(exposure=step, reward=reward, size=None))
            for at, result in together
            for reward in _rewards(result, step, max(map(abs, weights)), rng)
        ]
        rows += [cut[at] for at in rng.permutation(len(cut))]
    return rows


def _time_of_split(result: PickResult) -> float | None:
    return None if result.size is None else result.day


def _people(result: PickResult) -> float:
    """Where no views were reported, the split's own count."""
    return result.exposure if result.exposure > 1 else result.size or 1


def _rewards(result: PickResult, step: float, unit: float, rng: np.random.Generator) -> list[float]:
    """Its reward is taken as acts of the dearest kind, which scatter most, and dealt out by lot."""
    parts = _people(result) / step
    rows, acts = int(parts + rng.random()), max(1, round(abs(result.reward) / unit))
    if not rows:
        return []
    if step == 1 and acts <= rows:
        dealt = rng.permutation(np.arange(rows) < acts)
    else:
        dealt = rng.multinomial(acts, np.full(rows, 1 / rows))
    rewards: list[float] = (dealt * (result.reward / acts * rows / parts)).tolist()
    return rewards
