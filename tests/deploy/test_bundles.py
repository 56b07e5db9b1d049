"""Real bundles, each run alone against the real database through the `supabase` client."""

import json
import os
import platform
import re
import shutil
import sys
import zlib
from contextlib import chdir
from importlib.metadata import version
from importlib.util import cache_from_source
from pathlib import Path
from unittest import mock
from zipfile import ZipFile

import pytest

from semantic_loop import create_loop
from semantic_loop.errors import ConfigurationError, ValidationError
from semantic_loop.llm.model_files import MULTILINGUAL, ONNX, ModelName, find_model
from semantic_loop_cli.deploy import packages
from semantic_loop_cli.deploy.bundles import _check_size, _model
from semantic_loop_cli.deploy.targets import Target
from semantic_loop_functions import select
from semantic_loop_functions.runtime.declaration import discover
from semantic_loop_functions.runtime.keys import scheduler_key
from tests.deploy.hosts import (
    TaskFolder,
    clean_python,
    function_url,
    on_google,
    on_lambda,
    parameter_store,
)
from tests.support import functions
from tests.support.cli import run_cli
from tests.support.functions import ADMIN, lambda_event
from tests.support.loopback import serve
from tests.support.websites import SITE, add_key

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bundles hold Linux binaries")
FUNCTIONS = {function.name: function for function in discover()}
# Both clouds run the same code, and these four meet all that differs between their runtimes.
ON_GOOGLE = ("ingest", "learn", "report", "select")

# A request that needs more than a health check does, and a text from the right answer.
REQUESTS = {
    "seed": ({"items": [{"content": "A new hook", "tribe": "founders"}]}, "A new hook"),
    "select": ({"query": "growth", "tribe": "founders"}, "Growth is a habit"),
    "ingest": ({"itemId": "habit", "platform": "x", "metrics": {"views": 9}}, '"attempts":1'),
}


def build(cloud, out, *options):
    with mock.patch.dict(os.environ, SEMANTIC_LOOP_API_KEY=ADMIN):
        done = run_cli("deploy", cloud, "--build-only", "--out", out, "--json", *options)
    assert done.json["bundles"]


