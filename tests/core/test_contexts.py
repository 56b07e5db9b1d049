"""When context models are fitted and by whom, and what is stored of a message."""

import json

import pytest

from semantic_loop import create_loop
from semantic_loop.core.jobs import Run
from semantic_loop.policies.adaptive.learner import Learner
from semantic_loop.stores.sql import TABLES
from tests.support.audiences import LIKES, Audience, spy
from tests.support.backends import on_each_backend
from tests.support.embedders import LetterEmbedder

SECRET = "my card 4242 was declined"


def model_of(audience):
    return audience.loop.store.get_models(["context:t"])["context:t"]


def learned(loop):
    run = loop.learn()
    assert not run.problems
    return run.counts.get("contexts_learned_from", 0)


def test_a_select_takes_two_round_trips_even_when_it_fits(sql_store, monkeypatch):
    audience = Audience(store=sql_store)
    audience.serve(2)
    calls, fits = spy(monkeypatch, sql_store, "_call"), spy(monkeypatch, Learner, "fit_context")

    audience.loop.select(context={"device": "mobile"}, message="hello")

    assert (len(calls), len(fits)) == (2, 1)


def test_the_stores_list_the_same_results(store):
    audience = Audience(store=store, objective={"clicks": 1})
    loop, window = audience.loop, {"reward_window_hours": 1}
    unanswered, clicked, rated, undone = (loop.select(context={"n": n}) for n in range(4))
    loop.select(context={"n": 4}, selection=window)
    loop.ingest(None, "web", {"views": 10}, pick_id=loop.select().id)
    loop.ingest(None, "web", {"clicks": 2}, pick_id=clicked.id)
    loop.ingest(None, "web", {"views": 10}, pick_id=clicked.id)
    loop.ingest(None, "app", engagement_score=0.25, pick_id=rated.id)
    loop.ingest(None, "web", {"views": 10}, pick_id=undone.id, id="undone")
    loop.retract("undone")

    def listed(limit):
        found = store.results_in_context("t", unanswered.created_at, limit)
        return [(r.attributes["n"], r.exposure, r.reward, r.source) for r in found]

    assert listed(10) == [(1, 10, 2, "metrics"), (2, 1, 0.25, "metrics"), (4, 1, 0, "silence")]
    assert listed(2) == listed(10)[1:]


@pytest.mark.parametrize("more", LIKES.items())
@on_each_backend
def test_a_stored_model_keeps_each_items_weights(store, more):
    """Whichever item has more results."""
    audience = Audience(store=store)
    for device, item in [("mobile", "long"), ("desktop", "short"), *LIKES.items()] * 3 + [more]:
        others = [each for each in LIKES.values() if each != item]
        pick = audience.loop.select(exclude=others, **audience.by_device(device))
        audience.loop.ingest(
            item, "app", engagement_score=int(item == LIKES[device]), pick_id=pick.id
        )
    audience.loop.learn()

    picks = [audience.loop.select(**audience.by_device(device)) for device in [*LIKES] * 2]

    assert [pick.candidate.item.id for pick in picks] == [*LIKES.values()] * 2
    assert all(0 <= pick.explanation.runner_up.rate <= 1 for pick in picks)


@on_each_backend
def test_picks_without_results_cause_no_reading_of_results(store, monkeypatch):
    audience = Audience(store=store)
    shortlists = spy(monkeypatch, store, "shortlist")

    audience.serve(10, answer=lambda *_: None)

    assert [each.results is not None for each in shortlists] == [True] + [False] * 9


def test_results_without_context_cause_ever_fewer_fits(monkeypatch):
    audience = Audience()
    fits = spy(monkeypatch, Learner, "refit_context")

    def answer(*_):
        audience.loop.ingest_many([{"item_id": "long", "platform": "x", "engagement_score": 1}] * 2)

    audience.serve(100, answer=answer)

    assert len(fits) <= 8


def test_a_select_keeps_a_model_that_learn_fitted_to_more(monkeypatch):
    monkeypatch.setattr("semantic_loop.core.store.memory.picks.FIRST_RESULTS", 2)
    audience = Audience()
    audience.serve(60, learn_every=60)

    assert audience.suited() >= 0.9
    assert model_of(audience)["results"] == 60
    assert learned(audience.loop) == 0


def test_a_select_that_races_learn_does_not_overwrite_it(store, monkeypatch):
    audience = Audience(store=store)
    audience.serve(2)
    record = store.record_picks

    def after_learn(*args, **options):
        audience.loop.learn()
        return record(*args, **options)

    monkeypatch.setattr(store, "record_picks", after_learn)
    audience.loop.select(context={"device": "mobile"})

    assert model_of(audience)["learned_at"] == audience.clock.now.timestamp()


@on_each_backend
def test_learn_works_only_when_something_is_new(store):
    audience = Audience(store=store)
    loop, picks = audience.loop, audience.serve(11)

    assert [learned(loop), learned(loop)] == [11, 0]
    loop.select(context={"device": "mobile"})
    assert learned(loop) == 0
    loop.retract(picks[0].id)
    audience.clock.advance(days=1)
    assert [learned(loop), learned(loop)] == [10, 0]


