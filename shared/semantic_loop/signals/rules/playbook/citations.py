"""The signals that a playbook rests on, and what is left of it when some become void."""

from collections.abc import Iterable

from semantic_loop.signals.models.playbook import Framework, Playbook
from semantic_loop.signals.models.signals import Signal
from semantic_loop.signals.rules.playbook import tensions
from semantic_loop.signals.rules.playbook.proposals import FEWEST_SIGNALS, is_editable


def cited(playbook: Playbook) -> list[int]:
    """The numbers of the signals behind its claims and lessons."""
    numbers = {number for lesson in playbook.lessons for number in lesson.signals}
    for claim in playbook.frameworks:
        numbers.update(claim.signals, (entry.signal for entry in claim.evidence if entry.signal))
    return sorted(numbers)


def without_void(playbook: Playbook, signals: Iterable[Signal]) -> Playbook:
    """Take out the void ones among `signals`, and what a model could not have written without them.

    Such a claim is removed and not retired, so that sound signals may yet propose it.
    """
    void = {signal.number for signal in signals if signal.is_void}
    if not void:
        return playbook

    def sound(numbers: Iterable[int]) -> tuple[int, ...]:
        return tuple(number for number in numbers if number not in void)

    claims = []
    for claim in playbook.frameworks:
        evidence = tuple(entry for entry in claim.evidence if entry.signal not in void)
        rest = claim.replace(signals=sound(claim.signals), evidence=evidence)
        if void.isdisjoint(claim.signals) or not is_editable(claim) or _is_grounded(rest):
            claims.append(rest)
    lessons = tuple(
        lesson.replace(signals=left)
        for lesson in playbook.lessons
        if (left := sound(lesson.signals)) or not lesson.signals
    )
    playbook = playbook.replace(frameworks=tuple(claims), lessons=lessons)
    return playbook.replace(tensions=tensions.settled(playbook))


def _is_grounded(claim: Framework) -> bool:
    confirmations = (entry.signal or entry.source for entry in claim.evidence if entry.confirms)
    return len({*claim.signals, *confirmations}) >= FEWEST_SIGNALS
