"""The choice: a sharp softmax over the items' values, so that each has a known propensity."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from semantic_loop.core.policy import Random
from semantic_loop.core.rules.cells import OPEN_BASIS
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.items import Candidate
from semantic_loop.models.outcomes import Arm
from semantic_loop.models.picks import Choice, Decision, Pool
from semantic_loop.policies import adaptive
from semantic_loop.policies.adaptive.basis import cell_basis
from semantic_loop.policies.adaptive.beliefs import (
    Belief,
    as_checkpoint,
    fingerprint,
    from_checkpoint,
)
from semantic_loop.policies.adaptive.constants import (
    FLOOR,
    MATCH_HEAD_START,
    SOFTNESS,
)
from semantic_loop.policies.adaptive.explaining import Explainer
from semantic_loop.policies.adaptive.guardrails import breaches, open_places
from semantic_loop.policies.adaptive.inclusion import inclusion_chances
from semantic_loop.policies.adaptive.knowledge_gradient import values
from semantic_loop.policies.adaptive.priors import TASTES_MODEL, lifespans_in, priors_in
from semantic_loop.policies.adaptive.probing import with_probes
from semantic_loop.policies.adaptive.relevance import is_filter, matches, relevant


class Appraisal(NamedTuple):
    """What is believed of a pool, in the request's context."""

    candidates: tuple[Candidate, ...]
    open_to: list[int]
    """The places of those that no guardrail holds back."""
    belief: Belief
    explainer: Explainer
    checkpoint: dict[str, Any] | None
    value_of: dict[int, float] | None
    parts: list[dict[str, float]] | None
    """These two are the context's: each item's value in it, and what each attribute adds."""


def appraise(config: LoopConfig, pool: Pool, now: datetime) -> Appraisal:
    candidates = relevant(pool)
    breached = breaches(candidates, config, now)
    open_to = open_places(len(candidates), breached)
    belief, checkpoint = _belief(config, pool, candidates, open_to, now)
    value_of, parts = None, None
    if pool.context:
        tastes = next(
            (m for name, m in pool.learned.items() if name.startswith(TASTES_MODEL)), None
        )
        if adjusted := adaptive.contextual.adjust(belief, candidates, open_to, pool, tastes):
            belief, value_of, parts = adjusted
    explainer = Explainer(candidates, belief, breached)
    return Appraisal(candidates, open_to, belief, explainer, checkpoint, value_of, parts)


def choose(config: LoopConfig, pool: Pool, count: int, random: Random, now: datetime) -> Decision:
    appraisal = appraise(config, pool, now)
    candidates, open_to, belief, explainer, checkpoint, value_of, parts = appraisal
    # Open picks are in the evidence already.
    pending = [0 if belief.picks and _has_open_picks(c) else c.pending for c in candidates]
    lifespans = lifespans_in(pool.learned)
    value_of = value_of or values(belief, pending, open_to, pool.exploration, lifespans)
    included = inclusion_chances(pool)

    holdout = config.selection.holdout
    arm: Arm | None = ("holdout" if random() < holdout else "policy") if holdout else None
    left = sorted(value_of, key=lambda at: -value_of[at])
    choices: list[Choice] = []
    for _ in range(min(count, len(value_of))):
        own = _softmax([value_of[at] for at in left], SOFTNESS * explainer.sd(left[0]))
        probing = with_probes(own, [candidates[at] for at in left], pool)
        even = _uniform([candidates[at].sampled for at in left])
        place = _draw(even if arm == "holdout" else probing, random())
        at = left.pop(place)
        by_holdout, by_policy = even[place], probing[place]
        if inclusion := included.get(candidates[at].item.id):
            # A leader's chance under the holdout is anyone's, whether or not this sample held it.
            by_holdout, by_policy = max(even) * inclusion.sampled, by_policy * inclusion.listed
        chance = holdout * by_holdout + (1 - holdout) * by_policy
        # One call has one arm, so each pick updates the chance of that arm, by Bayes' rule.
        holdout *= by_holdout / chance
        choice = explainer.choice(
            at, left, chance, arm, by_lot=own[place] < FLOOR, first=not choices
        )
        if parts and arm != "holdout" and own[place] >= FLOOR:
            choice = _with_movers(choice, adaptive.contextual.movers(parts, at, left))
        choices.append(choice)
    return Decision(choices, checkpoint)


def _belief(
    config: LoopConfig,
    pool: Pool,
    candidates: Sequence[Candidate],
    open_to: list[int],
    now: datetime,
) -> tuple[Belief, dict[str, Any] | None]:
    """The stored belief if it holds; else a new one, with its checkpoint if it is worth keeping."""
    means = [candidate.prior for candidate in candidates]
    if not is_filter(pool):
        missed = [not match for match in matches(pool)]
        means = [mean - MATCH_HEAD_START * miss for mean, miss in zip(means, missed, strict=True)]

    def key() -> str:
        settings = cell_basis(config), config.learning.half_life_days, priors_in(pool.learned)
        return fingerprint([c.item.id for c in candidates], means, open_to, *settings)

    if pool.checkpoint and (stored := from_checkpoint(pool.checkpoint, key(), candidates, now)):
        return stored, None
    belief = adaptive.believing.believe(config, pool, candidates, means, open_to, now)
    return belief, as_checkpoint(belief, key(), now) if belief.lifetime and pool.whole else None


def _with_movers(choice: Choice, names: tuple[str, ...]) -> Choice:
    if not (names and (why := choice.explanation)):
        return choice
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    reason = f"{why.reason} It gains from this request's {listed}."
    return choice.replace(moved_by=names, explanation=why.replace(reason=reason))


def _has_open_picks(candidate: Candidate) -> bool:
    return bool(candidate.pending) and any(key.startswith(OPEN_BASIS) for key in candidate.evidence)


def _softmax(values: list[float], softness: float) -> list[float]:
    """Chances for values in falling order: a sharp softmax, over a uniform floor."""
    odds = [math.exp((value - values[0]) / softness) for value in values]
    scale, floor = (1 - FLOOR) / sum(odds), FLOOR / len(odds)
    return [scale * odd + floor for odd in odds]


def _uniform(sampled: list[bool]) -> list[float]:
    fair = sum(sampled)
    return [is_fair / fair if fair else 1 / len(sampled) for is_fair in sampled]


def _draw(chances: list[float], draw: float) -> int:
    """The lowest draws go to the last in line, so that only they can fall on the floor."""
    possible = [place for place, chance in enumerate(chances) if chance]
    for place in reversed(possible[1:]):
        draw -= chances[place]
        if draw < 0:
            return place
    return possible[0]
