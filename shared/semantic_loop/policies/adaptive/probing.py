"""Forced exploration, to find the minority that an item with a bad start may suit.

The decision rule soon drops an item that fails most people. Its few results then cannot show that
it suits the rest, so no context model would ever form.
"""

import math
from collections.abc import Sequence

from semantic_loop.models.items import Candidate
from semantic_loop.models.picks import Pool
from semantic_loop.policies.adaptive.constants import CONTEXT_ITEMS, PROBE_SHARE


def with_probes(chances: list[float], candidates: Sequence[Candidate], pool: Pool) -> list[float]:
    """A share goes to the items that have had fewer tries than the square root of the mean."""
    has_effect = pool.context_model and pool.context_model["items"]
    if pool.context is None or has_effect or len(candidates) > CONTEXT_ITEMS:
        return chances
    least = math.isqrt(sum(c.aggregate.attempts for c in candidates) // len(candidates))
    neglected = [c.aggregate.attempts + c.pending < least for c in candidates]
    if not (count := sum(neglected)):
        return chances
    return [
        (1 - PROBE_SHARE) * chance + PROBE_SHARE * is_neglected / count
        for chance, is_neglected in zip(chances, neglected, strict=True)
    ]
