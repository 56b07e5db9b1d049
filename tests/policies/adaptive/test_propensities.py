"""A pick's probability is how often it is made: in context, and from a shortlist."""

from collections import Counter, defaultdict
from statistics import mean

import pytest

from tests.support.audiences import Audience


def test_in_context():
    audience = Audience(selection={"holdout": 0.4})
    audience.serve(60)
    stated = defaultdict(list)

    for _ in range(250):
        pick = audience.loop.select(**audience.by_device("mobile"))
        stated[pick.candidate.item.id].append(pick.probability)

    assert audience.loop.explain(pick.id).probability == pick.probability
    assert mean(stated["short"]) == pytest.approx(0.8, abs=0.02)
    for chances in stated.values():
        assert len(chances) / 250 == pytest.approx(mean(chances), abs=0.05)


def test_from_a_shortlist_every_item_weighs_the_same_under_the_holdout():
    texts = {str(n): f"Hook {n}" for n in range(500)}
    audience = Audience(texts=texts, selection={"holdout": 1})
    audience.loop.ingest_many(
        {"item_id": str(n), "platform": "x", "metrics": {"views": 1000, "likes": 10 + n}}
        for n in range(100)
    )

    picks = [audience.loop.select(**audience.by_device("mobile")) for _ in range(100)]

    weights = [1 / pick.probability for pick in picks]
    assert mean(weights) == pytest.approx(500, rel=0.05)
    assert 250 < min(weights) < max(weights) < 1200
    assert Counter(bool(pick.candidate.aggregate.attempts) for pick in picks)[True] > 10
