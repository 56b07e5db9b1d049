"""From one outcome to the cells that a store adds up. Ingest runs this, so it needs no NumPy."""

import math
from collections import defaultdict

from semantic_loop.core.rules.batches import batches
from semantic_loop.core.rules.cells import (
    DAY,
    FORMAT,
    REWARDED,
    Cell,
    Kind,
    Sums,
    cell_of,
    period_at,
)
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.items import Evidence
from semantic_loop.models.metrics import AMOUNTS
from semantic_loop.models.outcomes import SIGNALS_PLATFORM, OutcomeSignal
from semantic_loop.policies.adaptive.basis import cell_basis
from semantic_loop.policies.adaptive.constants import (
    AGE_CLASSES,
    MAGNITUDE_STEP,
    MAX_PLATFORMS,
    MINUTE,
    NAMED_RESULTS,
    SIZE_STEP,
    SMALL_REWARD,
)
from semantic_loop.policies.adaptive.rewards import Reward, is_amount, reward_of

OTHER_PLATFORMS = "other"
ANY_PLATFORM = ""
"""The name of a "pick" cell that counts each pick once, on however many platforms it is heard."""
OF_SPLIT = 1
"""The class of size of a "pick" cell whose exposures are a split's people."""
OF_COUNTED_SPLIT = 2
"""The same, for a share whose counts bring their own views. It serves only to check those."""

_METRICS_PER_CELL = len(Sums._fields) - 1


def evidence_of(
    outcome: OutcomeSignal, final_score: float, config: LoopConfig, so_far: Evidence
) -> Evidence:
    """What one outcome adds to its item's evidence, which is `so_far`."""
    start = outcome.published_at or outcome.occurred_at
    day = start.timestamp() / DAY
    age = max(0.0, (outcome.occurred_at - start).total_seconds() / DAY)
    basis, weight = cell_basis(config), outcome.weight
    cell = Cell(basis, "silent", outcome.arm or "", 0, period_at(start))
    one_pick = Sums(1, weight, weight, squared_exposure=weight, dated=weight * day)
    if outcome.silent:
        return {cell.key: one_pick}

    reward, counts = reward_of(outcome, final_score, config.objective), outcome.metrics.counts()
    if metric := reward.impossible:
        is_named = sum(cell_of(key).kind == "impossible" for key in so_far) < NAMED_RESULTS
        name = f"{metric}|{outcome.id if is_named else ''}"
        return {
            Cell(basis, "impossible", name=name).key: Sums(1, 1, reward.exposure, counts[metric])
        }

    if outcome.pick_size and outcome.post_id and not (reward.exposure or reward.is_score):
        reward = reward._replace(exposure=outcome.pick_size)
    kind, size = _kind(outcome, reward), max(1.0, reward.exposure)
    # A split's people are drawn one by one, so its results have no overdispersion.
    # Nor is a sum of their single acts an outlier, however large.
    most = max([size, *(count for name, count in counts.items() if name not in AMOUNTS)])
    is_drawn = outcome.pick_size is not None and most <= (outcome.pick_size or most)
    is_sum_of_acts = is_drawn and not counts.get("revenue")
    # A single view's totals are sent when they change, so their age says nothing of maturity.
    is_one_view = reward.exposure == 1 and not outcome.pick_size
    is_aged = outcome.post_id and outcome.published_at and kind != "score" and not is_one_view
    cell = cell._replace(kind=kind, name=_platform(outcome.platform, so_far))
    main = cell._replace(
        size=0 if is_drawn else int(math.log(size, SIZE_STEP)),
        magnitude=-(reward.amount < 0) if is_sum_of_acts else _magnitude(reward),
        age=age_class(age) if is_aged else 0,
    )
    exposure = 0 if kind == "acts" else size
    unweighted = Sums(
        outcomes=1,
        weight=1,
        exposure=exposure,
        reward=reward.amount,
        squares=reward.amount**2 / size,
        variance=reward.variance,
        squared_exposure=exposure if is_drawn else exposure**2,
        dated=exposure * day,
        delayed=age * (exposure if is_aged else abs(reward.amount)),
    )
    evidence: Evidence = {main.key: (1, *(weight * term for term in unweighted[1:]))}
    if (people := outcome.pick_size) and kind in ("acts", "rate") and not outcome.post_id:
        reached = Sums(1, 1, people, squared_exposure=people, dated=people * day)
        size_class = OF_SPLIT if kind == "acts" else OF_COUNTED_SPLIT
        evidence[cell._replace(kind="pick", size=size_class).key] = reached
    elif kind == "acts" and outcome.pick_size is None:  # A page's acts always bring their views.
        evidence[cell._replace(kind="pick").key] = one_pick
    if outcome.pick_size is None and (kind == "acts" or outcome.platform == SIGNALS_PLATFORM):
        heard = Sums(1, 1, 1, squared_exposure=1, dated=day)
        evidence[cell._replace(kind="pick", name=ANY_PLATFORM).key] = heard
    counts.pop("avg_watch_seconds", None)
    for name in counts.keys() & config.guardrails.keys():
        among = max(size, outcome.pick_size or most) if is_drawn else size
        guarded = Sums(1, 1, reward=counts[name], variance=_variance(name, counts[name], among))
        evidence[cell._replace(kind="guarded", arm="", name=name).key] = guarded
    for names in batches(sorted(counts), _METRICS_PER_CELL):
        totals = (1, *(counts[name] for name in names), *[0] * (_METRICS_PER_CELL - len(names)))
        evidence[Cell(basis, "totals", name=",".join(names)).key] = totals
    return evidence


