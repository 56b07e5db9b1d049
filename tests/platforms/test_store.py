from datetime import timedelta
from itertools import permutations

import pytest

from semantic_loop import create_loop
from semantic_loop.models.outcomes import OutcomeInput, PostKey
from semantic_loop.platforms.models import Appointment, PostEvent, StoredToken
from tests.support.backends import on_each_backend
from tests.support.clock import START, Clock

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


@pytest.fixture
def loop(store):
    loop = create_loop(store=store, now=Clock())
    loop.seed([{"id": "item", "content": "A hook"}])
    return loop


def like(id, post="1", second=0, removed=False, metric="likes"):
    at = START + timedelta(seconds=second)
    return PostEvent(
        platform="x", post_id=post, metric=metric, id=id, removed=removed, occurred_at=at
    )


def totals(id, post="1"):
    return OutcomeInput(platform="x", post_id=post, id=id, metrics={"views": 9}, occurred_at=START)


def tally(store, post="1"):
    found = store.uncounted_tallies([PostKey(platform="x", post_id=post)], 10)
    return found[0] if found else None


def test_each_event_is_accepted_or_waits_once(store, loop):
    loop.link("x", "1", item_id="item")
    events = [like("a"), like("a"), like("a", metric="shares"), like("a", post="2")]

    assert store.record_events(events, START) == ["accepted", "duplicate", "accepted", "waiting"]
    assert store.record_events([*events, like("a", second=9)], START) == ["duplicate"] * 5
    assert (tally(store).counts, tally(store).revision) == ({"likes": 1, "shares": 1}, 2)
    assert [each.post_id for each in store.uncounted_tallies(None, 10)] == ["1"]


@pytest.mark.parametrize(
    ("states", "standing"),
    [
        ([(0, False), (1, True)], 0),
        ([(0, False), (0, True)], 0),
        ([(0, False), (1, True), (2, False)], 1),
    ],
)
@on_each_backend
def test_the_latest_state_stands_in_any_order(store, loop, states, standing):
    loop.link("x", "1", item_id="item")
    orders = list(permutations(states))
    events = [like(str(n), "1", *state) for n, order in enumerate(orders) for state in order]

    store.record_events(events, START)

    assert tally(store).counts == {"likes": standing * len(orders)}


@on_each_backend
def test_a_removal_alone_leaves_nothing_to_count(store, loop):
    loop.link("x", "1", item_id="item")

    assert store.record_events([like("a", removed=True)], START) == ["accepted"]
    assert tally(store) is None


def test_what_arrives_while_a_tally_is_counted_stays_uncounted(store, loop):
    loop.link("x", "1", item_id="item")
    arrivals = store.record_events([like("a"), totals("first"), totals("first")], START)
    first = tally(store)
    store.record_events([totals("second")], START - HOUR)

    store.mark_counted([first])
    second = tally(store)
    store.mark_counted([second])
    store.mark_counted([first])

    assert arrivals == ["accepted", "accepted", "duplicate"]
    assert (first.outcomes, second.outcomes) == ((totals("first"),), (totals("second"),))
    assert (second.revision, second.changed_at) == (first.revision + 1, START)
    assert tally(store) is None


def test_only_unlinked_posts_that_have_gone_quiet_expire(store, loop):
    loop.link("x", "linked", item_id="item")
    old = [like("a", "linked"), like("a", "quiet"), totals("t", "quiet"), like("a", "busy")]
    store.record_events([*old, like("a", "removed", removed=True)], START)
    store.record_events([like("b", "busy")], START + 2 * HOUR)

    assert [store.expire_waiting(START + HOUR, 1) for _ in range(3)] == [1, 1, 0]
    assert store.record_events(old, START) == ["duplicate", "waiting", "waiting", "duplicate"]


def test_due_posts_are_young_published_and_dated_with_the_longest_wait_first(store, loop):
    ages = {"overdue": 4, "just due": 5, "not yet": 3, "new": 1, "old": 10, "scheduled": -1}
    for id, hours in ages.items():
        loop.link("x", id, item_id="item", published_at=START - hours * HOUR)
    loop.link("threads", "elsewhere", item_id="item")
    loop.ingest("item", "x", {"views": 9}, post_id="undated")
    for id, hours in [("overdue", 5), ("overdue", -1), ("just due", 0), ("not yet", 1)]:
        store.schedule_polls([Appointment(platform="x", post_id=id, due_at=START + hours * HOUR)])

    def due(limit):
        return [post.post_id for post in store.due_posts("x", START - 10 * HOUR, START, limit)]

    assert due(10) == ["new", "overdue", "just due"]
    assert due(1) == ["new"]


def stored(fingerprint="a", platform="x", **fields):
    fields = {"setting": "X_REFRESH_TOKEN", "checked_at": START} | fields
    return StoredToken(platform=platform, fingerprint=fingerprint, **fields)


def test_a_stored_token_never_goes_back_a_generation(store):
    later = stored(generation=2, ciphertext="later", fails_at=START, refresh_at=START)
    noted = later.replace(problem="refused")

    for token in (stored(generation=1), later, noted, stored(generation=1, ciphertext="spent")):
        store.save_token(token, START - DAY)

    assert store.list_tokens() == [noted]


def test_only_a_platforms_other_tokens_that_are_long_unused_are_forgotten(store):
    old = {"checked_at": START - 2 * DAY}
    kept = [stored("b"), stored("a", "tiktok", **old), stored("c", **old)]
    store.save_token(stored("a", **old), START - 3 * DAY)

    for token in kept:
        store.save_token(token, START - DAY)

    assert set(store.list_tokens()) == set(kept)
