import pytest

from semantic_loop import create_loop
from semantic_loop_functions import ingest, learn, seed, select
from semantic_loop_functions.runtime.declaration import discover
from semantic_loop_functions.runtime.keys import scheduler_key
from semantic_loop_functions.runtime.standard_endpoints import all_endpoints
from tests.support.functions import ADMIN, CLIENT, serve

GUARDED = [
    (endpoint.method, f"/{function.name}{endpoint.path}")
    for function in discover()
    for endpoint in all_endpoints(function)
    if endpoint.access != "open"
]


@pytest.fixture
def loop():
    loop = create_loop(store="memory")
    loop.seed([{"id": "a", "content": "Hello"}])
    return loop


def statuses(client):
    with client:  # One event loop for all of the requests.
        return {path: client.request(method, path).status_code for method, path in GUARDED}


def admitted(client):
    return {path for path, status in statuses(client).items() if status != 403}


@pytest.mark.parametrize("key", [None, "wrong", ADMIN[:-1], ADMIN + "x"])
def test_every_guarded_endpoint_refuses_a_missing_or_wrong_key(loop, key):
    assert set(statuses(serve(loop, *discover(), key=key)).values()) == {401}


def test_the_client_key_can_only_select_route_and_report(loop):
    assert admitted(serve(loop, *discover(), key=CLIENT)) == {
        "/select",
        "/select/split",
        "/select/split/full",
        "/select/shares",
        "/ingest/events",
        "/select/full",
        "/route",
        "/ingest",
        "/ingest/full",
        "/ingest/link",
        "/signal",
        "/signal/briefing",
    }


def test_the_schedulers_key_can_only_start_scheduled_runs(loop):
    scheduled = {f"/{function.name}/scheduled" for function in discover() if function.schedule}

    assert admitted(serve(loop, *discover(), key=scheduler_key(ADMIN))) == scheduled
    assert "/learn/scheduled" in scheduled


@pytest.mark.parametrize(
    "headers",
    [
        {"authorization": f"Bearer {ADMIN}"},
        {"authorization": f"bearer  {ADMIN}"},
        {"x-api-key": ADMIN},
        {"x-api-key": ADMIN, "authorization": "Bearer a-proxy's-own-token"},
    ],
)
def test_the_key_is_taken_from_either_header(loop, headers):
    assert serve(loop, select.function, key=None).post("/select", headers=headers).is_success


def test_a_key_that_is_not_ascii_is_merely_wrong(loop):
    client = serve(loop, select.function, key=None)

    response = client.post("/select", headers={"x-api-key": "clé".encode()})

    assert response.status_code == 401
    assert response.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize("unset", ["", "  "])
@pytest.mark.parametrize("key", [None, CLIENT, scheduler_key("")])
def test_with_no_admin_key_set_everything_is_closed(loop, unset, key):
    client = serve(loop, *discover(), settings={"SEMANTIC_LOOP_API_KEY": unset}, key=key)

    assert set(statuses(client).values()) == {500}
    assert "SEMANTIC_LOOP_API_KEY" in client.post("/select").json()["error"]["message"]


def test_an_empty_client_key_admits_nobody(loop):
    client = serve(loop, select.function, settings={"SEMANTIC_LOOP_CLIENT_KEY": ""}, key=None)

    assert client.post("/select", headers={"x-api-key": ""}).status_code == 401


def test_a_function_is_given_only_the_secrets_that_it_uses():
    assert "OPENAI_API_KEY" in select.function.all_secrets
    assert "OPENAI_API_KEY" not in ingest.function.all_secrets
    assert "SEMANTIC_LOOP_CLIENT_KEY" in ingest.function.all_secrets
    assert "SEMANTIC_LOOP_CLIENT_KEY" not in seed.function.all_secrets + learn.function.all_secrets
