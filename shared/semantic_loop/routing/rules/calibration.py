"""The floor and the temperature, from examples that were scored as if they were new messages.

A few examples say little, so both start from values that suit the scores' scale, and follow the
examples as these grow in number.
"""

import numpy as np
from numpy.typing import NDArray

from semantic_loop.models.routing import VerdictPolicy
from semantic_loop.routing.rules.kernels import Floats

_REJECTED_SHARE = 0.05
_NEGATIVE_QUANTILE = 0.9
_PRIOR_FLOOR_BY_SPELLING = 0.05
_PRIOR_FLOOR_BY_MEANING = 0.09
_PRIOR_EXAMPLES = 20
_LEAST_OF_PRIOR = 0.35  # A description alone draws weak scores from its own messages.
_PRIOR_TEMPERATURE = 0.02
_LOG_TEMPERATURE_SD = 0.25
_MISFILED_SHARE = 0.01  # Bounds what one misfiled example can do to the temperature.
_MARGIN = 0.3  # The leader is about twice as likely as the runner-up.


def calibrate(
    scores: Floats, routes: NDArray[np.int_], out_of_scope: Floats, *, by_meaning: bool
) -> VerdictPolicy:
    """`scores` has a row for each example, whose route's column is in `routes`. `out_of_scope`
    has a row for each message that belongs nowhere."""
    prior = _PRIOR_FLOOR_BY_MEANING if by_meaning else _PRIOR_FLOOR_BY_SPELLING
    floor = _floor(scores, routes, out_of_scope, prior) if len(scores) else 0
    return VerdictPolicy(
        floor=max(floor, _LEAST_OF_PRIOR * prior),
        temperature=_temperature(scores, routes),
        near_tie_margin=_MARGIN,
    )


def _floor(scores: Floats, routes: NDArray[np.int_], out_of_scope: Floats, prior: float) -> float:
    """High enough to reject one example in twenty; lower, if negatives score far below that."""
    weak_match = np.quantile(scores.max(axis=1), _REJECTED_SHARE)
    # To every other route, an example is out of scope.
    elsewhere = np.where(np.arange(scores.shape[1]) == routes[:, None], 0, scores)
    strong_negative = max(
        np.quantile(negatives.max(axis=1), _NEGATIVE_QUANTILE)
        for negatives in (elsewhere, out_of_scope)
        if len(negatives)
    )
    measured = min(weak_match, (weak_match + strong_negative) / 2)
    weights = (len(scores) + len(out_of_scope), _PRIOR_EXAMPLES)
    return float(np.average((measured, prior), weights=weights))


def _temperature(scores: Floats, routes: NDArray[np.int_]) -> float:
    """Temperature scaling: a route's share should be its chance of being right."""
    behind = scores - scores.max(axis=1, keepdims=True)

    def negative_log_posterior(log_ratio: float) -> float:
        weights = np.exp(behind / (_PRIOR_TEMPERATURE * np.exp(log_ratio)))
        own = weights[np.arange(len(routes)), routes] / weights.sum(axis=1)
        log_loss = -np.log(own + _MISFILED_SHARE / scores.shape[1]).sum()
        return float(log_loss + (log_ratio / _LOG_TEMPERATURE_SD) ** 2 / 2)

    best = min(np.linspace(-1.5, 1.5, 31), key=negative_log_posterior)
    return float(_PRIOR_TEMPERATURE * np.exp(best))
