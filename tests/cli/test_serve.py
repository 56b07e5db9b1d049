import json
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx

from semantic_loop import UnavailableError, create_loop
from semantic_loop_cli.local_server import keep_schedules
from semantic_loop_functions.runtime import Function, Schedule
from tests.support.cli import run_cli


@contextmanager
def server():
    """A client of `semantic-loop serve` in a process of its own, which is then ended."""
    command = [sys.executable, "-m", "semantic_loop_cli", "serve", "--port", "0", "--json"]
    with (
        Path("server.log").open("w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            started = json.loads(process.stdout.readline())
            headers = {"x-api-key": Path(started["keyFile"]).read_text().strip()}
            with httpx.Client(base_url=started["url"], headers=headers, trust_env=False) as client:
                yield client
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0, Path("server.log").read_text()


def test_with_nothing_set_up_it_serves_shares_and_keeps_a_local_database(monkeypatch):
    with server() as first, create_loop(store="local") as loop:
        first.post("/seed", json=[{"id": "a", "content": "Hello"}]).raise_for_status()
        assert first.post("/select", headers={"x-api-key": "wrong"}).status_code == 401
        for count in range(1, 21):  # A pick made in one process is at once known to another.
            pick_id = first.post("/select").json()["pickId"]
            assert loop.ingest(None, "web", pick_id=pick_id).aggregate.attempts == count
    assert run_cli("stop", "--json").json == {"stopped": True}
    assert run_cli("stop", "--json").json == {"stopped": False}

    with server() as second:
        assert second.post("/select").json()["content"] == "Hello"

    assert first.headers["x-api-key"] == second.headers["x-api-key"]
    assert Path("home/api-key").stat().st_mode & 0o777 == 0o600

    # `migrate` and `stop` go to the home that a definition names.
    monkeypatch.setenv("SEMANTIC_LOOP_HOME", "elsewhere")
    Path("semantic-loop.toml").write_text('store = { provider = "local", home = "home" }')
    assert run_cli("migrate").code == 0
    assert run_cli("stop", "--json").json == {"stopped": True}
    assert not Path("elsewhere").exists()


def test_it_does_not_start_on_a_database_with_no_schema(blank_database_url, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", blank_database_url)

    finished = run_cli("serve", "--port", "0")

    assert (finished.code, finished.out) == (3, "")
    assert "semantic-loop migrate" in finished.err


def test_a_port_that_is_taken_is_named():
    Path("semantic-loop.toml").write_text('store = "memory"')
    with socket.create_server(("127.0.0.1", 0)) as taken:
        finished = run_cli("serve", "--port", taken.getsockname()[1])

    assert finished.code == 3
    assert "--port" in finished.err


def test_a_scheduled_run_that_fails_does_not_stop_the_others():
    loop, stop = create_loop(store="memory"), threading.Event()

    def fail(loop, seconds):
        raise UnavailableError("down")

    def learn(loop, seconds):
        stop.set()
        return loop.learn(seconds=seconds)

    functions = [
        Function(name=run.__name__, schedule=Schedule(every_minutes=15, run=run))
        for run in (fail, learn)
    ]
    keep_schedules(functions, loop, stop, first_run_seconds=0)

    assert [run.status for run in loop.store.recent_runs() if run.job == "learn"] == ["done"]
