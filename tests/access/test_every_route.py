"""Every route, by a key for one tribe. The other's words never show."""

from contextlib import closing

import pytest

from semantic_loop import create_loop
from semantic_loop.stores.postgres import PostgresStore
from semantic_loop_functions.runtime.declaration import discover
from semantic_loop_functions.runtime.standard_endpoints import all_endpoints
from tests.support.chat import ScriptedChat
from tests.support.clock import Clock
from tests.support.functions import ADMIN, serve
from tests.support.websites import add_key

ROLES = ("admin", "editor", "viewer", "client", "publishable")
ENDPOINTS = {
    f"{endpoint.method} /{function.name}{endpoint.path}": endpoint
    for function in discover()
    for endpoint in all_endpoints(function)
}
MARK = "zebra"


class Louder:
    def breed(self, context):
        return [{"content": f"{context.item.content}, said louder"}]


def use(loop, clock, tribe, word):
    """Every feature, with `word` in all that is the tribe's own. Returns the ids that it made."""
    texts = [f"{word} {n} is {'big?' if n % 2 else 'small.'}" for n in range(30)]
    loop.seed(
        {"id": f"{tribe}{n}", "content": text, "tribe": tribe, "metadata": {word: n % 2 == 1}}
        for n, text in enumerate(texts)
    )
    loop.ingest_many(
        {
            "id": f"{tribe}-read{n}",
            "item_id": f"{tribe}{n}",
            "platform": "x",
            "post_id": f"{tribe}{n}",
        }
        | {
            "metrics": {"views": 5000, "likes": 900 if n == 1 else 50 + 100 * (n % 2)},
            "payload": {"by": word},
        }
        for n in range(30)
    )
    route = {"id": word, "description": f"All about {word}", "keywords": [word], "tribe": tribe}
    loop.define_routes([route])
    loop.teach([f"Say {word} first"], tribe=tribe)
    loop.route(f"{word[::-1]} unmatched {word[:-1]}", hidden=[word])
    pick = loop.select(word, route=True, subject=f"{tribe}-reader", context={word: 1})
    loop.signal([{"type": "correction", "evidence": f"No, {word}"}], pick_id=pick.id)
    clock.advance(minutes=1)
    return {"pick": pick.id, "variant": next((v.id for v in loop.variants(tribe=tribe)), "none")}


def attempts(tribe, pick, variant):
    """For each route, requests that reach for the tribe: by name, by id, and by naming nothing."""
    item, named = f"{tribe}1", [{"tribe": tribe}, {}]
    outcomes = [
        {"platform": "x", "metrics": {"views": 1}} | each
        for each in (
            {"itemId": item},
            {"pickId": pick},
            {"postId": item},
            {"id": f"{tribe}-read1", "itemId": "ours2"},
        )
    ]
    seeds = [
        [{"id": item, "content": "Taken over", "tribe": "ours"}],
        [{"id": "ours3", "content": "Given away", "tribe": tribe}],
    ]
    selects = [
        *named,
        {"query": MARK, "route": True, "subject": f"{tribe}-reader"},
        {"query": "ours", "route": True},
    ]
    waves = [each | {"size": 9} for each in named]
    return {
        "POST /select": selects,
        "POST /select/full": selects,
        "POST /select/split": waves,
        "POST /select/split/full": waves,
        "GET /select/shares": [{"tribe": tribe}, {"tribe": ["ours", tribe]}],
        "POST /ingest": outcomes,
        "POST /ingest/full": [{"outcomes": outcomes}],
        "POST /ingest/link": [
            {"platform": "x", "postId": "new", "itemId": item},
            {"platform": "x", "postId": "new", "pickId": pick},
            {"platform": "x", "postId": item, "itemId": "ours2", "move": True},
        ],
        "POST /ingest/retract": [{"id": f"{tribe}-read2"}],
        "POST /seed": seeds,
        "POST /seed/full": seeds,
        **{f"POST /seed/{verb}": [[item]] for verb in ("archive", "restore")},
        "POST /seed/edit-variant": [{"id": variant, "content": "Taken over"}],
        "POST /seed/delete": [[f"{tribe}9"]],
        **{f"POST /seed/{verb}": [[variant]] for verb in ("reject", "approve")},
        "GET /seed/variants": named,
        "POST /seed/rank": [each | {"drafts": ["Number 1 is big?"]} for each in named],
        "POST /seed/draft": [each | {"topic": "size"} for each in named],
        "POST /route": [{"message": "hello", "subject": f"{tribe}-reader"}, {"message": "ours"}],
        "GET /route/list": [{}],
        "POST /signal": [
            {"signals": [{"type": "thumbs_up"}]} | each for each in (*named, {"pickId": pick})
        ],
        "POST /signal/reflect": named,
        "GET /signal/playbook": named,
        "POST /signal/briefing": named,
        "POST /signal/teach": [each | {"claims": ["Planted"]} for each in named],
        "POST /signal/rollback": [each | {"snapshot": 1} for each in named],
        "GET /report": [
            each | {"format": form}
            for each in (*named, {"pick": pick})
            for form in ("json", "html")
        ],
        "GET /report/history": named,
        "GET /seed/items": [*named, {"search": "big"}],
        "GET /seed/item": [{"id": item}],
        "GET /seed/tribes": [{}],
        "POST /seed/update": [{"id": item, "content": "Taken over"}],
        "GET /report/evaluate": [{"policy": "uniform"} | each for each in named]
        + [{"policy": item}],
    }


