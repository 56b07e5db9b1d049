"""A hierarchical linear model: one for each item, around one that all share.

    reward = x·(shared + own[item]) + noise        own[item] ~ Normal(0, variances)

The variances maximise the marginal likelihood, by the updates of MacKay (1992). This is automatic
relevance determination: the effects of an attribute that changes nothing shrink to zero, and the
rest grow only as far as the results demand.
"""

import math
from typing import NamedTuple

import numpy as np

from semantic_loop.policies.adaptive.arrays import Floats, Indices, sum_by
from semantic_loop.policies.adaptive.constants import CONTEXT_STEPS, FIRST_EFFECT, SHARED_WEIGHT


class Problem(NamedTuple):
    """The normal equations, by item. The first column is the constant; rewards are standardised."""

    gram: Floats
    moments: Floats
    squares: float
    weight: float
    group: Indices
    """By column: those of one group share a prior variance."""
    family: Indices
    """By group: its variance is drawn toward those of its family."""
    item_variance: float
    """The prior variance of an item's own constant."""


class Solution(NamedTuple):
    shared: Floats
    own: Floats
    covariance: Floats
    """Of each item's own weights, given the shared ones."""
    precision: Floats
    """The diagonal of its inverse."""
    log_bayes_factor: float
    """The log Bayes factor against a model in which context moves all items alike."""


class _Fit(NamedTuple):
    shared: Floats
    own: Floats
    covariance: Floats
    shared_determined: Floats
    own_determined: Floats
    """By column, the effective number of parameters: those that the data settle, not the prior."""
    residual: float
    log_evidence: float


def solve(problem: Problem) -> Solution:
    scale = problem.gram.sum(axis=0).diagonal()[1:].sum() / problem.weight
    own = np.full(len(problem.group), FIRST_EFFECT / max(scale, 1e-9))
    own[0] = problem.item_variance
    shared, noise = own.copy(), 1.0
    shared[0] = 1
    for _ in range(CONTEXT_STEPS):
        fit = _fit(problem, shared, own, noise)
        settled = fit.shared_determined.sum() + fit.own_determined.sum()
        noise = (fit.residual + 1) / (max(0, problem.weight - settled) + 1)
        shared[1:] = _variances(problem, fit.shared**2, fit.shared_determined)[1:]
        own[1:] = _variances(problem, (fit.own**2).sum(axis=0), fit.own_determined)[1:]
    fit = _fit(problem, shared, own, noise)
    precision = np.einsum("kjj->kj", problem.gram) / noise + 1 / own
    log_bayes_factor = fit.log_evidence - _log_evidence_alike(problem, shared + own)
    return Solution(fit.shared, fit.own, fit.covariance, precision, log_bayes_factor)


def _fit(problem: Problem, shared: Floats, own: Floats, noise: float) -> _Fit:
    """The exact posterior, by the Schur complement of the items' own weights."""
    gram, moments = problem.gram / noise, problem.moments / noise
    own_precision = gram + np.diag(1 / own)
    covariance = np.linalg.inv(own_precision).astype(float)
    taken = covariance @ gram  # What an item's own weights take of a change in the shared ones.
    shared_precision = taken.sum(axis=0) / own[:, None] + np.diag(1 / shared)
    shared_covariance = np.linalg.inv(shared_precision)
    alone = (covariance @ moments[:, :, None])[:, :, 0]
    common = shared_covariance @ (alone.sum(axis=0) / own)
    weights = alone - taken @ common
    variance = np.einsum("kjj->kj", covariance) + (taken @ shared_covariance * taken).sum(axis=2)

    total = common + weights
    explained = float((total * problem.moments).sum())
    fitted = float((total[:, None] @ problem.gram @ total[:, :, None]).sum())
    log_determinant = (
        np.linalg.slogdet(own_precision)[1].sum() + np.linalg.slogdet(shared_precision)[1]
    )
    log_determinant += len(gram) * np.log(own).sum() + np.log(shared).sum()
    deviance = (problem.squares - explained) / noise + problem.weight * math.log(noise)
    return _Fit(
        common,
        weights,
        covariance,
        1 - shared_covariance.diagonal() / shared,
        (1 - variance / own).sum(axis=0),
        max(0.0, problem.squares - 2 * explained + fitted),
        -float(deviance + log_determinant) / 2,
    )


def _variances(problem: Problem, squares: Floats, determined: Floats) -> Floats:
    squares, determined = (
        sum_by(problem.group, each, len(problem.family)) for each in (squares, determined.clip(0))
    )
    usual = np.bincount(problem.family, squares) / (np.bincount(problem.family, determined) + 1e-9)
    found: Floats = (squares + SHARED_WEIGHT * usual[problem.family]) / (determined + SHARED_WEIGHT)
    return np.maximum(found[problem.group], 1e-8)


def _log_evidence_alike(problem: Problem, shared: Floats) -> float:
    """Of the model in which only the constant is an item's own, with its variances fitted too."""
    items, columns = problem.moments.shape
    gram = np.block(
        [
            [problem.gram.sum(axis=0), problem.gram[:, 0].T],
            [problem.gram[:, 0], np.diag(problem.gram[:, 0, 0])],
        ]
    )
    moments = np.concatenate([problem.moments.sum(axis=0), problem.moments[:, 0]])
    variances, noise = np.append(shared, np.full(items, problem.item_variance)), 1.0
    variances[0], best = 1, -math.inf
    for _ in range(CONTEXT_STEPS + 1):
        precision = gram / noise + np.diag(1 / variances)
        covariance = np.linalg.inv(precision)
        weights = covariance @ moments / noise
        deviance = (problem.squares - weights @ moments) / noise + problem.weight * math.log(noise)
        log_evidence = -(deviance + np.linalg.slogdet(precision)[1] + np.log(variances).sum()) / 2
        best = max(best, log_evidence)
        determined = 1 - covariance.diagonal() / variances
        residual = problem.squares - 2 * weights @ moments + weights @ gram @ weights
        noise = (max(0, residual) + 1) / (max(0, problem.weight - determined.sum()) + 1)
        variances[1:columns] = _variances(problem, weights[:columns] ** 2, determined[:columns])[1:]
    return float(best)
