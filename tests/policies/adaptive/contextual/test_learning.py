"""Opposite tastes are learned, however the person is described and the feedback comes."""

from decimal import Decimal
from uuid import UUID

import numpy as np
import pytest

from semantic_loop import ValidationError
from tests.support.audiences import LIKES, TEXTS, Audience
from tests.support.backends import on_each_backend
from tests.support.embedders import LetterEmbedder

MESSAGES = {
    "mobile": ["my app crashed", "app crashed again", "the app has crashed"],
    "desktop": ["invoice is missing", "missing invoice", "where is my invoice"],
}


@pytest.mark.parametrize("learn_every", [None, 25])
def test_from_scores(learn_every):
    audience = Audience()
    audience.serve(50, learn_every=learn_every)

    assert audience.suited() >= 0.9


def test_of_a_minority_whose_item_starts_badly():
    audience = Audience()
    audience.serve(140, mobile=0.3)

    assert audience.suited() >= 0.9


def test_from_views_and_later_clicks_at_a_few_per_cent():
    audience, late = Audience(objective={"clicks": 1}), []

    def answer(pick, liked):
        audience.loop.ingest(None, "web", {"views": 1}, pick_id=pick.id)
        clicked = audience.random.random() < (0.08 if liked else 0.01)
        late.append(pick.id if clicked else None)
        if len(late) > 5 and (pick_id := late.pop(0)):
            audience.loop.ingest(None, "web", {"clicks": 1}, pick_id=pick_id)

    audience.serve(600, answer=answer, learn_every=200)

    assert audience.suited() >= 0.9


@pytest.mark.parametrize("learn_every", [None, 40])
def test_under_a_reward_window_from_successes_alone(learn_every):
    audience = Audience(objective={"clicks": 1}, selection={"reward_window_hours": 0.01})

    def answer(pick, liked):
        if audience.random.random() < (0.7 if liked else 0.1):
            audience.loop.ingest(None, "web", {"clicks": 1}, pick_id=pick.id)

    audience.serve(80, answer=answer, learn_every=learn_every)

    assert audience.suited() >= 0.9


@pytest.mark.parametrize("window", [None, 0.01])
def test_from_signals(window):
    """With a window, only complaints are sent."""
    audience = Audience(selection={"reward_window_hours": window})

    def answer(pick, liked):
        if not (liked and window):
            signal = {"type": "gratitude" if liked else "correction", "evidence": "so they said"}
            audience.loop.signal([signal], pick_id=pick.id, wait=False)

    audience.serve(80, answer=answer, learn_every=40)

    assert audience.suited() >= 0.9


@pytest.mark.parametrize("embedder", [None, LetterEmbedder])
def test_from_a_message(embedder):
    audience = Audience(embedding=embedder and embedder())

    def ask(device):
        return {"tribe": "t", "message": audience.random.choice(MESSAGES[device])}

    audience.serve(160, ask)

    assert audience.suited(ask) >= 0.9
    assert audience.loop.select(**ask("mobile")).moved_by == ("message",)


def test_from_a_routed_message_on_one_embedding():
    embedder = LetterEmbedder()
    audience = Audience(embedding=embedder)
    audience.loop.define_routes([{"id": "t", "examples": [*MESSAGES["mobile"], "an invoice"]}])

    def ask(device):
        return {"query": audience.random.choice(MESSAGES[device]), "route": True}

    audience.serve(100, ask)
    embedder.embedded.clear()

    assert audience.suited(ask, turns=20) >= 0.9
    assert len(embedder.embedded) == 20


def test_from_a_number_on_any_scale():
    audience = Audience()

    def ask(device):
        spent = audience.random.uniform(0, 1e9) + 1e9 * (device == "mobile")
        return {"tribe": "t", "context": {"spent": spent}}

    audience.serve(80, ask)

    assert audience.suited(ask) >= 0.85


@pytest.mark.parametrize("only_mobile", [{"phone": True}, {"tags": ["phone"]}])
def test_from_an_attribute_that_only_some_have(only_mobile):
    audience = Audience()

    def ask(device):
        return {"context": {"lang": "en"} | (only_mobile if device == "mobile" else {})}

    audience.serve(80, ask, mobile=0.75)

    assert audience.suited(ask) >= 0.9
    assert audience.loop.select(**ask("desktop")).moved_by == ()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@on_each_backend
