"""What an item's figures count, and how to write them. Only a share of views gets a percent."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from semantic_loop.models.config import LoopConfig
from semantic_loop.models.drafts import RankedDraft
from semantic_loop.models.metrics import Objective
from semantic_loop.reports.models.report import ItemReport
from semantic_loop_functions.report_page.figures import amount, brief, counted, signed

_EXPOSURES = ("views", "impressions")
_ACTS = {
    *("likes", "comments", "shares", "saves", "clicks"),
    *("conversions", "opens", "unsubscribes", "follows"),
}


@dataclass(frozen=True)
class Unit:
    """Of the rates that are comparable: those of one measure, on one platform."""

    objective: Objective
    measure: str
    platform: str | None
    size: float
    """Of the largest rate, which sets the decimals."""

    @property
    def aim(self) -> str:
        """A metric's name, if the rate is of that alone. Else "score", "engagement" or "reward"."""
        if self.measure == "score" or self.objective == "final_score":
            return "score"
        if self.objective == "engagement":
            return "engagement"
        (metric, weight), *others = _weights(self.objective)
        return metric if weight == 1 and not others else "reward"

    @property
    def name(self) -> str:
        """Such as "Clicks per view"."""
        if self.aim == "score":
            return "Score"
        each = "view" if self.measure == "rate" else "post" if self._counts_acts else "result"
        return f"{self.aim.replace('_', ' ').capitalize()} per {each}"

    @property
    def where(self) -> str:
        """Such as "Clicks per view on web"."""
        return f"{self.name} on {brief(self.platform, 24)}" if self.platform else self.name

    @property
    def definition(self) -> str | None:
        """What a blend of metrics is made of."""
        if self.aim == "engagement":
            return (
                "Engagement blends likes, comments, shares, saves, clicks, conversions and watch"
                " time. What takes more effort counts for more."
            )
        if self.aim != "reward":
            return None
        terms = " ".join(
            f"{'+−'[weight < 0]} {metric if abs(weight) == 1 else f'{abs(weight):g} × {metric}'}"
            for metric, weight in _weights(self.objective)
        )
        return f"Reward is {terms.removeprefix('+ ')}."

    def figure(self, rate: float) -> str:
        is_share = self.measure == "rate" and self._counts_acts and self.size <= 1
        scale, sign = (100, "%") if is_share else (1, "")
        digits = math.floor(math.log10(self.size * scale)) + 1 if self.size else 1
        decimals = 0 if digits >= 3 else min(max(2 - digits, 1), 5)
        return signed(rate * scale, decimals) + sign

    @property
    def _counts_acts(self) -> bool:
        return self.aim == "engagement" or self.aim in _ACTS


def draft_unit(draft: RankedDraft, config: LoopConfig) -> Unit:
    objective = config.for_tribe(draft.trust.tribe).objective
    return Unit(objective, draft.measure or "score", None, abs(draft.rate or 0))


def plain_counts(item: ItemReport) -> Iterator[str]:
    """Such as "2,000 views", "65 clicks (3.25%)" and "revenue 84.50 (0.0423 per view)"."""
    seen = [name for name in _EXPOSURES if item.counts.get(name)]
    yield from (counted(item.counts[name], name[:-1]) for name in seen)
    if not seen and item.measure == "rate" and item.attempts and item.exposures:
        yield counted(item.exposures, "view")  # Evidence that `learn` has yet to restate.
    for name, count in item.counts.items():
        if name in _EXPOSURES:
            continue
        total = _total(name, count)
        if (rate := item.rates.get(name)) is None or (not seen and item.attempts == 1):
            yield total
        elif seen and name in _ACTS:
            yield f"{total} ({amount(100 * rate)}%)"
        else:
            yield f"{total} ({amount(rate)} per {'view' if seen else 'result'})"


def totals(counts: Mapping[str, float]) -> Iterator[str]:
    """As `plain_counts`, for any sums of metrics."""
    seen = next((counts[name] for name in _EXPOSURES if counts.get(name)), 0)
    for name in sorted(counts, key=lambda name: (name not in _EXPOSURES, name)):
        share = f" ({amount(100 * counts[name] / seen)}%)" if seen and name in _ACTS else ""
        yield _total(name, counts[name]) + share


def plain_rate(name: str, rate: float, counts: Mapping[str, float]) -> str:
    """Of one of these counts."""
    is_share = name in _ACTS and any(counts.get(seen) for seen in _EXPOSURES)
    return f"{amount(round(100 * rate, 9))}%" if is_share else amount(rate)


def _total(name: str, count: float) -> str:
    is_counted = name in _ACTS or name in _EXPOSURES
    return counted(count, name[:-1]) if is_counted else f"{name} {amount(count)}"


def _weights(objective: Objective) -> list[tuple[str, float]]:
    """The gains first."""
    weights = {} if isinstance(objective, str) else objective.counts()
    return sorted((each for each in weights.items() if each[1]), key=lambda each: each[1] < 0)
