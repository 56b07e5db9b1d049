"""A routed message favours the items that it matches, until results say otherwise."""

import pytest

from tests.support.backends import on_each_backend
from tests.support.jobs import chosen, seeded, send

MESSAGE = "I want a refund"


def desk(store="memory", selection=None, **route):
    loop, clock = seeded("", store, selection=selection or {})
    loop.define_routes([{"id": "billing", "keywords": ["refund"], **route}])
    prompts = {"match": "Never offer a refund", "other": "Apologise, then fix it"}
    loop.seed({"id": id, "content": text, "tribe": "billing"} for id, text in prompts.items())
    return loop, clock


def rate(loop, **scores):
    for name, score in scores.items():
        send(loop, [{"item_id": name, "engagement_score": score}] * 40)


@on_each_backend
def test_results_overturn_a_match_unless_the_route_filters(store):
    loop, _ = desk(store)
    rate(loop, match=0.2, other=0.9)
    assert chosen(loop, MESSAGE, route=True) == "other"
    assert chosen(loop, MESSAGE, tribe="billing") == "match"

    loop.define_routes([{"id": "billing", "keywords": ["refund"], "filterItems": True}])

    assert loop.routes()[0].filter_items
    assert chosen(loop, MESSAGE, route=True) == "match"


def test_the_match_leads_while_results_are_level():
    loop, _ = desk()
    rate(loop, match=0.5, other=0.5)

    why = loop.select(MESSAGE, route=True).explanation

    ratios = {each.item_id: each.ratio for each in (why.chosen, why.runner_up)}
    assert ratios["match"] > ratios["other"]


@pytest.mark.parametrize("window", [None, 1])
def test_a_route_of_answers_with_no_feedback_keeps_to_the_match(window):
    loop, clock = desk(selection={"reward_window_hours": window})
    for _ in range(3):
        assert {chosen(loop, MESSAGE, route=True) for _ in range(10)} == {"match"}
        clock.advance(hours=2)
        loop.learn()
