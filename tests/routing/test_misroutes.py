"""What a correction does to its pick, its conversation, and all other conversations."""

import pytest

from semantic_loop import ValidationError
from semantic_loop.loop import context_of
from tests.routing.test_corrections import MONEY, attempts, desk
from tests.support.backends import on_each_backend
from tests.support.chat import ScriptedChat
from tests.support.clock import Clock

PARCEL = "where is my parcel"
PRAISE = {"type": "thumbs_up", "user_snippets": [MONEY], "assistant_snippets": ["It is refunded."]}
COMPLAINT = {"type": "correction", "evidence": "Not a parcel"}


def current(loop, subject):
    return loop.route("quantum jazz", subject=subject).current


def follow_up(loop, message):
    loop.route(PARCEL, subject="a")
    loop.route("reset my password", subject="b")
    return loop.select(message, route=True, subject="a")


@pytest.mark.parametrize("message", ["yes please", "ok", "by zebra or quartz"])
@pytest.mark.parametrize("named", ["routed pick", "plain pick", "subject"])
def test_confirming_a_follow_up_moves_no_other_conversation(message, named):
    loop = desk()
    pick = follow_up(loop, message)
    if named == "plain pick":
        pick = loop.select(tribe="shipping")
    about = {"subject": "a"} if named == "subject" else {"pick_id": pick.id}

    result = loop.correct_route(message, "shipping", **about)

    assert (result.confirmed, result.voided, loop.route_corrections()) == (True, False, [])
    assert "no rule is stored" in result.warnings[0]
    assert loop.select(message, route=True, subject="b").candidate.item.tribe == "login"


def test_correcting_a_follow_up_mends_its_own_conversation_alone():
    loop = desk()
    pick = follow_up(loop, "yes please")

    result = loop.correct_route("yes please", "billing", pick_id=pick.id)

    assert (result.confirmed, result.voided, loop.route_corrections()) == (False, True, [])
    assert (current(loop, "a"), current(loop, "b")) == ("billing", "login")
    loop.correct_route("yes please", "shipping", pick_id=pick.id)
    assert current(loop, "a") == "shipping"


def test_a_change_of_topic_that_was_missed_is_learned():
    loop = desk()
    pick = follow_up(loop, "zebra voucher")

    [warning] = loop.correct_route("zebra voucher", "billing", pick_id=pick.id).warnings

    assert "every conversation" in warning
    assert loop.route("zebra voucher", subject="b").chosen == "billing"


def test_a_share_is_refused_and_a_plain_pick_is_voided_only_where_a_route_leads():
    loop = desk(routing={"default_route": "login"})
    loop.seed([{"id": "news", "content": "Big news", "tribe": "news"}])
    [share] = loop.split(5000, tribe="shipping")
    with pytest.raises(ValidationError, match="share of a split"):
        loop.correct_route(MONEY, "billing", pick_id=share.id)
    assert loop.route_corrections() == []

    news, shipping, login = (loop.select(tribe=t) for t in ("news", "shipping", "login"))
    assert "still count" in loop.correct_route(MONEY, "billing", pick_id=news.id).warnings[0]
    assert loop.correct_route(MONEY, "billing", pick_id=shipping.id).voided
    assert not loop.correct_route("quantum jazz", "none", pick_id=login.id).voided
    results = [loop.ingest(None, "chat", pick_id=p.id) for p in (share, news, shipping, login)]
    assert [result.counted for result in results] == [True, True, False, True]


@pytest.mark.parametrize("first", ["billing", "none"])
def test_a_void_pick_is_always_said_to_be_so(store, first):
    loop = desk(store)
    pick = loop.select(MONEY, route=True, subject="a")
    loop.correct_route(MONEY, first, pick_id=pick.id)

    back = loop.correct_route(MONEY, "shipping", pick_id=pick.id)
    outcome = loop.ingest(None, "chat", engagement_score=1, pick_id=pick.id)
    signalled = loop.signal([PRAISE], pick_id=pick.id)

    assert (back.voided, outcome.counted, signalled.score) == (True, False, None)
    for result in (back, outcome, signalled):
        [warning] = result.warnings
        assert "voided that pick" in warning
    assert (current(loop, "a"), attempts(loop, "shipping")) == ("shipping", 0)


