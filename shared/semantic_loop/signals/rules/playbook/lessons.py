"""Lessons, which are advice too loose to test, and the hotspots that the plain ones come from."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from semantic_loop.signals.models.playbook import Hotspot, Lesson
from semantic_loop.signals.models.signals import Signal, SignalType
from semantic_loop.signals.rules.outcomes import PLEASED

LESSONS_KEPT = 100

_CONFIRMATION = 0.1
_CITATIONS_KEPT = 20
_RECENCY_BONUS, _RECENCY = 0.2, timedelta(days=14)
_FEWEST_SIGNALS = 3
_MOSTLY = '" draws mostly '


def with_lessons(
    known: Sequence[Lesson], drawn: Iterable[Lesson], now: datetime
) -> tuple[Lesson, ...]:
    """Add new lessons. Drawing a known one again confirms it."""
    lessons = {lesson.text.casefold(): lesson for lesson in known}
    for key, lesson in {lesson.text.casefold(): lesson for lesson in drawn}.items():
        if before := lessons.get(key):
            confidence = min(1.0, before.confidence + _CONFIRMATION)
            cited = {*before.signals, *lesson.signals} if before.signals and lesson.signals else ()
            signals = tuple(sorted(cited)[-_CITATIONS_KEPT:])
            lessons[key] = before.replace(confidence=confidence, confirmed_at=now, signals=signals)
        else:
            lessons[key] = lesson
    by_age = sorted(lessons.values(), key=lambda lesson: lesson.confirmed_at or lesson.created_at)
    return by_usefulness(by_age[-LESSONS_KEPT:], now)


def by_usefulness(lessons: Iterable[Lesson], now: datetime) -> tuple[Lesson, ...]:
    def usefulness(lesson: Lesson) -> float:
        recency = 1 - (now - lesson.confirmed_at) / _RECENCY if lesson.confirmed_at else 0
        return lesson.confidence + _RECENCY_BONUS * max(0, recency)

    return tuple(sorted(lessons, key=usefulness, reverse=True))


def is_tally(lesson: Lesson) -> bool:
    """Whether it comes from a hotspot, so that its context is an item's id."""
    return lesson.context.startswith("item ") and _MOSTLY in lesson.text


def hotspot_lessons(
    hotspots: Iterable[Hotspot], fresh: Iterable[Signal], now: datetime
) -> list[Lesson]:
    """A lesson for each item on which one kind of judgement outnumbers all other signals.

    One of the `fresh` signals must say so too, or the old ones would confirm it again and again.
    """
    said = {(signal.item_id, signal.type) for signal in fresh if signal.type in PLEASED}
    return [
        Lesson(text=text, context=f"item {hotspot.item_id}", confidence=0.5, created_at=now)
        for hotspot in hotspots
        for kind, text in _tallies(hotspot).items()
        if (hotspot.item_id, kind) in said
    ]


def recounted(
    lessons: Iterable[Lesson], item_id: str, hotspots: Iterable[Hotspot]
) -> tuple[Lesson, ...]:
    """Without the tallies of an item that `hotspots` no longer bear out."""
    true = {text for hotspot in hotspots for text in _tallies(hotspot).values()}
    return tuple(
        lesson
        for lesson in lessons
        if lesson.text in true or not (is_tally(lesson) and lesson.context == f"item {item_id}")
    )


def _tallies(hotspot: Hotspot) -> dict[SignalType, str]:
    return {
        kind: f'"{hotspot.excerpt}{_MOSTLY}{kind.replace("_", " ")}.'
        for kind, count in hotspot.counts.items()
        if count >= _FEWEST_SIGNALS and 2 * count > sum(hotspot.counts.values())
    }
