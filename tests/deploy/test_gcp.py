"""The whole command, against a fake `gcloud` that knows the real one's flags."""

import io
import json
import os
from pathlib import Path

import pytest

from semantic_loop.errors import ConfigurationError
from semantic_loop_cli.deploy.gcp.functions import cron
from semantic_loop_functions.runtime.declaration import discover
from semantic_loop_functions.runtime.keys import scheduler_key
from tests.deploy.fake_gcloud import SCRIPT, FakeGcloud
from tests.support.cli import run_cli
from tests.support.functions import ADMIN
from tests.support.loopback import Response, serve

TWO = ("--only", "select,learn")


@pytest.fixture
def gcloud(settings, tiny_bundles, tmp_path, monkeypatch):
    def function(request):
        assert request.path.endswith("/health")
        return Response({}, 200 if request.headers["x-api-key"] else 401)

    with serve(function) as functions_url, serve(fake := FakeGcloud(functions_url)) as url:
        program = tmp_path / "gcloud"
        program.write_text(SCRIPT.format(url=url))
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        yield fake


def deploy(*options):
    return run_cli("deploy", "gcp", "--region", "europe-west1", *options)


def changes(*options):
    plan = deploy("--json", *options).json["changes"]
    return [f"{change['action']} {change['subject']}" for change in plan]


def test_every_function_is_deployed_and_a_second_run_changes_nothing(gcloud):
    first = deploy()

    assert first.code == 0, first.err
    for function in discover():
        service = gcloud.resources["functions"][f"semantic-loop-{function.name}"]["serviceConfig"]
        assert service["availableMemory"] == f"{function.memory_mb}Mi"
        assert service["timeoutSeconds"] == function.timeout_seconds
        assert service["maxInstanceCount"] == 10
        assert f"{service['uri']}/{function.name}" in first.out
        has_job = f"semantic-loop-{function.name}" in gcloud.resources["scheduler jobs"]
        assert has_job == bool(function.schedule)
    assert 'curl -H "Authorization: Bearer $SEMANTIC_LOOP_API_KEY" http' in first.out
    assert gcloud.resources["logging buckets"]["semantic-loop"]["retentionDays"] == 30

    gcloud.writes.clear()
    assert changes() == gcloud.writes == []


def test_secrets_reach_secret_manager_and_no_command_line_or_output(gcloud):
    done = deploy(*TWO)

    secret = gcloud.resources["secrets"]["semantic-loop-learn"]
    assert json.loads(secret["value"])["SEMANTIC_LOOP_API_KEY"] == ADMIN
    assert [binding["members"] for binding in secret["bindings"]] == [
        ["serviceAccount:semantic-loop-learn@acme.iam.gserviceaccount.com"]
    ]
    job = gcloud.resources["scheduler jobs"]["semantic-loop-learn"]
    assert job["httpTarget"]["headers"] == {"x-api-key": scheduler_key(ADMIN)}
    visible = f"{gcloud.command_lines} {gcloud.resources['functions']} {done}"
    for key in (ADMIN, scheduler_key(ADMIN), os.environ["SUPABASE_SECRET_KEY"]):
        assert key not in visible


def test_each_kind_of_change_touches_only_what_it_must(gcloud, monkeypatch):
    deploy(*TWO)

    Path("semantic-loop.toml").write_text('policy = "classic"')
    assert changes("--only", "select") == ["update function semantic-loop-select"]
    assert changes("--only", "select", "--memory", "512") == [
        "update function semantic-loop-select"
    ]
    service = gcloud.resources["functions"]["semantic-loop-select"]["serviceConfig"]
    assert service["availableMemory"] == "512Mi"

    monkeypatch.setenv("SEMANTIC_LOOP_API_KEY", "a-new-admin-key")
    assert changes("--only", "learn", "--log-days", "7") == [
        "update log bucket semantic-loop",
        "update secret semantic-loop-learn",
        "update function semantic-loop-learn",
        "update schedule semantic-loop-learn",
    ]
    assert changes("--only", "learn", "--log-days", "7") == []


