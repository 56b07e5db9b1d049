"""What is winning in each tribe, and how sure that is."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from semantic_loop.models.lives import FOR_GOOD, Absence
from semantic_loop.models.metrics import Objective
from semantic_loop.reports.models.overview import Excerpt, Overview
from semantic_loop.reports.models.report import ItemReport
from semantic_loop_functions.report_page.figures import chance
from semantic_loop_functions.report_page.units import Unit

_LIKELY = 0.8


@dataclass(frozen=True)
class Standing:
    tribe: str
    items: list[ItemReport]
    """Best first, then those held back, and the untried last: their rates are only guesses."""
    objective: Objective
    sampled_from: int = 0
    """How many items the tribe has, if these are only its leaders and a sample."""

    @cached_property
    def results(self) -> int:
        return sum(item.attempts for item in self.items)

    @property
    def leader(self) -> ItemReport | None:
        first = self.items[0]
        return first if first.attempts and not first.guardrail else None

    @property
    def gone(self) -> Absence | None:
        """Why its leader will never be offered again, if so."""
        return self.leader.absence if self.leader and self.leader.absence in FOR_GOOD else None

    @property
    def decided(self) -> bool:
        return bool(self.leader and self.leader.winner)

    @cached_property
    def held(self) -> int:
        """How many items a guardrail holds back."""
        return sum(bool(item.guardrail) for item in self.items)

    @cached_property
    def running(self) -> int:
        """How many items could be named the best."""
        return sum(not (item.guardrail or item.sidelined) for item in self.items)

    @property
    def verdict(self) -> str:
        if self.leader is None:
            return "Held back" if self.held else "No results yet"
        if self.sampled_from:
            return "Leader of a sample"
        if self.running == 1:
            return "The only item left" if len(self.items) > 1 else "The only item"
        if self.decided:
            return "Clear winner"
        return "Likely winner" if self.leader.p_best >= _LIKELY else "Too close to call"

    @property
    def certainty(self) -> str:
        if self.leader is None and self.held:
            return "Every item that was tried is past a guardrail."
        if self.leader is None:
            return "Nothing can lead until results arrive."
        if self.sampled_from:
            among = f"the {len(self.items):,} that were read, of {self.sampled_from:,}"
            return f"{chance(self.leader.p_best)} chance that it is the best of {among}."
        if (running := self.running) == 1:
            return "Add another, to compare it with."
        among = f"the {running:,} not held back" if self.held else f"{running:,}"
        among = f"the {running:,} left" if running < len(self.items) - self.held else among
        return f"{chance(self.leader.p_best)} chance that it is the best of {among}."

    @property
    def shared_unit(self) -> Unit | None:
        """None if the items were measured in different ways, or on different platforms."""
        return self.unit(self.items[0]) if len(self._units) == 1 else None

    @property
    def definitions(self) -> list[str]:
        return [*dict.fromkeys(u.definition for u in self._units.values() if u.definition)]

    def unit(self, item: ItemReport) -> Unit:
        return self._units[item.measure, item.platform]

    @cached_property
    def _units(self) -> dict[tuple[str, str | None], Unit]:
        sizes = defaultdict[tuple[str, str | None], float](float)
        for item in self.items:
            key = item.measure, item.platform
            if item.attempts or key not in sizes:
                sizes[key] = max(sizes[key], abs(item.rate))
        return {key: Unit(self.objective, *key, size) for key, size in sizes.items()}


def standings(overview: Overview) -> list[Standing]:
    """The busiest tribe first."""
    items = defaultdict[str, list[ItemReport]](list)
    for item in sorted(overview.items, key=lambda item: (not item.attempts, bool(item.guardrail))):
        items[item.tribe].append(item)
    sizes = (
        {t: overview.sizes[t] for t in overview.sampled} if isinstance(overview, Excerpt) else {}
    )
    return [
        Standing(
            tribe,
            items[tribe],
            overview.objectives.get(tribe, overview.objective),
            sizes.get(tribe, 0),
        )
        for tribe in overview.tribes
    ]
