"""The contract for recent activity, on every store."""

from datetime import timedelta

import pytest

from semantic_loop import create_loop
from semantic_loop.reports.models.activity import ActivityRequest
from semantic_loop.reports.models.history import LogQuery
from tests.support.clock import START, Clock

ITEMS = [
    {"id": "a", "content": "A", "tribe": "north", "kind": "hook"},
    {"id": "b", "content": "B", "tribe": "north", "kind": "subject"},
    {"id": "c", "content": "C", "tribe": "south", "kind": "hook"},
]
FIRST, SECOND = START.date(), START.date() + timedelta(days=1)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def loop(store, clock):
    loop = create_loop(store=store, now=clock)
    loop.seed(ITEMS)
    return loop


def pick(loop, clock, item_ids):
    made = []
    for item_id in item_ids:
        clock.advance(seconds=1)
        made.append(loop.select(exclude=[other for other in "abc" if other != item_id]).id)
    return made


def read(loop, **changes):
    request = {"since": FIRST, "by": "item", "leaders": 2, "picks": 3, "platforms": 9} | changes
    return loop.store.read_activity(ActivityRequest(**request))


def test_an_idle_loop_has_no_activity(loop):
    loop.archive(["b"])

    activity = read(loop)

    assert [name for name, value in activity if value] == ["tribes"]
    assert vars(activity.tribes["north"]) == {"items": 2, "active": 1, "results": 0, "picks": 0}


def test_traffic_is_summed_by_day_and_the_most_picked_get_a_series(loop, clock):
    pick(loop, clock, "abcc")
    clock.advance(days=1)
    pick(loop, clock, "abc")
    loop.ingest("a", "x", {"likes": 1})
    loop.archive(["c"])

    activity = read(loop)

    assert activity.picks_by_item == {"a": 2, "b": 2, "c": 3}
    assert activity.picks_by_day == {FIRST: 4, SECOND: 3}
    assert activity.results_by_day == {SECOND: 1}
    assert activity.leaders == {"c": {FIRST: 2, SECOND: 1}, "a": {FIRST: 1, SECOND: 1}}
    assert read(loop, by="tribe", leaders=1).leaders == {"north": {FIRST: 2, SECOND: 2}}
    assert read(loop, since=SECOND).picks_by_day == {SECOND: 3}
    assert read(loop, by=None, items=1).picks_by_item == {"c": 3}
    assert read(loop, by=None).leaders.keys() == {"c", "a"}  # One tribe has active items.
    assert activity.busiest_first == ["north", "south"]
    assert read(loop, tribe="north", kind="hook").picks_by_item == {"a": 2}


def test_the_latest_picks_are_those_of_the_pool_however_old(loop, clock):
    made = pick(loop, clock, "bcaaca")

    def latest(**changes):
        return [made.index(record.id) for record in read(loop, **changes).picks]

    assert latest() == [5, 4, 3]
    assert latest(picks=1) == [5]
    assert latest(tribe="north") == [5, 3, 2]
    assert latest(kind="subject", since=SECOND) == [0]


def test_an_arrival_is_dated_by_when_it_came_and_a_repeat_is_none(loop, clock):
    loop.ingest("a", "x", {"likes": 1}, id="once")
    loop.ingest("a", "mail", {"clicks": 1})
    later = clock.advance(days=2)
    loop.ingest("a", "x", {"likes": 1}, id="once")
    loop.ingest("c", "mail", {"clicks": 1}, occurred_at=START - timedelta(days=90))
    loop.ingest("c", "blog", {"clicks": 1}, post_id="1")

    arrivals = [(each.platform, each.last_at) for each in read(loop).arrivals]

    assert arrivals == [("blog", later), ("mail", later), ("x", START)]
    assert len(read(loop, platforms=2).arrivals) == 2
    assert {each.last_at for each in read(loop, tribe="north").arrivals} == {START}


def test_a_quiet_tribe_keeps_its_last_arrival_behind_a_busy_one(loop, clock):
    loop.ingest("a", "x", {"likes": 1})
    clock.advance(days=20)
    loop.ingest_many({"item_id": "c", "platform": "x", "metrics": {"likes": 1}} for _ in range(201))

    assert [each.last_at for each in read(loop, tribe="north").arrivals] == [START]


def test_retracted_results_are_not_counted_on_any_day(loop, clock):
    loop.ingest("a", "x", {"likes": 1}, id="old")
    loop.ingest("a", "x", {"likes": 1}, id="first reading", post_id="1")
    clock.advance(days=1)
    loop.ingest("a", "x", {"likes": 2}, id="second reading", post_id="1")
    loop.ingest("a", "x", {"likes": 1}, id="new")

    loop.retract("old")
    assert read(loop).results_by_day == {FIRST: 1, SECOND: 1}

    for outcome_id in ("new", "second reading", "first reading"):
        loop.retract(outcome_id)
    assert (read(loop).results_by_day, read(loop).arrivals) == ({}, ())


@pytest.mark.parametrize(
    ("patterns", "seen"),
    [(["n*h"], "ab"), (["south", "x*"], "c"), (["n_rth", "%", "\\", "[ns]*"], "")],
)
def test_patterns_keep_activity_and_picks_to_their_tribes(loop, clock, patterns, seen):
    pick(loop, clock, "abc")

    logged = loop.store.logged_picks(LogQuery(patterns=patterns, limit=9))

    assert [each.item_id for each in logged] == [*seen]
    assert read(loop, patterns=patterns).picks_by_item == dict.fromkeys(seen, 1)
    (of_one,) = loop.store.logged_picks(LogQuery(item_id="b", limit=9))
    assert of_one.item_id == "b"


def test_a_pick_that_expires_in_silence_is_no_arrival(loop, clock):
    loop.select(selection={"reward_window_hours": 1})
    clock.advance(hours=2)
    loop.learn()

    assert sum(item.attempts for item in loop.report().items) == 1
    assert read(loop).arrivals == ()
