from random import Random

import pytest

from semantic_loop import NotFoundError, ValidationError, create_loop
from tests.support.breeding import IDEAS, WINNER, with_pending_variants
from tests.support.reports import RATES, campaign


def test_the_overview_holds_the_report_and_a_count_for_every_day():
    loop, clock = campaign(days=3, posts=4)
    clock.advance(days=1)

    overview = loop.overview(days=5)

    assert loop.report().to_json().items() <= overview.to_json().items()
    assert overview.traffic.days[-1] == clock.now.date()
    assert overview.traffic.picks == overview.traffic.results == (0, 4, 4, 4, 0)
    assert overview.traffic.leaders[0].label == "A strong hook"
    assert sum(sum(series.picks) for series in overview.traffic.leaders) == 12


def test_without_a_holdout_the_lift_is_an_estimate_near_the_truth():
    overview = campaign()[0].overview()

    picks = overview.traffic.picks_by_item
    earned = sum(RATES[key] * count for key, count in picks.items()) / sum(picks.values())
    assert overview.lift is None
    assert overview.estimated_lift == pytest.approx(earned / 0.035 - 1, abs=0.15)
    assert overview.estimated_lift_low < earned / 0.035 - 1 < overview.estimated_lift_high


def test_picks_with_no_results_have_earned_nothing_yet():
    loop, _ = campaign(days=0, history=100)
    for _ in range(3):
        loop.select()

    overview = loop.overview()

    assert overview.estimated_lift is None
    assert "the log has 0" in overview.estimated_lift_note


@pytest.mark.parametrize("store", ["memory", "psycopg"], indirect=True)
@pytest.mark.parametrize("holdout", [0, 0.3])
def test_archiving_the_losers_leaves_past_earnings_unchanged(store, holdout):
    loop, _ = campaign(days=5, store=store, selection={"holdout": holdout})
    before = loop.overview()

    loop.archive(["fair", "weak"])

    after = loop.overview()
    assert (before.lift.estimate if holdout else before.estimated_lift) > 0
    assert (after.lift, after.estimated_lift) == (before.lift, before.estimated_lift)


def test_a_measured_lift_takes_the_place_of_the_estimate():
    overview = campaign(selection={"holdout": 0.3})[0].overview()

    assert overview.lift.estimate > 0
    assert overview.estimated_lift is None


def test_results_that_no_pick_led_to_earn_the_loop_nothing():
    loop, _ = campaign(days=0)
    for item_id, clicks in [("strong", 60)] * 20 + [("weak", 10)]:
        loop.ingest(item_id, "mail", {"views": 1000, "clicks": clicks})

    assert loop.overview().estimated_lift is None


def test_favouring_a_tribe_with_higher_rates_is_no_lift():
    loop = create_loop(store="memory", random=Random(0).random)
    for tribe, likes, picks in (("loud", 500, 90), ("quiet", 50, 10)):
        loop.seed([{"content": text, "tribe": tribe} for text in "ab"])
        for turn in range(picks):
            metrics = {"views": 5000, "likes": likes + turn % 2}
            loop.ingest(None, "x", metrics, pick_id=loop.select(tribe=tribe).id)

    overview = loop.overview()

    assert overview.estimated_lift == pytest.approx(0, abs=0.05)
    assert overview.tribes == ("loud", "quiet")
    assert [(each.key, sum(each.picks)) for each in overview.traffic.leaders] == [
        ("loud", 90),
        ("quiet", 10),
    ]


def test_a_pending_variant_comes_with_its_parent(store):
    loop, (first, _) = with_pending_variants(store)
    loop.reject(first)

    (variant,) = loop.overview().variants

    assert (variant.content, variant.parent_content) == (IDEAS[1], WINNER)
    assert loop.overview(tribe="others").variants == ()


def test_a_pick_is_explained_as_it_stood_even_once_its_item_is_archived():
    loop, _ = campaign(days=0, history=9)
    pick = loop.select(exclude=["weak"])
    loop.archive(["strong"])

    explained = loop.explain(pick.id)

    assert (explained.content, explained.runner_up_content) == ("A strong hook", "A fair hook")
    assert explained.reason == pick.explanation.reason


def test_picks_that_carry_no_explanation_still_get_a_reason():
    loop, _ = campaign(days=0, policy="classic", selection={"epsilon": 0})

    first, again = loop.select(), [loop.select(subject="ann") for _ in range(2)][1]

    assert "highest weighted score" in loop.explain(first.id).reason
    assert "given it before" in loop.explain(again.id).reason


def test_erasing_a_subject_does_not_change_why_their_picks_were_made():
    loop, _ = campaign(days=0)
    _, again = (loop.select(subject="ann") for _ in range(2))

    loop.erase("ann")

    assert "given it before" in loop.explain(again.id).reason


def test_bad_requests_are_refused_by_name():
    loop = create_loop(store="memory")

    with pytest.raises(NotFoundError, match=r"pick_id: .* last 90 days"):
        loop.explain("gone")
    with pytest.raises(ValidationError, match="days"):
        loop.overview(days=0)