def test_clutter_does_no_harm_and_is_not_named(store):
    audience = Audience(store=store)
    draw = audience.random

    def ask(device):
        clutter = {
            "user": str(UUID(int=draw.getrandbits(128))),
            "number": draw.getrandbits(100),
            "huge": draw.choice([0, 1e-300, 1e99, -1e99]),
            "holes": draw.choice([None, float("nan"), 3, Decimal("2.5")]),
            "mixed": draw.choice([1, "1", True, ["1"], []]),
            "message": draw.choice(["a", "b"]),
            "numpy": draw.choice([np.float32(1.5), np.int64(2), np.True_, np.array(["x"])]),
        }
        return {"tribe": "t", "context": clutter | {"device": np.str_(device)}, "message": "hello"}

    picks = audience.serve(60, ask, learn_every=60)

    assert not any(pick.degraded for pick in picks)
    assert audience.suited(ask, turns=10) >= 0.9
    assert audience.loop.select(**ask("mobile")).moved_by[0] == "device"
    for strange in ({"device": "watch"}, {"device": 7}, {"other": 1}):
        pick = audience.loop.select(tribe="t", context=strange)
        assert (pick.moved_by, pick.degraded) == ((), None)


@pytest.mark.parametrize(
    ("context", "problem"),
    [
        ("mobile", "context: must be an object of attributes"),
        ({"user": {"plan": "pro"}}, "user: must be text, a number"),
        ({"sizes": [1, 2]}, "sizes: must be text, a number"),
        ({"age": float("inf")}, "age: must be a finite number"),
        ({"note": "x" * 300}, "send prose as `message`"),
        ({"tags": ["x"] * 33}, "tags: lists over 32"),
        ({str(n): n for n in range(65)}, "has over 64 attributes"),
        ({"": 1}, "context"),
        ({1: 1}, "context"),
    ],
)
def test_bad_attributes_are_refused_by_name(context, problem):
    with pytest.raises(ValidationError, match=problem):
        Audience().loop.select(context=context)


def test_a_pick_says_what_moved_it():
    audience = Audience()

    def ask(device):
        return {"context": {"device": device, "plan": audience.random.choice("ab")}}

    first, *_ = audience.serve(80, ask)
    pick = audience.loop.select(**ask("mobile"))

    assert first.moved_by == audience.loop.select().moved_by == ()
    assert pick.moved_by == ("device",)
    assert audience.loop.explain(pick.id).reason == (
        "It has the best estimate. It gains from this request's device."
    )


def test_wording_carries_to_a_new_item_and_within_a_pattern():
    audience = Audience(tribe="web/old", tribes={"web/*": {}, "mail/*": {}})
    audience.serve(150, learn_every=150)
    loop = audience.loop

    def edge(tribe, device, **options):
        """How much better the short text is expected to do than the long one."""
        picks = loop.select_many(tribe=tribe, context={"device": device}, count=2, **options)
        ratios = {p.candidate.item.content: p.explanation.chosen.ratio for p in picks}
        return ratios["Quick recipe"] / ratios["Complete recipe"]

    for tribe in ("web/old", "web/new", "mail/new"):
        loop.seed({"content": f"{word} recipe", "tribe": tribe} for word in ("Quick", "Complete"))

    assert edge("web/old", "mobile", exclude=[*TEXTS]) > 1.2
    assert edge("web/old", "desktop", exclude=[*TEXTS]) < 0.8
    assert edge("web/new", "mobile") > 1.2 > 0.8 > edge("web/new", "desktop")
    assert edge("mail/new", "mobile") == pytest.approx(edge("mail/new", "desktop"))


def test_a_guardrail_outranks_a_taste():
    audience = Audience(metrics=["escalated"], guardrails={"escalated": {"max": 0.05}})
    audience.serve(60)
    for _ in range(10):
        audience.loop.ingest("short", "app", {"views": 100, "escalated": 50})

    picks = [audience.loop.select(**audience.by_device("mobile")) for _ in range(10)]

    assert {pick.candidate.item.id for pick in picks} == {"long"}


def test_a_subject_keeps_its_item_and_several_picks_come_best_first():
    audience = Audience()
    audience.serve(60)
    loop = audience.loop

    kept = [loop.select(subject="ann", **audience.by_device(device)) for device in LIKES]
    both = loop.select_many(count=2, **audience.by_device("desktop"))

    assert [(p.candidate.item.id, p.moved_by) for p in kept] == [
        ("short", ("device",)),
        ("short", ()),
    ]
    assert [pick.candidate.item.id for pick in both] == ["long", "short"]


def test_classic_stores_a_context_and_chooses_as_without_it():
    given, plain = Audience(policy="classic"), Audience(policy="classic")

    picks = given.serve(20, learn_every=20), plain.serve(20, lambda _: {"tribe": "t"})

    assert all(a.candidate.item.id == b.candidate.item.id for a, b in zip(*picks, strict=True))
    assert len(given.loop.store.results_in_context("t", given.clock.now, 100)) == 20
