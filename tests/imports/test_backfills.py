"""The quick way in stores what the ordinary one does, whatever else is writing."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from semantic_loop import UnavailableError, create_loop
from semantic_loop.imports import importing
from semantic_loop.imports.backfills import Backfills
from semantic_loop.stores.postgres import PostgresStore
from semantic_loop.stores.sql import TABLES
from tests.support.backends import on_each_backend
from tests.support.clock import Clock
from tests.support.databases import Sweeper
from tests.support.embedders import LetterEmbedder
from tests.support.exports import export_file

HEADER = "Tweet id,Text,Date,Impressions,Likes,Tribe,Tags,Signups\n"
ROWS = [
    "1,Why it failed,2024-03-01 09:30,1000,10,a,launch,1",
    "2,The ultimate 指南 🎉,,2000,0,b,,0",
    "3,Why it failed,2025-03-01,500,90,a,again,2",
    "4,Seeded before,2026-01-20,700,7,a,,0",
    ",It has no id,2026-01-21,,12,a,,3",
    "6,More likes than views,2026-01-22,20,900,a,,0",
    "7,The ultimate 指南 🎉,2026-01-23,300,3,b,late,0",
    "8,,2026-01-24,300,3,a,,0",
    "9,The last,2026-01-25,0,0,a,,0",
]


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(importing, "_BATCH", 3)
    monkeypatch.setattr(importing, "WRITE_BATCH", 3)


def plain_export(count=9):
    rows = "".join(f"{n},Post {n},2026-01-20,100,{n},t{n}\n" for n in range(1, count + 1))
    return export_file("Tweet id,Text,Date,Impressions,Likes,Tags\n" + rows)


def attempts(store):
    return {c.item.content: c.aggregate.attempts for c in store.scan_items(limit=99)}


def intercept(monkeypatch, store, before=lambda: None):
    """Returns a list that gains each backfill's size and answer."""
    backfill, calls = store.backfill, []

    def intercepted(records, *rest):
        before()
        calls.append((len(records), stored := backfill(records, *rest)))
        return stored

    monkeypatch.setattr(store, "backfill", intercepted)
    return calls


def rows_after_an_import(store, single_use):
    loop = create_loop(store=store, embedding=LetterEmbedder(), metrics=["signups"], now=Clock())
    loop.seed([{"content": "Seeded before", "tribe": "a", "metadata": {"own": 1}}])
    store.put_models({"wording": {"tokens": {"failed": 0.25}}})
    path = export_file(HEADER + "\n".join(ROWS))
    report = loop.import_posts(path, meanings={"Signups": "signups"}, single_use=single_use)
    # A row's counters show how it was written, and nothing of what it holds.
    counters = {"seq": 0, "revision": 0, "shard": 0}
    return report, {table: [row | counters for row in store.dump_rows(table)] for table in TABLES}


@pytest.mark.parametrize("single_use", [False, True])
def test_every_table_ends_as_the_ordinary_way_leaves_it(database_url, monkeypatch, single_use):
    store = PostgresStore(database_url)
    calls = intercept(monkeypatch, store)
    report, tables = quick = rows_after_an_import(store, single_use)
    assert sorted(calls) == [(1, True), (2, True), (2, True)]
    assert report.new == len(tables["semantic_outcomes"]) == 8
    assert {row["appeal"] for row in tables["semantic_item_scores"]} == {0, 0.25}

    Sweeper(database_url).sweep()
    monkeypatch.setattr(Backfills, "start", lambda *_: None)
    assert rows_after_an_import(store, single_use) == quick
    store.close()


def test_a_backfill_that_is_sent_twice_counts_once(store, monkeypatch):
    backfill = store.backfill
    monkeypatch.setattr(store, "backfill", lambda *given: backfill(*given) and backfill(*given))
    report = create_loop(store=store, now=Clock()).import_posts(plain_export(4))
    assert (report.new, report.skipped) == (4, ())
    assert attempts(store) == {f"Post {n}": 1 for n in range(1, 5)}
    assert [*store.count_revisions().values()] == [(4, 8)]


@on_each_backend
def test_an_item_that_is_seeded_meanwhile_keeps_its_own_metadata(store, monkeypatch):
    loop = create_loop(store=store, now=Clock())
    seeded = {"content": "Post 2", "metadata": {"own": 1, "tags": ["old"]}}
    calls = intercept(monkeypatch, store, lambda: loop.seed([seeded]))
    assert loop.import_posts(plain_export(3)).new == 3
    assert calls == [(3, False)]
    assert attempts(store) == {"Post 1": 1, "Post 2": 1, "Post 3": 1}
    [item] = loop.seed([{"content": "Post 2"}])
    assert item.metadata == {"own": 1, "tags": ["t2"], "publishedAt": "2026-01-20"}


@on_each_backend
def test_a_post_that_is_read_meanwhile_keeps_its_item_and_counts_once(store, monkeypatch):
    loop = create_loop(store=store, now=Clock())
    [other] = loop.seed([{"content": "Other"}])
    intercept(
        monkeypatch, store, lambda: loop.ingest(other.id, "x", {"impressions": 50}, post_id="2")
    )
    report = loop.import_posts(plain_export(3))
    assert (report.new, report.updated) == (2, 1)
    assert attempts(store) == {"Other": 1, "Post 1": 1, "Post 3": 1}


@on_each_backend
def test_imports_of_one_file_at_once_count_each_post_once(store):
    loop, path = create_loop(store=store, now=Clock()), plain_export(12)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(loop.import_posts, [path] * 3))
    assert attempts(store) == {f"Post {n}": 1 for n in range(1, 13)}


def test_a_failed_write_is_raised_and_a_second_run_finishes(monkeypatch):
    loop, failures = create_loop(now=Clock()), [None, UnavailableError("the database is down")]

    def fail_the_second():
        if failures and (failure := failures.pop(0)):
            raise failure

    intercept(monkeypatch, loop.store, fail_the_second)
    with pytest.raises(UnavailableError):
        loop.import_posts(plain_export())
    report = loop.import_posts(plain_export())
    assert (report.new, report.unchanged) == (3, 6)
    assert set(attempts(loop.store).values()) == {1}


def test_a_breeder_still_hears_of_an_imported_post():
    parents = []

    class Breeder:
        def breed(self, context):
            parents.append(context.item.content)
            return []

    eager = {"min_attempts": 1, "score_threshold": 0}
    loop = create_loop(breeder=Breeder(), breeding=eager, policy="classic", now=Clock())
    loop.import_posts(plain_export(1))
    assert parents == ["Post 1"]
