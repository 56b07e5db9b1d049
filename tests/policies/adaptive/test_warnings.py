"""Feedback that cannot teach or cannot be true is named; healthy feedback is not."""

import math

import numpy as np
import pytest

from tests.support.jobs import CLICKS, chosen, pick_of, repeat, rows, seeded, send

pytestmark = pytest.mark.filterwarnings("error")

WINDOW = "`selection.reward_window_hours`"


def react(loop, pick, kind):
    loop.signal([{"type": kind, "evidence": "so they said"}], pick_id=pick.id)


@pytest.mark.parametrize(
    ("feedback", "problem", "cure"),
    [
        ("gratitude", "is a success of the same size", WINDOW),
        ("correction", "is a complaint of the same size", WINDOW),
        ({"engagement_score": 1}, "is a success of the same size", WINDOW),
        ({"metrics": {"likes": 1}}, "is a success of the same size", WINDOW),
        ({"metrics": {"views": 1, "clicks": 1}}, "is a success of the same size", WINDOW),
        ({"metrics": CLICKS}, "with no views", "send `impressions`"),
        ({"metrics": {"views": 10, "opens": 3}}, "report opens", "`objective`"),
    ],
    ids=str,
)
def test_feedback_that_cannot_teach_gets_one_warning_with_the_cure(feedback, problem, cure):
    loop, _ = seeded()
    for _ in range(30):
        if isinstance(feedback, str):
            react(loop, loop.select(), feedback)
        else:
            send(loop, [feedback], pick_id=loop.select().id)

    [warning] = loop.report().warnings

    assert problem in warning
    assert cure in warning


