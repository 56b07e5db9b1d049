from concurrent.futures import ThreadPoolExecutor

import pytest

from semantic_loop import NotFoundError, ValidationError, create_loop
from semantic_loop.routing import corrections
from semantic_loop.routing.rules import corrections as rules
from tests.benchmarks.multilingual import SET
from tests.benchmarks.routing import measure_teaching
from tests.support.backends import on_each_backend
from tests.support.clock import Clock
from tests.support.routes import ROUTES, TopicEmbedder

MONEY = "where is my money"


def desk(store="memory", **arguments):
    loop = create_loop(store=store, **arguments)
    loop.define_routes(ROUTES)
    loop.seed(
        [{"id": t, "content": "Be kind", "tribe": t} for t in ("accounts", "shipping", "login")]
    )
    return loop


def attempts(loop, item_id):
    return loop.store.get_candidates([item_id])[0].aggregate.attempts


@pytest.mark.parametrize(
    "arguments",
    [{}, {"embedding": TopicEmbedder()}, {"routing": {"scorer": "keyword"}}],
    ids=["spelling", "embedder", "keyword"],
)
def test_a_correction_moves_the_message_and_those_like_it_for_every_loop(arguments):
    loop = desk(**arguments)
    warm, alike = create_loop(store=loop.store, **arguments), "where is my money gone"
    assert warm.route(alike).ranked[0].id == "shipping"

    result = loop.correct_route(MONEY, "billing")

    assert (result.tribe, result.confirmed, result.warnings) == ("accounts", False, ())
    assert warm.route("Where is  my MONEY").chosen == "billing"
    assert warm.route(alike).ranked[0].id == "billing"
    assert warm.route("where is my parcel").chosen == "shipping"
    assert warm.route(MONEY, hidden=["billing"]).chosen != "billing"


def test_corrections_lift_the_accuracy_on_other_messages():
    own = {id_: route for id_, route in SET["routes"].items() if id_ != "none"}
    routes = [{"id": id_, "examples": route["examples"][:1]} for id_, route in own.items()]
    messages = [(text, id_) for id_, r in own.items() for m in r["messages"] for text in m[1:5:3]]
    before, after = measure_teaching(routes, messages, embedder=None)
    assert after > before + 0.2


def test_a_confirmation_is_one_more_example():
    loop = desk()
    assert loop.route("zebra voucher").chosen is None
    assert loop.correct_route("refund my zebra voucher payment", "billing").confirmed
    assert loop.route("zebra voucher").chosen == "billing"


def test_a_repeat_changes_nothing_and_a_later_correction_replaces_an_earlier_one():
    loop = desk()
    assert loop.correct_route(MONEY, "billing") == loop.correct_route(MONEY, "billing")
    loop.correct_route(MONEY, "none")
    assert [(each.route, each.confirmed) for each in loop.route_corrections()] == [("none", False)]
    assert (loop.route(MONEY).verdict, loop.content_gaps()) == ("unmatched", [])


def test_a_correction_outranks_a_misfiled_example_until_it_is_forgotten_but_not_a_rule():
    loop = desk()
    loop.correct_route("send me the invoice", "login")
    assert loop.route("please send me the invoice").chosen == "login"
    assert loop.forget_route_messages(["Send me the invoice"]) == 1
    assert loop.route("please send me the invoice").chosen == "billing"

    loop.define_routes([{"id": "legal", "keywords": ["lawyer"]}])
    assert "change the rule" in loop.correct_route("pay my lawyer", "billing").warnings[0]
    assert loop.route("pay my lawyer").chosen == "legal"


def test_none_is_lost_to_concurrent_corrections_or_to_a_new_definition(store):
    taught = {f"{word} question": "login" for word in ("zebra", "quartz", "fjord", "waltz")}
    defined = desk(store).routes()

    def change(message):
        loop = create_loop(store=store)
        loop.correct_route(message, taught[message])
        loop.define_routes([*ROUTES, {"id": "jobs"}], replace_all=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(change, taught))
    loop = create_loop(store=store)
    loop.define_routes(ROUTES[:2], replace_all=True)
    assert loop.route("zebra question").chosen is None
    loop.define_routes(ROUTES, replace_all=True)

    assert {each.message: each.route for each in loop.route_corrections()} == taught
    assert {loop.route(message.split()[0]).chosen for message in taught} == {"login"}
    assert loop.routes() == defined


