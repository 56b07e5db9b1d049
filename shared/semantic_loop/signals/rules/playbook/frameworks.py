"""What its evidence makes of a claim: its confidence, its tier and its status."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from hashlib import sha256

from semantic_loop.core.rules.engagement import clamp
from semantic_loop.signals.models.playbook import EvidenceTier, Framework, Observation
from semantic_loop.signals.rules.playbook.contrasts import VALIDATED_Q

EVIDENCE_KEPT = 50
ENDED_KEPT = 50

_FRESH = timedelta(days=7)
_FULLY_TESTED = 5
_VARIANTS_TO_VALIDATE = 3


def claim_id(name: str) -> str:
    """It follows from the name, so that neither a live nor a retired claim can come twice."""
    plain = "".join(filter(str.isalnum, name.casefold()))
    return f"claim:{sha256(plain.encode()).hexdigest()[:8]}"


def with_evidence(framework: Framework, observations: Iterable[Observation]) -> Framework:
    """Add what is new. A source that has spoken before, or has no weight, adds nothing."""
    evidence = {entry.source: entry for entry in framework.evidence}
    for observation in observations:
        if observation.weight:
            evidence.setdefault(observation.source, observation)
    # Opinions are plentiful, and must not crowd out measured results.
    ranked = sorted(evidence.values(), key=lambda entry: (entry.kind == "variant", entry.at))
    return framework.replace(evidence=tuple(ranked[-EVIDENCE_KEPT:]))


def assessed(framework: Framework, now: datetime) -> Framework:
    """The claim as its evidence now stands."""
    if not framework.live:
        return framework
    confidence = _confidence(framework, now)
    tier = _tier(framework, confidence)
    framework = framework.replace(confidence=confidence, evidence_tier=tier)
    entries = len(framework.evidence)
    if confidence < 0.2 and entries >= 10:
        return retired(framework, "The evidence went against it.")
    # Many features are tested, again and again, so one that is merely observed may be chance.
    backed = tier == "validated" or (tier == "observed" and not framework.measurement)
    if backed and confidence >= 0.5:
        return framework.replace(status="active")
    if not backed or (confidence < 0.3 and entries >= 5):
        return framework.replace(status="questioning")
    return framework


def retired(framework: Framework, reason: str) -> Framework:
    return framework.replace(status="retired", retired_because=reason)


def in_order(frameworks: Iterable[Framework]) -> tuple[Framework, ...]:
    """Active claims, then the other live ones, then the newest of those that have ended."""
    ranked = sorted(frameworks, key=_rank)
    ended = sorted((each for each in ranked if not each.live), key=lambda each: each.created_at)
    return (*(each for each in ranked if each.live), *reversed(ended[-ENDED_KEPT:]))


def leaning(framework: Framework) -> int:
    """Confirmations less contradictions."""
    return sum(1 if entry.confirms else -1 for entry in framework.evidence)


def _rank(framework: Framework) -> tuple[bool, float, float]:
    """Confidence has a ceiling, so among the surest findings the test itself decides."""
    q_value = framework.measurement.q_value if framework.measurement else 1
    return framework.status != "active", -framework.confidence, q_value


def _confidence(framework: Framework, now: datetime) -> float:
    confirmed = contradicted = 0.0
    for entry in framework.evidence:
        weight = entry.weight * (2 if now - entry.at < _FRESH else 1)
        confirmed += weight * entry.confirms
        contradicted += weight * (not entry.confirms)
    balance = (confirmed - contradicted) / (confirmed + contradicted + 1)
    tested = min(1.0, len(framework.evidence) / _FULLY_TESTED)
    confidence = clamp(tested * balance + (1 - tested) * framework.prior)
    return confidence if contradicted else max(confidence, framework.prior)


def _tier(framework: Framework, confidence: float) -> EvidenceTier:
    """Only measured results validate. However many signals a model cites, they are its reading."""
    measurement = framework.measurement
    net_wins = sum(
        1 if entry.confirms else -1 for entry in framework.evidence if entry.kind == "variant"
    )
    proven = net_wins >= _VARIANTS_TO_VALIDATE or bool(
        measurement and measurement.q_value <= VALIDATED_Q
    )
    if proven and confidence >= 0.5:
        return "validated"
    if measurement or any(entry.confirms and entry.kind != "self" for entry in framework.evidence):
        return "observed"
    return "hypothesis"