@pytest.mark.parametrize(("early_views", "is_late"), [(5000, True), (10, False)])
def test_views_from_before_the_goal_was_reported_are_left_out_and_named(early_views, is_late):
    loop, clock = seeded(objective={"conversions": 1})
    repeat(loop, "a", 5, impressions=early_views, clicks=early_views // 10)
    clock.advance(days=1)
    repeat(loop, "a", 5, impressions=1000, conversions=20)
    repeat(loop, "b", 5, impressions=1000, conversions=10)

    report = loop.report()

    assert report.items[0].item_id == "a"
    assert report.items[0].rate == pytest.approx(0.02, rel=0.15)
    assert ["leave out 25,000" in each for each in report.warnings] == [True] * is_late


def test_an_item_that_never_earned_keeps_its_views_when_a_better_one_joins():
    loop, clock = seeded(objective={"conversions": 1})
    repeat(loop, "a", 5, impressions=5000)
    clock.advance(days=1)
    repeat(loop, "b", 5, impressions=1000, conversions=20)

    assert loop.report().warnings == ()


def test_a_weight_on_cost_alone_is_named_where_people_give_thumbs():
    loop, _ = seeded(metrics=["cost"], objective={"cost": -1})
    pick = loop.select()
    loop.ingest(None, "app", {"cost": 0.01}, pick_id=pick.id)
    assert loop.report().warnings == ()

    loop.signal([{"type": "thumbs_down"}], pick_id=pick.id)

    assert ["cheapest item can win" in each for each in loop.report().warnings] == [True]


def test_more_clicks_than_views_in_all_are_named():
    loop, _ = seeded()
    repeat(loop, "a", 20, impressions=1)
    repeat(loop, "a", 60, clicks=1)

    [warning] = loop.report().warnings

    assert "60 clicks from 20 views" in warning


def test_an_impossible_result_teaches_nothing_and_is_named_until_it_is_retracted(store):
    loop, _ = seeded(store=store)
    repeat(loop, "a", 3, views=1000, likes=30)
    before = rows(loop)["a"].rate

    assert loop.ingest("a", "web", {"views": 1.2, "likes": 40}, id="typo|1").warnings
    assert rows(loop)["a"].rate == before
    assert ["'typo|1'" in warning for warning in loop.report().warnings] == [True]
    loop.retract("typo|1")
    assert loop.report().warnings == ()


def website(loop, clock, luck):
    for _ in range(150):
        pick = loop.select().id
        loop.ingest(None, "web", {"impressions": 1}, pick_id=pick)
        clock.advance(seconds=40)
        if luck.random() < 0.15:
            loop.ingest(None, "web", CLICKS, pick_id=pick)


def newsletter(loop, clock, luck):
    for name in "abc":
        loop.ingest(name, "mail", {"impressions": 2000})
    for hour in range(8):
        clock.advance(hours=1)
        for name in "abc":
            repeat(loop, name, luck.poisson(20 * 0.6**hour), "mail", opens=1)
            repeat(loop, name, luck.poisson(5 * 0.6**hour), "mail", clicks=1)


def social(loop, clock, luck):
    for post in range(30):
        views, published_at = luck.lognormal(7, 1), clock()
        likes = views * luck.lognormal(-3.5, 0.4)
        for share in (0.3, 1):
            clock.advance(hours=12)
            metrics = {"views": round(views * share), "likes": round(likes * share)}
            loop.ingest("abc"[post % 3], "x", metrics, post_id=post, published_at=published_at)


def assistant(loop, clock, luck):
    for turn in range(80):
        pick = loop.select(selection={"reward_window_hours": 1})
        clock.advance(minutes=5)
        if luck.random() < 0.2:
            react(loop, pick, "gratitude" if luck.random() < 0.7 else "correction")
        if turn == 40:
            loop.learn()


@pytest.mark.parametrize("job", [website, newsletter, social, assistant])
def test_healthy_feedback_gets_no_warning(job):
    loop, clock = seeded("abc")

    job(loop, clock, np.random.default_rng(0))

    assert loop.report().warnings == ()
    assert loop.learn().problems == loop.report().warnings == ()


POSTS = ({"views": 1000, "clicks": 30}, {"views": 1000, "clicks": 18})


@pytest.mark.parametrize(
    ("aim", "usual", "wild"),
    [
        ("clicks", POSTS, {"views": 1000, "clicks": 900}),
        ("clicks", POSTS, {"views": 1000, "clicks": 1e6}),
        ("clicks", POSTS, {"clicks": 1e6}),
        ("clicks", POSTS, {"views": 1e9, "clicks": 5e8}),
        ("likes", ({"likes": 30}, {"likes": 12}), {"likes": 1e6}),
        (
            "revenue",
            ({"views": 100, "revenue": 300}, {"views": 100, "revenue": 120}),
            {"views": 100, "revenue": 1e7},
        ),
    ],
    ids=str,
)
def test_one_wild_result_is_named_and_does_not_take_over_the_pool(aim, usual, wild):
    loop = usual_pool(aim, usual)

    loop.ingest("b", "web", wild)

    assert chosen(loop) == loop.report().items[0].item_id == "a"
    assert any("(b)" in warning for warning in loop.report().warnings)


def usual_pool(aim="clicks", usual=POSTS):
    loop, _ = seeded(objective={aim: 1})
    for name, metrics in zip("ab", usual, strict=True):
        for step in range(-2, 3):
            repeat(loop, name, 4, **metrics | {aim: metrics[aim] + step})
    return loop


def test_a_billion_views_with_no_click_do_not_sink_the_best_item():
    loop = usual_pool()

    loop.ingest("a", "web", {"views": 1e9})

    assert chosen(loop) == loop.report().items[0].item_id == "a"
    assert ["(a)" in warning for warning in loop.report().warnings] == [True]


def test_a_million_clicks_for_one_view_do_not_take_over_a_website():
    loop, _ = seeded(objective=CLICKS)
    for name, clicks in (("a", 40), ("b", 10)):
        repeat(loop, name, 200, impressions=1)
        repeat(loop, name, clicks, clicks=1)

    loop.ingest(None, "web", {"clicks": 1e6}, pick_id=pick_of(loop, "b").id)

    assert chosen(loop) == loop.report().items[0].item_id == "a"
    assert loop.report().warnings


def test_results_that_stay_wild_are_believed():
    loop = usual_pool()

    repeat(loop, "b", 25, views=1000, clicks=600)

    assert chosen(loop) == loop.report().winner == "b"


@pytest.mark.parametrize("objective", ["engagement", {"clicks": -1}, {"revenue": 1, "likes": -3}])
@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_extreme_feedback_gives_finite_figures(objective, seed):
    luck = np.random.default_rng(seed)
    guardrails = {"clicks": {"max": 0.5, "min": 1e-6}}
    loop, clock = seeded("abc", objective=objective, guardrails=guardrails)
    for _ in range(12):
        names = luck.choice(["views", "clicks", "likes", "revenue"], luck.integers(4)).tolist()
        metrics = {name: float(luck.choice([0, 1e-200, 0.5, 1, 40, 1e6, 1e15])) for name in names}
        pick = loop.select(selection={"reward_window_hours": 1, "holdout": 0.3})
        post = {"pick_id": pick.id, "post_id": pick.id}
        target = luck.choice([{"item_id": "a"}, {"pick_id": pick.id}, post])
        clock.advance(seconds=float(luck.choice([0, 5, 4000, 3e7])))
        send(loop, [target], str(luck.choice(["x", "y"])), metrics=metrics)
        assert 0 < pick.probability <= 1

    assert loop.learn().problems == ()
    for row in loop.report().items:
        assert -math.inf < row.low <= row.rate <= row.high < math.inf
        assert 0 <= row.p_best <= 1 + 1e-9