def test_a_failed_run_hides_its_secrets_and_the_next_one_resumes(gcloud):
    for command in ("secrets versions add", "secrets add-iam-policy-binding", "functions deploy"):
        gcloud.failing = command
        failed = deploy("--only", "learn")

        assert failed.code == 4
        assert f"{command}: quota exceeded" in failed.err
        assert ADMIN not in failed.err

    gcloud.failing = None
    assert "create service account semantic-loop-learn" not in changes("--only", "learn")
    assert ADMIN in gcloud.resources["secrets"]["semantic-loop-learn"]["value"]
    assert changes("--only", "learn") == []


def test_it_waits_for_a_new_api_and_for_the_build_of_an_earlier_run(gcloud):
    gcloud.refusals = {
        "secrets create": f"Secret Manager API has not been used in project 1{' details' * 300}",
        "functions deploy": "status=[409], message=[unable to queue the operation]",
    }

    assert deploy("--only", "select").code == 0
    assert gcloud.refusals == {}


@pytest.mark.parametrize(
    ("refusal", "cure"),
    [
        ("due to a missing permission on the build service account", "cloudbuild.builds.builder"),
        ("users named in the policy do not belong to a permitted customer", "MemberDomains"),
    ],
)
def test_what_an_organisation_forbids_comes_with_its_cure(gcloud, refusal, cure):
    gcloud.refusals["functions deploy"] = refusal

    assert cure in deploy("--only", "select").err


def test_instances_start_within_a_small_quota_and_a_raised_limit_is_kept(gcloud):
    # What a first build that fails leaves behind: a function with no service.
    labels = {"semantic-loop": "semantic-loop-europe-west1"}
    function = {"name": "functions/semantic-loop-select", "labels": labels, "state": "FAILED"}
    gcloud.resources["functions"]["semantic-loop-select"] = function
    gcloud.services.add("cloudfunctions.googleapis.com")
    deploy("--only", "select")
    assert function["serviceConfig"]["maxInstanceCount"] == 10

    function["serviceConfig"]["maxInstanceCount"] = 50
    Path("semantic-loop.toml").write_text('policy = "classic"')

    assert changes("--only", "select") == ["update function semantic-loop-select"]
    assert function["serviceConfig"]["maxInstanceCount"] == 50


def test_a_dry_run_prints_the_plan_and_changes_nothing(gcloud):
    done = deploy("--dry-run", *TWO)

    assert "every 15 min" in done.out
    assert "create function semantic-loop-select" in done.out
    assert gcloud.writes == []


def test_destroying_asks_first_and_spares_what_it_did_not_make(gcloud, monkeypatch):
    deploy(*TWO)
    theirs = {"semantic-loop-seed": {"name": "secrets/semantic-loop-seed"}}
    gcloud.resources["secrets"] |= theirs
    gcloud.writes.clear()

    monkeypatch.setattr("sys.stdin", io.StringIO("no\n"))
    assert deploy("--destroy").code == 2
    assert gcloud.writes == []

    monkeypatch.setattr("sys.stdin", io.StringIO("semantic-loop\n"))
    assert deploy("--destroy").code == 0
    assert gcloud.resources["secrets"] == theirs
    for kind in ("functions", "scheduler jobs", "iam service-accounts"):
        assert gcloud.resources[kind] == {}
    assert [sink["exclusions"] for sink in gcloud.resources["logging sinks"].values()] == [[]]

    assert "create log bucket semantic-loop" in changes("--only", "select")


def test_every_problem_is_named_before_anything_changes(gcloud, monkeypatch):
    gcloud.signed_in = False
    monkeypatch.delenv("SUPABASE_URL")
    monkeypatch.delenv("SEMANTIC_LOOP_API_KEY")

    done = deploy()

    assert done.code == 3
    for cure in ("SUPABASE_URL is not set", "SEMANTIC_LOOP_API_KEY is not", "gcloud auth login"):
        assert cure in done.err
    assert gcloud.writes == []


def test_intervals_become_cron_lines_unless_cron_cannot_say_them():
    assert [cron(15), cron(120), cron(1440)] == ["*/15 * * * *", "0 */2 * * *", "0 0 * * *"]
    with pytest.raises(ConfigurationError, match="every 7 minutes"):
        cron(7)
