"""A belief, put in the words of a choice."""

import math
from collections.abc import Mapping, Sequence

from semantic_loop.models.explanations import HELD_OUT, Estimate, Explanation
from semantic_loop.models.items import Candidate
from semantic_loop.models.outcomes import Arm
from semantic_loop.models.picks import Choice
from semantic_loop.policies.adaptive.beliefs import Belief
from semantic_loop.policies.adaptive.guardrails import Breach


class Explainer:
    def __init__(
        self, candidates: Sequence[Candidate], belief: Belief, breached: Mapping[int, Breach]
    ) -> None:
        self._candidates = candidates
        self._beliefs = belief.items
        self._ratio = [item.ratio for item in belief.items]
        self._held = breached

    def sd(self, at: int) -> float:
        return self._ratio[at] / math.sqrt(self._beliefs[at].shape)

    def choice(
        self,
        at: int,
        others: list[int],
        chance: float,
        arm: Arm | None,
        *,
        by_lot: bool,
        first: bool,
    ) -> Choice:
        ratio = self._ratio[at]
        leads = arm != "holdout" and all(ratio >= self._ratio[other] for other in others)
        return Choice(
            candidate=self._candidates[at],
            strategy="greedy" if leads else "explore",
            weighted_score=ratio / (1 + ratio),
            probability=min(1.0, chance),
            arm=arm,
            explanation=Explanation(
                reason=self._reason(at, others, arm, leads=leads, by_lot=by_lot, first=first)
                + self._guardrails(at),
                chosen=self._estimate(at),
                runner_up=self._estimate(others[0]) if others else None,
                considered=len(self._candidates),
            ),
        )

    def _reason(
        self, at: int, others: list[int], arm: Arm | None, *, leads: bool, by_lot: bool, first: bool
    ) -> str:
        if arm == "holdout":
            return HELD_OUT
        if len(self._candidates) == 1:
            return "It is the only item that fits."
        if by_lot:
            return "It was drawn at random, so that every item keeps a chance."
        if not any(candidate.aggregate.attempts for candidate in self._candidates):
            untried = f"None of the {len(self._candidates):,} items has a result yet"
            return f"{untried}, {self._by_priors(at, others, first=first)}."
        if not self._candidates[at].aggregate.attempts:
            return "It is untried, and may well prove the best."
        if leads:
            return f"It has the best estimate{'' if first else ' of those still left'}."
        return "It trails, but is uncertain enough that another try is worth the cost."

    def _by_priors(self, at: int, others: list[int], *, first: bool) -> str:
        chosen, rivals = self._candidates[at], [self._candidates[other].prior for other in others]
        if all(prior == chosen.prior for prior in rivals):
            return "so any may be best"
        if chosen.prior < max(rivals):
            return "and it is worth a try, though past results favour another"
        what = "its wording" if chosen.head_start is None else "its parent"
        return f"but past results favour {what}{'' if first else ' among those still left'}"

    def _guardrails(self, at: int) -> str:
        if at in self._held:
            return f" Every item is past a guardrail, and this one least: its {self._held[at]}."
        if not self._held:
            return ""
        metrics = ", ".join(sorted({breach.metric for breach in self._held.values()}))
        count = f"{len(self._held)} {'item is' if len(self._held) == 1 else 'items are'}"
        return f" {count} held back by the guardrail on {metrics}."

    def _estimate(self, at: int) -> Estimate:
        candidate = self._candidates[at]
        return Estimate(
            item_id=candidate.item.id,
            rate=self._beliefs[at].rate,
            ratio=self._ratio[at],
            uncertainty=self.sd(at),
            attempts=candidate.aggregate.attempts,
            pending=candidate.pending,
        )
