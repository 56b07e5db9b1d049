"""Which candidates answer a query.

A query is a filter: no record lets an off-topic item in, and no closeness to the query makes up
for a poor record. A routed message is one only until the pool has results, and then a head start.
"""

import math
from itertools import compress

from semantic_loop.core.rules.cells import cell_of
from semantic_loop.core.rules.keywords import terms
from semantic_loop.models.items import Candidate
from semantic_loop.models.picks import Pool
from semantic_loop.policies.adaptive.constants import KEYWORD_COVER, LEAST_GAP, NARROW_CONE, REACH


def relevant(pool: Pool) -> tuple[Candidate, ...]:
    """Those that may be served; all of them if there is no query or no match."""
    if pool.matched_by is None or not is_filter(pool):
        return pool.candidates
    return tuple(compress(pool.candidates, matches(pool)))


def is_filter(pool: Pool) -> bool:
    """Silence alone is no result, or a route of answers that nobody rates would drift off topic."""
    return pool.filtered or not any(
        cell.kind not in ("silent", "open")
        for candidate in pool.candidates
        for cell in map(cell_of, candidate.evidence)
    )


def matches(pool: Pool) -> list[bool]:
    """Which candidates are about as close as the closest; all of them if none is."""
    match = _by_vector if pool.matched_by == "vector" else _by_keywords
    keep = match(pool) if pool.matched_by else []
    return keep if any(keep) else [True] * len(pool.candidates)


def _by_vector(pool: Pool) -> list[bool]:
    cosines = [2 * candidate.similarity - 1 for candidate in pool.candidates]
    best, worst = max(cosines), min(cosines)
    # Most embedders put unrelated texts near 0. Some put all texts in a narrow cone.
    unrelated = worst if worst >= NARROW_CONE else 0
    least = best - max(LEAST_GAP, REACH * (best - unrelated))
    return [cosine >= least for cosine in cosines]


def _by_keywords(pool: Pool) -> list[bool]:
    # Undo the cosine's division by length: what counts is how much of the query an item covers.
    shared = [
        c.similarity * math.sqrt(len(terms(c.item.content))) if c.similarity else 0
        for c in pool.candidates
    ]
    least = KEYWORD_COVER * max(shared)
    return [amount > least for amount in shared]
