"""Fitting a tribe's context model to its results."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semantic_loop.core.rules.split_results import as_single_draws
from semantic_loop.models.contexts import PickResult, Segment
from semantic_loop.models.metrics import Objective
from semantic_loop.policies.adaptive.arrays import Floats
from semantic_loop.policies.adaptive.basis import weights_of
from semantic_loop.policies.adaptive.constants import (
    CONTEXT_ITEMS,
    LEAST_LOG_BF,
    LEAST_MESSAGE_LOG_BF,
    LEAST_RESULTS,
    MANY_MESSAGES,
    MESSAGE_AXES,
    NEGLIGIBLE,
    NEUTRAL_SCORE,
    OLD_POOL,
    OUTLIER_RATIO,
    RARE_SHARE,
    SIZE_STEP,
    USUAL_VARIANCE,
)
from semantic_loop.policies.adaptive.contextual.features import Reader, choose_features, unpacked
from semantic_loop.policies.adaptive.contextual.model import ContextModel, pack
from semantic_loop.policies.adaptive.contextual.regression import Problem, solve
from semantic_loop.policies.adaptive.contextual.segments import find_segments


class Fitted(NamedTuple):
    model: ContextModel
    segments: list[Segment]


def fit_context(
    picks: Sequence[PickResult], half_life: float, objective: Objective = "engagement"
) -> Fitted:
    """`picks` come oldest first."""
    draws = [result for _, result in as_single_draws(picks, objective)]
    model, segments = _fit(draws, half_life, objective)
    if any(pick.size is not None for pick in picks):  # When it is fitted again goes by picks.
        model = model.replace(results=len(picks))
    return Fitted(model, segments)


def _fit(results: Sequence[PickResult], half_life: float, objective: Objective) -> Fitted:
    blank = Fitted(ContextModel(results=len(results)), [])
    ids = sorted(dict(Counter(r.item_id for r in results).most_common(CONTEXT_ITEMS)))
    place = {item: at for at, item in enumerate(ids)}
    results = [result for result in results if result.item_id in place]
    if len(results) < LEAST_RESULTS or len(ids) < 2:
        return blank
    rate, weight = rates_of(results, objective), _weights(results, half_life)
    reward_mean = float(np.average(rate, weights=weight))
    reward_sd = math.sqrt(np.average((rate - reward_mean) ** 2, weights=weight))
    features = choose_features(results)
    given, (space, mean_vector, axes, along) = Reader(features).read(results), _meaning(results)
    if reward_sd <= 1e-9 * abs(reward_mean) or not (features or axes.size):
        return blank
    means = np.nanmean(given, axis=0)
    design = np.hstack([np.ones((len(results), 1)), np.nan_to_num(given - means), along])
    item = np.array([place[result.item_id] for result in results])
    reward = (rate - reward_mean) / reward_sd

    groups = [
        ("constant", ""),
        *((f.kind, f.attribute) for f in features),
        *[("meaning", "")] * axes.shape[1],
    ]
    distinct = list(dict.fromkeys(groups))
    families = list(dict.fromkeys(kind for kind, _ in distinct))
    rows = [(design[item == at], weight[item == at], reward[item == at]) for at in range(len(ids))]
    item_variance = min(1.0, max(0.01, USUAL_VARIANCE * (reward_mean / reward_sd) ** 2))
    solution = solve(
        Problem(
            gram=np.array([x.T * w @ x for x, w, _ in rows]),
            moments=np.array([w * y @ x for x, w, y in rows]),
            squares=float(weight @ reward**2),
            weight=float(weight.sum()),
            group=np.array([*map(distinct.index, groups)]),
            family=np.array([families.index(kind) for kind, _ in distinct]),
            item_variance=item_variance,
        )
    )
    many_messages = along.any(axis=1).sum() >= MANY_MESSAGES
    if solution.log_bayes_factor < (LEAST_MESSAGE_LOG_BF if many_messages else LEAST_LOG_BF):
        return blank

    # An attribute that does not tell items apart is left out.
    end = 1 + len(features)
    explained = np.einsum("nj,nj->j", design, design) / len(design) * solution.own.var(axis=0)
    by_attribute = Counter[str]()
    for feature, share in zip(features, explained[1:end].tolist(), strict=True):
        by_attribute[feature.attribute] += share
    kept = [at for at, each in enumerate(features) if by_attribute[each.attribute] > NEGLIGIBLE]
    columns, total = [0, *(at + 1 for at in kept)], solution.shared + solution.own
    table = [np.append(0, means[kept])[None], total[:, columns], 1 / solution.precision[:, columns]]
    has_meaning = explained[end:].sum() > NEGLIGIBLE
    model = ContextModel(
        results=len(results),
        items=dict(zip(ids, np.bincount(item, weight).tolist(), strict=True)),
        reward_mean=reward_mean,
        reward_sd=reward_sd,
        bounds=(float(rate.min()), float(rate.max())),
        untried_variance=item_variance,
        overall_variances=tuple(solution.covariance[:, 0, 0].tolist()),
        last_day=results[-1].day,
        features=[list(features[at]) for at in kept],
        weights=pack(np.vstack(table)),
        space=space,
        directions=pack(np.vstack([mean_vector, total[:, end:] @ axes.T]), "<f2")
        if has_meaning
        else "",
        message_variances=tuple((1 / solution.precision[:, end:] @ along.var(axis=0)).tolist()),
    )
    return Fitted(model, find_segments(features, given, design, solution, ids, model))


def rates_of(results: Sequence[PickResult], objective: Objective) -> Floats:
    """Each one's reward per exposure, winsorised. One act is no outlier, however rare and dear."""
    reward, exposure = np.array([(each.reward, each.exposure) for each in results]).reshape(-1, 2).T
    rate: Floats = reward / exposure
    metrics_earn = any(r.source == "metrics" and r.reward for r in results)
    if metrics_earn and weights_of(objective):  # A signal's score is in no metric's terms.
        rate[[result.source == "signals" for result in results]] = 0
    elif any(r.source == "signals" and r.reward < 0.999 * r.exposure for r in results):
        unsaid = ("silence",) if metrics_earn else ("silence", "metrics")
        rate[[result.source in unsaid for result in results]] = NEUTRAL_SCORE
    sizes = np.abs(rate[rate != 0])
    cap = OUTLIER_RATIO * np.quantile(sizes, 1 - RARE_SHARE, method="lower") if sizes.size else 0
    dearest = max(map(abs, weights_of(objective).values()), default=0)
    caps = np.maximum(cap, dearest / exposure)
    return rate.clip(-caps, caps)