def totals_of(evidence: Evidence) -> dict[str, float]:
    """The plain sum of each metric."""
    totals = defaultdict[str, float](float)
    for key, (_, *sums) in evidence.items():
        if (cell := cell_of(key)).kind == "totals":
            for name, total in zip(cell.name.split(","), sums, strict=False):
                totals[name] += total
    return dict(sorted(totals.items()))


def exposures_of(evidence: Evidence) -> float:
    """As they were reported. A result that has none, or a pick with no word, counts as one."""
    kinds = defaultdict[str, float](float)
    for key, sums in evidence.items():
        cell = cell_of(key)
        is_in_parts = cell.kind == "pick" and cell.name != ANY_PLATFORM and cell.size != OF_SPLIT
        if not (is_in_parts or (cell.name == SIGNALS_PLATFORM and cell.basis.startswith(FORMAT))):
            kinds[cell.kind] += Sums(*sums).exposure
    views = kinds["rate"] + kinds["views"]
    whole = views + sum(kinds[kind] for kind in ("count", "score", "silent", "open"))
    # Counts that came apart from their views are no exposures of their own.
    apart = 0 if views else kinds["pick"] + kinds["loose"]
    return whole + apart or kinds["early"]


def age_class(age: float) -> int:
    """From 1, for a reading in its post's first minute."""
    return 1 if age < MINUTE else min(AGE_CLASSES, 2 + int(math.log2(age / MINUTE)))


def _kind(outcome: OutcomeSignal, reward: Reward) -> Kind:
    if reward.exposure:
        return "rate" if reward.is_reported or outcome.post_id else "views"
    if outcome.provisional:
        return "early"
    if reward.is_score:
        return "score"
    return "count" if outcome.post_id else "acts" if outcome.pick_id else "loose"


def _magnitude(reward: Reward) -> int:
    """Losses have classes of their own, from -1 down."""
    acts = abs(reward.amount) / reward.unit
    step = 0 if acts < SMALL_REWARD else 1 + int(math.log(acts / SMALL_REWARD, MAGNITUDE_STEP))
    return step if reward.amount >= 0 else -1 - step


def _variance(metric: str, count: float, exposure: float) -> float:
    return count**2 / exposure if is_amount(metric, count) or exposure == 1 else count


def _platform(platform: str, so_far: Evidence) -> str:
    if len(so_far) < MAX_PLATFORMS:
        return platform
    known = {cell.name for cell in map(cell_of, so_far) if cell.kind in REWARDED} - {""}
    return platform if platform in known or len(known) < MAX_PLATFORMS else OTHER_PLATFORMS
