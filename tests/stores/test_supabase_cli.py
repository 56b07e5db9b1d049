"""`migrate` beside `supabase db push`."""

import os
import shutil
from contextlib import chdir

import psycopg
import pytest

from semantic_loop.stores.migration_files import packaged_migrations
from semantic_loop.stores.migrations import applied_versions, migrate
from tests.support.cli import run_cli
from tests.support.release import FIRST_RELEASE, install_schema, released_migrations
from tests.support.supabase_project import SupabaseProject

RELEASED = [name[:14] for name in released_migrations(FIRST_RELEASE)]
VERSIONS = [migration.version for migration in packaged_migrations()]
HISTORY = "supabase_migrations.schema_migrations"


@pytest.fixture
def url(blank_database_url):
    os.environ["DATABASE_URL"] = blank_database_url
    return blank_database_url


@pytest.fixture
def project(url, tmp_path):
    return SupabaseProject(tmp_path / "project", url)


def execute(url, statement):
    with psycopg.connect(url) as database:
        found = database.execute(statement)
        return [value for (value,) in found] if found.description else None


def cli_history(url):
    return execute(url, f"select version from {HISTORY} order by 1")


def copy_ours(project, versions):
    for migration in packaged_migrations():
        if migration.version in versions:
            shutil.copy(migration.path, project.migrations)


def test_a_project_pushes_its_own_migrations_before_and_after_ours(project, url):
    project.add("20250101000000", "customers")
    project.push()

    with chdir(project.folder):
        assert len(run_cli("migrate", "--json").json["applied"]) == len(VERSIONS)
    project.add("20250102000000", "orders")  # Older than ours, which the CLI would refuse.
    project.push()

    assert execute(url, "select count(*) from orders") == [0]
    assert run_cli("migrate", "--json").json["applied"] == []
    assert run_cli("doctor").code == 0


def test_the_history_that_the_first_release_spoilt_is_mended(project, url):
    install_schema(FIRST_RELEASE, url)
    project.add("20250101000000", "customers")

    migrate(url)
    project.push()

    assert applied_versions(url) == ["20250101000000", *VERSIONS]


def test_a_project_that_holds_our_files_may_push_them_or_migrate(project, url):
    copy_ours(project, VERSIONS[:-1])
    project.push()
    copy_ours(project, VERSIONS)

    assert migrate(url) == [packaged_migrations()[-1].path.name]

    project.add("20990101000000", "customers")
    project.push()
    assert migrate(url) == []
    assert cli_history(url) == [*VERSIONS, "20990101000000"]


def test_migrating_in_a_project_lists_the_files_that_it_has_and_they_stay_listed(url, tmp_path):
    clone = tmp_path / "clone" / "supabase" / "migrations"
    shutil.copytree(packaged_migrations()[0].path.parent, clone)

    with chdir(clone):
        run_cli("migrate")
    assert cli_history(url) == VERSIONS

    run_cli("migrate")
    assert cli_history(url) == VERSIONS

    migrate(url, project=[])
    assert cli_history(url) == []


def test_files_that_a_project_fetched_stay_listed_and_a_repair_loses_nothing(url):
    install_schema(FIRST_RELEASE, url)
    execute(url, f"insert into {HISTORY} values ('20250101000000')")  # A later push got through.

    migrate(url, project=VERSIONS)  # Run in a clone, which is not the project that pushed.
    assert cli_history(url) == ["20250101000000", *RELEASED]

    execute(url, f"delete from {HISTORY}")
    assert applied_versions(url) == VERSIONS


def test_a_database_whose_history_was_erased_is_known_by_its_schema(url):
    install_schema(FIRST_RELEASE, url)
    execute(url, f"delete from {HISTORY}")  # As `supabase migration repair` advises.

    assert [name[:14] for name in migrate(url)] == VERSIONS[len(RELEASED) :]

    execute(url, "drop schema supabase_migrations cascade")
    migrate(url)
    assert applied_versions(url) == VERSIONS
