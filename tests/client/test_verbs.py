"""`loop.aio` and the clients have the loop's verbs, and these fit the functions' routes."""

import inspect
import subprocess
import sys
from pathlib import Path
from typing import get_type_hints

import pytest

from semantic_loop import AsyncClient, AsyncLoop, Client, SemanticLoop
from semantic_loop.aio.rows import Rows
from semantic_loop.client.exchanges import Route
from semantic_loop.client.routes import ROUTES
from semantic_loop_functions.runtime.declaration import discover
from tests.support.functions import ADMIN

NOT_VERBS = {"aio", "close", "config", "embedder", "engine", "store"}
LOCAL_ONLY = {"handshake", "import_posts", "rebuild", "receive", "reembed"}
USE_BOTH = """
import asyncio, sys
from semantic_loop import AsyncClient, Client
client = Client(*sys.argv[1:])
client.ingest(None, "x", pick_id=client.select().id)
client.signal([{"type": "success", "evidence": "Done"}])
asyncio.run(AsyncClient(*sys.argv[1:]).overview())
print(*sys.modules)
"""


def verbs(owner):
    return {name for name in vars(owner) if not name.startswith("_")} - NOT_VERBS


def test_each_verb_is_awaitable_and_has_a_route_unless_the_docs_say_why_not():
    page = (Path(__file__).parents[2] / "docs" / "clients.md").read_text(encoding="utf-8")

    assert verbs(AsyncLoop) == verbs(SemanticLoop)
    assert verbs(Client) == verbs(AsyncClient) == set(ROUTES) == verbs(SemanticLoop) - LOCAL_ONLY
    assert [name for name in LOCAL_ONLY if f"`{name}`" not in page] == []


@pytest.mark.parametrize("owner", [AsyncLoop, Client, AsyncClient])
def test_each_verb_looks_like_the_loops_own(owner):
    for name in verbs(owner):
        method, own = getattr(owner, name), getattr(SemanticLoop, name)
        expected, gives_rows = inspect.signature(own), name == "history" and owner is not Client
        if gives_rows:
            expected = expected.replace(return_annotation=Rows)

        assert (method.__name__, method.__doc__) == (name, own.__doc__)
        assert inspect.signature(method) == expected
        assert inspect.iscoroutinefunction(method) == (owner is not Client and not gives_rows)


def test_wrong_arguments_are_a_type_error_that_names_the_verb(service, client):
    with pytest.raises(TypeError, match=r"ingest\(\) missing .* 'platform'"):
        client.ingest("a")
    with pytest.raises(TypeError, match=r"report\(\) got an unexpected keyword argument 'trib'"):
        client.report(trib="t")
    assert service.requests == []


@pytest.mark.parametrize("name", [name for name, plan in ROUTES.items() if type(plan) is Route])
def test_a_route_takes_its_verbs_arguments_and_gives_its_result(name):
    route, hints = ROUTES[name], get_type_hints(getattr(SemanticLoop, name))
    served = {(e.method, f"/{f.name}{e.path}"): e for f in discover() for e in f.endpoints}
    endpoint, returns = served[route.method, route.path], hints.pop("return")

    assert {route.rename.get(each, each) for each in hints} <= {*endpoint.takes[0].model_fields}
    if route.result:
        fields = {field.alias: field for field in endpoint.returns[0].model_fields.values()}
        assert fields[route.result].annotation == returns
    else:
        assert returns in (*endpoint.returns, type(None))


def test_a_client_loads_neither_numpy_nor_a_database_client(service):
    loaded = subprocess.check_output(
        [sys.executable, "-c", USE_BOTH, service.url, ADMIN], text=True
    )

    assert "httpx" in loaded.split()
    assert {"numpy", "supabase", "psycopg", "starlette"}.isdisjoint(loaded.split())
