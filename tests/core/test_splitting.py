from random import Random
from statistics import fmean

import pytest

from semantic_loop import ConflictError, NotFoundError, ValidationError, create_loop
from semantic_loop.core.rules.splits import apportion
from tests.benchmarks.simulation import CLICKS, Simulation
from tests.support.backends import on_each_backend
from tests.support.clock import Clock
from tests.support.splits import mail_in_waves


def loop_of(store="memory", items="abc", **settings):
    loop = create_loop(
        store=store, objective=CLICKS, random=Random(0).random, now=Clock(), **settings
    )
    loop.seed([{"id": item, "content": f"Line {item}"} for item in items])
    return loop


def sizes(shares):
    return {share.candidate.item.id: share.size for share in shares}


def hear(loop, shares, clicks, **metrics):
    for share in shares:
        counts = {"impressions": share.size, "clicks": clicks[share.candidate.item.id]}
        counts |= {name: each[share.candidate.item.id] for name, each in metrics.items()}
        loop.ingest(None, "email", counts, pick_id=share.id, post_id=share.id)


def test_a_first_wave_is_even_and_stores_one_pick_for_each_item(store):
    loop = loop_of(store)
    shares = loop.split(900, remaining=9000)
    assert sizes(shares) == {"a": 300, "b": 300, "c": 300}
    assert [share.probability for share in shares] == pytest.approx([1 / 3] * 3)
    assert [row["size"] for row in loop.history()] == [300] * 3
    assert loop.explain(shares[0].id).size == 300
    assert loop.overview().traffic.picks_by_item == sizes(shares)


@on_each_backend
def test_the_leaders_share_grows_as_the_end_comes_near(store):
    loop = loop_of(store)
    hear(loop, loop.split(3000), {"a": 30, "b": 36, "c": 10})
    far, near, last = (sizes(loop.split(10_000, remaining=left)) for left in (10**6, 5000, 0))
    assert far["c"] < far["a"] < far["b"] < near["b"] < 10_000
    assert last == {"b": 10_000}


def test_a_last_wave_with_nothing_known_is_even():
    assert sizes(loop_of().split(30, remaining=0)) == {"a": 10, "b": 10, "c": 10}


def test_subjects_are_dealt_by_lot_once_each_and_not_stored(store):
    loop, readers = loop_of(store), [f"reader{n}@example.com" for n in range(30)]
    shares = loop.split(subjects=iter(readers + readers[:5]))
    assert sorted(each for share in shares for each in share.subjects) == sorted(readers)
    assert all(len(share.subjects) == share.size for share in shares)
    assert set(shares[0].subjects) != set(readers[:10])
    assert "example.com" not in str([*loop.history(), *loop.store.get_picks([shares[0].id])])


def test_a_wave_smaller_than_the_pool_gives_each_item_its_due_on_average():
    draws = [apportion([0.7, 0.25, 0.05], 2, step / 1000) for step in range(1000)]
    assert {sum(each) for each in draws} == {2}
    assert [fmean(each) for each in zip(*draws, strict=True)] == pytest.approx(
        [1.4, 0.5, 0.1], 0.02
    )


def test_an_item_past_a_guardrail_gets_no_one():
    loop = loop_of(guardrails={"unsubscribes": {"max": 0.005}})
    hear(
        loop, loop.split(6000), {"a": 99, "b": 50, "c": 50}, unsubscribes={"a": 60, "b": 2, "c": 1}
    )
    assert sizes(loop.split(1000)).keys() == {"b", "c"}


def test_a_holdout_has_picks_of_its_own():
    loop = loop_of(items="ab", selection={"holdout": 0.2})
    hear(loop, loop.split(2000), {"a": 1, "b": 60})
    shares = loop.split(1000, remaining=0)
    assert {(s.candidate.item.id, s.arm, s.size, round(s.probability, 9)) for s in shares} == {
        ("b", "policy", 800, 0.9),
        ("b", "holdout", 100, 0.9),
        ("a", "holdout", 100, 0.1),
    }


def test_the_classic_policy_shares_by_its_epsilon():
    loop = loop_of(items="abcd", selection={"epsilon": 0.3})
    assert sorted(sizes(loop.split(1000)).values()) == [100, 100, 800]


@pytest.mark.parametrize("as_totals", [False, True])
@on_each_backend
def test_clicks_with_no_views_are_of_the_splits_size(store, as_totals):
    loop = loop_of(store, "ab")
    hear(loop, loop.split(400), {"a": 13, "b": 6})
    big, small = loop.split(20_000, remaining=20_000)
    assert big.size > 10 * small.size > 0
    for first_wave in store.stale_outcomes("any other basis", 9):
        loop.retract(first_wave.outcome.id)
    for share, rate in ((big, 0.03), (small, 0.3)):
        post = share.id if as_totals else None
        clicks = {"clicks": round(share.size * rate)}
        loop.ingest(None, "email", clicks, pick_id=share.id, post_id=post)
    leader, other = loop.report().items
    assert (leader.item_id, other.exposures) == (small.candidate.item.id, big.size)
    assert other.rate == pytest.approx(0.03, rel=0.1)