@on_each_backend
def test_a_misroute_is_not_held_against_the_prompt_whenever_its_results_come(store):
    clock = Clock()
    loop = desk(store, now=clock, selection={"reward_window_hours": 1})
    early, silent, fair = (loop.select(MONEY, route=True) for _ in range(3))
    complaint = [{"type": "correction", "evidence": "not a parcel"}]
    loop.signal(complaint, pick_id=early.id)
    loop.ingest(None, "chat", engagement_score=0, pick_id=early.id)

    for pick in (early, silent):
        assert loop.correct_route(MONEY, "billing", pick_id=pick.id).voided
    loop.signal(complaint, pick_id=early.id)
    assert not loop.ingest(None, "chat", engagement_score=0, pick_id=early.id).counted
    assert attempts(loop, "shipping") == 0
    assert store.find_hotspots("shipping", 0, 5) == []

    clock.advance(hours=2)
    assert loop.learn().counts["silent_picks"] == 1
    loop.rebuild()
    assert [row["pick_id"] for row in loop.history() if row["reward"] is not None] == [fair.id]
    assert attempts(loop, "shipping") == 1


def test_a_pick_in_the_right_tribe_keeps_its_results():
    loop = desk(routing={"default_route": "login"})
    loop.define_routes([{"id": "tax", "tribe": "accounts"}])
    for message, route in [("refund my payment", "tax"), ("quantum jazz", "none")]:
        pick = loop.select(message, route=True)
        assert not loop.correct_route(message, route, pick_id=pick.id).voided
        assert loop.ingest(None, "chat", engagement_score=1, pick_id=pick.id).counted


def test_a_pick_id_is_enough_where_its_message_is_kept_and_the_conversation_moves(store):
    loop = desk(store, learning={"keep_message_days": 1})
    pick = loop.select(MONEY, route=True, subject="ada")
    loop.correct_route(None, "billing", pick_id=pick.id)
    assert loop.route("quantum jazz", subject="ada").current == "billing"

    loop.route("reset my password", subject="ada")
    loop.correct_route(None, "billing", pick_id=pick.id)
    assert loop.route("quantum jazz", subject="ada").current == "login"
    assert [each.message for each in loop.route_corrections()] == [MONEY]


def test_a_correction_that_cannot_be_made_names_the_cure_and_changes_nothing():
    loop = desk()
    pick = loop.select(MONEY, route=True)
    for message, route, pick_id, error, cure in [
        (MONEY, "biling", pick.id, NotFoundError, "no route biling"),
        (MONEY, "billing", "gone", NotFoundError, "give the message alone"),
        (None, "billing", pick.id, ValidationError, "keep_message_days"),
        (None, "billing", None, ValidationError, "pick_id"),
        (" ", "billing", None, ValidationError, "blank"),
    ]:
        with pytest.raises(error, match=cure):
            loop.correct_route(message, route, pick_id=pick_id)
    assert loop.route_corrections() == []
    assert loop.ingest(None, "chat", engagement_score=0, pick_id=pick.id).counted


def test_at_the_limits_nothing_is_dropped_to_make_room(monkeypatch):
    monkeypatch.setattr(rules, "CONFIRMATIONS_PER_ROUTE", 1)
    monkeypatch.setattr(corrections, "MAX_CORRECTIONS", 2)
    loop = desk()
    loop.correct_route("refund my payment", "billing")
    assert "not kept" in loop.correct_route("refund a payment", "billing").warnings[0]
    loop.correct_route(MONEY, "login")
    loop.correct_route(MONEY, "billing")
    with pytest.raises(ValidationError, match="forget_route_messages"):
        loop.correct_route("zebra", "login")
    assert {each.message for each in loop.route_corrections()} == {"refund my payment", MONEY}
