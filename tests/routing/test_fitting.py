from unittest import mock

import pytest

from semantic_loop import UnavailableError, create_loop
from semantic_loop.routing import fitting
from semantic_loop.routing.models.routes import RouteDefinition
from semantic_loop.routing.rules.fitted import FittedScorer
from semantic_loop.routing.rules.vectors import digest
from tests.support.backends import on_each_backend
from tests.support.clock import START
from tests.support.routes import ROUTES, TopicEmbedder


@pytest.fixture
def fits():
    with mock.patch.object(fitting, "RouteIndex", wraps=fitting.RouteIndex) as index:
        yield index


def stored_scorers(store):
    return store.get_routing(known_version="", known_revision=0, subject=None, since=START).scorers


def desk(store="memory", routes=ROUTES, **arguments):
    loop = create_loop(store=store, **arguments)
    loop.define_routes(routes)
    return loop


@on_each_backend
def test_a_cold_loop_fits_nothing_and_reads_no_vector_even_after_a_correction(store, fits):
    first = desk(store, embedding=TopicEmbedder())
    first.correct_route("where is my money", "billing")
    fits.reset_mock()

    embedder = TopicEmbedder()
    cold = create_loop(store=store, embedding=embedder)
    with mock.patch.object(store, "get_route_vectors", side_effect=AssertionError):
        assert cold.route("my money").ranked == first.route("my money").ranked
        embedder.down = True
        assert cold.route("my parcel").scorer == "calibrated-spelling"
    assert (fits.call_count, embedder.embedded) == (0, ["my money"])


def test_a_warm_loop_reads_the_scorer_again_only_when_it_has_changed():
    loop = desk()
    warm = create_loop(store=loop.store)
    with mock.patch.object(
        loop.store, "get_route_scorer", wraps=loop.store.get_route_scorer
    ) as get:
        for _ in range(2):
            warm.route("refund")
        loop.correct_route("zebra quiz", "login")
        assert [warm.route("zebra").chosen for _ in range(2)] == ["login", "login"]
    assert get.call_count == 3  # One is the corrector's.


def test_routes_stored_without_a_scorer_are_fitted_once_for_all(fits):
    store = create_loop().store
    store.put_routes(RouteDefinition(routes=ROUTES), "by an earlier release", [])
    assert {create_loop(store=store).route("refund").chosen for _ in range(2)} == {"billing"}
    assert fits.call_count == 1


def test_a_correction_whose_fit_failed_holds_at_once_and_is_fitted_by_learn(fits):
    loop = desk()
    with mock.patch.object(loop.store, "put_route_scorer", side_effect=UnavailableError("down")):
        assert "learn will fit" in loop.correct_route("zebra quiz", "login").warnings[0]
    fits.reset_mock()

    cold = create_loop(store=loop.store)
    assert [cold.route(text).chosen for text in ("zebra quiz", "zebra")] == ["login", None]
    assert fits.call_count == 0
    assert [cold.learn().counts.get("route_scorers_fitted") for _ in range(2)] == [1, None]
    assert cold.route("zebra").chosen == "login"


def test_confirmations_are_fitted_together_once_they_are_a_twentieth_of_the_texts(fits):
    filler = {"id": "filler", "examples": [f"filler {number}" for number in range(40)]}
    loop, counts = desk(routes=[*ROUTES, filler]), []
    fits.reset_mock()
    for word in ("now", "today", "soon", "quickly"):
        assert loop.correct_route(f"refund my last payment {word}", "billing").confirmed
        counts.append(fits.call_count)
    assert counts == [0, 0, 1, 1]


@on_each_backend
def test_a_new_definition_leaves_no_old_scorer(store):
    loop = desk(store)
    old = stored_scorers(store)
    loop.define_routes([{"id": "jobs"}])
    assert len(new := stored_scorers(store)) == 1
    assert new.keys() != old.keys()


def test_forgetting_a_subject_leaves_nothing_of_their_words(store):
    loop = desk(store, embedding=TopicEmbedder())
    loop.correct_route("zebra quiz", "login", subject="ada")
    loop.correct_route("waltz", "login", subject="bob")
    loop.route("quantum jazz", subject="ada")
    create_loop(store=store, embedding=TopicEmbedder("other")).learn()

    assert loop.forget_route_messages(subject="ada") == 2

    assert loop.content_gaps() == []
    kept = store.get_route_vectors("topics", [digest("zebra quiz"), digest("waltz")])
    assert list(kept) == [digest("waltz")]
    scorers = [
        FittedScorer.unpack(store.get_route_scorer(key).body) for key in stored_scorers(store)
    ]
    known = [{"zebr", "walt"} & set(scorer.similarity.tfidf.grams) for scorer in scorers]
    assert known == [{"walt"}, {"walt"}]
