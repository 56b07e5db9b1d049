"""Items with a life, on each store."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from threading import Barrier

import pytest

from semantic_loop import NotFoundError, ValidationError, create_loop
from tests.support.backends import on_each_backend
from tests.support.clock import START, Clock
from tests.support.embedders import LetterEmbedder

DAY = timedelta(days=1)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def loop(store, clock):
    return create_loop(store=store, now=clock)


def seed(loop, *ids, **life):
    return loop.seed({"id": name, "content": f"Text {name}", **life} for name in ids)


def offered(loop, query=None, **options):
    return {pick.candidate.item.id for pick in loop.select_many(query, count=20, **options)}


@pytest.mark.parametrize("policy", ["adaptive", "classic"])
def test_a_single_use_item_is_picked_once(store, policy):
    loop = create_loop(store=store, policy=policy)
    seed(loop, "a", "b", single_use=True)

    assert {loop.select().candidate.item.id for _ in range(2)} == {"a", "b"}
    with pytest.raises(NotFoundError, match=r"has had its one use\); seed more$"):
        loop.select()
    assert store.retrieve({}) == []


def test_an_item_is_offered_from_its_start_until_its_end(loop, clock):
    seed(loop, "a", starts_at=START + DAY, ends_at=START + 2 * DAY)

    with pytest.raises(NotFoundError, match=r"has not started.*until 2026-03-02 12:00:00 UTC"):
        loop.select()
    clock.advance(days=1)
    assert offered(loop) == offered(loop) == {"a"}
    assert len(loop.store.retrieve({}, now=clock())) == 1
    clock.advance(days=1)
    with pytest.raises(NotFoundError, match="has ended"):
        loop.select()


def test_an_item_rests_after_a_pick_and_after_a_post(loop, clock):
    seed(loop, "a", rest_hours=2)
    loop.select()

    with pytest.raises(NotFoundError, match=r"is resting.*14:00:00"):
        loop.select()
    clock.advance(hours=2)
    pick = loop.select()
    clock.advance(hours=1)
    loop.link("x", "1", pick_id=pick.id, published_at=clock())
    with pytest.raises(NotFoundError, match="17:00:00"):
        loop.select()


def test_a_post_is_a_use_until_its_link_is_moved_and_a_plain_outcome_is_none(loop):
    seed(loop, "linked", "read", "rated", "meant", single_use=True)
    loop.link("x", "1", item_id="linked")
    loop.ingest("read", "x", {"views": 10}, post_id="2")
    loop.ingest("rated", "x", {"views": 10})
    assert {c.item.id for c in loop.store.retrieve({})} == {"rated", "meant"}

    loop.link("x", "1", item_id="meant", move=True)

    assert offered(loop) == {"linked", "rated"}


def test_seeding_again_keeps_what_it_does_not_name(loop):
    seed(loop, "a", single_use=True, ends_at=START + DAY)
    loop.select()

    (kept,) = seed(loop, "a", rest_hours=3)
    assert kept.life == loop.store.get_item("a").life
    assert (kept.life.single_use, kept.life.ends_at) == (True, START + DAY)
    assert seed(loop, "a")[0].absence(START) == "spent"
    with pytest.raises(ValidationError, match="give both"):
        seed(loop, "a", starts_at=START + 2 * DAY)

    seed(loop, "a", single_use=False, ends_at="none", rest_hours=0)
    assert loop.select().candidate.item.life is None


def test_a_use_from_before_the_life_counts_even_once_pruned(loop, clock):
    seed(loop, "a")
    loop.select()
    loop.store.prune_picks(clock.advance(days=1), 10)

    assert seed(loop, "a", single_use=True)[0].absence(clock()) == "spent"


@pytest.mark.parametrize(
    ("life", "problem"),
    [
        ({"rest_hours": -1}, "rest_hours"),
        ({"rest_hours": 1e9}, "rest_hours"),
        ({"single_use": "maybe"}, "single_use"),
        ({"ends_at": "soon"}, "ends_at"),
        ({"starts_at": START, "ends_at": START}, "later than starts_at"),
    ],
)
def test_a_bad_life_is_refused(life, problem):
    with pytest.raises(ValidationError, match=problem):
        seed(create_loop(), "a", **life)


def test_selects_that_chose_the_same_item_do_not_both_get_it(loop, monkeypatch):
    seed(loop, "a", "b", "c", single_use=True)
    gate, record = Barrier(4, timeout=30), loop.store.record_picks
    waits = [gate.wait] * 4

    def together(*args, **options):
        if waits:
            waits.pop()()
        return record(*args, **options)

    def pick(_):
        try:
            return loop.select().candidate.item.id
        except NotFoundError:
            return "none"

    monkeypatch.setattr(loop.store, "record_picks", together)
    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(pick, range(4))) == ["a", "b", "c", "none"]


def test_a_pick_that_is_sent_again_has_not_lost_to_itself(loop):
    seed(loop, "a", single_use=True)
    (stored,) = loop.store.get_picks([loop.select().id])

    assert loop.store.record_picks([stored], uses=True)
    assert not loop.store.record_picks([stored.replace(id="rival")], uses=True)


def test_a_subject_moves_on_when_its_item_leaves_its_life(loop, clock):
    seed(loop, "offer", ends_at=START + DAY)
    loop.select(subject="ann")
    seed(loop, "plain")

    assert loop.select(subject="ann").candidate.item.id == "offer"
    clock.advance(days=1)
    assert loop.select(subject="ann").candidate.item.id == "plain"


@pytest.mark.parametrize("embedding", [None, LetterEmbedder()], ids=["words", "vectors"])
def test_a_shortlist_holds_only_items_within_their_life(store, embedding):
    loop = create_loop(store=store, embedding=embedding, now=Clock())
    seed(loop, *(f"old {n}" for n in range(40)), ends_at=START)
    seed(loop, *(f"new {n}" for n in range(135)))
    loop.ingest("old 0", "x", {"views": 1000, "likes": 900})

    found = offered(loop) | offered(loop, "Text old 0", context={"plan": "pro"})

    assert {name.split()[0] for name in found} == {"new"}


@on_each_backend
def test_after_a_single_use_import_every_pick_is_a_draft(loop):
    rows = (f"{n + 1},Past post {n},2026-02-01,1000,{20 + n % 40}" for n in range(300))
    Path("posts.csv").write_text("\n".join(["Post ID,Caption,Publish time,Views,Likes", *rows]))
    loop.import_posts("posts.csv", platform="x")
    loop.import_posts("posts.csv", platform="x", single_use=True, dry_run=True)
    assert not any(c.item.life for c in loop.store.scan_items(limit=300))

    loop.import_posts("posts.csv", platform="x", single_use=True)
    seed(loop, *"abcde", single_use=True)
    picks = [loop.select() for _ in range(5)]

    assert {pick.candidate.item.id for pick in picks} == set("abcde")
    assert 0.02 < picks[0].explanation.chosen.rate < 0.06  # The level of the spent posts.
    assert [row.absence for row in loop.report().items] == ["spent"] * 305


@on_each_backend
def test_an_item_that_is_gone_neither_blocks_a_winner_nor_is_retired(store, clock):
    loop = create_loop(store=store, now=clock, learning={"retire_losers": True})
    seed(loop, "star", "flop", ends_at=START)
    seed(loop, "good", "poor")
    loop.ingest_many(
        {"item_id": name, "platform": "x", "metrics": {"views": 5000, "likes": likes + n}}
        for n in range(8)
        for name, likes in {"star": 600, "good": 300, "poor": 100, "flop": 10}.items()
    )
    loop.learn()

    report = loop.report()

    assert report.winner == "good"
    assert [(row.item_id, row.sidelined) for row in report.items] == [
        ("good", False),
        ("poor", False),
        ("star", True),
        ("flop", True),
    ]


@pytest.mark.parametrize("approval", [False, True])
@on_each_backend
def test_a_spent_item_has_one_litter_which_inherits_its_life(store, clock, approval):
    class Breeder:
        def breed(self, context):
            return [{"content": f"Child of day {clock().day}"}]

    breeding = {"min_attempts": 1, "require_approval": approval}
    loop = create_loop(store=store, now=clock, breeder=Breeder(), breeding=breeding)
    seed(loop, "a", single_use=True)
    for views in (1000, 2000):
        loop.ingest("a", "x", {"views": views, "likes": 90}, post_id="1")
        loop.approve([variant.id for variant in loop.variants()])
        loop.archive([v.id for v in loop.variants(status=None)])
        clock.advance(days=9)

    (child,) = loop.variants(status=None)
    assert store.get_item(child.id).life.single_use


def test_an_item_with_no_life_is_sent_as_the_first_release_expects(sql_store):
    seed(create_loop(store=sql_store), "plain")
    seed(create_loop(store=sql_store), "once", single_use=True)

    rows = sql_store._call("sl_get_candidates_v1", {"ids": ["plain", "once"]})

    assert ["life" in row["item"] for row in rows] == [False, True]
