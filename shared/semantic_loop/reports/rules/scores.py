"""Doubly robust scores: what each of a pool's picks says that a target would have earned.

A score is the prediction for the target's choice, plus the weighted error of the prediction for
what was served. Predictions use only earlier picks. Weights are capped, which leaves some of the
target's choices to the predictions alone, and `Scores` says how far those may be off.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from semantic_loop.models.contexts import PickResult
from semantic_loop.reports.rules.targets import Target

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Predict: TypeAlias = Callable[
    [Sequence[PickResult], Sequence[PickResult]], Mapping[str, Sequence[float]]
]

_MEANS_GROWTH = 1.05  # The running means are brought up to date each time the log grows so much,
_MODEL_GROWTH = 1.5  # and the context model is fitted again.
_FIRST_FIT = 16
_FITTED_TO = 10_000
_TOLERANCE = 2  # Standard deviations by which weights may fall short of the target by luck.
_ERAS = 5
_LEAST_NOISE = 0.3  # Of the pool's variance, for an item that earns far less than the pool.


class Scores(NamedTuple):
    """The arrays have an entry for each pick at which the target policy had a choice."""

    earned: Floats
    """What the loop's own choice earned."""
    values: Floats
    """The doubly robust scores."""
    weights: Floats
    """The capped importance weights."""
    noise: Floats
    """The variance of a result of the item served."""
    options: Floats
    """How many items the target drew from."""
    unsupported: float = 0
    """How many picks' worth of the target's choices are left to the predictions."""
    untried: float = 0
    """How many of those are of items with no result at all."""
    doubt: float = 0
    """The standard error that those predictions add to the sum of the values."""
    bias: float = 0
    """How far a moving level, or contexts in which an item was not tried, may shift that sum."""


class _Runs(NamedTuple):
    """A target's runs, as columns."""

    item: Indices
    start: Indices
    stop: Indices

    def summed(self, by_item: Floats, start: int, stop: int) -> Floats:
        """For each pick of a stretch, the sum over the items that cover it."""
        first, last = (np.clip(end, start, stop) - start for end in (self.start, self.stop))
        size, each = stop - start + 1, by_item[self.item]
        return np.cumsum(np.bincount(first, each, size) - np.bincount(last, each, size))[:-1]

    def only(self, item: int) -> "_Runs":
        return _Runs(*(column[self.item == item] for column in self))


class _Predictions(NamedTuple):
    target: Floats
    served: Floats
    is_repeat: NDArray[np.bool_]
    """Whether the item served had an earlier result to predict from."""
    before_results: Floats
    """By item, the target's choices of it that came before any result."""
    inverse_roots: Floats
    """By item, the sum over the later ones of 1 / √(its results by then)."""
    context_spread: float
    """The standard deviation of an item's predictions across contexts."""


def own_scores(rates: Sequence[float]) -> Scores:
    """The loop's own choices need no model."""
    earned, ones = np.array(rates), np.ones(len(rates))
    return Scores(earned, earned, ones, ones * earned.var(), ones)


def target_scores(
    results: Sequence[PickResult], rates: Sequence[float], target: Target, predict: Predict
) -> Scores:
    """`results` come oldest first, and `rates` are their rewards per exposure."""
    ids = dict.fromkeys([*(r.item_id for r in results), *(run.item_id for run in target)])
    place, count = {item_id: at for at, item_id in enumerate(ids)}, len(results)
    earned, item = np.array(rates), np.array([place[result.item_id] for result in results])
    table = [(place[run.item_id], run.start, run.stop) for run in target]
    runs = _Runs(*np.array(table, dtype=np.intp).reshape(-1, 3).T)
    options = runs.summed(np.ones(len(place)), 0, count)
    share = (options > 0) / np.maximum(options, 1)
    predicted = _predictions(results, earned, item, runs, share, place, predict)

    propensity = np.maximum([result.probability for result in results], 1e-12)
    weights = np.minimum(_is_chosen(item, runs) * share / propensity, math.sqrt(count))
    errors = earned - predicted.served
    noise = _noise(earned, errors, item, predicted.is_repeat, len(place))

    wanted = _choices(runs, share, 0, count, len(place))
    tolerance = _TOLERANCE * np.sqrt(np.bincount(item, weights**2, len(place)))
    shortfall = np.maximum(0, wanted - np.bincount(item, weights, len(place)) - tolerance)
    # An item with no result may differ from the rest by as much as they earn.
    unknown = max(float(earned.std()), abs(float(earned.mean())))
    doubts = predicted.inverse_roots * np.sqrt(noise) + predicted.before_results * unknown
    kept = options > 0
    return Scores(
        earned=earned[kept],
        values=(predicted.target + weights * errors)[kept],
        weights=weights[kept],
        noise=noise[item][kept],
        options=options[kept],
        unsupported=float(shortfall.sum()),
        untried=float(wanted[np.bincount(item, minlength=len(place)) == 0].sum()),
        doubt=float(np.linalg.norm(doubts * shortfall / np.maximum(wanted, 1e-12))),
        bias=float(shortfall.sum()) * (_drift(earned, item) + predicted.context_spread),
    )


