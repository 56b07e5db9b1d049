"""A database of the TypeScript library upgrades in place, and its four functions still serve."""

import os
from pathlib import Path

import psycopg
import pytest
from psycopg.rows import dict_row

from semantic_loop import ConfigurationError, create_loop
from semantic_loop.stores.migrations import migrate
from supabase import create_client
from tests.support.cli import run_cli

TABLES = ("semantic_items", "semantic_item_scores", "semantic_outcomes")
DATABASE = (Path(__file__).parents[1] / "fixtures/typescript_database.sql").read_text()
TRIGGER = """create function {0}() returns trigger language plpgsql as $$
             begin new.updated_at = now(); {1} return new; end; $$;
             create trigger {0} before update on semantic_items
             for each row execute function {0}();"""


def test_a_filled_database_upgrades_whole_and_keeps_only_the_users_triggers(blank_database_url):
    with psycopg.connect(blank_database_url, autocommit=True, row_factory=dict_row) as database:
        database.execute(DATABASE + TRIGGER.format("touch", ""))
        database.execute(TRIGGER.format("audit", "perform pg_notify('audit', new.id);"))

        def rows():
            return [row for table in TABLES for row in database.execute(f"table {table}")]

        before = rows()
        migrate(blank_database_url)
        after = rows()
        left = database.execute("select tgname from pg_trigger where tgname in ('touch', 'audit')")
        assert left.fetchall() == [{"tgname": "audit"}]

    assert len(before) == 7
    assert all(any(old.items() <= new.items() for new in after) for old in before)
    with create_loop(store=blank_database_url) as loop:
        found = loop.store.retrieve({"query_vector": [1] * 1536})
        assert {c.item.id: c.similarity for c in found} == {"summed": 1, "logged": 0, "zero": 0}
        assert loop.ingest("summed", "x", {"likes": 1}, id="1").duplicate
        assert loop.learn().counts["outcomes_restated"] == 2
        report = {
            row.item_id: (row.attempts, row.exposures) for row in loop.report(tribe="t").items
        }
        assert (report["summed"], report["logged"]) == ((1, 900), (1, 500))


@pytest.mark.parametrize(
    ("obstacle", "cure"),
    [
        ("update pg_extension set extversion = '0.5.1' where extname = 'vector'", "vector update"),
        ("create table sl_routes ()", "already exists"),
    ],
)
def test_an_upgrade_that_cannot_finish_changes_nothing(blank_database_url, obstacle, cure):
    everything = "select oid from pg_class union all select oid from pg_proc order by 1"
    with psycopg.connect(blank_database_url, autocommit=True) as database:
        database.execute(DATABASE + obstacle)
        before = database.execute(everything).fetchall()

        with pytest.raises(ConfigurationError, match=f"nothing was changed.*{cure}"):
            migrate(blank_database_url)

        assert database.execute(everything).fetchall() == before


@pytest.mark.parametrize("as_vector", [list, str])
def test_the_four_functions_keep_their_parameters(supabase_api, database_url, as_vector):
    client = create_client(supabase_api.url, supabase_api.secret_key)
    when = "2026-01-02T00:00:00Z"
    scores = {"engagement_score": 0.5, "critic_score": 1, "final_score": 0.8}

    def call(function, **arguments):
        return client.rpc(function, {f"p_{k}": v for k, v in arguments.items()}).execute().data

    for name, vector in (("near", as_vector([1, 0])), ("far", as_vector([-1, 0]))):
        item = {"id": name, "tribe": "t", "kind": "k", "content": name, "embedding": vector}
        call(
            "sl_upsert_item",
            **item,
            metadata={},
            created_at=when,
            updated_at=when,
            archived_at=None,
        )
    for event in "12":
        outcome = {"item_id": "near", "occurred_at": when, **scores}
        extras = {"metrics": {}, "payload": {}, "rationale": "", "tags": ["a"], "meta": {}}
        for _ in range(2):  # A redelivery counts once.
            call("sl_record_outcome", **outcome, **extras, event_id=event, platform="x")
        [applied] = call("sl_apply_outcome", **outcome, decay_factor=0.5)
    [match] = call(
        "sl_match_items",
        tribe="t",
        kind=None,
        query_embedding=as_vector([2, 0]),
        limit=8,
        min_similarity=0.1,
        include_archived=False,
    )

    assert (applied["attempts"], applied["score_avg"]) == (2, pytest.approx(0.6))
    assert (match["id"], match["similarity"], match["attempts"]) == ("near", 1, 2)
    os.environ["DATABASE_URL"] = database_url
    doctor, report = run_cli("doctor"), run_cli("report")
    assert "2 results and 0 picks" in report.out
    assert (doctor.code, "`objective`" in doctor.out) == (0, False)
    assert "`semantic-loop learn` has yet to read" in doctor.out


@pytest.mark.parametrize("vector", ["'[3, 4]'", "'[3, 4]'::vector", "array[3, 4]::text"])
def test_a_caller_in_sql_may_give_a_vector_or_its_text(database_url, vector):
    with psycopg.connect(database_url, options="-c search_path=public,extensions") as database:
        database.execute(f"select sl_upsert_item('a', 't', 'k', 'A hook', {vector})")

        for query, similarity in ((f", null, {vector}", 1), (", null, null", 0.5), ("", 0.5)):
            found = database.execute(f"select id, similarity from sl_match_items('t'{query})")
            assert found.fetchall() == [("a", similarity)]
