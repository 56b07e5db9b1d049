"""One subject who talks to two teams, whose keys are each for their own tribes."""

import pytest

from semantic_loop import create_loop
from semantic_loop_functions import route, signal
from tests.support.backends import on_each_backend
from tests.support.clock import Clock
from tests.support.functions import serve
from tests.support.websites import add_key

ROUTES = ["sales/quote", "sales/demo", "support/refund", "support/login"]


class Team:
    def __init__(self, loop, name):
        key = add_key(loop, "client", name, tribes=[f"{name}/*"])
        self._http, self._name = serve(loop, route.function, signal.function, key=key), name

    def say(self, message):
        return self._http.post("/route", json={"message": message, "subject": "ann"}).json()

    def current(self):
        return self.say("quantum jazz")["current"]

    def move_on(self):
        signals = [{"type": "topic_shift", "evidence": "Another thing"}]
        body = {"signals": signals, "subject": "ann", "tribe": f"{self._name}/any"}
        self._http.post("/signal", json=body).raise_for_status()


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def loop(store, clock):
    loop = create_loop(store=store, now=clock)
    loop.define_routes([{"id": id_, "keywords": [id_.split("/")[1]]} for id_ in ROUTES])
    return loop


@on_each_backend
def test_each_team_has_a_conversation_of_its_own(loop, clock):
    sales, support = Team(loop, "sales"), Team(loop, "support")
    for team, message in [(sales, "quote"), (support, "refund"), (sales, "demo")]:
        team.say(message)
    assert (sales.current(), support.current()) == ("sales/demo", "support/refund")

    loop.correct_route("it is locked", "support/login", subject="ann")
    sales.move_on()
    assert (sales.current(), support.current()) == (None, "support/login")

    sales.say("quote")
    clock.advance(hours=20)
    support.say("refund")
    clock.advance(hours=5)
    assert (sales.current(), support.current()) == (None, "support/refund")

    sales.say("quote")
    loop.erase("ann")
    assert (sales.current(), support.current()) == (None, None)


@on_each_backend
def test_a_team_is_not_told_of_anothers_route_that_is_gone(loop):
    Team(loop, "support").say("refund")
    loop.define_routes([{"id": "sales/quote"}], replace_all=True)

    assert "support" not in str(Team(loop, "sales").say("quantum jazz"))
