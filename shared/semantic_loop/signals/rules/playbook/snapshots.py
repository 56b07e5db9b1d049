"""Snapshots: what a playbook had learned before each change. They hold none of a user's words."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from semantic_loop.signals.models.playbook import (
    SNAPSHOTS_KEPT,
    Cause,
    Framework,
    Playbook,
    Snapshot,
    source_of,
)
from semantic_loop.signals.models.signals import Signal
from semantic_loop.signals.rules.playbook import exemplars, frameworks


def differs(before: Playbook, after: Playbook) -> bool:
    """Whether anything has changed that a rollback could undo."""
    return _gist(before) != _gist(after)


def taken(
    before: Playbook, after: Playbook, cause: Cause, now: datetime
) -> tuple[Playbook, Playbook | None]:
    """`after` as it is stored; and the snapshot of `before`, which it then lists, if one is due."""
    after = after.replace(exemplars=exemplars.without_words(after.exemplars))
    if not differs(before, after):
        return after, None
    entry = Snapshot(
        number=before.snapshots[0].number + 1 if before.snapshots else 1,
        before=cause,
        at=now,
        claims=sum(claim.live for claim in _learned(before)),
        lessons=len(before.lessons),
        exemplars=len(before.exemplars),
    )
    snapshot = Playbook(
        tribe=before.tribe,
        frameworks=tuple(_with_notes(claim, {}) for claim in _learned(before)),
        lessons=before.lessons,
        tensions=before.tensions,
        exemplars=exemplars.without_words(before.exemplars),
    )
    return after.replace(snapshots=(entry, *before.snapshots)[:SNAPSHOTS_KEPT]), snapshot


def restored(current: Playbook, snapshot: Playbook, signals: Sequence[Signal]) -> Playbook:
    """`signals` are those that the snapshot cites. Measured claims follow the results, and stay."""
    notes = {source_of(signal.number): signal.evidence for signal in signals}
    claims = [_with_notes(claim, notes) for claim in snapshot.frameworks]
    claims += [claim for claim in current.frameworks if claim.measurement]
    return current.replace(
        frameworks=frameworks.in_order(claims),
        lessons=snapshot.lessons,
        tensions=snapshot.tensions,
        exemplars=snapshot.exemplars,
    )


def _learned(playbook: Playbook) -> list[Framework]:
    return [claim for claim in playbook.frameworks if not claim.measurement]


def _with_notes(claim: Framework, notes: Mapping[str, str]) -> Framework:
    evidence = (
        entry.replace(note=notes.get(entry.source, "")) if entry.signal else entry
        for entry in claim.evidence
    )
    return claim.replace(evidence=tuple(evidence))


def _gist(playbook: Playbook) -> object:
    """All but what drifts by itself, with time and with each new outcome."""
    claims = {
        claim.id: (
            claim.wording,
            claim.source,
            claim.live,
            {(entry.signal, entry.confirms) for entry in claim.evidence if entry.signal},
        )
        for claim in _learned(playbook)
    }
    return (
        claims,
        set(playbook.lessons),
        {tension.between: tension for tension in playbook.tensions},
        {exemplar.id for exemplar in playbook.exemplars},
    )
