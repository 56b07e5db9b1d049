"""A function loads only what it uses, and validates a request once."""

import json
import os
import re
import subprocess
import sys

from semantic_loop import create_loop
from semantic_loop.models import fields
from semantic_loop_functions import ingest, select
from tests.support.functions import KEYS, lambda_event, serve

ONE_REQUEST = """
import json, sys
from semantic_loop_functions import ingest
on_import = [*sys.modules]
reply = ingest.lambda_handler(json.loads(sys.argv[1]), None)
print(json.dumps([reply["statusCode"], on_import, [*sys.modules]]))
"""
A_FEATURES_CODE = re.compile(
    r"semantic_loop\.(routing|signals|breeding|imports|platforms|reports|llm)\.(?!context$)"
)


def test_ingest_loads_no_feature_on_import_and_no_numpy_or_embedder_at_all(database_url, tmp_path):
    with create_loop(store=database_url) as loop:
        loop.seed([{"id": "a", "content": "hook"}])
    (tmp_path / "semantic-loop.toml").write_text('embedding = "openai"')
    event = lambda_event("POST", "/", {"itemId": "a", "platform": "x", "metrics": {"views": 9}})

    printed = subprocess.check_output(
        [sys.executable, "-c", ONE_REQUEST, json.dumps(event)],
        env=os.environ | KEYS | {"DATABASE_URL": database_url},
    )

    status, on_import, in_the_end = json.loads(printed.splitlines()[-1])
    assert status == 200
    assert [*filter(A_FEATURES_CODE.match, on_import)] == []
    assert "psycopg" not in on_import
    unneeded = {"httpx", "numpy", "onnxruntime", "rich", "semantic_loop_functions.select"}
    assert not unneeded & set(in_the_end)
    assert [name for name in in_the_end if A_FEATURES_CODE.match(name) and ".models" in name] == []


def test_a_request_is_validated_once(monkeypatch):
    checked = []

    class Spy:
        search = checked.append

    loop = create_loop()
    loop.seed([{"id": "a", "content": "hook"}])
    client = serve(loop, select.function, ingest.function)
    monkeypatch.setattr(fields, "_UNSTORABLE", Spy)

    client.post("/select", json={"subject": "reader"}).raise_for_status()
    client.post("/ingest", json={"itemId": "a", "platform": "web"}).raise_for_status()

    assert (checked.count("reader"), checked.count("web")) == (1, 1)
