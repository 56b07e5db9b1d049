"""The outcome log's contract, through the loop, on every store."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from semantic_loop import ConflictError, CriticResult, NotFoundError, ValidationError, create_loop
from semantic_loop.models.outcomes import DerivedOutcome
from tests.support.clock import START, Clock


class EchoCritic:
    """Makes the final score equal the engagement score."""

    def score(self, subject):
        return CriticResult(score=subject.outcome.engagement_score)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def loop(store, clock):
    loop = create_loop(store=store, critic=EchoCritic(), now=clock)
    loop.seed([{"id": name, "content": f"hook {name}"} for name in "ab"])
    return loop


def hours(count):
    return START + timedelta(hours=count)


def summary(loop, item_id="a"):
    [candidate] = loop.store.get_candidates([item_id])
    cells = {(cell, n): x for cell, sums in candidate.evidence.items() for n, x in enumerate(sums)}
    scores = candidate.aggregate.model_dump(exclude={"item_id", "updated_at", "last_outcome_at"})
    return scores | cells | {"last": str(candidate.aggregate.last_outcome_at)}


def test_a_redelivered_id_counts_once_and_says_so(loop):
    first = loop.ingest("a", "x", {"views": 100, "likes": 10}, id="once")
    again = loop.ingest("a", "x", {"views": 100, "likes": 99}, id="once")

    assert (first.duplicate, again.duplicate) == (False, True)
    assert again.aggregate.attempts == 1
    assert again.outcome == first.outcome


def test_an_id_reused_for_another_item_is_refused_not_dropped(loop):
    loop.ingest("a", "x", {"likes": 1}, id="once")

    with pytest.raises(ConflictError, match="another item"):
        loop.ingest("b", "x", {"likes": 1}, id="once")


def test_racing_deliveries_count_each_id_once(loop):
    def deliver(seed):
        order = random.Random(seed).sample(range(20), 20)
        batch = [{"id": f"o{n}", "item_id": "ab"[n % 2], "platform": "x"} for n in order]
        return [r for half in (batch[:10], batch[10:]) for r in loop.ingest_many(half)]

    with ThreadPoolExecutor(6) as pool:
        results = [r.result for results in pool.map(deliver, range(6)) for r in results]

    assert sum(not result.duplicate for result in results) == 20
    assert [loop.store.get_aggregate(name).attempts for name in "ab"] == [10, 10]


def test_a_constant_score_averages_to_itself_but_classic_keeps_its_shrinking_average(loop):
    classic = create_loop(store=loop.store, critic=EchoCritic(), policy="classic")

    def hundred(loop, item_id):
        outcome = {"item_id": item_id, "platform": "x", "engagement_score": 0.9}
        return loop.ingest_many([outcome] * 100)[-1].result.aggregate.score_avg

    assert hundred(loop, "a") == pytest.approx(0.9)
    assert hundred(classic, "b") == pytest.approx(0.18, abs=0.005)


def test_a_post_polled_three_times_is_one_attempt_with_the_newest_totals(loop):
    for hour, likes in [(1, 10), (3, 30), (2, 20)]:
        last = loop.ingest(
            "a", "x", {"views": 1000, "likes": likes}, post_id="p", occurred_at=hours(hour)
        )

    assert not last.counted
    assert last.aggregate.attempts == 1
    assert last.aggregate.engagement_avg == pytest.approx(0.021)


def test_a_corrected_reading_leaves_no_trace_of_the_wrong_one(store):
    loop = create_loop(store=store, now=Clock())
    loop.seed([{"id": name, "content": f"hook {name}"} for name in "ab"])

    loop.ingest("a", "x", {"views": 1000, "likes": 4000}, post_id="p")
    result = loop.ingest("a", "x", {"views": 1000, "likes": 40}, post_id="p")
    loop.ingest("b", "x", {"views": 1000, "likes": 40}, post_id="q")

    assert result.aggregate.engagement_avg == pytest.approx(0.028)
    assert summary(loop, "a") == pytest.approx(summary(loop, "b"))


def test_a_reading_from_the_future_is_named_by_each_that_loses_to_it(loop):
    typo = loop.ingest("a", "x", {"views": 1}, post_id="p", id="typo", occurred_at="2062-01-01")
    true = loop.ingest("a", "x", {"views": 9}, post_id="p")

    assert typo.warnings == true.warnings
    assert "'typo' is dated 2062-01-01" in true.warnings[0]
    loop.retract("typo")
    assert loop.ingest("a", "x", {"views": 9}, post_id="p").warnings == ()


def test_a_late_outcome_does_not_move_the_last_one_back(loop):
    loop.ingest("a", "x", engagement_score=0.2, occurred_at=hours(5))
    late = loop.ingest("a", "x", engagement_score=0.8, occurred_at=hours(1))

    assert late.aggregate.last_outcome_at == hours(5)
    assert late.aggregate.last_score == pytest.approx(0.2)


def test_the_order_of_arrival_leaves_no_trace_and_a_rebuild_agrees(loop):
    draw = random.Random(1)
    outcomes = [
        {
            "platform": "x",
            "metrics": {"views": draw.randrange(100, 9000), "likes": draw.randrange(90)},
            "occurred_at": hours(n),
            "post": draw.choice([None, "p", "q", "r"]),
        }
        for n in range(24)
    ]
    for item_id, order in (("a", outcomes), ("b", draw.sample(outcomes, 24))):
        for outcome in map(dict, order):
            post = outcome.pop("post")
            loop.ingest(item_id, post_id=post and item_id + post, **outcome)
    incremental = summary(loop, "b")

    assert incremental == pytest.approx(summary(loop, "a"))
    assert loop.rebuild() == 2
    assert summary(loop, "b") == pytest.approx(incremental)


def test_retracting_undoes_an_outcome_for_good(loop):
    loop.ingest("a", "x", {"views": 100, "likes": 5}, occurred_at=hours(1))
    before = summary(loop)
    loop.ingest("a", "x", {"views": 900, "likes": 800}, id="wrong", occurred_at=hours(2))

    assert loop.retract("wrong").attempts == 1
    assert loop.retract("wrong").attempts == 1
    assert not loop.ingest("a", "x", {"likes": 1}, id="wrong").counted
    assert summary(loop) == pytest.approx(before)
    with pytest.raises(NotFoundError):
        loop.retract("never sent")


def test_retracting_a_reading_brings_back_the_one_before(loop):
    loop.ingest("a", "x", engagement_score=0.1, id="1", post_id="p", occurred_at=hours(1))
    loop.ingest("a", "x", engagement_score=0.9, id="2", post_id="p", occurred_at=hours(2))

    assert loop.retract("2").engagement_avg == pytest.approx(0.1)
    assert loop.retract("1").attempts == 0


def test_a_provisional_reading_yields_to_any_real_one_and_weight_zero_counts_nothing(loop):
    def derive(**fields):
        reading = DerivedOutcome(item_id="a", platform="x", post_id="p", provisional=True, **fields)
        return loop.ingest_many([reading])[0].result.aggregate

    assert derive(revision=1, engagement_score=0.5).attempts == 1
    assert derive(revision=2, weight=0).attempts == 0
    loop.ingest("a", "x", engagement_score=0.2, post_id="p", occurred_at=hours(-9))
    assert derive(revision=3, engagement_score=0.5).engagement_avg == pytest.approx(0.2)


def test_a_batch_gives_each_outcome_its_own_result(loop):
    results = loop.ingest_many(
        [
            {"itemId": "a", "platform": "x", "id": "1", "postId": "p"},
            {"itemId": "a", "platform": "x", "id": "1"},
            {"itemId": "missing", "platform": "x"},
            {"itemId": "a", "platform": "x", "metrics": {"likes": -1}},
            {"itemId": "b", "platform": "x", "postId": "p"},
            {"platform": "x", "postId": "p", "engagementScore": 1},
        ]
    )

    assert [r.error.code if r.error else r.result.duplicate for r in results] == [
        False,
        True,
        "not_found",
        "invalid_input",
        "conflict",
        False,
    ]
    assert results[-1].result.aggregate.attempts == 1
    assert results[-1].result.aggregate.engagement_avg == 1


def test_a_linked_post_carries_its_item_and_its_pick(loop):
    pick = loop.select(exclude=["b"])
    loop.link("x", "p", pick_id=pick.id)

    outcome = loop.ingest(None, "x", {"views": 10}, post_id="p").outcome

    assert (outcome.item_id, outcome.pick_id, outcome.published_at) == ("a", pick.id, START)


def test_a_wrong_link_moves_only_when_asked_and_while_nothing_counts(loop):
    loop.link("x", "p", item_id="a")
    loop.ingest(None, "x", {"views": 10}, post_id="p", id="reading")

    with pytest.raises(ConflictError):
        loop.link("x", "p", item_id="b", move=True)
    loop.retract("reading")
    with pytest.raises(ConflictError):
        loop.link("x", "p", item_id="b")
    assert loop.link("x", "p", item_id="b", move=True).item_id == "b"
    assert loop.ingest(None, "x", {"views": 10}, post_id="p").aggregate.item_id == "b"


def test_a_silent_pick_counts_when_its_window_closes_until_a_late_result_comes(loop, clock):
    window = {"reward_window_hours": 24}
    answered, silent = (loop.select(exclude=["b"], selection=window) for _ in range(2))
    loop.ingest(None, "x", engagement_score=1, pick_id=answered.id)

    assert "silent_picks" not in loop.learn().counts
    clock.advance(hours=25)
    assert loop.learn().counts["silent_picks"] == 1
    assert loop.store.get_aggregate("a").engagement_avg == pytest.approx(0.5)

    late = loop.ingest(None, "x", engagement_score=1, pick_id=silent.id, id="late").aggregate
    assert (late.attempts, late.engagement_avg) == (2, pytest.approx(1))
    assert loop.retract("late").engagement_avg == pytest.approx(0.5)


def test_learn_restates_the_evidence_when_the_objective_changes(loop, clock):
    metrics = {"views": 1000, "likes": 100, "clicks": 7}
    loop.ingest("a", "x", metrics)
    clicks = create_loop(store=loop.store, critic=EchoCritic(), now=clock, objective={"clicks": 1})
    clicks.ingest("b", "x", metrics)

    assert clicks.learn().counts["outcomes_restated"] == 1
    assert summary(loop, "a") == pytest.approx(summary(loop, "b"))


def test_a_loop_that_chose_no_objective_says_so_and_leaves_anothers_results_alone(loop, clock):
    clicks = create_loop(store=loop.store, now=clock, objective={"clicks": 1})
    clicks.ingest("a", "x", {"views": 1000, "clicks": 7})
    before = clicks.report()

    assert "another `objective`" in loop.learn().problems[0]
    assert "another `objective`" in loop.report().warnings[0]
    assert "another `objective`" in loop.select().degraded
    assert clicks.report() == before
    assert (before.warnings, clicks.select().degraded) == ((), None)

    chosen = create_loop(store=loop.store, now=clock, objective="engagement")
    assert chosen.learn().counts["outcomes_restated"] == 1
    assert loop.report().warnings == ()


def test_more_likes_than_views_count_with_a_warning(loop):
    result = loop.ingest("a", "x", {"views": "1.200", "likes": 40})
    assert result.counted
    assert "40 likes from 1.2 views" in result.warnings[0]


@pytest.mark.parametrize(("views", "is_named"), [(260, True), (None, True), (2090, False)])
def test_a_reading_that_takes_a_posts_views_away_counts_with_a_warning(loop, views, is_named):
    loop.ingest("a", "x", {"views": 2100, "likes": 40}, post_id="1")

    result = loop.ingest("a", "x", {"views": views, "likes": 45}, post_id="1")

    assert result.counted
    assert ["the post's 2100 views" in each for each in result.warnings] == [True] * is_named


def test_a_posts_address_is_not_taken_for_its_id(loop):
    with pytest.raises(ValidationError, match="give its id: 1888"):
        loop.link("x", "https://x.com/shop/status/1888", item_id="a")
    assert loop.link("blog", "https://example.com/1", item_id="a").item_id == "a"


def test_an_id_that_json_may_have_rounded_must_be_text(loop):
    assert loop.link("x", 2**53 - 1, item_id="a").post_id == "9007199254740991"
    with pytest.raises(ValidationError, match="post_id"):
        loop.link("x", 2**53, item_id="a")


def test_a_failing_critic_loses_nothing_and_learn_asks_it_again(store):
    class FlakyCritic:
        up = False

        def score(self, subject):
            if not self.up:
                raise RuntimeError("no answer")
            return {"score": 1.0}

    critic = FlakyCritic()
    loop = create_loop(store=store, critic=critic)
    [item] = loop.seed([{"content": "hook"}])

    result = loop.ingest(item.id, "x", engagement_score=0.5)
    assert result.aggregate.attempts == 1
    assert "no answer" in result.warnings[0]
    assert "no answer" in loop.learn().problems[0]

    critic.up = True
    assert loop.learn().counts["outcomes_reviewed"] == 1
    assert loop.store.get_aggregate(item.id).score_avg == pytest.approx(0.8)
    assert "outcomes_reviewed" not in loop.learn().counts


@pytest.mark.parametrize("decay", [0, 0.01, 1])
def test_vanishing_scores_and_extreme_decay_do_not_trouble_the_sums(store, decay):
    loop = create_loop(store=store, critic=EchoCritic(), aggregation={"decay_factor": decay})
    [item] = loop.seed([{"content": "hook"}])
    scores = [1.0, 5e-324, *[0.0] * 198]

    results = loop.ingest_many(
        {"item_id": item.id, "platform": "x", "engagement_score": score} for score in scores
    )

    assert results[-1].result.aggregate.score_avg == pytest.approx(0.005 if decay == 1 else 0)
