"""What other ways of choosing would have earned."""

from random import Random

import numpy as np
import pytest

from semantic_loop import NotFoundError, ValidationError, create_loop
from semantic_loop.core.rules.contexts import pick_context
from semantic_loop.models.contexts import PickResult
from semantic_loop.policies.adaptive.contextual import fit_context
from semantic_loop.reports import evaluating
from semantic_loop.reports.rules.scores import target_scores
from semantic_loop.reports.rules.targets import Run
from tests.support.clock import Clock
from tests.support.reports import RATES, campaign, teams

# What the transports return is compared in test_history.py.
on_each_store = pytest.mark.parametrize("store", ["memory", "psycopg"], indirect=True)


def holds(found, truth):
    return found.low <= truth <= found.high


def play(loop, clock, picks, reward, contexts=(None,)):
    for turn in range(picks):
        clock.advance(seconds=1)
        context = contexts[turn % len(contexts)]
        pick = loop.select(context=context)
        score = reward(pick.candidate.item.id, context)
        loop.ingest(None, "app", engagement_score=score, pick_id=pick.id)


def new_loop(ids="ab", store="memory", **selection):
    clock = Clock()
    loop = create_loop(store=store, now=clock, random=Random(0).random, selection=selection)
    loop.seed([{"id": item_id, "content": f"option {item_id}"} for item_id in ids])
    return loop, clock


@on_each_store
def test_random_choice_an_item_and_the_loop_are_each_valued(store):
    loop, _ = campaign(store=store, selection={"holdout": 0.4})
    own = np.mean([row["reward"] / row["exposures"] for row in loop.history()])

    for policy, truth in {"uniform": 0.035, "loop": own, **RATES}.items():
        found = loop.evaluate(policy)
        assert holds(found, truth)
        assert (found.estimate, found.results) == (pytest.approx(truth, abs=0.006), 60)


@on_each_store
def test_a_rule_is_valued_by_the_contexts_of_the_picks(store):
    loop, clock = new_loop(store=store, holdout=0.4)
    suits = {"phone": "a", "desk": "b"}
    contexts = [{"device": device} for device in ("phone", "desk", "desk")]
    play(loop, clock, 120, lambda item, c: 0.2 + 0.6 * (suits[c["device"]] == item), contexts)

    right = loop.evaluate(lambda context: suits[context["device"]])
    wrong = loop.evaluate(lambda context: "b" if context["device"] == "phone" else "a")

    assert holds(right, 0.8)
    assert holds(wrong, 0.2)
    assert holds(loop.evaluate("a"), 0.4)
    assert wrong.high < right.low


def test_random_choice_draws_only_on_the_items_in_service_at_the_time():
    loop, clock = new_loop(holdout=1)
    worth = {"a": 0.1, "b": 0.3, "c": 0.9}
    play(loop, clock, 150, lambda item, _: worth[item])
    clock.advance(seconds=1)
    loop.archive("a")
    loop.seed([{"id": "c", "content": "option c"}])
    play(loop, clock, 50, lambda item, _: worth[item])

    assert loop.evaluate("uniform").estimate == pytest.approx(0.75 * 0.2 + 0.25 * 0.6, abs=0.02)
    assert loop.evaluate("c").results == 50


def test_an_item_that_was_never_served_cannot_be_valued():
    loop, clock = new_loop("abc")
    for turn in range(30):
        clock.advance(seconds=1)
        loop.ingest(None, "app", engagement_score=turn % 2, pick_id=loop.select(exclude=["c"]).id)

    found = loop.evaluate("c")

    assert (found.estimate, found.low, found.high, found.holdout) == (None, None, None, 0.1)
    assert "no result" in found.note
    assert "selection.holdout at 0.1" in found.note


def test_successes_alone_tell_nothing():
    loop, clock = new_loop()
    play(loop, clock, 30, lambda *_: 1)

    assert loop.evaluate("loop").estimate is None
    assert "only successes" in loop.evaluate("loop").note


@on_each_store
def test_an_open_window_is_no_gain_and_a_closed_one_counts_its_silences(store):
    clock, window = Clock(), {"reward_window_hours": 1}
    loop = create_loop(store=store, now=clock, objective={"clicks": 1}, selection=window)
    loop.seed([{"content": "Only"}])
    for turn in range(40):
        pick = loop.select()
        if turn % 4:
            loop.ingest(None, "web", {"clicks": 1}, pick_id=pick.id)
    assert loop.evaluate("loop").results == 0

    clock.advance(hours=2)

    assert loop.evaluate("loop").estimate == 0.75
    loop.learn()
    assert loop.evaluate("loop").estimate == 0.75


def test_only_the_latest_picks_are_read(monkeypatch):
    monkeypatch.setattr(evaluating, "MAX_PICKS", 25)
    loop, clock = new_loop()
    scores = iter([0] * 30 + [0.5, 1] * 15)
    play(loop, clock, 60, lambda *_: next(scores))

    assert loop.evaluate("loop").estimate == pytest.approx(0.76)


def test_bad_policies_are_refused_by_name():
    loop, _ = campaign(days=1)
    for policy, scope, error in (
        ("unifrom", {}, NotFoundError),
        (lambda _: "gone", {}, NotFoundError),
        (lambda _: None, {}, ValidationError),
        (7, {}, ValidationError),
        ("weak", {"tribe": "others"}, ValidationError),
    ):
        with pytest.raises(error, match="policy"):
            loop.evaluate(policy, **scope)


def test_tribes_with_different_objectives_are_not_averaged():
    loop = teams()
    for tribe in ("web", "shop"):
        loop.ingest(None, "site", {"views": 9, "revenue": 1}, pick_id=loop.select(tribe=tribe).id)

    with pytest.raises(ValidationError, match="tribe: name one"):
        loop.evaluate("uniform")


def results_in_context(count):
    random = Random(0)
    for turn in range(count):
        plan, age, item = random.choice("xy"), random.random(), random.choice("ab")
        side = random.choice([-1, 1])
        attributes = {"plan": plan, "age": age} if turn % 7 else {"plan": f"new {turn}"}
        vector = pick_context({}, "hi", (side, random.random()), "s", keep_message=False).vector
        reward = ((plan == "x") + age + side) * (item == "a")
        yield PickResult(item, 0, 0.5, 1, reward, "metrics", attributes, (), vector, "s")


def test_predictions_in_bulk_are_the_models_own():
    results = [*results_in_context(200)]
    model = fit_context(results, 30).model

    one_by_one = [[*map(model.rate, model.predict(each).mean)] for each in results]

    assert model.directions
    assert np.allclose(np.transpose([*model.expected_rates(results).values()]), one_by_one)


def test_no_score_depends_on_a_later_result():
    results, target = [*results_in_context(200)], [Run("a", 0, 200), Run("b", 0, 200)]
    changed = results[:100] + [each._replace(reward=9) for each in results[100:]]

    def predict(earlier, later):
        return fit_context(earlier, 30).model.expected_rates(later)

    first, second = (
        target_scores(log, [each.reward for each in log], target, predict).values
        for log in (results, changed)
    )

    assert np.array_equal(first[:100], second[:100])
