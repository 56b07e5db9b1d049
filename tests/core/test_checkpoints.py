"""A select reuses the last one's inference, for as long as nothing has happened to change it."""

import pytest

from semantic_loop import create_loop
from semantic_loop.policies.adaptive import believing
from tests.support.backends import on_each_backend
from tests.support.jobs import CLICKS, repeat, seeded


@pytest.fixture
def inferences(monkeypatch):
    calls, believe = [], believing.believe
    monkeypatch.setattr(believing, "believe", lambda *a: calls.append(a) or believe(*a))
    return calls


def established(store="memory"):
    loop, clock = seeded("abc", store, objective=CLICKS)
    for day in range(3):
        for name, clicks in zip("abc", (31, 30, 20), strict=True):
            loop.ingest(name, "web", {"views": 1000, "clicks": clicks}, id=f"{name}{day}")
        clock.advance(days=1)
    return loop, clock


@on_each_backend
def test_another_loop_on_the_store_gives_the_propensities_that_inference_would(store, inferences):
    (_, clock), (fresh, _) = established(store), established()

    def picks(store, **options):
        loop = create_loop(store=store, objective=CLICKS, now=clock, random=lambda: 0.5)
        found = loop.select_many(count=3, **options)
        return {pick.candidate.item.id: pick.probability for pick in found}

    picks(store)
    picks(fresh.store)
    inferences.clear()
    reused = picks(store)

    assert not inferences
    assert reused == pytest.approx(picks(fresh.store, exclude=["nothing"]))
    assert inferences


CHANGES = {
    "results": lambda loop, _: repeat(loop, "c", 3, views=1000, clicks=60),
    "a new item": lambda loop, _: loop.seed([{"content": "New"}]),
    "an archive": lambda loop, _: loop.archive("a"),
    "a retraction": lambda loop, _: loop.retract("a1"),
    "a fit": lambda loop, _: loop.learn(),
    "time": lambda _, clock: clock.advance(days=2),
}


@pytest.mark.parametrize("change", CHANGES)
def test_it_outlives_one_more_view_but_not(change, inferences):
    loop, clock = established()
    loop.select()
    loop.ingest("a", "web", {"views": 1})
    loop.select()
    assert len(inferences) == 1

    CHANGES[change](loop, clock)
    loop.select()

    assert len(inferences) == 2


@pytest.mark.parametrize(
    "settings",
    [
        {"objective": {"clicks": 2}},
        {"learning": {"half_life_days": 2}},
        {"guardrails": {"clicks": {"max": 0.022}}},
    ],
)
def test_it_is_not_used_under_other_settings(settings, inferences):
    loop, clock = established()
    loop.select()

    create_loop({"objective": CLICKS} | settings, store=loop.store, now=clock).select()

    assert len(inferences) == 2
