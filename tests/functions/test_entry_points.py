"""The functions as Lambda and Cloud Functions call them."""

import asyncio
import json
import sys
from contextlib import closing
from types import SimpleNamespace

import psycopg
import pytest
from functions_framework.aio import create_asgi_app
from starlette.testclient import TestClient

from semantic_loop import ConfigurationError, create_loop
from semantic_loop_functions import learn, seed, select
from semantic_loop_functions.runtime import entry_points
from semantic_loop_functions.runtime.declaration import discover
from semantic_loop_functions.runtime.host import deployed_host
from semantic_loop_functions.runtime.keys import scheduler_key
from tests.support.functions import ADMIN, KEYS, host_of, lambda_event

CONTEXT = SimpleNamespace(aws_request_id="invocation-1")
GOOGLE_MAIN = """
from functions_framework import aio
from semantic_loop_functions.learn import function
from semantic_loop_functions.runtime import entry_points

cloud_function = aio.http(entry_points(function).cloud_function)
"""


@pytest.fixture
def loop():
    return create_loop(store="memory")


@pytest.fixture
def environment(monkeypatch):
    def set_all(**settings):
        for name, value in (KEYS | settings).items():
            monkeypatch.setenv(name, value)

    return set_all


def on_lambda(module, loop):
    return entry_points(module.function, host_of(loop)).lambda_handler


def test_each_function_has_its_three_ways_in_under_its_own_name():
    for function in discover():
        module = sys.modules[f"semantic_loop_functions.{function.name}"]
        assert all(map(callable, (module.app, module.lambda_handler, module.cloud_function)))
    assert {"seed", "select", "ingest", "learn"} <= {function.name for function in discover()}


@pytest.mark.parametrize("base64", [False, True])
def test_a_function_url_event_is_answered_under_its_invocations_id(loop, base64):
    event = lambda_event("POST", "/", [{"content": "Grüße 🙂"}], base64=base64)

    reply = on_lambda(seed, loop)(event, CONTEXT)

    assert (reply["statusCode"], reply["headers"]["x-request-id"]) == (200, "invocation-1")
    assert json.loads(reply["body"])["items"][0]["content"] == "Grüße 🙂"


def test_a_warm_instance_serves_requests_around_a_scheduled_event(database_url, environment):
    def connections():
        with psycopg.connect(database_url) as connection:
            others = "backend_type = 'client backend' and pid <> pg_backend_pid()"
            return set(connection.execute(f"select pid from pg_stat_activity where {others}"))

    environment(DATABASE_URL=database_url)
    host = deployed_host(seed.function)
    handler = entry_points(seed.function, host).lambda_handler

    with closing(host.loop):
        first = handler(lambda_event("POST", "/seed", [{"content": "One"}]), CONTEXT)
        before = connections()
        scheduled = handler({}, CONTEXT)
        asyncio.run(asyncio.sleep(0))  # As any library might, taking the thread's event loop away.
        last = handler(lambda_event("POST", "/seed", [{"content": "Two"}]), CONTEXT)

        assert (first["statusCode"], scheduled["status"], last["statusCode"]) == (200, "done", 200)
        assert connections() <= before


@pytest.mark.parametrize("path", ["/", "/scheduled"])
def test_an_http_caller_cannot_pose_as_a_scheduler(loop, path):
    headers = {"x-cloudscheduler": "true", "x-cloudscheduler-jobname": "learn"}
    event = lambda_event("POST", path, {"source": "aws.scheduler"}, headers=headers)

    assert on_lambda(learn, loop)(event, CONTEXT)["statusCode"] == 401
    assert loop.store.recent_runs() == []


def test_a_scheduled_event_for_a_function_with_no_schedule_fails_loudly(loop):
    with pytest.raises(ConfigurationError, match="select has no scheduled work"):
        on_lambda(select, loop)({}, CONTEXT)


def test_a_function_with_no_store_says_what_to_set(environment):
    environment()

    reply = entry_points(select.function).lambda_handler(lambda_event("POST", "/"), CONTEXT)

    assert reply["statusCode"] == 500
    assert "DATABASE_URL" in json.loads(reply["body"])["error"]["message"]


def test_googles_framework_serves_requests_and_cloud_scheduler(tmp_path, environment, monkeypatch):
    environment()
    monkeypatch.setattr(sys, "path", [*sys.path])  # The framework adds the source's folder.
    (tmp_path / "semantic-loop.toml").write_text('store = "memory"')
    (tmp_path / "main.py").write_text(GOOGLE_MAIN)
    client = TestClient(create_asgi_app("cloud_function", str(tmp_path / "main.py")))
    scheduler = {"x-api-key": scheduler_key(ADMIN), "content-type": "application/octet-stream"}

    asked = client.post("/", json={"seconds": 30}, headers={"x-api-key": ADMIN})
    scheduled = client.post("/scheduled", headers=scheduler)

    assert asked.json()["status"] == scheduled.json()["status"] == "done"
    assert client.post("/scheduled").status_code == 401
