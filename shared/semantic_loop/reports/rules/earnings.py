"""From scores to an evaluation: an estimate with its interval, or why there is none."""

import math
from collections.abc import Sequence

import numpy as np

from semantic_loop.reports.models.evaluation import Evaluation
from semantic_loop.reports.rules.scores import Floats, Scores

_MIN_RESULTS = 20
_ALPHA = 0.1
_TIGHTEST_AT = 200  # The number of results for which the confidence sequence is tuned.
_MAX_UNTRIED = 0.25
_GOOD_SUPPORT = 0.8
_HOLDOUTS = (0.1, 0.2, 0.3, 0.5)
_PLANNED_RESULTS = 1000


def value(pools: Sequence[Scores], items_per_choice: float) -> Evaluation:
    """`items_per_choice` is 1 for random choice, and the pool's size for a policy of one item."""
    scores = _joined(pools)
    evaluation, can_tell = _diagnostics(scores, items_per_choice)
    if not can_tell:
        return evaluation
    estimate, margin = float(scores.values.mean()), _margin(scores, scores.values, scores.weights)
    floor = 0.0 if scores.earned.min() >= 0 else -math.inf
    return evaluation.replace(
        estimate=max(floor, estimate),
        low=max(floor, estimate - margin),
        high=max(floor, estimate) + margin,
    )


def lift(pools: Sequence[Scores]) -> Evaluation:
    """What the loop earned over random choice, whose scores these are: 0.2 is 20% more.

    Pools differ in level and even in unit, so each is taken against its own level. One that never
    offered a choice says nothing.
    """
    scores = _joined([_rescaled(pool) for pool in pools if (pool.options > 1).any()])
    evaluation, can_tell = _diagnostics(scores, 1)
    if not can_tell:
        return evaluation
    base = float(scores.values.mean())
    base_margin = _margin(scores, scores.values, scores.weights)
    if base <= base_margin:
        note = "Random choice may have earned nothing or less, so a gain over it is no percentage."
        return evaluation.replace(note=f"{note} {evaluation.note or ''}".strip())
    gains = scores.earned - scores.values
    gain, margin = float(gains.mean()), _margin(scores, gains, 1 - scores.weights)
    return evaluation.replace(
        estimate=gain / base,
        low=(gain - margin) / (base + base_margin),
        high=(gain + margin) / (base - base_margin if gain + margin > 0 else base),
    )


def _diagnostics(scores: Scores, items_per_choice: float) -> tuple[Evaluation, bool]:
    """An evaluation without its estimate and interval, and whether the log can give those."""
    count = len(scores.values)
    support = max(0.0, 1 - scores.unsupported / count) if count else 0
    evaluation = Evaluation(results=count, support=support)
    if count < _MIN_RESULTS:
        note = (
            f"It takes {_MIN_RESULTS} picks with a result, and the log has {count}. A result "
            "counts if it was sent with its pick's id, once any reward window has closed."
        )
        return evaluation.replace(note=note), False
    if np.ptp(scores.earned) == 0:
        note = (
            "Every result is the same so far. If only successes are reported, report the other "
            "picks too, or set selection.reward_window_hours."
        )
        return evaluation.replace(note=note), False
    is_untried = scores.untried > _MAX_UNTRIED * count
    if support >= _GOOD_SUPPORT and not is_untried:
        return evaluation, True
    # The least that keeps the weights under their cap.
    needed = items_per_choice / math.sqrt(max(count, _PLANNED_RESULTS))
    holdout = next((share for share in _HOLDOUTS if share >= needed), _HOLDOUTS[-1])
    enough = math.ceil(round((items_per_choice / holdout) ** 2, 6))
    problem = (
        f"{scores.untried / count:.0%} of the choices to be judged are of items with no result."
        if is_untried
        else f"The loop seldom made {1 - support:.0%} of the choices to be judged, so their "
        "results are predicted and the interval is wider."
    )
    cure = f"With selection.holdout at {holdout}, about {enough:,} results would cover them."
    return evaluation.replace(note=f"{problem} {cure}", holdout=holdout), not is_untried


def _margin(scores: Scores, terms: Floats, weights: Floats) -> float:
    """Half the width of the terms' mean's confidence sequence, with what the log leaves open."""
    count = len(terms)
    variance = max(count * float(terms.var()), float(weights**2 @ scores.noise))
    # The same results make both errors, so they add and do not partly cancel.
    return (_boundary(count) * (math.sqrt(variance) + scores.doubt) + scores.bias) / count


def _boundary(count: int) -> float:
    """Robbins's normal mixture, in standard errors."""
    odds = -2 * math.log(_ALPHA)
    time = count * (odds + math.log(odds + 1)) / _TIGHTEST_AT
    return math.sqrt(2 * (1 + 1 / time) * math.log(math.sqrt(time + 1) / _ALPHA))


def _rescaled(pool: Scores) -> Scores:
    level = float(np.abs(pool.earned).mean()) or 1
    return pool._replace(
        earned=pool.earned / level,
        values=pool.values / level,
        noise=pool.noise / level**2,
        doubt=pool.doubt / level,
        bias=pool.bias / level,
    )


def _joined(pools: Sequence[Scores]) -> Scores:
    def end_to_end(field: str) -> Floats:
        return np.concatenate([np.zeros(0), *(getattr(pool, field) for pool in pools)])

    return Scores(
        earned=end_to_end("earned"),
        values=end_to_end("values"),
        weights=end_to_end("weights"),
        noise=end_to_end("noise"),
        options=end_to_end("options"),
        unsupported=sum(pool.unsupported for pool in pools),
        untried=sum(pool.untried for pool in pools),
        doubt=math.hypot(*(pool.doubt for pool in pools)),
        bias=sum(pool.bias for pool in pools),
    )
