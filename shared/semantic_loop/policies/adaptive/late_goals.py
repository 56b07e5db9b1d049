"""Views from before a goal was first reported, which look like views on which nobody acted."""

import math

from semantic_loop.policies.adaptive.channel import Channel, GroupKey
from semantic_loop.policies.adaptive.constants import LEAST_TO_JUDGE, NOT_BY_CHANCE
from semantic_loop.policies.adaptive.rows import EXPOSURE, OUTCOMES, REWARD, VARIANCE


def drop_unmeasured(channel: Channel) -> None:
    """Leave out the first views, if they lack acts and the same items' later ones rule out chance.

    Were their rate steady, each act would miss those views with a chance that is the share of the
    views that came later.
    """
    if channel.measure != "rate":
        return
    groups = channel.groups
    starts = {key[1][1] for key, sums in groups.items() if sums[REWARD]}
    first = min(starts, default=0)
    early = [key for key in groups if key[1][1] < first]
    if sum(groups[key][OUTCOMES] for key in early) < LEAST_TO_JUDGE:
        return
    if _log_chance(channel, early) > math.log(NOT_BY_CHANCE):
        return
    if len(starts) > 1:  # The goal began within the first period that has an act.
        early = [key for key in groups if key[1][1] <= first]
    for key in early:
        channel.unmeasured += groups.pop(key)[EXPOSURE]
        channel.maturity.pop(key, None)
        channel.sum_only.discard(key)


def _log_chance(channel: Channel, early: list[GroupKey]) -> float:
    items = {key[0] for key in early}
    own = [sums for key, sums in channel.groups.items() if key[0] in items]
    views, reward, variance = (math.fsum(s[at] for s in own) for at in (EXPOSURE, REWARD, VARIANCE))
    later = 1 - math.fsum(channel.groups[key][EXPOSURE] for key in early) / views
    return reward**2 / variance * math.log(later) if variance > 0 and later > 0 else 0
