import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from semantic_loop import create_loop
from semantic_loop.errors import ConfigurationError, UnavailableError
from semantic_loop.stores.migration_files import packaged_migrations, pending_migrations
from semantic_loop.stores.migrations import applied_versions, migrate
from tests.support.release import FIRST_RELEASE, install_schema, released_migrations, restore

FILES = [migration.path.name for migration in packaged_migrations()]
VERSIONS = [migration.version for migration in packaged_migrations()]
UPGRADE = [name for name in FILES if name not in released_migrations(FIRST_RELEASE)]


def execute(url, statements):
    with psycopg.connect(url) as connection:
        connection.execute(statements)


def test_no_two_migrations_share_a_version():
    assert len(set(VERSIONS)) == len(VERSIONS) > 0


def test_callers_that_migrate_at_once_apply_each_file_once(blank_database_url):
    assert applied_versions(blank_database_url) == []

    with ThreadPoolExecutor() as threads:
        applied = list(threads.map(migrate, [blank_database_url] * 3))

    assert sorted(name for names in applied for name in names) == FILES
    assert applied_versions(blank_database_url) == VERSIONS
    assert migrate(blank_database_url) == []


def test_a_file_that_fails_says_what_stays_and_is_retried(blank_database_url):
    install_schema(FIRST_RELEASE, blank_database_url)
    execute(blank_database_url, "create type sl_events as enum ()")

    with pytest.raises(ConfigurationError, match=r"stays at 2.*events\.sql failed"):
        migrate(blank_database_url)

    execute(blank_database_url, "drop type sl_events")
    assert migrate(blank_database_url)[0].endswith("events.sql")


def test_no_upgrade_reads_a_table_while_it_blocks_the_tables_writers(blank_database_url):
    """A scan, a rewrite or an index build takes as long as the table is large."""
    restore(FIRST_RELEASE, blank_database_url)
    with psycopg.connect(blank_database_url, autocommit=True) as database:
        for migration in pending_migrations(applied_versions(blank_database_url)):
            if migration.concurrent_index:
                assert migration.sql.count(";") == 1
                database.execute(migration.sql.encode())
            else:
                assert not reads_under_lock(database, migration.sql), migration.name

        for planted in ("create index on sl_picks (arm)", "alter table sl_posts add n serial"):
            assert reads_under_lock(database, planted)


def reads_under_lock(database, statements):
    tables = "select oid from pg_class where relnamespace = 'public'::regnamespace"
    old = [oid for (oid,) in database.execute(tables)]
    read = "select sum(pg_stat_get_xact_tuples_returned(oid)) from unnest(%s::oid[]) oid"
    blocking = """select from pg_locks where pid = pg_backend_pid() and relation = any (%s)
                  and mode ~ '^(Share|ShareRowExclusive|Exclusive|AccessExclusive)Lock'"""
    with database.transaction():
        before = database.execute(read, [old]).fetchone()
        database.execute(statements.encode())
        has_read = database.execute(read, [old]).fetchone() > before
        return has_read and database.execute(blocking, [old]).rowcount > 0


def test_it_gives_way_to_requests_while_a_table_is_busy(blank_database_url):
    restore(FIRST_RELEASE, blank_database_url)
    waiting = "select from pg_locks where not granted and mode = 'AccessExclusiveLock'"
    with ThreadPoolExecutor() as threads, psycopg.connect(blank_database_url) as slow_reader:
        slow_reader.execute("table semantic_item_scores")
        migrating = threads.submit(migrate, blank_database_url)
        while not (slow_reader.execute(waiting).rowcount or migrating.done()):
            time.sleep(0.01)

        execute(blank_database_url, "set lock_timeout = '10s'; table semantic_item_scores")

        slow_reader.commit()
        assert migrating.result() == UPGRADE


def test_a_call_that_began_before_a_migration_ends_well_after_it(blank_database_url):
    """It has waited for the migration's locks, and goes on with its function's old body, on a
    connection whose plans were made for the old tables."""
    restore(FIRST_RELEASE, blank_database_url)
    blocked = "select from pg_locks where not granted"
    with (
        ThreadPoolExecutor() as threads,
        create_loop(store=blank_database_url) as loop,
        psycopg.connect(blank_database_url, autocommit=True) as database,
    ):
        [(item,)] = database.execute("select min(id) from semantic_items")
        [(outcome,)] = database.execute(
            "select to_jsonb(o) from semantic_outcomes o where item_id = %s limit 1", [item]
        )
        [(pick,)] = database.execute("select to_jsonb(k) from sl_picks k limit 1")
        rule = {"decay_factor": 0.95, "decay_count": False, "now": "2027-01-01T00:00:00Z"}
        for migration in pending_migrations(applied_versions(blank_database_url)):
            if migration.concurrent_index:
                database.execute(migration.sql.encode())
                continue
            new = {"id": migration.version, "pick_id": None, "post_id": "read again"}
            calls = {
                "sl_record_outcomes_v1": {"outcomes": [outcome | new], "rule": rule},
                "sl_record_picks_v1": {"picks": [pick | new]},
                "sl_get_picks_v1": {"ids": [pick["id"]]},
            }
            with database.transaction():
                database.execute(migration.sql.encode())
                database.execute("lock semantic_item_scores, sl_picks")
                replies = [threads.submit(loop.store._call, *call) for call in calls.items()]
                while database.execute(blocked).rowcount + sum(r.done() for r in replies) < 3:
                    time.sleep(0.005)

            assert replies[0].result()["statuses"], migration.name
            assert replies[1].result()["stored"], migration.name
            assert replies[2].result()[0].keys() == pick.keys(), migration.name


def test_picks_and_items_from_before_an_upgrade_or_during_it_count_once(blank_database_url):
    restore(FIRST_RELEASE, blank_database_url)
    reopen = "update sl_picks set expires_at = now() where id {} '8'"
    execute(blank_database_url, reopen.format("<"))
    execute(blank_database_url, pending_migrations(applied_versions(blank_database_url))[0].sql)
    execute(blank_database_url, reopen.format(">="))

    migrate(blank_database_url)

    with psycopg.connect(blank_database_url) as database:
        counted = database.execute("select sum(picks) from sl_open_picks").fetchone()
        assert counted == database.execute("select count(*) from sl_picks").fetchone() > (1,)
        counted = database.execute("select sum(items) from sl_pool_sizes").fetchone()
        assert counted == database.execute("select count(*) from semantic_items").fetchone()


def test_half_built_indexes_are_built_again_and_the_api_reloads_its_schema(blank_database_url):
    install_schema(FIRST_RELEASE, blank_database_url)
    for index in filter(None, (each.concurrent_index for each in packaged_migrations())):
        execute(blank_database_url, f"create index {index} on sl_picks (arm)")

    with psycopg.connect(blank_database_url, autocommit=True) as postgrest:
        postgrest.execute("listen pgrst")
        assert migrate(blank_database_url) == UPGRADE
        assert next(postgrest.notifies(timeout=30)).payload == "reload schema"


def test_a_wrong_password_is_reported_but_not_shown(session_database_url):
    with pytest.raises(UnavailableError, match="password") as raised:
        migrate(session_database_url.replace("@", "hunter2@"))

    assert "hunter2" not in str(raised.value)


def test_a_malformed_address_is_reported_but_not_shown():
    with pytest.raises(ConfigurationError, match="malformed") as raised:
        migrate("postgresql://postgres:100%hunter2@127.0.0.1/postgres")

    assert "hunter2" not in str(raised.value)
