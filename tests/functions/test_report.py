"""Who may read the report, and in what form."""

import time

import pytest
from starlette.testclient import TestClient

from semantic_loop.errors import UnavailableError
from semantic_loop_functions import report, seed
from semantic_loop_functions.console import sessions
from semantic_loop_functions.runtime import entry_points
from tests.support.functions import ADMIN, CLIENT, host_of, lambda_event, serve
from tests.support.reports import campaign

JSON = {"accept": "application/json"}
SECRET = "A strong hook"


@pytest.fixture(scope="module")
def loop():
    return campaign(days=2)[0]


def visitor(loop, *others, origin="https://loop.example", **settings):
    client = serve(loop, report.function, *others, key=None, settings=settings)
    client.base_url = origin
    return client


def test_it_is_a_page_unless_json_is_asked_for(loop):
    client = serve(loop, report.function)

    page = client.get("/report")

    assert page.headers["content-type"] == "text/html; charset=utf-8"
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert client.get("/report", headers=JSON).json() == loop.overview().to_json()
    assert client.get("/report?format=json&tribe=others&kind=").json()["items"] == []


def test_one_pick_can_be_asked_about(loop):
    client, pick = serve(loop, report.function), loop.overview().picks[0]

    assert client.get("/report", params={"pick": pick.id}, headers=JSON).json() == pick.to_json()
    assert pick.reason in client.get("/report", params={"pick": pick.id}).text


@pytest.mark.parametrize(
    ("query", "status", "named"),
    [
        ("pick=gone", 404, "pick_id"),
        ("days=0", 422, "days"),
        ("tribe=%00", 422, "NUL"),
    ],
)
def test_a_bad_query_is_explained_in_either_form(loop, query, status, named):
    for accept in ("text/html", "application/json"):
        response = serve(loop, report.function).get(f"/report?{query}", headers={"accept": accept})

        assert (response.status_code, named in response.text) == (status, True)
        assert response.headers["content-type"].startswith(accept)


def test_the_page_ignores_names_that_it_does_not_know_and_the_json_does_not(loop):
    client = serve(loop, report.function)

    assert SECRET in client.get("/report?utm_source=x&fbclid=1").text
    assert "did you mean tribe" in client.get("/report?tribes=x", headers=JSON).text


def test_the_servers_own_address_leads_to_the_report(loop):
    assert SECRET in serve(loop, report.function, seed.function).get("/").text


@pytest.mark.parametrize("path", ["/", "/report?page=items"])
def test_a_browser_is_told_in_a_page_that_the_database_is_down(loop, monkeypatch, path):
    def fail(*arguments, **options):
        raise UnavailableError("the database cannot be reached")

    for name in ("read_activity", "pool_sizes"):
        monkeypatch.setattr(loop.store, name, fail)
    client = serve(loop, report.function)

    page = client.get(path, headers={"accept": "text/html"})

    assert page.status_code == 503
    assert "<h1>The loop cannot be reached just now" in page.text
    assert client.get("/report", headers=JSON).json()["error"]["code"] == "unavailable"


@pytest.mark.parametrize("key", ["", "wrong", CLIENT])
def test_only_the_admin_key_opens_it(loop, key):
    client = visitor(loop)

    for response in (
        client.get("/report", headers={"x-api-key": key}),
        client.get("/report", headers={"x-api-key": key} | JSON),
        client.post("/report", data={"key": key}),
    ):
        assert response.status_code in (401, 403)
        assert SECRET not in response.text
    assert not client.cookies


def test_a_key_in_the_address_opens_nothing_and_is_not_passed_on(loop):
    response = visitor(loop).get("/report", params={"key": ADMIN, "tribe": "founders"})

    assert response.status_code == 401
    assert 'action="?tribe=founders"' in response.text
    assert ADMIN not in response.text


@pytest.mark.parametrize("path", ["/", "/report", "/report/"])
def test_signing_in_leads_back_to_the_same_address_and_lasts_until_signing_out(loop, path):
    client = visitor(loop)

    page = client.post(f"{path}?tribe=founders", data={"key": f"{ADMIN}\n"})

    assert page.url == f"https://loop.example{path}?tribe=founders"
    assert SECRET in page.text
    assert client.post(path, data={"sign_out": "1"}).status_code == 401
    assert client.get(path).status_code == 401


@pytest.mark.parametrize(
    ("origin", "secure"), [("https://loop.example", True), ("http://127.0.0.1:8787", False)]
)
def test_the_cookie_is_not_the_key_and_opens_only_the_report(loop, origin, secure):
    client = visitor(loop, seed.function, origin=origin)

    cookie = client.post("/report", data={"key": ADMIN}).history[0].headers["set-cookie"]

    assert ADMIN not in cookie
    assert "HttpOnly" in cookie
    assert ("Secure" in cookie) == secure
    assert client.get("/report").status_code == 200
    assert client.get("/seed/variants").status_code == 401


def test_an_expired_altered_or_outdated_cookie_is_refused(loop):
    now = time.time()
    expired = sessions.issue(ADMIN, now - sessions.LIFETIME_SECONDS - 1)

    def status(cookie):
        header = f"{sessions.COOKIE}={cookie}".encode()
        return visitor(loop).get("/report", headers={"cookie": header}).status_code

    assert status(sessions.issue(ADMIN, now)) == 200
    for cookie in (expired, f"9{expired}", sessions.issue("the old key", now), ADMIN, ".", "é.é"):
        assert status(cookie) == 401


def test_with_no_admin_key_set_it_is_closed(loop):
    client = visitor(loop, SEMANTIC_LOOP_API_KEY="")
    client.cookies[sessions.COOKIE] = sessions.issue("", time.time())

    assert client.get("/report").status_code == 500
    assert client.post("/report", data={"key": ""}).status_code == 500


def test_a_browser_signs_in_through_a_function_url(loop):
    handler = entry_points(report.function, host_of(loop)).lambda_handler
    form = lambda_event("POST", "/", f"key={ADMIN}".encode(), headers={}, base64=True)

    (cookie,) = handler(form, None)["cookies"]
    visit = lambda_event("GET", "/", b"", headers={}) | {"cookies": [cookie.partition(";")[0]]}

    assert SECRET in handler(visit, None)["body"]


def test_signing_in_works_where_the_host_strips_the_functions_name(loop):
    app = entry_points(report.function, host_of(loop)).app

    async def front_end(scope, receive, send):
        assert scope["path"] == "/report"
        await app(scope | {"path": "/"}, receive, send)

    client = TestClient(front_end, "https://region-project.example")

    assert SECRET in client.post("/report", data={"key": ADMIN}).text


def test_the_history_comes_in_pages(loop):
    client = serve(loop, report.function)

    first = client.get("/report/history?limit=7").json()
    second = client.get("/report/history", params={"limit": 5, "after": first["next"]}).json()

    rows = first["rows"] + second["rows"]
    assert [row["pick_id"] for row in rows] == [row["pick_id"] for row in loop.history()]
    assert second["next"] is None
    assert "after" in client.get("/report/history?after=nonsense").json()["error"]["message"]


def test_a_named_policy_is_evaluated(loop):
    client = serve(loop, report.function)

    assert client.get("/report/evaluate?policy=weak").json() == loop.evaluate("weak").to_json()
    assert client.get("/report/evaluate?policy=gone").status_code == 404