def test_a_reward_window_does_not_take_a_share_for_one_silent_pick():
    loop = loop_of(selection={"reward_window_hours": 0})
    loop.split(3000)
    assert "silent_picks" not in loop.learn().counts


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give the number of people"),
        ({"size": 5, "subjects": ["a"]}, "give the number of people"),
        ({"size": 0}, "size"),
        ({"size": 2.5}, "size"),
        ({"size": 5, "remaining": -1}, "remaining"),
        ({"subjects": "one@example.com"}, "must be a list"),
        ({"subjects": []}, "^subjects: must not be empty$"),
        ({"subjects": [None]}, "^subjects.0.: Input should be a valid string$"),
    ],
)
def test_a_wrong_wave_is_refused(arguments, message):
    with pytest.raises(ValidationError, match=message):
        loop_of().split(**arguments)


def test_a_wave_is_of_one_tribe():
    loop = loop_of()
    loop.seed([{"content": "Other", "tribe": "april"}])
    with pytest.raises(ValidationError, match="name one"):
        loop.split(10)
    with pytest.raises(NotFoundError):
        loop.split(10, tribe="may")


@pytest.mark.parametrize("heard_by", ["totals", "events", "acts"])
def test_a_mailing_finds_its_line_and_is_valued_rightly(heard_by):
    world, rates = Simulation(0, "abc", objective=CLICKS), {"a": 0.1, "b": 0.2, "c": 0.12}
    earned = mail_in_waves(world, rates, 5000, 2, "clicks", heard_by=heard_by)
    assert earned > 0.18
    assert world.loop.report().items[0].rate == pytest.approx(0.2, rel=0.08)
    for policy, truth in (("uniform", 0.14), ("loop", earned)):
        value = world.loop.evaluate(policy)
        assert value.low < truth < value.high < value.low + 0.1


def test_a_large_batch_of_acts_beside_a_holdouts_small_ones_is_believed():
    loop, rates = loop_of(items="ab", selection={"holdout": 0.1}), {"a": 0.2, "b": 0.3}
    for share in loop.split(2000, remaining=9000) + loop.split(2000, remaining=7000):
        for counts in (
            {"impressions": share.size},
            {"clicks": round(share.size * rates[share.candidate.item.id])},
        ):
            loop.ingest(None, "email", counts, pick_id=share.id)
    assert {row.item_id: row.rate for row in loop.report().items} == pytest.approx(rates, rel=0.05)


def test_a_guardrail_goes_by_the_size_of_a_share_that_reports_no_views():
    loop = loop_of(items="ab", guardrails={"unsubscribes": {"max": 0.005}})
    for share, leavers in zip(loop.split(2000), (1, 40), strict=True):
        loop.ingest(None, "email", {"clicks": 30, "unsubscribes": leavers}, pick_id=share.id)
    assert [bool(row.guardrail) for row in loop.report().items] == [False, True]


def test_a_share_that_brought_no_word_does_not_get_the_last_wave():
    loop = loop_of(items="ab")
    heard, _ = loop.split(2000, remaining=9000)
    loop.ingest(None, "email", {"clicks": 10}, pick_id=heard.id)
    assert "looks untried" in loop.report().warnings[0]
    assert sizes(loop.split(9000, remaining=0)) == {heard.candidate.item.id: 9000}


def test_a_wave_whose_views_went_unreported_still_counts():
    loop = loop_of(items="a")
    hear(loop, loop.split(1000), {"a": 100})
    loop.ingest(None, "email", {"clicks": 1000}, pick_id=loop.split(10_000)[0].id)
    assert loop.report().items[0].rate == pytest.approx(0.1, rel=0.12)


def test_a_young_mailings_rate_is_what_has_come_so_far():
    world = Simulation(0, "a", objective=CLICKS)
    [share] = world.loop.split(1000)
    world.loop.ingest(None, "email", {"impressions": 1000}, pick_id=share.id)
    for _ in range(4):
        world.wait(minutes=15)
        world.loop.ingest(None, "email", {"clicks": 30}, pick_id=share.id)
    assert world.loop.report().items[0].rate == pytest.approx(0.12, rel=0.05)


def test_misreported_shares_are_named():
    loop = loop_of(items="a")
    first, second = loop.split(1000) + loop.split(500)
    for counts in ({"impressions": 1000}, {"clicks": 50}):
        loop.ingest(None, "email", counts, pick_id=first.id)
    loop.ingest(
        None, "email", {"impressions": 1000, "clicks": 50}, pick_id=first.id, post_id="march"
    )
    assert "twice as many views" in loop.report().warnings[0]
    with pytest.raises(ConflictError, match="give each share its own"):
        loop.ingest(None, "email", {"impressions": 500}, pick_id=second.id, post_id="march")
    [warning] = loop.ingest(None, "email", {"impressions": 1500}, pick_id=second.id).warnings
    assert "a share of 500 people" in warning
