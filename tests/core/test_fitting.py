from collections import Counter
from random import Random

import numpy as np
import pytest

from semantic_loop import create_loop
from semantic_loop.core import fitting
from semantic_loop.core.jobs import run_job
from semantic_loop.loop import context_of
from tests.support.backends import on_each_backend
from tests.support.clock import Clock
from tests.support.headlines import run_tests


def new_loop(store="memory", **settings):
    return create_loop(store=store, random=Random(0).random, now=Clock(), **settings)


def expected_ratio(loop, better, worse, tribe="new"):
    """What the policy expects of one untried item over another."""
    first, second = loop.seed([{"tribe": tribe, **item} for item in (better, worse)])
    why = loop.select(tribe=tribe, kind=first.kind).explanation
    ratios = {estimate.item_id: estimate.ratio for estimate in (why.chosen, why.runner_up)}
    return ratios[first.id] / ratios[second.id]


def statement_over_question(loop, tribe="new"):
    return expected_ratio(loop, {"content": "Fresh news."}, {"content": "Fresh news?"}, tribe)


@on_each_backend
def test_wording_learned_in_other_tribes_judges_an_untried_item(store):
    loop = new_loop(store)
    run_tests(loop, 25, pool_by="tribe")
    assert statement_over_question(loop, "seeded before") == 1
    assert loop.learn().counts["items_learned_from"] == 100
    assert statement_over_question(loop, "seeded before") == pytest.approx(1 / 0.6, rel=0.15)
    assert statement_over_question(loop, "seeded after") == pytest.approx(1 / 0.6, rel=0.15)


def test_tribes_can_be_kept_from_learning_from_each_other():
    loop = new_loop(learning={"across_tribes": False})
    run_tests(loop, 25, tribe="own")
    loop.learn()
    assert statement_over_question(loop, "other") == 1
    assert statement_over_question(loop, "own") > 1.4


def test_wording_that_makes_no_difference_is_given_next_to_none():
    loop = new_loop()
    run_tests(loop, 25, pool_by="tribe", question_factor=1)
    loop.learn()
    assert statement_over_question(loop) == pytest.approx(1, abs=0.06)


def test_a_length_never_seen_does_not_outweigh_the_wording():
    loop = new_loop()
    for number in range(40):
        for word, likes in (("secret", 300), ("memo", 100)):
            (item,) = loop.seed([{"content": f"Our {word} {number:02}", "tribe": str(number)}])
            loop.ingest(item.id, "social", {"views": 5000, "likes": likes})
    loop.learn()
    rambling = {"content": "Our memo, which goes on and on for far longer than any before it"}
    assert expected_ratio(loop, {"content": "Our secret"}, rambling) > 1.5


def test_meaning_is_learned_from_the_vectors():
    loop, luck = new_loop(), np.random.default_rng(0)
    vectors = luck.normal(size=(60, 3))
    items = loop.seed(
        {"content": f"n{n:02}", "embedding": list(vector)} for n, vector in enumerate(vectors)
    )
    for item, vector in zip(items, vectors, strict=True):
        loop.ingest(item.id, "site", {"views": 5000, "likes": 200 if vector[0] > 0 else 100})
    loop.learn()
    up, down = (
        {"content": "aaa", "embedding": [2, 0, 0]},
        {"content": "bbb", "embedding": [-2, 0, 0]},
    )
    assert expected_ratio(loop, up, down) > 1.6


def test_the_usual_level_and_noise_are_learned():
    loop, luck = new_loop(objective={"likes": 1}), np.random.default_rng(0)
    items = loop.seed({"content": f"n{n}", "tribe": f"t{n // 4}"} for n in range(40))
    loop.ingest_many(
        {"item_id": item.id, "platform": "x", "metrics": {"views": 9000, "likes": likes}}
        for item in items
        for likes in luck.poisson(9000 * 0.03 * luck.gamma(5, 1 / 5, size=8)).tolist()
    )
    loop.learn()
    priors = loop.store.get_models(["pools"])["pools"]
    assert priors["noise"]["rate|x"] == pytest.approx(1 / 5, rel=0.2)
    assert np.exp(priors["levels"]["rate|x"][0]) == pytest.approx(0.03, rel=0.1)
    assert priors["variance"] < 0.07


def test_a_second_run_with_nothing_new_fits_nothing():
    loop = new_loop()
    outcomes = run_tests(loop, 5, pool_by="tribe")
    assert "items_learned_from" in loop.learn().counts
    assert "items_learned_from" not in loop.learn().counts
    loop.retract(outcomes[0].result.outcome.id)
    assert loop.learn().counts["items_learned_from"] == 19


def test_runs_that_are_always_out_of_time_still_get_to_the_end():
    loop = new_loop()
    run_tests(loop, 130, pool_by="tribe")
    context = context_of(loop)
    runs = [run_job(context, "learn", 0, lambda run: fitting.fit(context, run)) for _ in range(3)]
    assert [run.status for run in runs] == ["partial", "partial", "done"]
    assert all(c.prior_log_mean for c in loop.store.scan_items(limit=1000))


def test_a_hundred_selects_with_no_feedback_are_spread_out():
    loop = new_loop()
    loop.seed({"content": f"Hook {n}"} for n in range(5))
    picks = Counter(loop.select().candidate.item.id for _ in range(100))
    assert len(picks) == 5
    assert max(picks.values()) < 35


def test_one_new_outcome_among_many_items_makes_learn_download_next_to_nothing(
    database_url, monkeypatch
):
    with new_loop(database_url) as loop:
        items = loop.seed({"content": f"n{n}", "embedding": [n % 7, 1, n % 3]} for n in range(1000))
        loop.ingest_many(
            {"item_id": item.id, "platform": "x", "metrics": {"views": 900, "likes": n % 40}}
            for n, item in enumerate(items[::10])
        )
        loop.learn()
        loop.ingest(items[0].id, "x", {"views": 900, "likes": 9})
        replies, send = [], loop.store._send
        monkeypatch.setattr(loop.store, "_send", lambda *a: replies.append(send(*a)) or replies[-1])

        assert loop.learn().status == "done"

    assert len(repr(replies)) < 10_000
