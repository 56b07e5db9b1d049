import math

import pytest

from semantic_loop import create_loop
from semantic_loop.models.config import LoopConfig
from semantic_loop.policies.adaptive.guardrails import breaches
from tests.support.backends import on_each_backend
from tests.support.clock import START
from tests.support.evidence import candidate, result
from tests.support.jobs import CLICKS, chosen, pick_of, repeat, rows, seeded, send

LIMIT = {"unsubscribes": {"max": 0.01}}


def newsletter(store="memory", guardrails=LIMIT, unsubscribes=(40, 2), **settings):
    """Item a gets the most clicks."""
    loop, clock = seeded("ab", store, objective=CLICKS, guardrails=guardrails, **settings)
    for name, clicks, left in zip("ab", (90, 30), unsubscribes, strict=True):
        repeat(loop, name, 6, views=1000, clicks=clicks, unsubscribes=left)
    return loop, clock


def held(loop):
    return [name for name, row in rows(loop).items() if row.guardrail]


@pytest.mark.parametrize(
    ("limit", "views", "likes", "evidence"),
    [
        ({"max": 0.05}, 100, 20, 20 * math.log(0.2 / 0.05) + 80 * math.log(0.8 / 0.95)),
        ({"min": 0.2}, 100, 0, 100 * math.log(1 / 0.8)),
        ({"max": 0.5}, 2, 8, 8 * math.log(8 / 1) - 8 + 1),  # Over one a view, so Poisson.
        ({"max": 0}, 100, 1, math.inf),
        ({"max": 0.05}, 100, 7, None),  # 0.38, which chance often gives.
        ({"max": 0.05, "min": 0.01}, 100_000, 3000, None),
    ],
)
def test_the_evidence_of_a_breach_is_the_likelihood_ratio_worked_by_hand(
    limit, views, likes, evidence
):
    config = LoopConfig(guardrails={"likes": limit})
    found = breaches([candidate("a", [result(views=views, likes=likes)], config)], config, START)

    assert (found[0].evidence if found else None) == pytest.approx(evidence)


@pytest.mark.parametrize("policy", ["adaptive", "classic"])
@on_each_backend
def test_an_item_past_a_limit_gets_no_traffic_and_the_report_says_why(store, policy):
    loop, _ = newsletter(store, policy=policy, selection={"holdout": 0.5})

    assert {chosen(loop) for _ in range(8)} == {"b"}
    assert len(loop.select_many(count=2)) == 1
    first, last = (report := loop.report()).items
    assert (first.item_id, first.guardrail, last.p_best) == ("b", None, 0)
    assert last.guardrail == "unsubscribes is 0.04, above its limit of 0.01"
    assert ["held back by a guardrail" in warning for warning in report.warnings] == [True]


def test_a_pick_says_that_a_guardrail_narrowed_it():
    assert "guardrail on unsubscribes" in newsletter()[0].select().explanation.reason


def test_a_minimum_is_judged_per_attempt_where_there_are_no_views():
    loop, _ = seeded(metrics=["resolved"], guardrails={"resolved": {"min": 0.5}})
    for name, resolved in (("a", 4), ("b", 18)):
        for turn in range(30):
            events = [{"metrics": {"resolved": int(turn < resolved)}}, {"metrics": {"likes": 1}}]
            send(loop, events, pick_id=pick_of(loop, name).id)

    assert held(loop) == ["a"]
    assert rows(loop)["a"].guardrail == "resolved is 0.133, below its limit of 0.5"


def test_when_every_item_is_past_a_limit_the_nearest_to_it_is_served():
    pick = newsletter(unsubscribes=(60, 30))[0].select()

    assert pick.candidate.item.id == "b"
    assert "Every item is past a guardrail" in pick.explanation.reason


@pytest.mark.parametrize("policy", ["adaptive", "classic"])
def test_a_subject_is_moved_off_an_item_that_passes_a_limit(policy):
    loop, _ = newsletter(unsubscribes=(2, 2), policy=policy)
    first = chosen(loop, subject="ada")

    repeat(loop, first, 6, views=1000, unsubscribes=80)

    assert chosen(loop, subject="ada") != first


def test_a_turn_for_the_worse_is_not_hidden_by_a_long_clean_record():
    loop, clock = newsletter(unsubscribes=(2, 2))
    repeat(loop, "a", 100, views=1000, clicks=90, unsubscribes=2)
    clock.advance(days=3)

    repeat(loop, "a", 1, views=1000, clicks=90, unsubscribes=50)

    assert held(loop) == ["a"]


def test_a_guardrail_that_is_set_later_judges_the_earlier_results():
    unguarded, clock = newsletter(guardrails={})
    clock.advance(days=2)
    loop = create_loop(store=unguarded.store, now=clock, objective=CLICKS, guardrails=LIMIT)
    assert (held(unguarded), held(loop)) == ([], ["a"])

    for name in "ab":
        repeat(loop, name, 1, views=100, unsubscribes=0)

    assert held(loop) == ["a"]


@pytest.mark.parametrize("stragglers", [0, 5])
def test_counts_that_come_for_an_item_hours_after_its_views_are_set_against_them(stragglers):
    loop, clock = seeded(objective=CLICKS, guardrails=LIMIT | {"clicks": {"min": 0.005}})
    for name in "ab":
        repeat(loop, name, 1, impressions=2000)
    clock.advance(hours=30)

    for name, left in (("a", 60), ("b", 8)):
        repeat(loop, name, left, unsubscribes=1)
        repeat(loop, name, 40, clicks=1)
        repeat(loop, name, stragglers, impressions=1)

    assert held(loop) == ["a"]


def test_views_whose_counts_have_had_no_time_to_come_do_not_count_against_a_minimum():
    loop, clock = seeded("a", guardrails={"conversions": {"min": 0.01}})
    loop.ingest(None, "mail", {"impressions": 2000}, pick_id=loop.select().id)
    assert held(loop) == []

    clock.advance(days=1)

    assert held(loop) == ["a"]


def test_picks_that_await_their_answer_do_not_count_against_a_minimum():
    loop, clock = seeded(
        "a", guardrails={"clicks": {"min": 0.3}}, selection={"reward_window_hours": 24}
    )
    for _ in range(30):
        loop.select()
    assert held(loop) == []

    clock.advance(days=2)
    loop.learn()

    assert held(loop) == ["a"]