def _weights(results: Sequence[PickResult], half_life: float) -> Floats:
    """Recent results count for more, and so do large ones, up to a point."""
    day, exposure = np.array([(result.day, result.exposure) for result in results]).T
    size = np.minimum(exposure / np.median(exposure), SIZE_STEP)
    weight: Floats = (
        size / size.mean() * np.maximum(OLD_POOL, 0.5 ** ((day.max() - day) / half_life))
    )
    return weight


def _meaning(results: Sequence[PickResult]) -> tuple[str | None, Floats, Floats, Floats]:
    """The newest space, its messages' mean, their principal axes, and each result along those."""
    newest = next((result for result in reversed(results) if result.vector), None)
    space = newest and (newest.space, len(newest.vector or ""))
    rows = [at for at, r in enumerate(results) if r.vector and (r.space, len(r.vector)) == space]
    if not newest or len(rows) < LEAST_RESULTS:
        return None, np.zeros(0), np.zeros((0, 0)), np.zeros((len(results), 0))
    vectors = np.array([unpacked(results[at].vector or "") for at in rows])
    mean = vectors.mean(axis=0)
    vectors -= mean
    broadest_first = np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, ::-1]
    axes = broadest_first[:, : min(MESSAGE_AXES, len(rows) // 4)]
    along = np.zeros((len(results), axes.shape[1]))
    along[rows] = vectors @ axes
    return newest.space, mean, axes, along