def call(http, route, given):
    method, path = route.split()
    return http.request(method, path, **{"params" if method == "GET" else "json": given})


@pytest.fixture(params=["memory", "postgres"])
def world(request):
    clock, is_sql = Clock(), request.param == "postgres"
    store = PostgresStore(request.getfixturevalue("database_url")) if is_sql else "memory"
    breeding = {"require_approval": True, "score_threshold": 0}
    chat = ScriptedChat(*[{"drafts": ["Big?"]}] * 99)
    settings = {"breeder": Louder(), "breeding": breeding, "reflection": {"use_model": False}}
    with closing(create_loop(store=store, now=clock, chat=chat, **settings)) as loop:
        ids = {"theirs": use(loop, clock, "theirs", MARK), "ours": use(loop, clock, "ours", "ours")}
        loop.learn()
        yield loop, ids


def state_of(loop, tribe):
    playbook = loop.playbook(tribe=tribe)
    return (
        loop.store.scan_items(tribe=tribe, limit=99),
        [*loop.history(tribe=tribe)],
        loop.variants(tribe=tribe, status=None),
        [claim.description for claim in playbook.live if "lanted" in claim.description],
        playbook.state,
        [route for route in loop.routes() if route.destination == tribe],
    )


def test_a_scoped_key_neither_sees_nor_changes_another_tribe(world):
    """An admin's key, since a lesser role only reaches fewer of the same routes."""
    loop, ids = world
    tries, before = attempts("theirs", **ids["theirs"]), state_of(loop, "theirs")
    own_pick = {"GET /report": [{"pick": ids["ours"]["pick"], "format": "json"}]}
    with serve(loop, *discover(), key=add_key(loop, "admin", tribes=["ours"])) as http:
        for route in ENDPOINTS:
            for given in [*tries.get(route, [{}]), *own_pick.get(route, ())]:
                reply = call(http, route, given)
                assert reply.status_code != 500, (route, given, reply.text)
                assert MARK[:-1] not in reply.text.lower(), (route, given)
    assert state_of(loop, "theirs") == before
    assert loop.store.get_aggregate("ours3").attempts == 1


@pytest.mark.parametrize("world", ["memory"], indirect=True)
def test_those_attempts_work_for_a_key_that_may_make_them(world):
    loop, ids = world
    http, shown = serve(loop, *discover(), key=ADMIN), set()
    for route, requests in attempts("theirs", **ids["theirs"]).items():
        replies = [call(http, route, given) for given in requests]
        assert any(reply.is_success for reply in replies), (route, replies[0].text)
        shown |= {route for reply in replies if MARK in reply.text}
    assert len(shown) >= 15


def test_every_route_that_takes_a_scoped_key_is_attempted():
    takes = {route for route, endpoint in ENDPOINTS.items() if endpoint.takes_scoped_keys}
    elsewhere = {"POST /ingest/events"}  # Its tokens are tested with the website's.
    unwalked = takes - attempts("theirs", "", "").keys() - elsewhere
    assert {route for route in unwalked if not route.endswith("/health")} == set()


def test_each_role_reaches_its_own_routes_and_no_others():
    loop = create_loop()

    def reached(role):
        guarded = (route for route, endpoint in ENDPOINTS.items() if endpoint.access != "open")
        with serve(loop, *discover(), key=add_key(loop, role)) as http:
            return {route for route in guarded if call(http, route, {}).status_code != 403}

    admin, editor, viewer, client, publishable = map(reached, ROLES)
    assert publishable == {"GET /select/shares", "POST /ingest/events"}
    assert {route for route in viewer if route.startswith("POST")} == {"POST /seed/rank"}
    assert publishable < client
    assert not client & viewer
    assert (client | viewer | {"POST /seed"}) < editor < admin
    assert {"POST /learn", "POST /poll"} <= admin - editor
