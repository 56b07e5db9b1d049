import os

import pytest

from semantic_loop import create_loop
from semantic_loop.errors import ConfigurationError
from semantic_loop.stores.migration_files import packaged_migrations
from semantic_loop.stores.migrations import applied_versions
from semantic_loop_cli.deploy.checks import definition_problems, schema_changes, settings_problems
from semantic_loop_cli.deploy.plan import secrets_for
from semantic_loop_functions import ingest, learn, select
from semantic_loop_functions.runtime.keys import ADMIN_KEY
from tests.support import functions
from tests.support.cli import run_cli
from tests.support.loopback import Response, serve


@pytest.fixture
def new_project(blank_database_url, monkeypatch):
    """Supabase's API over a database that has had no migration."""

    def rest(request):
        missing = {"code": "PGRST202", "message": "Not found", "details": None, "hint": None}
        return applied_versions(blank_database_url) or Response(missing, 404)

    with serve(rest) as url:
        monkeypatch.setenv("SUPABASE_URL", url)
        monkeypatch.setenv("SUPABASE_SECRET_KEY", "sb_secret_dummy")
        yield blank_database_url


def test_a_migrated_project_needs_no_database_address(settings):
    assert schema_changes({}, os.environ) == []


def test_a_publishable_key_is_not_taken_for_a_missing_schema(settings, supabase_api, monkeypatch):
    monkeypatch.setenv("SUPABASE_SECRET_KEY", supabase_api.publishable_key)

    with pytest.raises(ConfigurationError, match="secret key"):
        schema_changes({}, os.environ)


def test_a_new_project_is_migrated_only_when_the_plan_is_applied(new_project, monkeypatch):
    with pytest.raises(ConfigurationError, match="set DATABASE_URL"):
        schema_changes({}, os.environ)

    monkeypatch.setenv("DATABASE_URL", new_project)
    (change,) = schema_changes({}, os.environ)
    assert applied_versions(new_project) == []

    change.apply()
    assert len(applied_versions(new_project)) == len(packaged_migrations())


def test_the_address_of_another_database_is_refused(new_project, database_url, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", database_url)

    with pytest.raises(ConfigurationError, match="different schemas"):
        schema_changes({}, os.environ)


@pytest.mark.parametrize(
    ("definition", "cure"),
    [
        ({"store": "local"}, "take `store` out"),
        ({"embedding": {"provider": "openai", "apiKey": "sk-dummy"}}, "move this key to .env"),
        ({"polcy": "classic"}, "polcy"),
    ],
)
def test_a_definition_that_cannot_be_deployed_says_why(definition, cure):
    (problem,) = definition_problems(definition)

    assert cure in problem
    assert "sk-dummy" not in problem


def test_an_embedder_without_its_key_and_a_shared_api_key_are_named():
    settings = dict.fromkeys(["SUPABASE_URL", "SUPABASE_SECRET_KEY"], "set")
    settings |= dict.fromkeys(["SEMANTIC_LOOP_API_KEY", "SEMANTIC_LOOP_CLIENT_KEY"], "same")

    shared, keyless = settings_problems({"embedding": "openai"}, settings)

    assert "SEMANTIC_LOOP_CLIENT_KEY is the admin key" in shared
    assert "OPENAI_API_KEY" in keyless


def test_one_parts_own_server_does_not_excuse_the_others_key():
    settings = dict.fromkeys(["SUPABASE_URL", "SUPABASE_SECRET_KEY", ADMIN_KEY], "set")
    embedding = {"provider": "openai", "baseUrl": "https://models.example/v1"}

    assert [*settings_problems({"embedding": embedding}, settings)] == []
    assert [*settings_problems({"embedding": embedding, "chat": "a-model"}, settings)] == [
        "OPENAI_API_KEY is not set; the definition's `chat` needs it"
    ]


def test_a_function_gets_only_the_secrets_that_it_will_use():
    everyones = {"SUPABASE_SECRET_KEY", "SEMANTIC_LOOP_API_KEY"}
    others = {"DATABASE_URL", "SUPABASE_SERVICE_ROLE_KEY", "WEBHOOK_SECRET"}
    client, openai = "SEMANTIC_LOOP_CLIENT_KEY", "OPENAI_API_KEY"
    settings = dict.fromkeys({*everyones, *others, client, openai}, "set")

    def given(module, embedding):
        return set(secrets_for(module.function, {"embedding": embedding}, settings))

    assert given(select, "openai") == {*everyones, client, openai}
    assert given(select, "local") == {*everyones, client}
    assert given(ingest, "openai") == {*everyones, client}
    assert given(learn, "openai") == {*everyones, openai}

    settings["SEMANTIC_LOOP_CHAT_KEY"] = settings["SEMANTIC_LOOP_EMBEDDING_KEY"] = "set"
    assert given(learn, "openai") >= {"SEMANTIC_LOOP_CHAT_KEY", "SEMANTIC_LOOP_EMBEDDING_KEY"}
    assert given(learn, "local") == everyones


def test_a_collectors_settings_go_only_to_a_loop_that_makes_spans():
    settings = {"OTEL_EXPORTER_OTLP_HEADERS": "x-key=dummy"}

    assert secrets_for(ingest.function, {"telemetry": "otel"}, settings) == settings
    assert secrets_for(ingest.function, {}, settings) == {}


def test_the_health_check_tries_the_embedder_of_a_function_that_uses_it():
    with serve(lambda _: Response({"error": {"message": "Incorrect API key"}}, 401)) as url:
        embedding = {"provider": "openai", "base_url": url, "api_key": "dummy"}
        loop = create_loop(store="memory", embedding=embedding)
        client = functions.serve(loop, select.function, ingest.function)

        assert client.get("/select/health").status_code >= 500
        assert client.get("/ingest/health").status_code == 200


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ("--only selct", "select"),
        ("--name My_Loop", "small letters"),
        ("--name aws-prod", "reserves"),
        ("--build-only", "--out"),
        ("--build-only --out bundles --destroy", "neither"),
        ("--memory 0", "from 256 to 10240"),
        ("--project acme", "for gcp"),
    ],
)
def test_a_wrong_option_is_refused_with_its_cure(options, cure):
    done = run_cli("deploy", "aws", *options.split())

    assert done.code == 2
    assert cure in done.err


@pytest.mark.parametrize(("cloud", "cure"), [("aws", "--region"), ("gcp", "install the Google")])
def test_a_dry_run_with_nothing_set_outlines_the_plan_and_names_what_is_missing(
    cloud, cure, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(tmp_path))

    done = run_cli("deploy", cloud, "--dry-run")

    assert done.code == 0
    assert "create function semantic-loop-select" in done.out
    assert "create schedule semantic-loop-learn" in done.out
    assert cure in done.err
    assert len(run_cli("deploy", cloud, "--dry-run", "--json").json["problems"]) == 4

    (tmp_path / "semantic-loop.toml").write_text('store = "local"')
    assert run_cli("deploy", cloud, "--dry-run").code == 3
