from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from semantic_loop.routing.models.corrections import RouteCorrection
from semantic_loop.routing.models.records import StoredScorer, UnmatchedMessage
from semantic_loop.routing.models.routes import RouteDefinition
from tests.support.clock import START

HOUR = timedelta(hours=1)


def put(store, version, *routes, digests=(), **options):
    store.put_routes(RouteDefinition(routes=routes, **options), version, digests)


def read(store, **asked):
    defaults = {"known_version": "?", "known_revision": 0, "subject": None, "since": START - HOUR}
    return store.get_routing(**defaults | asked)


def unmatched(id_, message="text", at=START):
    return UnmatchedMessage(id=id_, message=message, last_seen_at=at)


def test_definitions_add_up_in_order_until_one_replaces_them_all(store):
    assert read(store, known_version="of a database since emptied").table.routes == ()
    put(store, "1", {"id": "b"}, {"id": "a"}, out_of_scope=["jazz"])
    put(store, "2", {"id": "c"}, {"id": "b", "examples": ["née"]})
    table = read(store).table
    assert [(route.id, route.examples) for route in table.routes] == [
        ("b", ("née",)),
        ("a", ()),
        ("c", ()),
    ]
    assert (table.version, table.out_of_scope) == ("2", ("jazz",))
    put(store, "3", {"id": "c"}, {"id": "a"}, out_of_scope=[], replace_all=True)
    table = read(store).table
    assert ([route.id for route in table.routes], table.out_of_scope) == (["c", "a"], ())


def test_a_current_copy_is_not_sent_again(store):
    put(store, "1", {"id": "a"})
    assert read(store, known_version="1").table is None
    assert read(store, known_version="0").table.version == "1"


def test_vectors_are_kept_by_model_for_as_long_as_their_texts_are_used(store):
    store.put_route_vectors("small", {"x": "old", "y": "s"})
    store.put_route_vectors("small", {"x": "new"})
    store.put_route_vectors("large", {"x": "l", "y": "l"})
    put(store, "1", {"id": "a"}, digests=["x", "z"])
    found = [store.get_route_vectors(model, ["x", "y"]) for model in ("small", "large", "other")]
    assert found == [{"x": "new"}, {"x": "l"}, {}]


def test_a_subjects_routes_are_held_until_they_are_replaced_released_or_too_old(store):
    store.hold_route("ada", "old", START - 2 * HOUR)
    for route_id, replacing in [("a", None), ("b", None), ("c", "b"), ("d", None), ("d", None)]:
        store.hold_route("ada", route_id, START, replacing)
    assert read(store, subject="ada").held == ("d", "c", "a")
    assert read(store, subject="ada", since=START).held == ()
    store.release_route("ada")
    store.release_route("nobody")
    assert read(store, subject="ada").held == ()


def test_concurrent_repeats_of_an_unmatched_message_all_count(store):
    store.add_unmatched(unmatched("a", "First"))
    store.add_unmatched(unmatched("b"))
    store.add_unmatched(unmatched("c", at=START + HOUR))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(store.add_unmatched, [unmatched("a", "first")] * 8))
    assert store.list_unmatched(START - HOUR, limit=2) == [
        unmatched("a", "First").replace(count=9),
        unmatched("c", at=START + HOUR),
    ]


def test_expiry_deletes_only_what_is_old(store):
    for name, at in (("old", START), ("new", START + HOUR)):
        store.hold_route(name, "a", at)
        store.add_unmatched(unmatched(name, at=at))
    expired = store.expire_routing(conversations=START, unmatched=START)
    assert expired == {"conversations": 1, "unmatched": 1}
    assert [message.id for message in store.list_unmatched(START - HOUR, 10)] == ["new"]
    assert [read(store, subject=name).held for name in ("old", "new")] == [(), ("a",)]


def correction(id_, route="a", confirmed=False):
    return RouteCorrection(id=id_, message=id_, route=route, confirmed=confirmed, created_at=START)


def test_only_a_correction_that_says_something_new_raises_the_revision(store):
    put(store, "1", {"id": "a"})
    steps = [("a", True), ("a", True), ("a", False), ("a", True), ("b", True)]
    seen = []
    for route, confirmed in steps:
        store.put_route_corrections([correction("x", route, confirmed)])
        table = read(store).table
        seen.append((table.revision, table.corrections[0].confirmed))
    assert seen == [(1, True), (1, True), (2, False), (2, False), (3, True)]
    assert read(store, known_version="1", known_revision=2).table.revision == 3
    assert read(store, known_version="1", known_revision=3).table is None


def test_a_slow_fit_does_not_replace_a_later_one_and_pruning_keeps_the_current(store):
    for key, definition, revision in [("k", "d", 2), ("k", "d", 1), ("old", "d", 1), ("x", "e", 2)]:
        body = f"fit {revision}"
        store.put_route_scorer(
            StoredScorer(key=key, definition=definition, revision=revision, body=body)
        )
    assert store.get_route_scorer("k").body == "fit 2"
    store.prune_route_scorers("d", revision=0)
    assert read(store).scorers == {"k": 2, "old": 1}
    store.prune_route_scorers("d", revision=2)
    assert (read(store).scorers, store.get_route_scorer("old")) == ({"k": 2}, None)


def test_who_wrote_a_message_is_known_while_it_is_recent_or_a_correction(store):
    put(store, "1", {"id": "a"})
    for id_ in ("taught", "repeated"):
        store.add_unmatched(unmatched(id_), "ada")
    store.add_unmatched(unmatched("repeated", at=START + HOUR), "bob")
    store.put_route_corrections([correction("taught"), correction("nobody's")])
    store.expire_routing(conversations=START, unmatched=START)

    assert [store.forget_route_messages([], name) for name in ("ada", "ada", "bob")] == [1, 0, 1]
    assert read(store).table.corrections == (correction("nobody's"),)
    assert store.list_unmatched(START - HOUR, 10) == []
