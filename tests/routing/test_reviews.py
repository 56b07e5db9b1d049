import pytest

from semantic_loop import ConflictError, NotFoundError, ValidationError, create_loop
from tests.support.backends import on_each_backend
from tests.support.clock import Clock
from tests.support.routes import ROUTES, TopicEmbedder

GYM = ["gym membership fee", "Gym  membership fee", "join the gym", "gym membership"]


def desk(routes=ROUTES, **arguments):
    loop = create_loop(**{"store": "memory"} | arguments)
    loop.define_routes(routes)
    return loop


def findings(routes, **arguments):
    audit = desk(routes, **arguments).audit_routes()
    return [(each.kind, each.route, each.other, each.example) for each in audit.findings]


def with_example(place, example):
    routes = [*ROUTES]
    routes[place] = routes[place] | {"examples": [*routes[place]["examples"], example]}
    return routes


@pytest.mark.parametrize("embedder", [None, TopicEmbedder()], ids=["spelling", "embedder"])
def test_the_audit_passes_sound_routes_and_names_a_misfiled_example(embedder):
    assert findings(ROUTES, embedding=embedder) == []
    found = findings(with_example(2, "track my parcel delivery"), embedding=embedder)
    assert found == [("misfiled", "login", "shipping", "track my parcel delivery")]


def test_a_misfiled_example_may_be_moved_or_joined_by_more_like_it():
    loop = create_loop()
    loop.define_routes(with_example(2, "track my parcel delivery"))
    (finding,) = loop.audit_routes().findings
    assert finding.message.endswith("move it, or give login more examples like it")


def test_an_example_in_two_routes_is_named_once_whatever_its_case_and_spacing():
    assert findings(with_example(2, "Where is  my PARCEL")) == [
        ("shared_example", "shipping", "login", "Where is  my PARCEL")
    ]


def test_routes_whose_examples_are_confused_overlap():
    twin = {"id": "parcels", "examples": ["where is the parcel", "late delivery", "track package"]}
    assert findings([*ROUTES, twin])[0] == ("overlap", "shipping", "parcels", None)


def test_routes_without_examples_overlap_by_their_descriptions():
    texts = {"a": "Refund a payment", "b": "Refunds for payments", "c": "Track a parcel"}
    routes = [{"id": id_, "description": text} for id_, text in texts.items()]
    assert findings(routes) == [("overlap", "a", "b", None)]


def test_unmatched_messages_are_grouped_by_topic_and_the_most_asked_comes_first():
    loop = desk(routing={"scorer": "keyword"})
    for message in ["vegan pizza", *GYM, "where is my parcel", " "]:
        loop.route(message)
    gym, pizza = loop.content_gaps()
    assert (gym.count, gym.label, gym.keywords) == (4, GYM[0], ("gym", "membership"))
    assert pizza.examples == ("vegan pizza",)


@on_each_backend
def test_stored_vectors_group_by_meaning_even_for_a_loop_without_the_embedder(store):
    loop = desk(store=store, embedding=TopicEmbedder())
    for message in ("rain", "sunny forecast", "jazz"):
        loop.route(message)
    for reader in (loop, create_loop(store=store)):
        assert [gap.count for gap in reader.content_gaps()] == [2, 1]


@pytest.mark.parametrize("route", [{"id": "gym_membership"}, {"id": "x", "keywords": ["gym"]}])
def test_a_gap_closes_when_its_route_is_written(route):
    loop = desk()
    loop.route("gym membership")
    assert len(loop.content_gaps()) == 1
    loop.define_routes([route])
    assert loop.content_gaps() == []


def test_keeping_unmatched_messages_can_be_switched_off():
    loop = desk(routing={"keep_unmatched": False})
    assert loop.route("jazz").verdict == "unmatched"
    assert loop.content_gaps() == []


def test_old_unmatched_messages_are_hidden_at_once_and_deleted_by_learn():
    clock = Clock()
    loop = desk(now=clock, routing={"keep_unmatched_days": 7})
    loop.route("jazz")
    loop.route("reset my password", subject="ada")
    clock.advance(days=8)
    assert loop.content_gaps() == []
    counts = loop.learn().counts
    assert (counts["unmatched_expired"], counts["conversations_expired"]) == (1, 1)


@on_each_backend
def test_a_gap_becomes_a_new_route_or_joins_an_old_one_in_one_step(store):
    loop = desk(store=store)
    for message in ("gym membership fee", "gym membership", "vegan pizza"):
        loop.route(message, subject="ada")
    gym, pizza = loop.content_gaps()

    first, repeat = (loop.fill_gap(gym.id, {"id": "fitness", "tribe": "club"}) for _ in range(2))
    assert (len(first), repeat) == (2, first)  # As when the reply is lost.
    assert [each.message for each in loop.fill_gap(pizza.id, "shipping")] == ["vegan pizza"]

    assert loop.route("what does gym membership cost").tribe == "club"
    assert loop.route("a vegan pizza please").chosen == "shipping"
    assert loop.content_gaps() == []
    assert loop.forget_route_messages(subject="ada") == 3


@pytest.mark.parametrize(
    ("gap_id", "route", "error"),
    [
        ("gone", "billing", NotFoundError),
        (None, "biling", NotFoundError),
        (None, {"id": "billing"}, ConflictError),
        (None, {"id": "stay"}, ValidationError),
    ],
)
def test_a_gap_that_cannot_be_filled_so_stays_open_and_no_route_changes(gap_id, route, error):
    loop = desk()
    loop.route("quantum jazz")
    before = loop.content_gaps(), loop.routes()
    with pytest.raises(error, match=r"^(gap_id|route|route\.new\.id): "):
        loop.fill_gap(gap_id or before[0][0].id, route)
    assert (loop.content_gaps(), loop.routes()) == before


def test_a_gap_given_to_no_route_is_dismissed_for_good():
    loop = desk()
    loop.route("quantum jazz")
    loop.fill_gap(loop.content_gaps()[0].id, "none")
    assert (loop.route("quantum jazz").verdict, loop.content_gaps()) == ("unmatched", [])


def test_messages_that_share_only_function_words_are_not_one_gap():
    loop = desk(routing={"scorer": "keyword"})
    for message in ("¿Cuál es el precio de la piscina?", "¿Cuál es el nombre de la tienda?"):
        loop.route(message)
    assert len(loop.content_gaps()) == 2


def test_a_bare_reply_in_a_conversation_is_no_content_gap():
    loop = desk(routing={"scorer": "keyword"})
    assert loop.route(ROUTES[0]["examples"][0], subject="chat").chosen
    for message in ("yes", "ok", "join the gym"):
        assert loop.route(message, subject="chat").verdict == "unmatched"

    assert [gap.count for gap in loop.content_gaps()] == [1]
