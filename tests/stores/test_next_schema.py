"""This release runs on the next one's schema, so that a deploy has no outage."""

import re
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

import semantic_loop
from semantic_loop import ConfigurationError, create_loop
from semantic_loop.stores.migrations import migrate
from semantic_loop.stores.postgres import PostgresStore
from tests.support.clock import Clock
from tests.support.databases import Sweeper
from tests.support.embedders import LetterEmbedder
from tests.support.filled import fill

# The keys of these columns' objects are fields of ours, not data of the user's.
DOCUMENTS = {"sl_models": ["body"], "sl_picks": ["explanation", "routing"]}


def test_every_table_may_gain_a_column_and_every_stored_model_a_field(blank_database_url):
    migrate(blank_database_url)
    store = PostgresStore(blank_database_url)
    fill(store)  # Its connection now has plans for the tables as they were.
    Sweeper(blank_database_url).sweep()
    with psycopg.connect(blank_database_url, autocommit=True) as database:
        # A function that spells out a table's row would be replaced by the same migration.
        tables = database.execute(
            "select tablename from pg_tables where schemaname = 'public' and not exists ("
            r"select from pg_proc where prosrc ~ ('\)::' || tablename || '\M'))"
        )
        for (table,) in tables.fetchall():
            database.execute(f"alter table {table} add column later text")
        for table, columns in DOCUMENTS.items():
            added = "".join(f"""new.{c} := new.{c}::jsonb || '{{"later": 1}}';""" for c in columns)
            database.execute(
                f"""create function {table}_later() returns trigger language plpgsql
                    as $$ begin {added} return new; end $$;
                    create trigger later before insert or update on {table}
                    for each row execute function {table}_later()"""
            )

    fill(store)

    clock = Clock()
    clock.advance(days=11)
    with closing(store), create_loop(store=store, embedding=LetterEmbedder(), now=clock) as loop:
        pick = loop.select("the price", tribe="t", context={"day": 1})
        assert pick.degraded is None
        assert loop.ingest(None, "x", {"views": 9}, pick_id=pick.id).counted
        assert loop.learn().problems == ()
        assert loop.overview(tribe="t").picks
        assert loop.explain(pick.id)
        assert loop.rank(["A new price"], tribe="t")
        assert [*loop.history()]


def test_no_sql_store_reads_a_whole_row_strictly():
    sources = Path(semantic_loop.__file__).parent.glob("*/store/**/*.py")
    strict = re.compile(r"(?<!OutcomeSignal)\.(model_validate|parse)\b")  # Its columns are named.

    found = [
        path
        for path in sources
        if "sql" in (path.stem[:3], path.parent.name) and strict.search(path.read_text())
    ]

    assert found == [], "use `from_stored`"


def test_a_row_that_cannot_be_read_is_not_blamed_on_the_caller(database_url):
    with create_loop(store=database_url) as loop, psycopg.connect(database_url) as database:
        loop.seed([{"content": "A hook"}])
        pick = loop.select()
        database.execute("update sl_picks set explanation = '[]'")
        database.commit()

        with pytest.raises(ConfigurationError, match=r"stored PickRecord.*upgrade"):
            loop.ingest(None, "x", pick_id=pick.id)
