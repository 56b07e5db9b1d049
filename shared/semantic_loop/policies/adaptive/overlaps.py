"""Picks that are heard of on several platforms: a cost from one, a sale or a thumb from another.

Such platforms are not places to compare items within. Each tells a part of what one pick earned.
"""

from collections import defaultdict

from semantic_loop.models.outcomes import SIGNALS_PLATFORM
from semantic_loop.policies.adaptive.evidence import OF_SPLIT
from semantic_loop.policies.adaptive.rows import (
    OUTCOMES,
    REWARD,
    WEIGHT,
    Kinds,
    Row,
    absolute_reward,
    total,
)


def join_platforms(platforms: dict[str, Kinds], unanswered: Kinds) -> str | None:
    """Moves the parts to one platform, whose attempts are all the picks, and returns its name.

    If they earn nothing, and all else is signals, a pick that has no signal is silent instead.
    """
    heard = unanswered.pop("pick", [])
    parts = {name: kinds for name, kinds in sorted(platforms.items()) if kinds["acts"]}
    if not (heard and parts and all(map(_is_by_the_pick, platforms.values()))):
        return None
    signals = platforms[SIGNALS_PLATFORM]["score"] if SIGNALS_PLATFORM in platforms else []
    if not (signals or _are_partial([*parts.values()], heard)):
        return None
    busiest = max(parts, key=lambda name: total(parts[name]["pick"], OUTCOMES))
    acts = [row for kinds in parts.values() for row in kinds["acts"]]
    for kinds in parts.values():
        kinds["acts"], kinds["pick"] = [], []
    left = [name for name, kinds in platforms.items() if any(kinds.values())]
    if left == [SIGNALS_PLATFORM] and not absolute_reward(acts):
        unanswered["silent"] += _without(heard, signals)
        return None
    parts[busiest]["acts"], parts[busiest]["pick"] = acts, heard
    return busiest


def _is_by_the_pick(kinds: Kinds) -> bool:
    """Views, posts and splits have exposures of their own."""
    has_own = kinds["rate"] or kinds["views"] or kinds["count"]
    return not has_own and all(row[2].size != OF_SPLIT for row in kinds["pick"])


def _are_partial(parts: list[Kinds], heard: list[Row]) -> bool:
    """Whether some pick is on two of them, or one of several has only losses."""
    on_each = sum(total(kinds["pick"], OUTCOMES) for kinds in parts)
    rewards = ([row[3][REWARD] for row in kinds["acts"]] for kinds in parts)
    has_only_losses = any(min(each) < 0 >= max(each) for each in rewards)
    return on_each > total(heard, OUTCOMES) or (len(parts) > 1 and has_only_losses)


def _without(heard: list[Row], signals: list[Row]) -> list[Row]:
    picks, signalled = defaultdict[object, float](float), defaultdict[object, float](float)
    for row in heard:
        picks[row[:2]] += row[3][WEIGHT]
    for row in signals:
        signalled[row[:2]] += row[3][OUTCOMES]
    return [
        (*row[:3], tuple(share * term for term in row[3]))
        for row in heard
        if (share := 1 - signalled[row[:2]] / picks[row[:2]]) > 0
    ]