@on_each_backend
def test_a_void_picks_signals_teach_its_tribe_nothing(store):
    chat = ScriptedChat({"insight": "Fine."})
    loop = desk(store, chat=chat, now=Clock())
    void, fair = loop.select(MONEY, route=True), loop.select(PARCEL, route=True)
    loop.signal([COMPLAINT], pick_id=void.id)
    loop.correct_route(MONEY, "billing", pick_id=void.id)
    loop.signal([COMPLAINT], pick_id=void.id)
    assert loop.playbook(tribe="shipping").state.confidence == 0.6
    loop.signal([COMPLAINT | {"evidence": "Too slow"}], pick_id=fair.id)
    loop.seed([{"id": "shipping", "content": "Give the date"}])  # That moves its signals.

    assert loop.reflect(tribe="shipping").counts == {"correction": 1}
    assert "Not a parcel" not in str(chat.calls)
    guidance = context_of(loop).guidance(store.get_item("shipping"))
    assert [each.evidence for each in guidance.complaints] == ["Too slow"]


@on_each_backend
def test_what_reflection_had_drawn_from_them_is_taken_back_for_good(store):
    chat = ScriptedChat()
    loop = desk(store, chat=chat, now=Clock())
    [claim] = loop.teach(["Be brief."], tribe="shipping").live
    void, fair = loop.select(MONEY, route=True), loop.select(PARCEL, route=True)
    loop.signal([PRAISE] * 2, pick_id=void.id)
    loop.signal([PRAISE | {"assistant_snippets": ["It comes today."]}], pick_id=fair.id)
    tests = [{"framework_id": claim.id, "signal": n, "verdict": "confirmed"} for n in (1, 3)]
    chat.answers = [{"insight": "Fine.", "tests": tests, "exemplars": [1, 3]}]
    loop.reflect(tribe="shipping", tier="deep")

    def learned():
        book = loop.playbook(tribe="shipping")
        evidence = [entry.signal for entry in book.live[0].evidence]
        return evidence, [each.signal for each in book.exemplars], len(book.lessons)

    assert learned() == ([1, 3], [3, 1], 1)
    loop.correct_route(MONEY, "billing", pick_id=void.id)
    assert learned() == ([3], [3], 0)
    loop.rollback(loop.playbook(tribe="shipping").snapshots[0].number, tribe="shipping")
    assert learned()[:2] == ([3], [3])
    assert "refunded" not in loop.briefing(tribe="shipping")


def drawn_from(*cited):
    """A model's answer, with a lesson and a claim for each list of signals."""
    return {
        "insight": "Fine.",
        "lessons": [{"text": f"Lesson {numbers}", "signals": numbers} for numbers in cited],
        "new_frameworks": [
            {"name": f"Claim {numbers}", "description": "So.", "signals": numbers}
            for numbers in cited
        ],
    }


def written(loop):
    book = loop.playbook(tribe="shipping")
    return {each.text for each in book.lessons} | {each.name for each in book.live}


def signal_twice_on_a_misroute_and_thrice_fairly(loop):
    void, fair = loop.select(MONEY, route=True), loop.select(PARCEL, route=True)
    loop.signal([COMPLAINT] * 2, pick_id=void.id, wait=False)
    loop.signal([PRAISE, COMPLAINT | {"type": "confusion"}, PRAISE], pick_id=fair.id, wait=False)
    return void


@on_each_backend
def test_what_a_model_wrote_goes_with_the_signals_that_it_needed(store):
    chat = ScriptedChat(drawn_from([], [1, 2], [1, 2, 3], [2, 3, 4, 5]), {"insight": "Fine."})
    loop = desk(store, chat=chat, now=Clock())
    void = signal_twice_on_a_misroute_and_thrice_fairly(loop)
    loop.reflect(tribe="shipping", tier="deep")
    before = written(loop)

    loop.correct_route(MONEY, "billing", pick_id=void.id)

    assert before - written(loop) == {"Lesson [1, 2]", "Claim [1, 2, 3]"}
    loop.rollback(loop.playbook(tribe="shipping").snapshots[0].number, tribe="shipping")
    assert before - written(loop) == {"Lesson [1, 2]", "Claim [1, 2, 3]"}


def test_a_pick_that_is_voided_while_the_model_reads_it_teaches_nothing():
    def correct_meanwhile(data):
        loop.correct_route(MONEY, "billing", pick_id=void.id)
        return drawn_from([1, 2], [3])

    loop = desk(chat=ScriptedChat(correct_meanwhile), now=Clock())
    void = signal_twice_on_a_misroute_and_thrice_fairly(loop)

    loop.reflect(tribe="shipping", tier="deep")

    assert written(loop) == {"Lesson [3]"}
