"""Fixtures for the whole suite: isolation from the developer's machine, databases and stores."""

import os
import re
from contextlib import chdir, closing
from unittest import mock

import pytest
from hypothesis import settings

from semantic_loop.stores.local.database import stop_local_database, temporary_database
from tests.support.databases import Sweeper, blank_database
from tests.support.supabase_api import node_is_installed, serve_supabase_api

settings.register_profile("seeded", derandomize=True)
settings.load_profile("seeded")

_DEVELOPERS_OWN = re.compile(
    r"SEMANTIC_LOOP_(?!POSTGRES_BIN)|SUPABASE_|DATABASE_URL|PG[A-Z]|OPENAI_|HF_TOKEN"
    r"|AWS_|GOOGLE_|CLOUDSDK_|OTEL_"
    r"|.*_(SECRET(_PREVIOUS)?|API_(KEY|URL)|(ACCESS|BEARER|REFRESH|VERIFY)_TOKEN)$"
)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Workers often wait for a server, so there is one more than there are processors."""
    return min(4, (os.cpu_count() or 1) + 1)


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    """No test, and no fixture of any scope, sees the developer's settings, `.env` or data."""
    folder = tmp_path_factory.mktemp("session")
    kept = {name: value for name, value in os.environ.items() if not _DEVELOPERS_OWN.match(name)}
    ours = {
        "SEMANTIC_LOOP_HOME": str(folder / "home"),
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "CLOUDSDK_CONFIG": str(folder / "gcloud"),
    }
    with mock.patch.dict(os.environ, kept | ours, clear=True), chdir(folder):
        yield
    stop_local_database(folder / "home")


@pytest.fixture(autouse=True)
def _isolated_test(tmp_path):
    """Each test works in its `tmp_path`, and a local database that it starts there is stopped."""
    home = tmp_path / "home"
    with mock.patch.dict(os.environ, SEMANTIC_LOOP_HOME=str(home)), chdir(tmp_path):
        yield
    stop_local_database(home)


@pytest.fixture(scope="session")
def session_database_url():
    """This process's own Postgres, migrated. Tests ask for `database_url`."""
    with temporary_database() as url:
        yield url


@pytest.fixture(scope="session")
def _sweeper(session_database_url):
    return Sweeper(session_database_url)


@pytest.fixture
def database_url(session_database_url, _sweeper):
    """A migrated database with no rows. Tests that alter the schema use `blank_database_url`."""
    _sweeper.sweep()
    return session_database_url


@pytest.fixture
def blank_database_url(session_database_url):
    """A database of this test's own, with no migration applied."""
    with blank_database(session_database_url) as url:
        yield url


@pytest.fixture(scope="session")
def _supabase_server(session_database_url):
    if not node_is_installed():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Supabase's REST layer needs Node.js 20 or later, with npm")
    with serve_supabase_api(session_database_url) as api:
        yield api


@pytest.fixture
def supabase_api(_supabase_server, database_url):
    """The `url`, `secret_key` and `publishable_key` of a REST layer over `database_url`."""
    return _supabase_server


@pytest.fixture(params=["memory", "psycopg", "supabase"])
def store(request):
    """Each store in turn, empty."""
    with closing(_open_store(request)) as opened:
        yield opened


@pytest.fixture(params=["psycopg", "supabase"])
def sql_store(request):
    """The SQL store on each transport in turn, over `database_url`."""
    with closing(_open_store(request)) as opened:
        yield opened


def _open_store(request):
    if request.param == "memory":
        from semantic_loop.stores.memory import InMemoryStore

        return InMemoryStore()
    if request.param == "psycopg":
        from semantic_loop.stores.postgres import PostgresStore

        return PostgresStore(request.getfixturevalue("database_url"))
    from semantic_loop.stores.supabase import SupabaseRpcStore

    api = request.getfixturevalue("supabase_api")
    return SupabaseRpcStore(url=api.url, service_role_key=api.secret_key)
