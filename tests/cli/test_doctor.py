"""`doctor`, and `migrate`, which is its cure for an old schema."""

import json
import os
import socket
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from semantic_loop import create_loop
from semantic_loop.stores.migration_files import packaged_migrations
from tests.support.cli import run_cli
from tests.support.openai_server import OpenAIServer


def configure(definition="", **settings):
    Path("semantic-loop.toml").write_text(definition)
    Path(".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))


def failures():
    finished = run_cli("doctor", "--json")
    checks = json.loads(finished.out)["checks"]
    failed = {check["name"]: check["detail"] for check in checks if check["status"] == "failed"}
    assert finished.code == bool(failed)
    return failed


def test_a_sound_set_up_passes_and_shows_its_last_runs_but_no_secret(supabase_api):
    key = "k" * 32
    url, secret = supabase_api.url, supabase_api.secret_key
    configure(SUPABASE_URL=url, SUPABASE_SECRET_KEY=secret, SEMANTIC_LOOP_API_KEY=key)
    run_cli("learn", "--seconds", "0")
    run_cli("learn")

    finished = run_cli("doctor")

    assert finished.code == 0
    assert "connected to Supabase" in finished.out
    assert "learn: done" in finished.out
    assert finished.out.count("learn:") == 1
    assert key not in finished.out
    assert secret not in finished.out


def test_a_blank_or_old_schema_is_found_and_migrate_is_safe_to_repeat(blank_database_url):
    configure(DATABASE_URL=blank_database_url)
    assert "semantic-loop migrate" in failures()["store"]

    applied = run_cli("migrate", "--json").json["applied"]

    assert applied == [migration.path.name for migration in packaged_migrations()]
    assert run_cli("migrate").out == "The schema is up to date.\n"
    assert failures() == {}

    with psycopg.connect(blank_database_url) as connection:
        forget = "delete from supabase_migrations.semantic_loop where version = %s"
        connection.execute(forget, [packaged_migrations()[-1].version])

    assert failures() == {"schema": "lacks 1 migration; run `semantic-loop migrate`"}


def test_migrating_supabase_asks_for_its_connection_string():
    configure(SUPABASE_URL="http://127.0.0.1:1")

    finished = run_cli("migrate")

    assert finished.code == 3
    assert "DATABASE_URL" in finished.err


def test_one_fault_hides_no_other():
    keys = {"SEMANTIC_LOOP_API_KEY": "same", "SEMANTIC_LOOP_CLIENT_KEY": "same"}
    configure('store = "supabase"\nembedding = "openai"\npolcy = "classic"', **keys)

    failed = failures()

    assert "did you mean policy" in failed["definition"]
    assert "SUPABASE_URL" in failed["store"]
    assert "OPENAI_API_KEY" in failed["embedder"]
    assert "SEMANTIC_LOOP_CLIENT_KEY" in failed["keys"]


@pytest.mark.parametrize("definition", ["store = 5", "store = { url = 'x' }", "store = "])
def test_a_malformed_definition_is_a_finding_not_a_crash(definition):
    configure(definition)

    assert failures()


def test_a_database_that_is_down_is_reported_without_its_password():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # Bound but not listening, so connections are refused.
        configure(DATABASE_URL=f"postgresql://u:hunter2@127.0.0.1:{reserved.getsockname()[1]}/d")

        detail, selected = failures()["store"], run_cli("select")

    assert "cannot reach" in detail
    assert selected.code == 4
    assert "hunter2" not in detail + selected.err


def test_vectors_of_another_model_are_found_and_mended_by_reembed(database_url):
    with closing(create_loop(store=database_url)) as loop:
        loop.seed([{"content": "Hello", "embedding": [1, 2, 3]}])
    with OpenAIServer() as server:
        definition = 'embedding = { provider = "openai", model = "small" }'
        configure(definition, DATABASE_URL=database_url, OPENAI_BASE_URL=server.url)
        assert "(3 dimensions); run `semantic-loop reembed`" in failures()["vectors"]

        run_cli("reembed")

        assert failures() == {}


def test_results_scored_under_another_objective_fail_the_check_and_mark_the_report(database_url):
    os.environ["DATABASE_URL"] = database_url
    with create_loop(store=database_url, objective={"clicks": 1}) as loop:
        [item] = loop.seed([{"content": "A hook"}])
        loop.ingest(item.id, "mail", {"views": 900, "clicks": 9})

    doctor, report = run_cli("doctor"), run_cli("report", "--html", "report.html")

    assert doctor.code == 1
    assert "`objective`" in doctor.out
    assert "`objective`" in report.err
    assert "scored under another" in Path("report.html").read_text()
