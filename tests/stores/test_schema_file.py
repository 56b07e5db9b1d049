"""`supabase/schema.sql` is kept by hand, and must build the same database as the migrations."""

import re
import subprocess
from difflib import unified_diff
from pathlib import Path

import psycopg
import pytest

from semantic_loop.stores.local.binaries import postgres_bin
from semantic_loop.stores.migrations import migrate
from tests.support.databases import blank_database

SCHEMA = (Path(__file__).parents[2] / "supabase" / "schema.sql").read_text(encoding="utf-8")
RANDOM_KEY = re.compile(r"\\(un)?restrict ")  # pg_dump makes a new one for each dump.
PARENTHESES = re.compile(r"\([^()]*\)")


def dump(url):
    """Every definition, with its grants and row-level security, but for the migrations' history."""
    options = ["--schema-only", "--exclude-schema=supabase_migrations"]
    output = subprocess.check_output([postgres_bin() / "pg_dump", *options, url], encoding="utf-8")
    return [line for line in output.splitlines() if not RANDOM_KEY.match(line)]


def difference(migrated, url, statements):
    with psycopg.connect(url) as connection:
        connection.execute(statements.encode())
    return "\n".join(unified_diff(migrated, dump(url), "migrations", "schema.sql", lineterm=""))


@pytest.fixture(scope="module")
def migrated(session_database_url):
    with blank_database(session_database_url) as url:
        migrate(url)
        return dump(url)


def test_it_builds_what_the_migrations_build(migrated, blank_database_url):
    found = difference(migrated, blank_database_url, SCHEMA)

    assert not found, f"Make the same change in a new migration and in schema.sql:\n{found}"


def test_the_comparison_sees_each_kind_of_difference(migrated, blank_database_url):
    planted = {
        "alter table sl_picks alter probability set default 0.25": "DEFAULT 0.25",
        "drop index sl_picks_by_time": "-CREATE INDEX sl_picks_by_time",
        "alter table sl_jobs disable row level security": "-ALTER TABLE public.sl_jobs ENABLE ROW",
        "grant select on sl_runs to anon": "+GRANT SELECT ON TABLE public.sl_runs TO anon",
        "revoke usage on schema extensions from service_role": "-GRANT USAGE ON SCHEMA extensions",
        "create or replace function sl_texts(p_array jsonb) returns text[]"
        " language sql as 'select array[current_user]'": "select array[current_user]",
    }

    found = difference(migrated, blank_database_url, SCHEMA + ";".join(planted))

    assert [statement for statement, sign in planted.items() if sign not in found] == []


def changes_without_where(sql):
    sql = re.sub(r"--.*", "", sql)
    for change in re.finditer(r"\b(update \S+( \w+)?\s+set|delete from \S+)", sql):
        rest = re.split(r";|\$\$", sql[change.end() :], maxsplit=1)[0]
        while PARENTHESES.search(rest):
            rest = PARENTHESES.sub("", rest)
        if not re.search(r"\bwhere\b", rest.partition(")")[0]):
            yield change[0]


def test_every_update_and_delete_has_a_where():
    """Supabase loads pg_safeupdate for its API, which refuses any other, even in a function."""
    planted = "update a set n = (select 1 where true); with d as (delete from b ) select where true"

    assert [*changes_without_where(SCHEMA + planted)] == ["update a set", "delete from b"]
