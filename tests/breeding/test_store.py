"""The contract for breeding, approval and retirement, on every store."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from semantic_loop import ConflictError, NotFoundError, create_loop
from tests.support.backends import on_each_backend
from tests.support.breeding import (
    IDEAS,
    POOL,
    ScriptedBreeder,
    contest,
    win,
    with_pending_variants,
)
from tests.support.clock import START, Clock

CLASSIC = {"policy": "classic", "breeding": {"score_threshold": 0}}


def test_concurrent_ingests_breed_once(store):
    breeder, start = ScriptedBreeder(), threading.Barrier(8)
    loop = create_loop(store=store, breeder=breeder, **CLASSIC)
    loop.seed(POOL)

    def ingest(_):
        start.wait()
        return win(loop)

    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(ingest, range(8)))

    assert [len(result.bred_inputs) for result in results if result.bred_inputs] == [1]
    assert not any(result.warnings for result in results)
    assert (len(breeder.contexts), store.get_aggregate("winner").attempts) == (1, 8)


@on_each_backend
def test_a_failure_burns_no_cooldown_and_learn_retries_it(store):
    breeder = ScriptedBreeder()
    loop = contest(store=store, breeder=breeder)
    breeder.down = True
    assert "no answer" in win(loop).warnings[0]
    assert "no answer" in loop.learn().problems[0]

    breeder.down = False

    assert loop.learn().counts["variants_bred"] == 1
    assert [variant.content for variant in loop.variants(status="approved")] == ["Child 1"]


@on_each_backend
def test_the_cooldown_outlasts_seeding_again_and_then_ends(store):
    clock = Clock()
    loop = create_loop(store=store, breeder=ScriptedBreeder(), now=clock, **CLASSIC)
    loop.seed(POOL)
    assert win(loop).bred_inputs
    loop.seed([POOL[0] | {"metadata": {"campaign": "spring"}}])
    clock.advance(hours=23)
    assert win(loop).bred_inputs is None
    clock.advance(hours=1)
    assert win(loop).bred_inputs


def test_a_claim_has_one_holder_until_it_lapses(store):
    create_loop(store=store).seed(POOL)
    lapse, later = START + timedelta(minutes=5), START + timedelta(minutes=10)
    assert store.claim_parent("winner", "a", START, lapse).item.id == "winner"
    assert store.claim_parent("winner", "a", START, lapse)  # A call may be sent twice.
    assert store.claim_parent("winner", "b", START, lapse) is None
    assert store.claim_parent("winner", "b", lapse, later)
    store.release_parent("winner", "a", {}, [])
    assert store.claim_parent("winner", "c", lapse, later) is None


def test_variants_wait_outside_the_pool_until_approved(store):
    loop, (first, second) = with_pending_variants(store)
    assert [(v.content, v.parent_id) for v in loop.variants(tribe="founders", kind="hook")] == [
        (IDEAS[1], "winner"),
        (IDEAS[0], "winner"),
    ]
    assert store.get_items([first, second]) == []

    assert (loop.approve(first), loop.approve([first, first])) == (1, 0)

    (child,) = store.get_candidates([first, second])
    assert (child.item.content, child.item.metadata["parentId"]) == (IDEAS[0], "winner")
    assert child.head_start > 0
    assert [variant.id for variant in loop.variants()] == [second]
    assert [variant.id for variant in loop.variants(status=None, limit=1)] == [second]
    assert loop.variants(tribe="others") == loop.variants(kind="subject") == []


def test_a_variant_keeps_the_vector_that_its_breeder_gave(store):
    breeder = ScriptedBreeder({"id": "kid", "content": "Kid", "embedding": [0.5, 1]})
    loop = contest(store=store, breeder=breeder, breeding={"require_approval": True})
    win(loop)
    assert loop.approve("kid") == 1
    assert store.get_item("kid").embedding == (0.5, 1)


def test_a_rejection_can_be_taken_back_but_an_approval_cannot(store):
    loop, (first, second) = with_pending_variants(store)
    assert (loop.reject(first), loop.reject(first)) == (1, 0)
    assert [variant.id for variant in loop.variants(status="rejected")] == [first]
    assert loop.approve(first) == 1
    with pytest.raises(ConflictError, match="archive it instead"):
        loop.reject([second, first])
    with pytest.raises(NotFoundError, match="'missing'"):
        loop.approve([second, "missing"])
    assert [variant.id for variant in loop.variants()] == [second]


@on_each_backend
def test_a_parent_breeds_no_more_while_its_variants_wait(store):
    breeding = {"require_approval": True, "cooldown_hours": 0}
    loop = contest(store=store, breeder=ScriptedBreeder(), breeding=breeding)
    (child,) = win(loop).bred_inputs
    assert win(loop).bred_inputs is None
    loop.reject(child.id)
    assert win(loop).bred_inputs


def test_pools_are_paged_in_the_order_of_code_points(store):
    loop = create_loop(store=store)
    pools = [["B", "hook"], ["a", "hook"], ["a", "mail"], ["é", "hook"]]
    loop.seed({"tribe": t, "kind": k, "content": text} for t, k in pools for text in "12")
    thinned = loop.seed({"tribe": "c", "content": text} for text in "12")
    loop.archive(thinned[0].id)
    assert store.list_pools(1, [], 2) == pools[:2]
    assert store.list_pools(1, pools[1], 9) == pools[2:]


def test_learn_retires_proven_losers_when_asked_and_only_once(store):
    loop = create_loop(store=store, learning={"retire_losers": True})
    likes = {"best": 300, "runner-up": 100, "loser": 40}
    loop.seed({"id": name, "content": name} for name in [*likes, "unlucky", "untried"])
    loop.ingest_many(
        {"item_id": name, "platform": "x", "metrics": {"views": 5000, "likes": count}}
        for name, count in [*likes.items()] * 8 + [("unlucky", 40)]
    )

    def active():
        return {row.item_id for row in loop.report().items}

    create_loop(store=store).learn()
    assert "loser" in active()
    loop.archive("untried")
    assert loop.learn().counts["items_retired"] == 1
    assert active() == {"best", "runner-up", "unlucky"}
    loop.restore(["loser", "untried"])
    loop.learn()
    assert {"loser", "untried"} < active()
