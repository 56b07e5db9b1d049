from semantic_loop import create_loop
from semantic_loop_functions import route, select
from tests.support.functions import CLIENT, serve
from tests.support.routes import ROUTES


def test_routes_are_defined_used_and_reviewed_over_http():
    loop = create_loop(store="memory")
    loop.seed([{"content": "Be kind", "tribe": "accounts"}])
    admin = serve(loop, route.function)
    client = serve(loop, route.function, select.function, key=CLIENT)

    defined = admin.post("/route/define", json={"routes": ROUTES, "outOfScope": ["hello"]}).json()
    assert admin.get("/route/list").json() == defined

    decision = client.post("/route", json={"message": "charged twice", "subject": "ada"}).json()
    assert (decision["verdict"], decision["ranked"][0]["id"]) == ("move", "billing")
    pick = client.post("/select", json={"query": "jazz", "route": True, "subject": "ada"}).json()
    assert (pick["tribe"], pick["routing"]["verdict"]) == ("accounts", "unmatched")

    assert admin.get("/route/audit").json()["examples"] == 9
    assert [gap["label"] for gap in admin.get("/route/gaps").json()["gaps"]] == ["jazz"]


def test_null_leaves_an_optional_field_out():
    admin = serve(create_loop(store="memory"), route.function)
    routes = [{"id": "billing", "keywords": ["refund"], "examples": None}]

    admin.post("/route/define", json={"routes": routes, "replaceAll": None})
    reply = admin.post("/route", json={"message": "refund", "hidden": None, "recentTurns": None})

    assert reply.json()["chosen"] == "billing"


def test_no_route_a_misspelt_tribe_and_a_wrong_path_differ_in_their_reason():
    loop = create_loop(store="memory")
    loop.define_routes(ROUTES)
    client = serve(loop, select.function, key=CLIENT)
    replies = [
        client.post("/select", json={"query": "quantum jazz", "route": True}),
        client.post("/select", json={"tribe": "shiping"}),
        client.post("/selekt", json={}),
    ]
    errors = [reply.json()["error"] for reply in replies]
    assert {(r.status_code, e["code"]) for r, e in zip(replies, errors, strict=True)} == {
        (404, "not_found")
    }
    assert [error["reason"] for error in errors] == ["no_route", "empty_pool", "unknown_path"]


def test_the_router_is_taught_over_http_and_only_with_the_admin_key():
    loop = create_loop(store="memory")
    loop.define_routes(ROUTES)
    loop.seed([{"content": "Be kind", "tribe": name} for name in ("accounts", "shipping")])
    admin, client = (
        serve(loop, route.function),
        serve(loop, route.function, select.function, key=CLIENT),
    )
    asked = {
        "query": "where is my money",
        "route": True,
        "hidden": ["login"],
        "current": "shipping",
    }
    pick = client.post("/select", json=asked | {"recentTurns": [], "subject": "ada"}).json()
    correction = {"message": asked["query"], "route": "billing", "pickId": pick["pickId"]}

    for path in ("correct", "fill", "forget"):
        assert client.post(f"/route/{path}", json=correction).status_code == 403
    assert client.get("/route/corrections").status_code == 403
    assert admin.post("/route/correct", json=correction).json()["voided"]
    assert client.post("/select", json=asked).json()["tribe"] == "accounts"

    client.post("/route", json={"message": "quantum jazz"})
    [gap] = admin.get("/route/gaps").json()["gaps"]
    admin.post("/route/fill", json={"gapId": gap["id"], "route": {"id": "music"}})
    assert admin.post("/route/forget", json={"subject": "ada"}).json() == {"forgotten": 1}
    [kept] = admin.get("/route/corrections").json()["corrections"]
    assert (kept["message"], kept["route"]) == ("quantum jazz", "music")