def contents(folder):
    """But for `main.py`'s bytecode, which a run leaves."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {f.relative_to(folder): f.read_bytes() for f in files if not f.match("main.*.pyc")}


@pytest.fixture(scope="module")
def zips(tmp_path_factory):
    out, project = tmp_path_factory.mktemp("zips"), tmp_path_factory.mktemp("project")
    (project / "semantic-loop.toml").write_text('telemetry = "otel"')
    arm = ["--arm"] if platform.machine() == "aarch64" else []
    with chdir(project), mock.patch.object(zlib, "Z_DEFAULT_COMPRESSION", zlib.Z_BEST_SPEED):
        build("aws", out, *arm)
    yield out
    shutil.rmtree(out)


@pytest.fixture(scope="module")
def task_folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("task")
    yield TaskFolder(path)
    shutil.rmtree(path)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    out = tmp_path_factory.mktemp("folders")
    build("gcp", out, "--only", *ON_GOOGLE)
    return out


@pytest.fixture(scope="module")
def lambda_python(tmp_path_factory):
    return clean_python(tmp_path_factory.mktemp("lambda"), "awslambdaric")


@pytest.fixture(scope="module")
def google_python(tmp_path_factory, folders):
    assert len({file.read_text() for file in folders.glob("*/requirements.txt")}) == 1
    pinned = folders / "select" / "requirements.txt"
    return clean_python(tmp_path_factory.mktemp("google"), f"--requirements={pinned}")


@pytest.fixture
def _no_bytecode(monkeypatch):
    monkeypatch.setattr(packages, "compile_bytecode", lambda folder, python: None)


@pytest.fixture
def secrets(supabase_api, database_url):
    """Those of a project with one item."""
    loop = create_loop(store=database_url)
    loop.seed([{"id": "habit", "content": "Growth is a habit", "tribe": "founders"}])
    loop.store.close()
    return {"SUPABASE_SECRET_KEY": supabase_api.secret_key, "SEMANTIC_LOOP_API_KEY": ADMIN}


@pytest.fixture
def visit(secrets, database_url):
    """Checks what a browser asks of a function, if anything, through a client of its address."""
    with create_loop(store=database_url) as loop:
        key = add_key(loop, "publishable", tribes=["founders"], origins=[SITE])
        local = functions.serve(loop, select.function, key=None)
        shares = f"/select/shares?tribe=founders&key={key}"
        token = local.get(shares).json()["splits"]["founders"]["shares"][0]["token"]

    def from_a_page(client, method, address, **body):
        asking = {"origin": SITE, "access-control-request-method": method}
        preflight = client.options(address, headers=asking)
        reply = client.request(method, address, headers={"origin": SITE}, **body)
        assert (preflight.status_code, reply.status_code) == (204, 200), reply.text
        assert preflight.headers["access-control-allow-methods"] == method
        for each in (preflight, reply):
            assert each.headers["access-control-allow-origin"] == SITE
        return reply

    def check(name, client):
        if name == "select":
            script = client.get("/select/script.js")
            assert script.headers["content-type"].startswith("text/javascript")
            assert "sendBeacon" in script.text
            assert "Growth is a habit" in from_a_page(client, "GET", shares).text
        if name == "ingest":
            beacon = json.dumps({"visitor": "v", "events": [{"token": token, "type": "view"}]})
            reply = from_a_page(client, "POST", f"/ingest/events?key={key}", content=beacon)
            assert reply.json()["accepted"] == 1
        if name == "report":
            assert "Growth is a habit" not in client.get("/report?tribe=founders").text
            assert client.post("/report", data={"key": ADMIN}).status_code == 303
            assert "Growth is a habit" in client.get("/report?tribe=founders").text

    return check


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_a_zip_answers_http_and_its_schedule_under_lambdas_runtime(
    function, zips, lambda_python, secrets, supabase_api, task_folder, visit
):
    task = task_folder.unpack(zips / f"{function.name}.zip")
    exports = []

    with (
        serve(lambda request: exports.append(request) or b"") as collector,
        parameter_store(secrets | {"OTEL_EXPORTER_OTLP_ENDPOINT": collector}) as variables,
        on_lambda(lambda_python, task, variables | {"SUPABASE_URL": supabase_api.url}) as invoke,
    ):
        health = invoke(lambda_event("GET", f"/{function.name}/health"))
        assert json.loads(health["body"])["function"] == function.name
        if function.schedule:
            assert invoke({})["status"] == "done"
        if function.name in REQUESTS:
            body, expected = REQUESTS[function.name]
            assert expected in invoke(lambda_event("POST", "/", body))["body"]
            export = exports[-1]  # Before the answer, since Lambda then freezes the function.
            assert export.path == "/v1/traces"
            assert f"semantic_loop.{function.name}".encode() in export.body
        visit(function.name, function_url(invoke))
        assert invoke(lambda_event("GET", "/health", headers={}))["statusCode"] == 401


@pytest.mark.parametrize("function", [FUNCTIONS[name] for name in ON_GOOGLE], ids=ON_GOOGLE)
def test_a_folder_answers_http_and_its_schedule_under_the_functions_framework(
    function, folders, google_python, secrets, supabase_api, visit, capfd
):
    variables = {"SUPABASE_URL": supabase_api.url, "SEMANTIC_LOOP_SECRETS": json.dumps(secrets)}
    variables["LOG_EXECUTION_ID"] = "true"  # Google sets it.
    admin = {"x-api-key": ADMIN}

    with on_google(google_python, folders / function.name, variables) as client:
        health = client.get(f"/{function.name}/health", headers=admin)
        assert health.json()["function"] == function.name
        if function.schedule:
            tick = {"x-api-key": scheduler_key(ADMIN), "content-type": "application/octet-stream"}
            assert client.post("/scheduled", headers=tick).json()["status"] == "done"
        if function.name in REQUESTS:
            body, expected = REQUESTS[function.name]
            assert expected in client.post("/", json=body, headers=admin).text
        assert client.get("/health").status_code == 401
        visit(function.name, client)
    assert '"message": "request"' in capfd.readouterr().err


def test_each_function_leaves_one_entry_named_for_it(zips, folders):
    assert {path.name for path in zips.iterdir()} == {f"{name}.zip" for name in FUNCTIONS}
    assert {path.name for path in folders.iterdir()} == set(ON_GOOGLE)


def test_a_zip_is_pinned_and_compiled_and_says_nothing_of_this_machine(zips):
    with ZipFile(zips / "select.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}

    assert f"supabase=={version('supabase')}" in files["requirements.txt"].decode()
    uncompiled = [
        name for name in files if name[-3:] == ".py" and cache_from_source(name) not in files
    ]
    assert uncompiled == ["main.py"]
    assert [name for name in files if re.match(r"semantic_loop_functions/.*\bingest\.", name)] == []
    for private in (ADMIN, str(zips.parent), sys.prefix, str(Path(__file__).parents[2])):
        assert [name for name, content in files.items() if private.encode() in content] == []


def test_building_again_gives_the_same_bundle(folders):
    build("gcp", "again", "--only", "select")

    assert contents(Path("again/select")) == contents(folders / "select")


@pytest.mark.usefixtures("_no_bytecode")
def test_a_new_definition_replaces_a_build_and_its_model_goes_only_where_it_embeds(folders):
    shutil.copytree(folders / "select", "out/select")
    Path("minilm/onnx").mkdir(parents=True)
    for name in ("tokenizer.json", "onnx/model_quantized.onnx", ".env"):
        Path("minilm", name).touch()
    Path("semantic-loop.toml").write_text('embedding = { provider = "local", path = "minilm" }')

    build("gcp", "out", "--only", "select", "ingest")

    assert json.loads(Path("out/select/semantic-loop.json").read_text())["embedding"] == "local"
    assert {file.name for file in contents(Path("out/select/model"))} == {
        "tokenizer.json",
        "model_quantized.onnx",
    }
    assert "onnxruntime==" in Path("out/select/requirements.txt").read_text()
    assert "huggingface-hub==" in Path("out/select/requirements.txt").read_text()  # pip wants it.
    assert not Path("out/ingest/model").exists()
    assert "onnxruntime" not in Path("out/ingest/requirements.txt").read_text()


@pytest.mark.usefixtures("_no_bytecode")
def test_a_bundle_names_the_model_that_the_shorthand_meant_and_holds_no_other():
    place = MULTILINGUAL.within("models")
    (place / "onnx").mkdir(parents=True)
    for path in (place / "tokenizer.json", place / ONNX, Path("models/tokenizer.json")):
        path.touch()
    Path("semantic-loop.toml").write_text(
        'embedding = { provider = "multilingual", path = "models" }'
    )

    build("gcp", "out", "--only", "select")

    deployed = json.loads(Path("out/select/semantic-loop.json").read_text())["embedding"]
    assert deployed == {"provider": "local", "model": MULTILINGUAL.repository}
    found = find_model(ModelName.parse(deployed["model"]), "out/select/model")
    assert len(contents(Path("out/select/model"))) == len(found) == 2


def test_a_model_folder_named_in_dotenv_is_refused_if_it_lacks_the_model():
    Path("minilm").mkdir()
    Path("minilm/tokenizer.json").touch()
    Path(".env").write_text("SEMANTIC_LOOP_MODEL_DIR=minilm")

    with pytest.raises(ConfigurationError, match=r"minilm/onnx/model_quantized\.onnx is missing"):
        find_model(*_model({"embedding": "local"}))


def test_a_zip_that_lambda_would_refuse_is_refused_when_it_is_built():
    with ZipFile("select.zip", "w") as archive:
        archive.writestr("model/model.onnx", "")
        archive.getinfo("model/model.onnx").file_size = 251 * 2**20

    with pytest.raises(ConfigurationError, match=r"select\.zip unpacks to 251 MB"):
        _check_size(Path("select.zip"))


def test_the_local_embedder_gets_a_lambda_runtime_that_can_load_it():
    local = {"embedding": "local"}

    assert Target(cloud="aws").platform(local).glibc == "2.34"
    with pytest.raises(ValidationError, match=r"one of 3\.12, 3\.13"):
        Target(cloud="aws", python="3.11").platform(local)
