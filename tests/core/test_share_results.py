"""A mailing's results when they are young, lost, repeated or late."""

import pytest

from semantic_loop import ConflictError, create_loop
from tests.support.backends import on_each_backend
from tests.support.clock import Clock


def mailing(store="memory", items="ab", **settings):
    clock = Clock()
    loop = create_loop(store=store, objective={"opens": 1}, now=clock, **settings)
    loop.seed([{"id": item, "content": f"Line {item}"} for item in items])
    return loop, clock


def send_totals(loop, share, opens):
    totals = {"impressions": share.size, "opens": opens}
    loop.ingest(None, "email", totals, pick_id=share.id, post_id=share.id)


def send_events(loop, share, delivered):
    for counts in ({"impressions": delivered}, {"opens": round(0.3 * share.size)}):
        loop.ingest(None, "email", counts, pick_id=share.id)


def test_a_share_of_one_person_is_as_young_as_the_others():
    loop, clock = mailing(items="a")
    [many], [one] = loop.split(5000), loop.split(1)
    clock.advance(hours=1)
    send_totals(loop, many, 500)
    send_totals(loop, one, 0)
    assert loop.report().items[0].rate == pytest.approx(0.1, rel=0.02)


def test_young_totals_are_not_held_to_a_minimum_until_their_time_is_up():
    loop, clock = mailing(items="a", guardrails={"opens": {"min": 0.15}})
    [share] = loop.split(5000)
    for hours, is_held in ((1, False), (48, True)):
        clock.advance(hours=hours)
        send_totals(loop, share, 500)
        assert bool(loop.report().items[0].guardrail) == is_held


@on_each_backend
def test_a_wave_says_when_earlier_ones_have_brought_no_result(store):
    loop, _ = mailing(store)
    first, second = loop.split(1000, remaining=9000)
    assert first.degraded is None
    send_totals(loop, first, 100)
    assert "no result yet" in loop.split(1000, remaining=8000)[0].degraded
    assert loop.split(1000)[0].degraded is None
    send_totals(loop, second, 100)
    assert loop.split(8000, remaining=0)[0].degraded is None


@on_each_backend
def test_running_totals_with_no_post_id_are_named_until_they_are_retracted(store):
    loop, _ = mailing(store, items="a")
    [share] = loop.split(1000)
    for _ in range(2):
        loop.ingest(None, "email", {"impressions": 500, "opens": 50}, pick_id=share.id)
    assert loop.report().warnings == ()
    again = loop.ingest(None, "email", {"impressions": 1000, "opens": 150}, pick_id=share.id)
    [warning] = loop.report().warnings
    assert "`post_id`" in warning
    loop.retract(again.outcome.id)
    assert loop.report().warnings == ()


def test_an_item_whose_deliveries_were_lost_is_named_until_they_are_sent():
    loop, clock = mailing()
    for share in loop.split(2000):
        send_events(loop, share, 900)  # Bounces, which every line has alike.
    [last] = loop.split(5000, exclude=["b"])
    send_events(loop, last, 3500)
    assert loop.report().warnings == ()  # They may be on their way.
    clock.advance(days=1)
    [warning] = loop.report().warnings
    assert warning.startswith("'Line a' (a) has fewer views")
    loop.ingest(None, "email", {"impressions": 1000}, pick_id=last.id)
    assert loop.report().warnings == ()


def test_one_post_id_for_a_whole_campaign_is_refused_with_its_cure():
    loop, _ = mailing()
    first, second = loop.split(1000)
    loop.ingest(None, "email", {"opens": 5}, pick_id=first.id, post_id="march")
    with pytest.raises(ConflictError, match="give each share its own"):
        loop.ingest(None, "email", {"opens": 5}, pick_id=second.id, post_id="march")
