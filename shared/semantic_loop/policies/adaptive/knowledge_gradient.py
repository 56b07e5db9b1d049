"""The value of picking each item now: its estimate, plus the value of what a try would teach.

    value = ratio × (1 + E[max(0, Z·shift − gap)] × horizon / run)        Z ~ Normal(0, 1)

This is the online knowledge gradient of Ryzhov, Powell and Frazier (2012): the expected improvement
of the best estimate, times the picks still to come. One try alone rarely overturns a lead, so a run
of them is valued and the value shared out. Their analysis assumes normal rewards of known variance,
which log rates only approach. The rule has no regret bound; the policy's uniform floor is what
keeps every item being tried.
"""

import math
from collections.abc import Sequence

from semantic_loop.policies.adaptive.beliefs import Belief
from semantic_loop.policies.adaptive.constants import (
    CROWD,
    ESTABLISHED,
    HORIZON,
    LEAST_HEADROOM,
    LONGEST_RUN,
    MOST_STAYING,
    PICKS_PER_ITEM,
    RUN,
)


def values(
    belief: Belief,
    pending: Sequence[int],
    open_to: Sequence[int],
    exploration: float = 1,
    lifespans: Sequence[float] = (),
) -> dict[int, float]:
    """For the items at these places, on the scale of their ratios.

    A pending pick counts as a try whose lesson is on its way. `exploration` scales the shift.
    """
    items = belief.items
    if len(open_to) == 1:
        return {open_to[0]: items[open_to[0]].ratio}
    waiting = [picks + item.immature for picks, item in zip(pending, items, strict=True)]
    horizon = picks_to_come(belief.picks + sum(waiting), len(open_to), lifespans)
    per_try = [item.ratio * belief.events_per_try for item in items]
    known = [item.shape + w * e for item, w, e in zip(items, waiting, per_try, strict=True)]
    *_, second, leader = sorted(open_to, key=lambda at: items[at].ratio)

    found = {}
    for at in open_to:
        other = second if at == leader else leader
        item, rival = items[at], items[other]
        to_double = known[at] / per_try[at]  # The tries that would teach as much again.
        run = max(1.0, min(RUN * math.sqrt(horizon * to_double), LONGEST_RUN * to_double))
        unsettled = item.shape / known[at]
        variance = 1 / known[at] + unsettled**2 * item.level_variance
        shared = unsettled * rival.shape / known[other] * item.shared_variance
        # How far the run is likely to move the gap between the two log rates.
        shift = exploration * abs(variance - shared) / math.sqrt(variance + 1 / (run * per_try[at]))
        improvement = expected_excess(_gap(item.ratio, rival.ratio, belief.saturation), shift)
        found[at] = item.ratio * (1 + improvement * horizon / run)
    return found


def picks_to_come(so_far: float, items: int, lifespans: Sequence[float] = ()) -> float:
    """The horizon: the mean residual life of the past pools that got this far; else, a multiple
    of how far this one has got."""
    staying = min(MOST_STAYING, 1 + (so_far / ESTABLISHED) ** 2)
    left = staying * (so_far + PICKS_PER_ITEM * items)
    if longer := [max(0, span - so_far - 1) for span in lifespans if span > so_far + 0.5]:
        left = min(sum(longer) / len(longer), MOST_STAYING * left)
    return HORIZON * left * min(1, CROWD / items)


def expected_excess(gap: float, sd: float) -> float:
    """The normal loss function: E[max(0, X − gap)], for a normal X about zero."""
    if gap >= 8 * sd:
        return 0.0
    z = gap / sd
    return sd * math.exp(-z * z / 2) / math.sqrt(math.tau) - gap * math.erfc(z / math.sqrt(2)) / 2


def _gap(ratio: float, rival: float, saturation: float) -> float:
    """In log rate. Scores are compared by their odds, as the last step toward 1 is the hardest."""
    if not saturation:
        return abs(math.log(ratio / rival))
    headroom, rivals_headroom = (
        max(LEAST_HEADROOM, 1 - each * saturation) for each in (ratio, rival)
    )
    return abs(math.log(ratio / headroom * rivals_headroom / rival)) * headroom
