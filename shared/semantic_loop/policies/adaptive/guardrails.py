"""Which items are likely past a limit.

An item is held back when its rate is so far past the limit that chance is an unlikely cause: when
the log-likelihood ratio of its own rate to the limit, n·KL(rate ‖ limit), passes a threshold. As in
KL-UCB (Garivier and Cappé, 2011), the threshold grows with the log of the pool's traffic, so an
item that was merely unlucky is tried again.
"""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from semantic_loop.core.rules.cells import DAY, FORMAT, PERIOD, cell_of, period_at, period_of
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.items import Candidate, Evidence
from semantic_loop.policies.adaptive.constants import BREACH_GROWTH, LEAST_BREACH, USUAL_DELAY
from semantic_loop.policies.adaptive.evidence import OF_SPLIT, totals_of
from semantic_loop.policies.adaptive.rows import DELAYED, EXPOSURE, OUTCOMES, REWARD, VARIANCE

_VIEWED = {"rate", "views"}
_BY_THE_ATTEMPT = {"pick", "loose", "count", "score"}


class Breach(NamedTuple):
    metric: str
    rate: float
    limit: float
    evidence: float
    """The log-likelihood ratio."""

    def __str__(self) -> str:
        side = "above" if self.rate > self.limit else "below"
        return f"{self.metric} is {self.rate:.3g}, {side} its limit of {self.limit:g}"


def breaches(pool: Sequence[Candidate], config: LoopConfig, now: datetime) -> dict[int, Breach]:
    """By the item's place in the pool."""
    if not config.guardrails:
        return {}
    traffic = sum(candidate.aggregate.attempts for candidate in pool)
    threshold = max(LEAST_BREACH, BREACH_GROWTH * math.log(1 + traffic))
    # Results age by the pool's own last one, so that an idle spell forgives nothing.
    latest = period_at(min(now, max((candidate.last_heard for candidate in pool), default=now)))
    found = {}
    for place, candidate in enumerate(pool):
        worst = max(
            _tests(candidate.evidence, config, now, latest), key=lambda b: b.evidence, default=None
        )
        if worst and worst.evidence > threshold:
            found[place] = worst
    return found


def open_places(count: int, breached: Mapping[int, Breach]) -> list[int]:
    """The places of the items that may be served: if all are past a limit, the nearest to it."""
    if free := [place for place in range(count) if place not in breached]:
        return free
    excess = {at: abs(each.rate - each.limit) / (each.limit or 1) for at, each in breached.items()}
    least = min(excess.values())
    return [at for at in excess if math.isclose(excess[at], least)]


def _tests(evidence: Evidence, config: LoopConfig, now: datetime, latest: int) -> Iterator[Breach]:
    """One for each limit and each span that ends now, so that a turn for the worse shows soon."""
    today, totals = period_at(now), totals_of(evidence)
    kinds, counts = set[str](), defaultdict[str, list[tuple[int, tuple[float, ...]]]](list)
    for key, sums in evidence.items():
        kinds.add((cell := cell_of(key)).kind)
        if cell.kind == "guarded":
            counts[cell.name].append((period_of(cell.merges, cell.start, today)[1], sums))
    # Counts with no pick may be of any earlier views, so then only the whole record is judged.
    in_spans = "loose" not in kinds or kinds.isdisjoint(_VIEWED)
    half_life = config.learning.half_life_days * DAY / PERIOD
    for metric, guardrail in config.guardrails.items():
        dated = counts[metric]
        variance, count = (sum(sums[column] for _, sums in dated) for column in (VARIANCE, REWARD))
        unit = variance / count if min(variance, count) > 0 else 1
        for limit, sign in ((guardrail.max, 1), (guardrail.min, -1)):
            if limit is None:
                continue
            exposures = _exposures(evidence, today, settled=sign < 0)
            own = _counts_by_period(exposures, dated, totals.get(metric, 0) - count)
            seen = earned = 0.0
            for left, start in reversed([*enumerate(sorted(exposures))]):
                weight = 0.5 ** (max(0, latest - start) / half_life)
                seen, earned = seen + weight * exposures[start], earned + weight * own[start]
                if seen > 0 and (in_spans or not left) and sign * (earned / seen - limit) > 0:
                    # Each span but the whole is one more chance of a false alarm.
                    extra = math.log(len(exposures)) if left else 0
                    ratio = seen * _divergence(earned / seen, limit, unit) if limit else math.inf
                    yield Breach(metric, earned / seen, limit, ratio - extra)


def _counts_by_period(
    exposures: Mapping[int, float], dated: Sequence[tuple[int, tuple[float, ...]]], undated: float
) -> dict[int, float]:
    """A count belongs to the last period with exposures that began no later than its own."""
    starts, counts = sorted(exposures), dict.fromkeys(exposures, 0.0)
    for start, sums in dated if starts else ():
        counts[starts[max(0, bisect_right(starts, start) - 1)]] += sums[REWARD]
    if undated > 1e-9:  # It came before the guardrail was set, and is spread over that time.
        first = min((start for start, _ in dated), default=math.inf)
        early = starts[: max(1, bisect_right(starts, first))]
        undated += sum(counts[start] for start in early)
        seen = sum(exposures[start] for start in early)
        counts |= {start: undated * exposures[start] / seen for start in early}
    return counts


def _exposures(evidence: Evidence, today: int, *, settled: bool) -> dict[int, float]:
    """By the start of each period: views, or if the item has none, attempts.

    Open picks, fresh views and young totals may yet bring what a minimum asks for, so they are not
    `settled`.
    """
    views, unanswered = defaultdict[int, float](float), defaultdict[int, float](float)
    attempts = defaultdict[int, Counter[tuple[bool, str]]](Counter)
    for key, sums in evidence.items():
        cell = cell_of(key)
        if not cell.basis.startswith(FORMAT):
            continue
        start = period_of(cell.merges, cell.start, today)[1]
        if cell.kind == "views" and settled:
            age = max(0, today - start) * PERIOD / DAY
            views[start] -= sums[EXPOSURE] * math.expm1(-age / USUAL_DELAY)
        elif cell.kind == "rate" and settled and cell.age > 1 and sums[EXPOSURE] > 0:
            age = sums[DELAYED] / sums[EXPOSURE]
            views[start] -= sums[EXPOSURE] * math.expm1(-age / USUAL_DELAY)
        elif cell.kind in _VIEWED:
            views[start] += sums[EXPOSURE]
        elif cell.kind in _BY_THE_ATTEMPT:
            is_share = (cell.kind, cell.size) == ("pick", OF_SPLIT)
            channel = cell.kind == "score", cell.name
            attempts[start][channel] += round(sums[EXPOSURE if is_share else OUTCOMES])
        elif cell.kind == "silent" or (cell.kind == "open" and not settled):
            unanswered[start] += sums[OUTCOMES]
    # One pick may be heard of on several channels, and is still one attempt.
    found = views or {
        start: unanswered[start] + max(attempts[start].values(), default=0)
        for start in attempts.keys() | unanswered.keys()
    }
    return {start: seen for start, seen in found.items() if seen > 0}


def _divergence(rate: float, limit: float, unit: float) -> float:
    """Kullback–Leibler: of Bernoulli variables if both can be shares, else of Poisson ones."""
    own, allowed = rate / unit, limit / unit
    divergence = own * (math.log(rate) - math.log(limit)) if rate > 0 else 0
    if own <= 1 and allowed < 1 and unit == 1:
        return divergence + ((1 - own) * math.log((1 - own) / (1 - allowed)) if own < 1 else 0)
    return divergence + allowed - own
