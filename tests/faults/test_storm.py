"""Many writers on a durable Postgres, while they, their replies and the server are struck down."""

import os
import queue
import signal
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from random import Random
from types import SimpleNamespace

import psycopg
import pytest
from psycopg.rows import namedtuple_row

from semantic_loop import create_loop
from semantic_loop.stores.local.cluster import Cluster
from semantic_loop.stores.migrations import migrate
from tests.faults.proxy import lossy_proxy
from tests.faults.scale import STRESS
from tests.faults.workload import EventWorkload, Workload
from tests.faults.writers import Writer

OUTCOMES, ITEMS, WRITERS = (100_000, 200, 16) if STRESS else (1200, 12, 4)
KILLS, CRASHES, RESTARTS = (60, 6, 3) if STRESS else (3, 1, 1)
EVENTS = 750_000 if STRESS else 1500  # A third of them are delivered twice.
LOST_SHARE = 0.02 if STRESS else 0.08
DECAY = 0.95


class Server:
    """A Postgres with the settings of the local database, and all that it has logged."""

    def __init__(self, folder):
        self._folder, self._cluster = folder, Cluster(folder)
        self.log = ""
        self.url = self._cluster.start()

    def restart(self, *, crash):
        if crash:  # No checkpoint, and no flush of what is still in memory.
            pid = (self._folder / "data/postmaster.pid").read_text().partition("\n")[0]
            os.kill(int(pid), signal.SIGQUIT)
        self.close()
        self.url = self._cluster.start()

    def close(self):
        self._cluster.stop()
        self.log += (self._folder / "server.log").read_text(errors="replace")

    def rows(self, query):
        with psycopg.connect(self.url, row_factory=namedtuple_row) as connection:
            return connection.execute(query).fetchall()


