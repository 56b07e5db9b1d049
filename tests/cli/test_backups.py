"""`export` and `load`."""

import json
import os
from pathlib import Path

import psycopg
import pytest

from semantic_loop import create_loop
from semantic_loop.stores.migrations import migrate
from semantic_loop.stores.sql import TABLES
from tests.support.cli import run_cli
from tests.support.clock import Clock
from tests.support.filled import fill

LEASES = {"sl_jobs", "sl_parent_claims"}
DERIVED = {
    "sl_open_picks",
    "sl_rebuilds",
    "sl_key_uses",
    "sl_queued_outcomes",
    "sl_route_scorers",
    "sl_pool_sizes",
}
SECRET = {"sl_tokens"}


def rows(export):
    """Numbers pass through 64-bit floats, and are compared as such."""
    return json.loads(export)[1:]


def test_every_table_but_the_leases_the_derived_ones_and_the_secrets_is_exported(database_url):
    with psycopg.connect(database_url) as database:
        tables = database.execute("select tablename from pg_tables where schemaname = 'public'")
        assert {table for (table,) in tables} == LEASES | DERIVED | SECRET | set(TABLES)


def test_an_export_loads_into_an_empty_database_that_then_gives_the_same_report(
    database_url, blank_database_url
):
    fill(database_url)
    migrate(blank_database_url)
    os.environ["DATABASE_URL"] = database_url
    written = run_cli("export", "all.json", "--json").json["rows"]
    os.environ["DATABASE_URL"] = blank_database_url

    assert run_cli("load", "all.json", "--json").json == {"rows": written, "leftOut": 0}

    assert set(written) == set(TABLES)
    assert rows(run_cli("export").out) == rows(Path("all.json").read_text())
    with (
        create_loop(store=database_url, now=Clock()) as old,
        create_loop(store=blank_database_url, now=Clock()) as new,
    ):
        assert new.report() == old.report()
        assert new.seed([{"content": "new", "tribe": "t"}]) == new.store.get_items(
            [new.store.retrieve({"tribe": "t"})[-1].item.id]
        )
    assert "not empty" in run_cli("load", "all.json").err


def test_open_picks_are_counted_once_by_a_load_that_had_to_be_repeated(
    database_url, blank_database_url
):
    migrate(blank_database_url)
    with create_loop(store=database_url, selection={"reward_window_hours": 1}) as loop:
        loop.seed([{"id": "a", "content": "hook"}])
        picks = [loop.select() for _ in range(3)]
        loop.ingest(None, "x", {"clicks": 1}, pick_id=picks[0].id)
        before = loop.store.get_candidates(["a"])
    os.environ["DATABASE_URL"] = database_url
    export = run_cli("export").out
    os.environ["DATABASE_URL"] = blank_database_url

    Path("all.json").write_text(export.replace('"answers": 1', '"answers": "one"'))
    assert run_cli("load", "all.json").code != 0
    Path("all.json").write_text(export)
    assert run_cli("load", "all.json").code == 0

    with create_loop(store=blank_database_url) as loop:
        assert loop.store.get_candidates(["a"]) == before
    assert sum(sums[0] for key, sums in before[0].evidence.items() if "|open|" in key) == 2


def test_an_export_passes_the_rest_layers_row_cap(supabase_api):
    os.environ |= {"SUPABASE_URL": supabase_api.url, "SUPABASE_SECRET_KEY": supabase_api.secret_key}
    with create_loop(store="supabase") as loop:
        items = loop.seed({"content": f"hook {n}"} for n in range(1200))
        loop.ingest(items[-1].id, "x", {"views": 9000, "likes": 900})
        loop.ingest(items[0].id, "x", {"views": 9000, "likes": 90})
        report = loop.report()

    exported = {m["row"]["id"] for m in rows(run_cli("export").out) if m["table"] == TABLES[0]}

    assert exported == {item.id for item in items} == {row.item_id for row in report.items}
    assert report.items[0].item_id == items[-1].id


@pytest.fixture
def export(database_url):
    """An export of two items, with the database empty again."""
    os.environ["DATABASE_URL"] = database_url
    with create_loop(store=database_url) as loop, psycopg.connect(database_url) as database:
        loop.seed([{"id": "a", "content": "é"}, {"id": "b", "content": "two"}])
        text = run_cli("export").out
        database.execute("truncate semantic_items cascade")
    return text


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.removesuffix("]\n"), "ends too soon"),
        (lambda text: text[:-20], "line 5"),
        (lambda text: text.replace("semantic_item_scores", "pg_authid"), "no such table"),
        (lambda text: text.replace('"schemaVersion": "2', '"schemaVersion": "3'), "newer"),
        (lambda text: "content\nhook\n", "line 1"),
        (lambda text: "", "ends too soon"),
    ],
)
def test_a_damaged_export_is_refused_and_changes_nothing(export, damage, message):
    Path("all.json").write_text(damage(export))

    assert message in run_cli("load", "all.json").err
    assert rows(run_cli("export").out) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_saved_on_windows_loads(export, encoding):
    Path("all.json").write_text(export, encoding, newline="\r\n")

    assert run_cli("load", "all.json").code == 0
    assert rows(run_cli("export").out) == rows(export)


def test_a_load_that_failed_midway_is_finished_by_the_next(export):
    Path("all.json").write_text(export.replace('"attempts": 0', '"attempts": "none"'))
    assert run_cli("load", "all.json").code == 2
    Path("all.json").write_text(export)

    assert run_cli("load", "all.json").code == 0
    assert rows(run_cli("export").out) == rows(export)


def test_a_row_whose_item_came_after_the_items_were_exported_is_left_out(export):
    lines = export.splitlines(keepends=True)
    Path("all.json").write_text("".join(lines[:2] + lines[3:]))

    assert run_cli("load", "all.json", "--json").json["leftOut"] == 1