def _predictions(
    results: Sequence[PickResult],
    earned: Floats,
    item: Indices,
    runs: _Runs,
    share: Floats,
    place: Mapping[str, int],
    predict: Predict,
) -> _Predictions:
    count, size = len(results), len(place)
    target, served, is_repeat = np.zeros(count), np.zeros(count), np.zeros(count, dtype=bool)
    tries, sums, squares, before_results, inverse_roots = np.zeros((5, size))
    has_context, spread = any(r.attributes or r.words or r.vector for r in results), 0.0
    for first, last in _stretches(0, count, _MODEL_GROWTH, _FIRST_FIT):
        by_context: dict[int, Floats] = {}
        if has_context and first:
            found = predict(results[max(0, first - _FITTED_TO) : first], results[first:last])
            by_context = {place[item_id]: np.array(each) for item_id, each in found.items()}
        ones = np.ones(size)
        for at, expected in by_context.items():
            target[first:last] += runs.only(at).summed(ones, first, last) * expected
            served[first:last] += (item[first:last] == at) * expected
        if by_context:
            spread = math.sqrt(np.mean([expected.var() for expected in by_context.values()]))
        for start, stop in _stretches(first, last, _MEANS_GROWTH, 1):
            means = _shrunk_means(tries, sums, squares)
            means[list(by_context)] = 0
            target[start:stop] += runs.summed(means, start, stop)
            served[start:stop] += means[item[start:stop]]
            is_repeat[start:stop] = tries[item[start:stop]] > 0
            choices = _choices(runs, share, start, stop, size)
            before_results += choices * (tries == 0)
            inverse_roots += choices * (tries > 0) / np.sqrt(np.maximum(tries, 1))
            tries += np.bincount(item[start:stop], minlength=size)
            sums += np.bincount(item[start:stop], earned[start:stop], size)
            squares += np.bincount(item[start:stop], earned[start:stop] ** 2, size)
    return _Predictions(target * share, served, is_repeat, before_results, inverse_roots, spread)


def _shrunk_means(tries: Floats, sums: Floats, squares: Floats) -> Floats:
    """Each is drawn toward the typical item's, since a policy drops an item after bad luck."""
    tried = tries > 0
    if not tried.any():
        return np.zeros(len(tries))
    counts, means = tries[tried], sums[tried] / tries[tried]
    within = max(0, (squares[tried] - counts * means**2).sum()) / max(1, (counts - 1).sum())
    between = max(means.var(), 1e-300)
    own_weight = between / (between + within / counts)
    shrunk = np.full(len(tries), means.mean())
    shrunk[tried] += own_weight * (means - means.mean())
    return shrunk


def _stretches(start: int, end: int, growth: float, least: int) -> Iterator[tuple[int, int]]:
    while start < end:
        stop = min(end, max(start + least, int(start * growth)))
        yield start, stop
        start = stop


def _choices(runs: _Runs, share: Floats, start: int, stop: int, size: int) -> Floats:
    """By item, how often the target would have chosen it in a stretch."""
    so_far = np.append(0, np.cumsum(share[start:stop]))
    first, last = (np.clip(end, start, stop) - start for end in (runs.start, runs.stop))
    return np.bincount(runs.item, so_far[last] - so_far[first], size).astype(float)


def _is_chosen(item: Indices, runs: _Runs) -> NDArray[np.bool_]:
    """Whether each pick's item was among the target's choices. The items are laid end to end."""
    length = len(item) + 1
    at = item * length + np.arange(len(item))
    begun, ended = (
        np.searchsorted(np.sort(runs.item * length + end), at, side="right")
        for end in (runs.start, runs.stop)
    )
    return begun > ended


def _noise(
    earned: Floats, errors: Floats, item: Indices, is_repeat: NDArray[np.bool_], size: int
) -> Floats:
    """By item; at least the pool's, scaled to its level, since its few results may all be zero."""
    squares, repeated = errors[is_repeat] ** 2, item[is_repeat]
    pooled = np.full(size, squares.mean() if squares.size else earned.var())
    if earned.min() >= 0 and (level := earned.mean()):
        means = np.bincount(item, earned, size) / np.maximum(1, np.bincount(item, None, size))
        pooled *= np.clip(means / level, _LEAST_NOISE, 1)
    own = np.bincount(repeated, squares, size) / np.maximum(1, np.bincount(repeated, None, size))
    noise: Floats = np.maximum(own, pooled)
    return noise


def _drift(earned: Floats, item: Indices) -> float:
    """How far the level has ranged, beyond chance, going by each item's own results."""
    if len(earned) < 2 * _ERAS:
        return 0
    means = np.bincount(item, earned) / np.maximum(1, np.bincount(item))
    eras = np.array_split(earned - means[item], _ERAS)
    standard_error = math.sqrt(np.mean([era.var(ddof=1) / len(era) for era in eras]))
    return max(0.0, float(np.ptp([era.mean() for era in eras])) - 3 * standard_error)
