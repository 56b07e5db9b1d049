"""An item that suits a keen minority has the best plain rate, and is the worst for everyone."""

import pytest

from tests.support.audiences import LIKES, Audience
from tests.support.backends import on_each_backend

CHANCES = {
    ("mobile", "short"): 0.95,
    ("mobile", "long"): 0.3,
    ("desktop", "short"): 0.0,
    ("desktop", "long"): 0.55,
}
MOBILE = 0.25
FOR_EVERYONE = {"short": 0.2375, "long": 0.4875}


def served(turns=200, **definition):
    audience = Audience(**definition)

    def answer(pick, liked):
        item = pick.candidate.item.id
        device = next(each for each in LIKES if (LIKES[each] == item) == liked)
        chance = CHANCES[device, item]
        audience.loop.ingest(None, "app", engagement_score=chance, pick_id=pick.id)

    audience.serve(turns, answer=answer, learn_every=100, mobile=MOBILE)
    return audience


def test_the_report_gives_what_each_item_would_earn_from_everyone():
    report = served().loop.report()

    assert [row.item_id for row in report.items] == ["long", "short"]
    assert report.winner == "long"
    assert {row.item_id: row.rate for row in report.items} == pytest.approx(FOR_EVERYONE, abs=0.05)


@on_each_backend
def test_a_select_with_no_context_gets_the_best_for_everyone_and_is_learned_from(store):
    audience = served(100, store=store)

    picks = [audience.loop.select(tribe="t") for _ in range(10)]
    audience.loop.ingest(None, "app", engagement_score=0.5, pick_id=picks[-1].id)

    assert [pick.candidate.item.id for pick in picks].count("long") >= 9
    assert not any(pick.degraded or pick.moved_by for pick in picks)
    assert store.results_in_context("t", audience.clock.now, 1)[0].attributes == {}


def test_a_model_that_results_have_long_passed_by_is_not_reported():
    audience = served(100)
    for _ in range(40):
        audience.clock.advance(days=10)
        for item, score in {"short": 0.9, "long": 0.1}.items():
            audience.loop.ingest(item, "app", engagement_score=score)

    assert audience.loop.report().items[0].item_id == "short"


def test_an_item_that_the_model_does_not_know_is_still_a_rival():
    audience = served(100)
    audience.loop.seed([{"id": "new", "content": "Another", "tribe": "t"}])

    report = audience.loop.report()

    assert sum(row.p_best for row in report.items) == pytest.approx(1)
    assert next(row.p_best for row in report.items if row.item_id == "new") > 0.05
    assert report.winner is None


def test_engagement_with_no_views_is_still_shown_as_interactions():
    audience = Audience()

    def answer(pick, liked):
        audience.loop.ingest(None, "app", {"likes": 10 if liked else 2}, pick_id=pick.id)

    audience.serve(100, answer=answer, learn_every=100)

    report, pick = audience.loop.report(), audience.loop.select(**audience.by_device("mobile"))

    [segment] = report.segments
    assert sum(row.rate for row in report.items) == pytest.approx(10 + 2, rel=0.02)
    assert (segment.rate, segment.usual_rate) == pytest.approx((10, 2), rel=0.02)
    assert pick.explanation.chosen.rate == pytest.approx(10, rel=0.02)
