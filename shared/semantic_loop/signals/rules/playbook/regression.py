"""Measuring each feature's effect with the others held equal.

This is a weighted regression of log rates, with a level for each pool. Features enter it one at a
time, the clearest first, and leave when later ones explain them away. Every feature is then
tested on what those that stayed, other than itself, leave unexplained.
"""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from semantic_loop.signals.models.playbook import Contrasts
from semantic_loop.signals.rules.playbook.contrasts import Sums, is_testable
from semantic_loop.signals.rules.playbook.features import Features

Floats: TypeAlias = NDArray[np.float64]

_ITEM_VARIANCE = 0.05
"""The variance of log rates between items. It stops one busy item from outweighing its pool;
a wrong value costs power, not validity."""
_ENTRY_Z = 3  # Lower than a claim needs, so that a likely cause is allowed for while unproven.
_LEAST_EFFECT = 0.02
_MOST_STEPS = 20
_SHORTLIST = 5
_ROUNDING = 1e-9


class Effects(NamedTuple):
    wording: Contrasts
    """Sums for every wording feature, which can be added to those of other tribes."""
    chosen: dict[str, tuple[Sums, float]]
    """The sums and the z of each feature that stayed in the regression."""


def effects_of(
    features: Features, sizes: Sequence[int], log_rates: Sequence[float], variances: Sequence[float]
) -> Effects:
    """`sizes` are those of the pools, whose items come one pool after another."""
    fit = _Regression(features, sizes, log_rates, variances)
    chosen = fit.choose()
    worded = sorted(features.families[0].keys() - set(chosen))
    sums = dict(zip(worded, fit.sums(worded, fit.basis(chosen)), strict=True))
    tested = {}
    for name in chosen:
        others = fit.basis(other for other in chosen if other != name)
        tested[name] = fit.sums([name], others)[0], fit.z_scores([name], others)[0]
        if name in features.families[0]:
            sums[name] = tested[name][0]
    return Effects({name: tuple(each) for name, each in sums.items() if each.pools}, tested)


