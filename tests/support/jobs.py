"""Small seeded loops, for playing feedback as it arrives."""

from random import Random

import pytest

from semantic_loop import create_loop
from semantic_loop.core.rules.cells import add_evidence, period_at
from tests.support.clock import Clock

CLICKS = {"clicks": 1}


def seeded(names="ab", store="memory", tribe="default", **settings):
    """A loop with an item for each name, and its clock."""
    clock = Clock()
    loop = create_loop(store=store, random=Random(0).random, now=clock, **settings)
    loop.seed({"id": name, "content": f"Hook {name}", "tribe": tribe} for name in names)
    return loop, clock


def send(loop, outcomes, platform="web", **fields):
    results = loop.ingest_many({"platform": platform} | fields | each for each in outcomes)
    assert not [each.error for each in results if each.error]


def repeat(loop, item_id, times, platform="web", **metrics):
    send(loop, [{"item_id": item_id, "metrics": metrics}] * times, platform)


def pick_of(loop, item_id, **options):
    others = [c.item.id for c in loop.store.scan_items(limit=100) if c.item.id != item_id]
    return loop.select(exclude=others, **options)


def chosen(loop, *query, **options):
    return loop.select(*query, **options).candidate.item.id


def rows(loop, tribe=None):
    return {row.item_id: row for row in loop.report(tribe).items}


def cells(loop, names="ab", merged_at=None):
    """The items' evidence, flat, for comparing with `same`.

    An item's periods merge only when it is written. With `merged_at`, all have merged as of then.
    """
    found = {c.item.id: c.evidence for c in loop.store.get_candidates(list(names))}
    if merged_at:
        found = {id: add_evidence({}, [each], period_at(merged_at)) for id, each in found.items()}
    return {
        (id, key, place): term
        for id, evidence in found.items()
        for key, sums in evidence.items()
        for place, term in enumerate(sums)
    }


def same(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-9)
