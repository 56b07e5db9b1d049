import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from semantic_loop import NotFoundError, UnavailableError, ValidationError, create_loop
from semantic_loop.core.rules.cells import cell_of
from semantic_loop.models.outcomes import OutcomeInput
from semantic_loop.stores.memory import InMemoryStore
from tests.support.backends import on_each_backend
from tests.support.clock import Clock
from tests.support.senders import SENT, SETTINGS, facebook_reaction, instagram_comment, meta, signed


class Account:
    """A loop with one item, and Meta to push at it."""

    def __init__(self, store):
        os.environ.update(SETTINGS)
        self.store, self.clock = store, Clock(SENT)
        self.loop = create_loop(store=store, now=self.clock)
        self.loop.seed([{"id": "item", "content": "A hook"}])

    def link(self, platform="facebook", post="11_22"):
        self.loop.link(platform, post, item_id="item")

    def push(self, *changes, product="page"):
        return self.loop.receive("meta", *signed("meta", meta(product, *changes)))

    def send(self, payload):
        return self.loop.receive("generic", *signed("generic", payload))

    @property
    def attempts(self):
        return self.store.get_candidates(["item"])[0].aggregate.attempts

    def counted(self, platform="facebook", post="11_22"):
        """The metrics of the post's reading that counts."""
        background = self.store.read_snapshot([OutcomeInput(platform=platform, post_id=post)])
        entries = list(background.readings.values())
        return entries[0].outcome.metrics.model_dump(exclude_none=True) if entries else None


@pytest.fixture
def account():
    return Account(InMemoryStore())


def likes(*people):
    return [facebook_reaction("add", person) for person in people]


def test_a_posts_events_are_one_attempt_and_each_counts_once(account):
    account.link()

    first = account.push(*likes("1", "2"))
    second = account.push(*likes("2", "3"), ("feed", {"item": "comment", "verb": "add"}))

    assert (first.ok, first.accepted, first.duplicates) == (True, 2, 0)
    assert (second.ok, second.accepted, second.duplicates, len(second.problems)) == (False, 1, 1, 1)
    assert (account.attempts, account.counted()) == (1, {"likes": 3})


@on_each_backend
def test_removing_the_last_event_removes_the_attempt_until_another_comes(store):
    account = Account(store)
    account.link()
    attempts = []

    for second, verb in enumerate(["add", "remove", "add"]):
        account.push(facebook_reaction(verb, after=second))
        attempts.append(account.attempts)

    assert attempts == [1, 0, 1]
    assert account.counted() == {"likes": 1}


def test_a_removal_that_overtakes_its_event_still_undoes_it(account):
    account.link()

    account.push(facebook_reaction("remove", after=5))
    account.push(facebook_reaction("add"))

    assert account.attempts == 0


def test_events_are_never_added_to_totals_whichever_comes_first(account):
    account.link()
    account.push(*likes("1"))

    account.loop.ingest(None, "facebook", {"views": 900, "likes": 40}, post_id="11_22")
    account.clock.advance(hours=1)
    account.push(*likes("2"))

    assert (account.attempts, account.counted()) == (1, {"views": 900, "likes": 40})


def test_a_like_before_any_view_count_does_not_read_as_a_rate(account):
    account.link()

    account.push(*likes("1"))

    (candidate,) = account.store.get_candidates(["item"])
    assert candidate.aggregate.engagement_avg == 0
    assert {cell_of(key).kind for key in candidate.evidence} == {"early", "totals"}


def test_events_wait_for_their_post_to_be_linked(account):
    answer = account.push(instagram_comment("1"), instagram_comment("2"), product="instagram")
    assert (answer.waiting, account.attempts) == (2, 0)

    account.link("instagram", "900")

    assert (account.attempts, account.counted("instagram", "900")) == (1, {"comments": 2})


def test_pushed_totals_wait_too_and_the_newest_counts(store):
    account = Account(store)
    early, late = (
        {"platform": "mail", "postId": "7", "metrics": {"views": views}} for views in (10, 20)
    )
    for payload in (early, [late], early):
        account.clock.advance(minutes=1)
        answer = account.send(payload)

    account.link("mail", "7")

    assert answer.duplicates == 1
    assert (account.attempts, account.counted("mail", "7")) == (1, {"views": 20})
    assert account.send([late]).duplicates == 1


@pytest.mark.parametrize(("days", "attempts"), [(6, 1), (8, 0)])
def test_waiting_events_expire_after_a_week(account, days, attempts):
    account.push(*likes("1"))
    account.clock.advance(days=days)

    account.loop.learn()
    account.link()

    assert account.attempts == attempts


class FailingOnce(InMemoryStore):
    failed = False

    def record_outcomes(self, *arguments):
        if not self.failed:
            self.failed = True
            raise UnavailableError("the database went away")
        return super().record_outcomes(*arguments)


@pytest.mark.parametrize("rescuer", ["a redelivery", "learn"])
def test_an_event_that_a_crash_left_uncounted_is_not_lost(rescuer):
    account = Account(FailingOnce())
    account.link()
    with pytest.raises(UnavailableError):
        account.push(*likes("1"))

    account.loop.learn() if rescuer == "learn" else account.push(*likes("1"))

    assert (account.attempts, account.counted()) == (1, {"likes": 1})


@on_each_backend
def test_concurrent_deliveries_and_links_leave_the_newest_state(store):
    account, posts = Account(store), ["11_1", "11_2"]
    states = [(person, "add", 0) for person in "abcdef"]
    states += [(person, "remove", 1) for person in "abcd"] + [("a", "add", 2)]
    shuffler = random.Random(1)
    deliveries = [
        [facebook_reaction(verb, person, second, post) for post in shuffler.sample(posts, 2)]
        for person, verb, second in states * 2
    ]
    work = [(account.push, *changes) for changes in deliveries]
    work += [(account.link, "facebook", post) for post in posts]
    shuffler.shuffle(work)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda call: call[0](*call[1:]), work))

    assert [account.counted(post=post) for post in posts] == [{"likes": 3}] * 2
    assert account.attempts == 2


def test_an_unknown_item_fails_alone_but_not_its_batch(account):
    good = {"itemId": "item", "platform": "mail", "metrics": {"views": 9}}
    bad = good | {"itemId": "absent"}

    with pytest.raises(NotFoundError, match="absent"):
        account.send(bad)
    answer = account.send([bad, good])

    assert (answer.accepted, account.attempts) == (1, 1)
    assert [problem.code for problem in answer.problems] == ["not_found"]


def test_a_body_that_was_already_parsed_is_refused(account):
    with pytest.raises(ValidationError, match="bytes"):
        account.loop.receive("generic", {"itemId": "item"}, {})
