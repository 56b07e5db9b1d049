"""One reflection's work on a playbook, once everything that it needs has been read."""

from collections.abc import Container, Mapping, Sequence
from datetime import datetime

from semantic_loop.signals.models.playbook import Framework, Playbook
from semantic_loop.signals.models.proposals import Proposal
from semantic_loop.signals.models.signals import Reflection, Signal, SignalType, Tier
from semantic_loop.signals.rules.playbook import exemplars, lessons, proposals, tensions

REFLECTIONS_KEPT = 20


def revised(
    playbook: Playbook, tier: Tier, proposal: Proposal, signals: Sequence[Signal], now: datetime
) -> Playbook:
    playbook = proposals.applied(playbook, proposal, tier, signals, now)
    if tier != "quick":
        playbook = playbook.replace(tensions=tensions.detected(playbook))
    return playbook.replace(
        tensions=tensions.settled(playbook),
        exemplars=exemplars.uncontested(playbook.exemplars, signals),
    )


def with_lessons_drawn(
    playbook: Playbook, proposal: Proposal, signals: Sequence[Signal], now: datetime
) -> Playbook:
    drawn = lessons.hotspot_lessons(playbook.hotspots, signals, now)
    drawn += proposals.proposed_lessons(proposal, signals, now)
    return playbook.replace(lessons=lessons.with_lessons(playbook.lessons, drawn, now))


def with_exemplars_drawn(
    playbook: Playbook, chosen: Container[int] | None, signals: Sequence[Signal]
) -> Playbook:
    """`chosen` holds the numbers of the signals that a model named. With no model, any will do."""
    praise = (signal for signal in signals if chosen is None or signal.number in chosen)
    drawn = exemplars.with_exemplars(playbook.exemplars, praise)
    return playbook.replace(exemplars=exemplars.uncontested(drawn, signals))


def described(reflection: Reflection, before: Playbook, after: Playbook) -> Reflection:
    """The reflection, with its changes counted from the playbook and not from anyone's word."""
    was = {claim.id: claim for claim in before.live}
    now = {claim.id: claim for claim in after.live}
    new = [claim for claim in now.values() if claim.id not in was]
    known_lessons = {lesson.text for lesson in before.lessons}
    return reflection.replace(
        new=len(new),
        retired=len(was.keys() - now.keys()),
        updated=sum(_gist(was[key]) != _gist(now[key]) for key in was.keys() & now.keys()),
        lessons=sum(lesson.text not in known_lessons for lesson in after.lessons),
        tensions=sum(tension not in before.tensions for tension in after.tensions),
        insight=reflection.insight or _plain_insight(reflection, new, after),
    )


def logged(playbook: Playbook, reflection: Reflection) -> Playbook:
    return playbook.replace(reflections=(reflection, *playbook.reflections)[:REFLECTIONS_KEPT])


def _gist(claim: Framework) -> object:
    """All but what drifts by itself, with time and with each new outcome."""
    sources = {(entry.source, entry.confirms) for entry in claim.evidence}
    return claim.status, claim.evidence_tier, claim.version, sources


def _plain_insight(reflection: Reflection, new: Sequence[Framework], playbook: Playbook) -> str:
    if reflection.tier == "meta":
        validated = sum(claim.evidence_tier == "validated" for claim in playbook.live)
        return f"{len(playbook.live)} claim(s) stand, {validated} of them validated."
    # A key for this tribe alone may read the insight.
    if own := [claim for claim in new if not claim.is_shared]:
        return own[0].description
    if not reflection.counts:
        return ""
    if playbook.hotspots:
        busiest = playbook.hotspots[0]
        return f'Signals gather on "{busiest.excerpt}": {_commonest(busiest.counts, "its")}.'
    return f"No signal names a pick; {_commonest(reflection.counts, 'the latest')}."


def _commonest(counts: Mapping[SignalType, int], whose: str) -> str:
    kind = max(sorted(counts), key=counts.__getitem__)
    return f"{counts[kind]} of {whose} {sum(counts.values())} are {kind}"
