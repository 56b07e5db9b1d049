"""Applying what a chat model proposes. What breaks a rule here is dropped; the rest stands."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from semantic_loop.signals.models.playbook import (
    MOST_LIVE,
    MOST_STEPS,
    Framework,
    Lesson,
    Observation,
    Playbook,
    Tension,
    source_of,
)
from semantic_loop.signals.models.proposals import (
    Evolution,
    NewClaim,
    NewTension,
    Proposal,
    Verdict,
)
from semantic_loop.signals.models.signals import Signal, Tier
from semantic_loop.signals.rules.playbook import frameworks, tensions

FEWEST_SIGNALS = 3

_HIGHEST_PRIOR: dict[Tier, float] = {"quick": 0.4, "deep": 0.4, "meta": 0.3}
_MERGED_PRIOR = 0.5

_Claims = dict[str, Framework]


def applied(
    playbook: Playbook, proposal: Proposal, tier: Tier, signals: Sequence[Signal], now: datetime
) -> Playbook:
    """`signals` are those that the model was shown, and the only ones that it may cite."""
    shown = {signal.number: signal for signal in signals}
    claims = {claim.id: claim for claim in playbook.frameworks}
    for verdict in proposal.tests:
        claims |= _tested(claims, verdict, shown)
    for new in proposal.new_frameworks:
        claims |= _introduced(claims, new, tier, shown, now)
    for evolution in proposal.evolutions:
        claims |= _evolved(claims, evolution)

    known = playbook.tensions
    for noted in proposal.tensions if tier != "quick" else ():
        if tension := _tension(claims, noted):
            known = tensions.with_tension(known, tension)
    current = frameworks.in_order(frameworks.assessed(claim, now) for claim in claims.values())
    return playbook.replace(frameworks=current, tensions=known)


def proposed_lessons(proposal: Proposal, signals: Sequence[Signal], now: datetime) -> list[Lesson]:
    shown = {signal.number for signal in signals}
    return [
        Lesson(**dict(lesson) | {"signals": sorted(shown & {*lesson.signals})}, created_at=now)
        for lesson in proposal.lessons
        if lesson.text
    ]


def is_testable(claim: Framework) -> bool:
    """What results have settled is not for a model's reading of signals to unsettle."""
    return claim.live and not claim.measurement and claim.evidence_tier != "validated"


def is_editable(claim: Framework) -> bool:
    """Nor may a model reword, merge or retire what a person wrote."""
    return is_testable(claim) and claim.source != "seed"


def _editable(claims: _Claims, claim_id: str) -> Framework | None:
    claim = claims.get(claim_id)
    return claim if claim and is_editable(claim) else None


def _tested(claims: _Claims, verdict: Verdict, shown: Mapping[int, Signal]) -> _Claims:
    claim, signal = claims.get(verdict.framework_id), shown.get(verdict.signal)
    if not (claim and is_testable(claim) and signal) or verdict.verdict == "irrelevant":
        return {}
    observation = Observation(
        kind=signal.source,
        source=source_of(signal.number),
        confirms=verdict.verdict == "confirmed",
        weight=signal.strength,
        note=signal.evidence,
        at=signal.created_at,
    )
    return {claim.id: frameworks.with_evidence(claim, [observation])}


def _introduced(
    claims: _Claims, new: NewClaim, tier: Tier, shown: Mapping[int, Signal], now: datetime
) -> _Claims:
    claim_id = frameworks.claim_id(new.name)
    taken = any(frameworks.claim_id(known.name) == claim_id for known in claims.values())
    if taken or not (any(map(str.isalnum, new.name)) and new.description):
        return {}
    steps = tuple(filter(None, new.steps))[:MOST_STEPS]
    triggers = tuple(filter(None, new.triggers))[:MOST_STEPS] or (new.name,)
    prior = min(new.confidence, _HIGHEST_PRIOR[tier])
    claim = Framework(
        id=claim_id,
        name=new.name,
        description=new.description,
        domain=new.domain.casefold(),
        kind="process" if steps else "mental_model",
        triggers=triggers if steps else (),
        steps=steps,
        source="discovered",
        confidence=prior,
        prior=prior,
        created_at=now,
    )
    if new.merges:
        return _merged(claims, claim, tuple(dict.fromkeys(new.merges)))
    claim = claim.replace(signals=tuple(sorted(shown.keys() & new.signals)))
    grounded = tier == "meta" or len(claim.signals) >= FEWEST_SIGNALS
    has_room = sum(known.live and known.source != "seed" for known in claims.values()) < MOST_LIVE
    return {claim.id: claim} if grounded and has_room else {}


def _merged(claims: _Claims, merger: Framework, ids: tuple[str, ...]) -> _Claims:
    parts = [claim for claim_id in ids if (claim := _editable(claims, claim_id))]
    if len(parts) < max(2, len(ids)):
        return {}
    merger = merger.replace(
        source="merged", domain=parts[0].domain, prior=_MERGED_PRIOR, supersedes=ids
    )
    return {merger.id: merger} | {part.id: part.replace(status="merged") for part in parts}


def _evolved(claims: _Claims, evolution: Evolution) -> _Claims:
    claim = _editable(claims, evolution.framework_id)
    if not claim or evolution.text in ("", claim.description):
        return {}
    if evolution.action == "retire":
        return {claim.id: frameworks.retired(claim, evolution.text)}
    refined = claim.replace(description=evolution.text, source="evolved", version=claim.version + 1)
    return {claim.id: refined}


def _tension(claims: _Claims, noted: NewTension) -> Tension | None:
    first, second = sorted((noted.framework_id, noted.other_id))
    if first == second or not all(side in claims and claims[side].live for side in (first, second)):
        return None
    chooses = noted.context and noted.prefer_id in (first, second)
    return Tension(
        between=(first, second),
        status="resolved" if noted.resolved else "open",
        preferred={noted.context: noted.prefer_id} if chooses and noted.prefer_id else {},
        notes=(noted.note,) if noted.note else (),
    )
