"""An assistant's turn is heard of in parts: its cost, its resolution, a thumb."""

import pytest

from tests.support.backends import on_each_backend
from tests.support.jobs import pick_of, rows, seeded

SETTINGS = {
    "metrics": ["cost", "resolved", "escalated"],
    "selection": {"reward_window_hours": 1},
}
COST, RESOLVED = ("app", {"cost": 0.01}), ("helpdesk", {"resolved": 1})
ESCALATED = ("helpdesk", {"escalated": 1})


def played(turns, store="memory", **settings):
    """Each item's turns are lists of thumbs, ratings, and metrics with their platforms."""
    loop, clock = seeded("".join(turns), store, **SETTINGS, **settings)
    for name, own in turns.items():
        for parts in own:
            pick = pick_of(loop, name)
            for part in parts:
                if isinstance(part, str):
                    loop.signal([{"type": part, "confidence": 1}], pick_id=pick.id, wait=False)
                elif isinstance(part, float):
                    loop.ingest(None, "app", engagement_score=part, pick_id=pick.id)
                else:
                    loop.ingest(None, *part, pick_id=pick.id)
    clock.advance(hours=2)
    loop.learn()
    return loop


@on_each_backend
def test_a_cost_and_a_resolution_from_two_platforms_add_up(store):
    good = [[COST, RESOLVED, "thumbs_up"]] * 2 + [[COST, RESOLVED]] * 10 + [[COST]] * 8
    cheap = ("app", {"cost": 0.005})
    poor = [[cheap, RESOLVED]] * 3 + [[cheap, "thumbs_up"]] * 2 + [[cheap]] * 15
    loop = played({"a": good, "b": poor}, store, objective={"resolved": 1, "cost": -20})

    found = rows(loop)
    assert found["a"].p_best > 0.8
    assert found["a"].low < 0.4 < found["a"].high
    assert found["a"].rates == pytest.approx({"cost": 0.01, "resolved": 0.6})
    assert loop.evaluate("loop").estimate == pytest.approx((0.4 + 0.05) / 2)


def test_gains_on_one_platform_and_losses_on_another_add_up():
    won = ("app", {"resolved": 1})
    turns = [[won]] * 12 + [[ESCALATED]] * 8 + [[]] * 20
    loop = played({"a": turns}, objective={"resolved": 1, "escalated": -1})

    assert rows(loop)["a"].rate == pytest.approx(0.1, abs=0.02)


@on_each_backend
def test_a_metric_with_no_weight_leaves_a_turn_silent(store):
    def turns(*extra):
        liked = [["thumbs_down", "thumbs_up", *extra]] * 6 + [[*extra]] * 14
        return {"a": liked, "b": [["thumbs_down", *extra]] * 4 + [[*extra]] * 16}

    plain, costed = played(turns()), played(turns(COST), store)

    for name, row in rows(costed).items():
        assert row.rate == pytest.approx(rows(plain)[name].rate, abs=1e-3)
        assert (row.exposures, row.rates) == (20, pytest.approx({"cost": 0.01}))
    assert costed.evaluate("loop").estimate == pytest.approx((0.65 + 0.4) / 2)
    assert not costed.report().warnings


def test_rare_ratings_are_shown_and_not_a_cost_on_every_turn():
    loop = played({"a": [[COST, 0.8]] * 5 + [[COST]] * 15})

    assert rows(loop)["a"].rate == pytest.approx(0.8, abs=0.1)


def test_a_guardrail_counts_each_pick_once_whichever_platforms_hear_of_it():
    turns = [[(platform, {"resolved": 1})] for platform in ("web", "ios", "sms")] * 30
    turns += [[ESCALATED]] * 30
    loop = played({"a": turns}, objective={"resolved": 1}, guardrails={"escalated": {"max": 0.3}})

    assert rows(loop)["a"].guardrail is None