def test_learn_refits_under_a_new_objective():
    audience = Audience(objective={"clicks": 1}, selection={"holdout": 1})

    def answer(pick, liked):
        metrics = {"views": 100, "clicks": 10 * liked, "likes": 10 * (not liked)}
        audience.loop.ingest(None, "web", metrics, pick_id=pick.id)

    audience.serve(30, answer=answer, learn_every=30)
    audience.loop = create_loop(
        store=audience.loop.store, objective={"likes": 1}, now=audience.clock, random=lambda: 0.5
    )

    assert learned(audience.loop) == 30
    assert audience.suited(turns=2) == 0


def test_learn_returns_to_results_whose_window_was_open():
    audience = Audience(selection={"reward_window_hours": 2})
    audience.serve(40)
    assert learned(audience.loop) == 0

    audience.clock.advance(hours=3)

    assert [learned(audience.loop), learned(audience.loop)] == [40, 0]


def test_learn_resumes(monkeypatch):
    audience = Audience()
    audience.serve(60)
    loop = audience.loop
    loop.seed([{"content": "Another", "tribe": "u"}])
    audience.rate(loop.select(tribe="u", context={"device": "mobile"}), liked=True)
    fits = spy(monkeypatch, Learner, "fit_context")

    with monkeypatch.context() as patch:
        patch.setattr(Run, "seconds_left", lambda _: 0 if fits else 1)
        first = loop.learn()

    assert (first.status, first.counts["contexts_learned_from"]) == ("partial", 60)
    assert learned(loop) == 1
    assert loop.store.get_models(["tastes"])["tastes"]["words"]


def test_a_failing_fit_degrades_one_pick_and_is_put_off(monkeypatch):
    audience = Audience()
    audience.serve(2)
    monkeypatch.setattr(Learner, "fit_context", lambda *_: 1 / 0)

    first, second = (audience.loop.select(context={"device": "mobile"}) for _ in range(2))

    assert first.degraded == "the context model was not fitted: ZeroDivisionError"
    assert second.degraded is None
    assert audience.loop.learn().problems == ("fit_contexts: t: division by zero",)


def test_a_damaged_model_degrades_the_pick():
    audience = Audience()
    audience.serve(60)
    damaged = model_of(audience) | {"weights": "", "refit_at": None}
    audience.loop.store.put_models({"context:t": damaged})

    pick = audience.loop.select(context={"device": "mobile"})

    assert pick.degraded.startswith("the context was not used")


def test_a_message_that_cannot_be_embedded_degrades_the_pick():
    embedder = LetterEmbedder()
    loop = Audience(embedding=embedder).loop
    embedder.down = True

    assert loop.select(message="hello").degraded.startswith("the message was not embedded")


def test_a_select_with_no_tribe_means_the_only_one():
    embedder = LetterEmbedder()
    audience = Audience(tribe="web/a", tribes={"web/*": {}}, embedding=embedder)

    def ask(device):
        return {"context": {"device": device}, "message": "hello"}

    audience.serve(60, ask)

    assert embedder.embedded.count("hello") == 60
    assert audience.suited(ask) >= 0.9


def test_a_select_across_tribes_says_that_it_needs_one(store):
    loop = Audience(store=store).loop
    loop.seed([{"content": "Another", "tribe": "u"}])

    assert "name one" in loop.select(context={"device": "mobile"}).degraded


def everything(store):
    return json.dumps([row for table in TABLES for row in store.dump_rows(table)])


def test_no_piece_of_a_message_is_stored_by_default(sql_store):
    loop = Audience(store=sql_store).loop
    loop.define_routes([{"id": "t", "description": "cards", "patterns": [r"card \d+"]}])

    loop.select(message=SECRET)
    routed = loop.select(SECRET, route=True)

    assert routed.routing.matched == "card 4242"
    assert "card 4242" not in everything(sql_store)
    assert "declined" not in everything(sql_store)


def test_a_kept_message_is_exported_until_it_expires(sql_store):
    audience = Audience(store=sql_store, learning={"keep_message_days": 2})
    audience.loop.select(message=SECRET)
    kept = []

    for _ in range(2):
        audience.clock.advance(days=1.5)
        audience.loop.learn()
        kept.append(SECRET in everything(sql_store))

    assert kept == [True, False]


@pytest.mark.parametrize(("days", "results"), [(3, 1), (91, 0)])
@on_each_backend
def test_a_context_outlives_its_message_and_goes_with_its_pick(store, days, results):
    audience = Audience(store=store, learning={"keep_message_days": 2})
    audience.serve(1, lambda _: {"message": SECRET})
    audience.clock.advance(days=days)

    counts = audience.loop.learn().counts

    assert counts.get("messages_forgotten", 0) == results
    assert len(store.results_in_context("t", audience.clock.now, 10)) == results