def weather(server, tasks, random):
    """Have the writers do every task. Faults strike at seeded points of their progress."""
    faults = ["kill"] * KILLS + ["crash"] * CRASHES + ["restart"] * RESTARTS
    points = random.sample(range(WRITERS, len(tasks) * 3 // 4), len(faults))
    schedule, idle, receipts = dict(zip(points, faults, strict=True)), queue.SimpleQueue(), []

    def do(writer, task):
        try:
            return writer.do(task)
        finally:
            idle.put(writer)

    losses = Random(random.random())
    with ExitStack() as stack:
        proxy = stack.enter_context(lossy_proxy(server.url, lambda _: losses.random() < LOST_SHARE))
        writers = [stack.enter_context(closing(Writer(proxy.url))) for _ in range(WRITERS)]
        pool = stack.enter_context(ThreadPoolExecutor(WRITERS))
        for writer in writers:
            idle.put(writer)
        for place, task in enumerate(tasks):
            receipts.append(pool.submit(do, idle.get(), task))
            if (fault := schedule.get(place)) == "kill":
                random.choice(writers).kill()
            elif fault:
                server.restart(crash=fault == "crash")
                proxy.database_url = server.url
    return SimpleNamespace(
        receipts=[receipt for future in receipts for receipt in future.result()],
        deaths=sum(writer.deaths for writer in writers),
        outages=sum(writer.outages for writer in writers),
        lost=proxy.lost,
    )


@pytest.fixture(scope="module")
def storm(tmp_path_factory):
    """All that the tests look at. The server has stopped by the time they do."""
    random = Random(8)
    work = Workload(random, OUTCOMES, ITEMS)
    later = datetime.now(UTC) + timedelta(days=1)  # A killed `learn` still holds its lease.
    with closing(Server(tmp_path_factory.mktemp("storm"))) as server:
        migrate(server.url)
        with create_loop(store=server.url, website={"token_hours": 12}) as loop:
            loop.seed(work.items)
            events = EventWorkload(random, loop, EVENTS)
        tasks = work.tasks() + events.tasks()
        random.shuffle(tasks)
        seen = weather(server, tasks, random)
        with create_loop(store=server.url, now=lambda: later) as loop:
            assert loop.learn().status == "done"
            seen.log = server.rows("select * from semantic_outcomes order by occurred_at, seq")
            seen.picks = server.rows("select id, item_id, size from sl_picks")
            seen.open_picks = server.rows(
                "select from sl_open_picks group by item_id, period having sum(picks) <> 0"
            )
            seen.left = server.rows(
                "select from sl_events union select from sl_event_batches"
                " union select from sl_queued_outcomes"
            )
            seen.traffic = server.rows("select item_id, picks + beyond_picks from sl_traffic")
            seen.summaries = server.rows("select * from semantic_item_scores")
            loop.rebuild()
            seen.rebuilt = server.rows("select * from semantic_item_scores")
    seen.work, seen.events, seen.server_log = work, events, server.log
    print(
        f"\n{len(seen.receipts)} acknowledgements, {len(seen.log)} outcomes logged,",
        f"{events.counts.total()} events,",
        f"{len(seen.picks)} picks, {seen.deaths} writers killed, {len(seen.lost)} replies lost,",
        f"{seen.outages} calls refused, {server.log.count('deadlock detected')} deadlocks",
    )
    return seen


def undated(cell):
    """A cell's key without its period, which depends on when the summary was last written."""
    parts = cell.split("|")
    return (*parts[:3], *parts[5:])


def numbers(summaries):
    names = ("attempts", "score_sum", "score_avg", "critic_avg", "engagement_avg", "last_score")
    flat = Counter()
    for row in (row for row in summaries if row.attempts):
        flat.update({(row.item_id, name): getattr(row, name) for name in names})
        for cell, sums in row.evidence.items():
            flat.update({(row.item_id, undated(cell), at): term for at, term in enumerate(sums)})
    return dict(flat)


def folded(log):
    """What `numbers` must give, in plain arithmetic that shares nothing with the product."""
    by_item, flat = defaultdict(list), Counter()
    for row in log:
        if row.status == "counted":
            by_item[row.item_id].append(row)
    for item, rows in by_item.items():
        weights = [DECAY**age for age in reversed(range(len(rows)))]
        total = sum(weight * row.final_score for weight, row in zip(weights, rows, strict=True))
        flat[item, "attempts"] = len(rows)
        flat[item, "score_sum"] = total
        flat[item, "score_avg"] = total / sum(weights)
        flat[item, "critic_avg"] = sum(row.critic_score for row in rows) / len(rows)
        flat[item, "engagement_avg"] = sum(row.engagement_score for row in rows) / len(rows)
        flat[item, "last_score"] = rows[-1].final_score
        cells = {
            (row.pick_id if "|pick|" in cell else row.id, cell): sums
            for row in rows
            for cell, sums in row.evidence.items()
        }
        for (_, cell), sums in cells.items():
            flat.update({(item, undated(cell), at): term for at, term in enumerate(sums)})
    return dict(flat)


def test_every_kind_of_fault_struck(storm):
    assert storm.deaths
    assert storm.outages
    assert any(b"sl_record_outcomes" in request for request in storm.lost)
    assert storm.server_log.count("automatic recovery in progress") == CRASHES


def test_every_acknowledged_outcome_is_logged_and_was_called_new_at_most_once(storm):
    new = Counter(outcome_id for outcome_id, duplicate in storm.receipts if not duplicate)

    assert not {outcome_id for outcome_id, _ in storm.receipts} - {row.id for row in storm.log}
    assert max(new.values()) == 1


def test_each_event_and_each_posts_newest_reading_counts_unless_it_was_retracted(storm):
    statuses = storm.work.statuses()
    sent = {o["id"]: (o["item_id"], o["metrics"], statuses[o["id"]]) for o in storm.work.outcomes}

    logged = {r.id: (r.item_id, r.metrics, r.status) for r in storm.log if r.platform == "x"}

    assert logged == sent


def test_each_pushed_comment_counts_once_whether_it_came_before_the_link_or_after(storm):
    counted = [row for row in storm.log if (row.platform, row.status) == ("instagram", "counted")]

    totals = sorted((row.post_id, row.metrics["comments"]) for row in counted)

    assert totals == sorted(storm.work.comments.items())


def test_each_pick_counts_once_as_its_answer_or_else_as_a_silence(storm):
    single = sorted(pick.id for pick in storm.picks if pick.size is None)
    of_picks = (row for row in storm.log if row.pick_id and row.pick_size is None)
    counted = {(row.pick_id, row.platform) for row in of_picks if row.status == "counted"}
    cells = [c for row in storm.summaries if row.tribe == "default" for c in row.evidence.items()]
    people = Counter(
        {i: n for (i, m), n in storm.events.counts.items() if m == "impressions" and "web" in i}
    )
    for pick in storm.picks:
        people[pick.item_id] += 1 if pick.size is None else pick.size
    traffic = Counter()
    for item_id, picks in storm.traffic:
        traffic[item_id] += picks

    assert sorted(pick_id for pick_id, _ in counted) == single
    once = [(undated(key)[1], sums[0]) for key, sums in cells if key.endswith("|")]
    assert sum(count for kind, count in once if kind in ("pick", "silent")) == len(counted)
    assert not storm.open_picks
    assert {row.status for row in storm.log if row.platform == "mail"} == {"counted"}
    assert traffic == people


def test_each_view_open_and_click_counts_once(storm):
    counts = Counter()
    for row in (row for row in storm.log if row.pick_size is not None and row.status == "counted"):
        counts.update({(row.item_id, metric): count for metric, count in row.metrics.items()})

    assert counts == storm.events.counts
    assert not storm.left


def test_the_summaries_equal_a_fold_of_the_log_and_a_rebuild(storm):
    kept = pytest.approx(numbers(storm.summaries), rel=1e-9)

    assert folded(storm.log) == kept
    assert numbers(storm.rebuilt) == kept


def test_the_server_saw_no_deadlock(storm):
    """The store would try again unseen, so only the server's log can tell."""
    assert "deadlock detected" not in storm.server_log
