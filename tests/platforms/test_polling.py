import os
import threading
from datetime import timedelta
from itertools import pairwise

import pytest

from semantic_loop import create_loop
from semantic_loop.stores.memory import InMemoryStore
from tests.support.clock import START
from tests.support.loopback import Response
from tests.support.platform_apis import platform_apis

POST = {"impression_count": 900, "like_count": 40}
THREAD = dict.fromkeys(["views", "likes", "replies", "reposts", "quotes", "shares"], 5)


class Team:
    def __init__(self, apis, **polling):
        self.apis, self.clock, self.store = apis, apis.issuers.clock, InMemoryStore()
        self.loop = create_loop(store=self.store, now=self.clock, polling=polling)
        self.loop.seed([{"id": "item", "content": "A hook"}])

    def publish(self, platform, count=1):
        for id in map(str, range(count)):
            self.apis.posts[platform][id] = {"x": POST, "threads": THREAD}[platform]
            self.loop.link(platform, id, item_id="item")

    def poll_after(self, **wait):
        self.clock.advance(**wait)
        return self.loop.poll()

    @property
    def attempts(self):
        return self.store.get_candidates(["item"])[0].aggregate.attempts


@pytest.fixture
def apis():
    with platform_apis() as running:
        os.environ.update(running.settings)
        yield running


@pytest.fixture
def team(apis):
    return Team(apis)


def test_a_young_post_is_read_often_an_old_one_rarely_and_then_never(team):
    team.publish("x")

    due = [1, 2, 3, 5, 8, 12, 18, 27, 41, 62, 93, 140, 210, 315, 473, 710]
    tried = sorted({0, *due, *(hour - 1 for hour in due), 45 * 24})

    read = [hour for last, hour in pairwise(tried) if team.poll_after(hours=hour - last).counts]

    assert read == due
    assert team.attempts == 1


def test_the_schedule_can_be_made_sparser_and_shorter(apis):
    team = Team(apis, min_interval_hours=24, max_age_days=3)
    team.publish("x")

    assert [hour for hour in range(1, 120) if team.poll_after(hours=1).counts] == [1, 25, 49]


def test_posts_are_read_in_batches(team):
    team.publish("x", 600)

    record = team.loop.poll()

    assert (record.status, record.counts, record.problems) == ("done", {"read": 600}, ())
    assert (team.apis.requests, team.attempts) == ({"x": 6}, 600)


def test_imported_posts_that_are_old_undated_or_not_the_platforms_own_cost_nothing(team):
    post = {"item_id": "item", "platform": "x", "metrics": {"views": 9}}
    old = post | {"post_id": "1", "published_at": START - timedelta(days=31)}
    foreign = post | {"post_id": "import:abc", "published_at": START}
    team.loop.ingest_many([old, foreign, post | {"post_id": "2"}])

    first, second = team.loop.poll(), team.poll_after(days=29)

    assert first.counts == {"skipped": 1}
    assert "import:abc" in first.problems[0]
    assert (second.counts, second.problems, team.apis.requests) == ({}, (), {})


def test_a_deleted_post_is_reported_and_keeps_its_last_totals(team):
    team.publish("x", 2)
    team.loop.poll()
    del team.apis.posts["x"]["1"]

    record = team.poll_after(hours=1)

    assert record.counts == {"read": 1, "failed": 1}
    assert record.problems[0].startswith("x: post 1: not found")
    assert team.attempts == 2


def test_a_post_with_no_numbers_yet_is_no_attempt(team):
    team.publish("threads")
    team.apis.posts["threads"]["0"] = dict.fromkeys(THREAD)

    assert (team.loop.poll().counts, team.attempts) == ({"empty": 1}, 0)


def test_a_reading_with_no_views_yet_never_replaces_one_with_views(team):
    team.publish("x")
    team.loop.poll()
    team.apis.posts["x"]["0"] = {"impression_count": 0, "like_count": 41}

    team.poll_after(hours=1)

    (candidate,) = team.store.get_candidates(["item"])
    assert candidate.aggregate.engagement_avg == pytest.approx(0.7 * 40 / 900)


def test_an_expired_token_stops_only_its_platform_and_only_until_it_is_renewed(team):
    team.publish("threads", 3)
    team.publish("x")
    os.environ["THREADS_ACCESS_TOKEN"] = "expired"

    record = team.loop.poll()
    os.environ.update(team.apis.settings)

    assert (record.counts, team.apis.requests["threads"]) == ({"read": 1}, 1)
    assert "THREADS_ACCESS_TOKEN" in record.problems[0]
    assert team.loop.poll().counts == {"read": 3}


def test_a_rate_limit_is_honoured_across_runs(team):
    team.publish("x", 150)
    team.publish("threads")
    limited = Response({}, 429, {"x-rate-limit-reset": str(int(START.timestamp()) + 600)})
    team.apis.trouble["x"] = lambda _: limited if team.apis.requests["x"] == 2 else None

    first, during, after = team.loop.poll(), team.poll_after(minutes=9), team.poll_after(minutes=1)

    assert [run.counts for run in (first, during, after)] == [{"read": 101}, {}, {"read": 50}]
    assert during.problems == ("x: paused for its rate limit until 2026-03-01T12:10:00+00:00",)
    assert (after.problems, team.apis.requests["x"]) == ((), 3)


def test_a_platform_that_is_down_is_left_alone_and_nothing_is_lost(team):
    team.publish("threads", 10)
    team.apis.trouble["threads"] = lambda _: Response("", 503)

    assert team.loop.poll().counts == {"failed": 3}
    team.apis.trouble.clear()

    assert team.poll_after(hours=1).counts == {"read": 10}


def test_one_post_that_always_fails_does_not_block_the_rest(team):
    team.publish("threads", 4)
    team.apis.trouble["threads"] = lambda asked: Response("", 500) if "/0/" in asked.path else None

    assert team.loop.poll().counts == {"failed": 1, "read": 3}


def test_platforms_take_turns(team):
    team.publish("threads", 2)
    team.publish("x", 101)
    asked = []
    team.apis.trouble = {name: lambda _, name=name: asked.append(name) for name in ("threads", "x")}

    team.loop.poll()

    assert asked == ["threads", "x", "threads", "x"]


def test_a_run_that_meets_its_deadline_is_resumed_by_the_next(team):
    team.publish("threads", 3)
    over = threading.Event()
    team.apis.trouble["threads"] = lambda asked: over.wait(30) if "/1/" in asked.path else None

    cut = team.loop.poll(seconds=0.3)
    over.set()
    team.apis.trouble.clear()
    resumed = team.loop.poll()

    assert (cut.status, cut.problems, resumed.status) == ("partial", (), "done")
    assert cut.counts.get("read", 0) + resumed.counts["read"] == team.attempts == 3
