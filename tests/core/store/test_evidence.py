"""The stored sums, on every store: neither order, repeats nor undoing leave a trace."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from random import Random

import psycopg
import pytest

from semantic_loop import create_loop
from semantic_loop.core import corrections
from semantic_loop.loop import context_of
from tests.support.clock import START, Clock
from tests.support.jobs import CLICKS, cells, pick_of, repeat, rows, same, seeded, send

WINDOW = {"reward_window_hours": 1}


def held(loop, kind, item="a"):
    """How many outcomes the item's cells of this kind hold. A pick's are those for any platform."""
    found = [(at, term) for at, term in cells(loop, item).items() if at[1].endswith("|")]
    return sum(term for (_, key, place), term in found if f"|{kind}|" in key and not place)


@pytest.mark.parametrize("first", [{"impressions": 1}, {"clicks": 1}], ids=["views", "no views"])
def test_counts_sent_apart_for_a_pick_come_to_the_same_as_sent_together(store, first):
    parts = [first, {"likes": 1}, {"shares": 1}]
    (apart, _), (together, _) = seeded(store=store), seeded()
    events = []
    for number, item in enumerate("aaaabbb"):
        own = parts[: 1 + number % 3]
        whole = {name: count for part in own for name, count in part.items()}
        together.ingest(None, "web", whole, pick_id=pick_of(together, item).id)
        pick = pick_of(apart, item).id
        events += [{"id": f"{number}{part}", "pick_id": pick, "metrics": part} for part in own]
    mistake = {"id": "mistake", "pick_id": pick, "metrics": {"saves": 2}}
    deliveries = [mistake, *events, *events[::2]]
    Random(0).shuffle(deliveries)

    with ThreadPoolExecutor(3) as senders:
        list(senders.map(lambda at: send(apart, deliveries[at::6]), range(6)))
    apart.retract("mistake")

    for name, expected in rows(together).items():
        row = rows(apart)[name]
        assert (row.exposures, row.counts) == (expected.exposures, expected.counts)
        assert row.rate == pytest.approx(expected.rate, rel=0.15)
    before = cells(apart)
    apart.rebuild()
    assert cells(apart) == same(before)


def test_a_pick_counts_once_until_its_last_event_is_retracted(store):
    loop, _ = seeded("a", store)
    pick = loop.select().id
    send(loop, [{"id": name} for name in "xy"], pick_id=pick, metrics=CLICKS)
    loop.ingest(None, "web", CLICKS, pick_id=pick, id="z")

    for name in "xzy":
        assert held(loop, "pick") == 1
        loop.retract(name)

    assert cells(loop) == {}


def test_a_pick_is_an_exposure_while_open_then_as_a_silence_or_an_answer(store):
    loop, clock = seeded("a", store, selection=WINDOW)
    picks = [loop.select().id for _ in range(3)]

    def counts():
        return [held(loop, kind) for kind in ("open", "silent", "pick")]

    assert counts() == [3, 0, 0]
    send(loop, [{}, {}], pick_id=picks[0], metrics=CLICKS)
    assert counts() == [2, 0, 1]
    clock.advance(hours=2)
    loop.learn()
    assert counts() == [0, 2, 1]
    loop.ingest(None, "web", CLICKS, pick_id=picks[1], id="late")
    assert counts() == [0, 1, 2]
    loop.retract("late")
    assert counts() == [0, 2, 1]


@pytest.mark.parametrize("hours", [2.25, 3, 50, 24 * 400])
def test_undoing_an_outcome_whose_period_has_merged_leaves_no_trace(store, hours):
    def play(store, mistakes):
        loop, clock = seeded("a", store)
        for number in range(3):
            loop.ingest("a", "x", {"views": 100, "likes": 3})
            if mistakes:
                loop.ingest("a", "x", {"views": 110, "likes": 9}, id=f"wrong {number}")
                loop.ingest("a", "x", {"views": 5}, post_id=number, published_at=START)
            clock.advance(minutes=45)
        clock.advance(hours=hours)
        for number in range(3):
            loop.ingest("a", "x", {"views": 90, "likes": 2}, post_id=number, published_at=START)
            clock.advance(hours=hours)
            if mistakes:
                loop.retract(f"wrong {number}")
        loop.ingest("a", "x", {"views": 100})
        return cells(loop)

    assert play(store, mistakes=True) == same(play("memory", mistakes=False))


def test_ingests_and_retractions_between_a_rebuilds_pages_all_count(sql_store, database_url):
    def play(store, between):
        loop, clock = seeded("a", store)
        picks = [loop.select().id for _ in range(3)]

        def event(number, minutes):
            at = START + timedelta(minutes=minutes)
            return {"id": f"o{number}", "pick_id": picks[number % 3], "occurred_at": at}

        send(loop, [event(number, 10 * number) for number in range(12)], metrics=CLICKS)
        for step, wrong in enumerate([0, 11, 3, 6, 1, 9]):
            between(loop, step)
            clock.advance(hours=3)
            loop.retract(f"o{wrong}")
            send(loop, [event(13 + 3 * step, 25 * (step % 3))], metrics={"likes": 1})
            loop.ingest("a", "x", {"views": 50 + step}, post_id="p", occurred_at=START)
        return loop

    def page(loop, step):
        if not step:
            with psycopg.connect(database_url) as database:
                database.execute("update semantic_item_scores set evidence = '{}', attempts = 99")
        assert sql_store.rebuild_summaries(["a"], context_of(loop).fold_rule(), 2) == ["a"]

    paged, plain = play(sql_store, page), play("memory", lambda *_: None)
    paged.rebuild()

    assert cells(paged) == same(cells(plain))
    assert paged.store.get_aggregate("a").attempts == plain.store.get_aggregate("a").attempts == 13


def test_a_rebuild_takes_a_long_log_in_pages(sql_store, monkeypatch):
    loop, _ = seeded("abc", sql_store)
    repeat(loop, "a", 9, likes=1)
    repeat(loop, "b", 4, likes=2)
    before, calls, call = cells(loop), [], sql_store.rebuild_summaries
    monkeypatch.setattr(corrections, "_REBUILT_AT_ONCE", 4)
    monkeypatch.setattr(sql_store, "rebuild_summaries", lambda *a: calls.append(a) or call(*a))

    assert loop.rebuild() == 3
    assert len(calls) == 4
    assert cells(loop) == same(before)


def test_the_lower_bound_is_the_same_after_a_rebuild_when_an_answer_replaced_a_silence(
    sql_store, database_url
):
    def standing():
        with psycopg.connect(database_url) as database:
            return database.execute("select standing from semantic_item_scores").fetchone()[0]

    loop, clock = seeded("a", sql_store, selection=WINDOW)
    picks = [loop.select().id for _ in range(3)]
    clock.advance(hours=2)
    loop.learn()
    loop.ingest(None, "web", engagement_score=1, pick_id=picks[0])
    before = standing()

    loop.rebuild()

    assert 0 < before == pytest.approx(standing())


@pytest.mark.parametrize(("platforms", "warnings"), [(40, 0), (1000, 1)])
def test_results_on_many_platforms_all_count_in_a_bounded_number_of_cells(
    store, platforms, warnings
):
    loop, _ = seeded("a", store)
    metrics = {"views": 1000, "likes": 30}
    send(loop, [{"platform": f"p{n}"} for n in range(platforms)], item_id="a", metrics=metrics)

    report = loop.report()

    assert report.items[0].exposures == 1000 * platforms
    assert ["`payload`" in warning for warning in report.warnings] == [True] * warnings
    assert len(store.get_candidates(["a"])[0].evidence) < 60


def test_an_undated_reading_from_an_instance_with_a_slow_clock_counts(store):
    fast, _ = seeded("a", store)
    slow = create_loop(store=store, now=Clock(START - timedelta(seconds=30)))

    fast.ingest("a", "x", {"views": 100}, post_id="p")

    assert slow.ingest("a", "x", {"views": 250}, post_id="p").counted
    assert rows(fast)["a"].counts == {"views": 250}


@pytest.mark.parametrize("year", [1985, 8000])
def test_a_result_counts_whatever_its_date(store, year):
    loop, _ = seeded("a", store)

    loop.ingest("a", "x", {"views": 100, "likes": 3}, occurred_at=f"{year}-01-01")

    assert rows(loop)["a"].exposures == 100


@pytest.mark.filterwarnings("error")
def test_the_largest_and_smallest_counts_and_weights_can_be_stored(store):
    loop, _ = seeded("ab", store, objective={"revenue": 1e15, "clicks": -1e-15})
    for count in (1e-300, 1e15):
        loop.ingest("a", "x", {"views": 1e15, "revenue": count})
        loop.ingest("b", "x", {"clicks": count})

    assert loop.learn().problems == ()
    assert 0 < loop.select().probability <= 1
    assert sum(row.p_best for row in loop.report().items) == pytest.approx(1)