class _Regression:
    """Arrays have a row for each feature and a column for each item."""

    def __init__(
        self,
        features: Features,
        sizes: Sequence[int],
        log_rates: Sequence[float],
        variances: Sequence[float],
    ) -> None:
        self._places = {
            name: np.array(places)
            for family in features.families
            for name, places in family.items()
        }
        self._sizes = np.array(sizes)
        self._starts = self._sizes.cumsum() - self._sizes
        self._rates = np.array([log_rates])
        self._weights = 1 / (np.array(variances) + _ITEM_VARIANCE)
        size = len(log_rates)
        self._normal = np.array([NormalDist().inv_cdf((n + 0.5) / size) for n in range(size)])
        self._tie_breaks = np.random.default_rng(0).permutation(size)
        covariates = np.zeros((len(features.covariates), size))
        for row, values in zip(covariates, features.covariates, strict=True):
            row[list(values)] = list(values.values())
        self._covariates = self._extended(np.zeros((0, size)), covariates)

    def choose(self) -> list[str]:
        names = [name for name, places in self._places.items() if len(places) > 3]
        if not names or len(self._weights) <= _ENTRY_Z**2:  # No z can exceed the root of the size.
            return []
        items = np.concatenate([self._places[name] for name in names])
        starts = np.cumsum([0, *(len(self._places[name]) for name in names[:-1])])

        def totals(row: Floats) -> Floats:
            return np.add.reduceat(row[items], starts)

        alone = np.array([self._information(name) for name in names])
        chosen: list[str] = []
        for _ in range(_MOST_STEPS):
            basis = self.basis(chosen)
            left = alone - sum(totals(row * self._weights) ** 2 for row in basis)
            screening = totals(self._ranked(basis)) ** 2 / np.where(left > 1e-6, left, np.inf)
            best = np.argsort(-screening.round(6), kind="stable")[:_SHORTLIST]
            shortlist = [names[place] for place in best]
            scores = zip(shortlist, self.z_scores(shortlist, basis), strict=True)
            entrant = next((name for name, z in scores if abs(z) >= _ENTRY_Z), None)
            if entrant is None:
                break
            chosen.append(entrant)
            if len(chosen) > 1:
                chosen = self._pruned(chosen)
        return chosen

    def basis(self, names: Iterable[str]) -> Floats:
        """Orthonormal rows that span the covariates and these features."""
        return self._extended(self._covariates, self._rows(list(names)))

    def sums(self, names: Sequence[str], basis: Floats) -> list[Sums]:
        rows = self._rows(names)
        own = self._unexplained(rows, basis)
        residuals = self._weights * self._unexplained(self._rates, basis)[0]
        having = self._by_pool(rows)
        mixed = (having > 0) & (having < self._sizes)
        columns = (
            own @ residuals,
            self._shuffled_variance(own, residuals, basis),
            own**2 @ residuals**2,
            own**2 @ self._weights,
            (having * mixed).sum(axis=1),
            ((self._sizes - having) * mixed).sum(axis=1),
            mixed.sum(axis=1),
        )
        return [Sums(*each) for each in np.transpose(columns).tolist()]

    def z_scores(self, names: Sequence[str], basis: Floats) -> list[float]:
        """By ranks, so that a dozen posts can show an effect and one viral post cannot."""
        owns, ranked = self._unexplained(self._rows(names), basis), self._ranked(basis)
        shuffled = self._shuffled_variance(owns, ranked, basis)
        scores = []
        for own, sums, variance in zip(owns, self.sums(names, basis), shuffled, strict=True):
            score = own @ ranked
            agreed = sums.score * math.copysign(1, score) >= _LEAST_EFFECT * sums.information
            if not (agreed and is_testable(sums) and variance > _ROUNDING):
                scores.append(0.0)
                continue
            # The second variance takes over when the items with the feature scatter more.
            misses = ranked - score / sums.information * self._weights * own
            scores.append(float(score / math.sqrt(max(variance, own**2 @ misses**2))))
        return scores

    def _pruned(self, chosen: list[str]) -> list[str]:
        """Without those that the newest feature, which is the last, has explained away."""
        newest = self._unexplained(self._rows(chosen[-1:]), self._covariates)[0]
        for name in chosen[:-1]:
            own = self._unexplained(self._rows([name]), self._covariates)[0]
            overlap = (own @ newest) ** 2 / (own @ own) / (newest @ newest)
            others = [other for other in chosen if other != name]
            if overlap > 0.01 and abs(self.z_scores([name], self.basis(others))[0]) < _ENTRY_Z:
                chosen = others
        return chosen

    def _ranked(self, basis: Floats) -> Floats:
        """The weighted residuals as normal scores. Ties are broken at random."""
        residuals = (self._weights * self._unexplained(self._rates, basis)[0]).round(9)
        scores = np.empty_like(residuals)
        scores[np.lexsort((self._tie_breaks, residuals))] = self._normal
        ranked: Floats = self._weights * self._unexplained(scores[None] / self._weights, basis)[0]
        return ranked

    def _shuffled_variance(self, own: Floats, residuals: Floats, basis: Floats) -> Floats:
        """Of `own @ residuals`, were the results shuffled within pools."""
        spread = self._by_pool(own**2) - self._by_pool(own) ** 2 / self._sizes
        scatter = self._by_pool(residuals**2) / np.maximum(self._sizes - 1, 1)
        freedom = len(residuals) - len(self._sizes)
        variance: Floats = spread @ scatter * freedom / max(1, freedom - len(basis))
        return variance

    def _information(self, name: str) -> float:
        return float(self._centred(self._rows([name]))[0] ** 2 @ self._weights)

    def _rows(self, names: Sequence[str]) -> Floats:
        rows = np.zeros((len(names), len(self._weights)))
        for row, name in zip(rows, names, strict=True):
            row[self._places[name]] = 1
        return rows

    def _extended(self, basis: Floats, rows: Floats) -> Floats:
        for row in rows:
            new = self._unexplained(row[None], basis)
            if (length := new[0] ** 2 @ self._weights) > _ROUNDING * (row**2 @ self._weights):
                basis = np.vstack([basis, new / math.sqrt(length)])
        return basis

    def _unexplained(self, rows: Floats, basis: Floats) -> Floats:
        centred = self._centred(rows)
        explained: Floats = (centred * self._weights) @ basis.T @ basis
        return centred - explained

    def _centred(self, rows: Floats) -> Floats:
        levels = self._by_pool(rows * self._weights) / self._by_pool(self._weights)
        return rows - np.repeat(levels, self._sizes, axis=1)

    def _by_pool(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts, axis=-1)
