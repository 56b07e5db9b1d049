from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from random import Random

import pytest

from semantic_loop import ConflictError, NotFoundError, ValidationError, create_loop
from semantic_loop.errors import UnavailableError
from semantic_loop.signals.models.signals import TribeState
from semantic_loop.signals.rules.tribe_state import state_after
from semantic_loop.stores.memory import InMemoryStore
from tests.support.backends import on_each_backend
from tests.support.chat import ScriptedChat
from tests.support.clock import Clock
from tests.support.conversations import best_prompts_share


def said(kind, confidence=0.7):
    return {"type": kind, "evidence": "what they said", "confidence": confidence}


def served(store):
    loop = create_loop(store=store, now=Clock())
    loop.seed([{"id": "steps", "content": "Answer in steps.", "tribe": "support"}])
    return loop, loop.select(tribe="support")


class FlakyStore(InMemoryStore):
    down = False

    def record_outcomes(self, *arguments):
        if self.down:
            raise UnavailableError("the database went away")
        return super().record_outcomes(*arguments)


def test_the_reply_says_in_words_and_in_fields_what_was_recorded():
    result = create_loop(now=Clock()).signal([said("correction"), said("confusion")], tribe="a")

    assert result.summary == (
        "Recorded 2 signal(s): correction, confusion\n(2/5 signals for next quick reflection)"
    )
    assert (result.recorded, result.types) == (2, ("correction", "confusion"))
    assert (result.pending, result.threshold, result.due, result.score) == (2, 5, None, None)
    assert result.state.confidence == pytest.approx(0.53)


def test_evidence_is_cut_and_confidence_has_a_default():
    store = InMemoryStore()
    create_loop(store=store).signal([{"type": "success", "evidence": "x" * 999}])
    [kept] = store.read_signals("default", 0, 9)
    assert (kept.evidence, kept.confidence) == ("x" * 200, 0.7)


@on_each_backend
def test_the_signals_on_a_pick_are_one_attempt_weighted_by_confidence(store):
    loop, pick = served(store)
    loop.signal([said("gratitude", 0.9), said("depth_change")], pick_id=pick.id)
    result = loop.signal([said("confusion", 0.3)], pick_id=pick.id)

    aggregate = store.get_aggregate("steps")
    assert (result.tribe, aggregate.attempts) == ("support", 1)
    assert result.score == aggregate.engagement_avg == pytest.approx(0.75)


def test_signals_that_judge_nothing_make_no_attempt():
    loop, pick = served(store := InMemoryStore())
    result = loop.signal([said("tool_failure"), said("success", 0)], pick_id=pick.id)
    assert (result.score, store.get_aggregate("steps").attempts) == (None, 0)


@on_each_backend
def test_an_id_counts_once(store):
    loop, pick = served(store)
    first, again = (loop.signal([said("success")], pick_id=pick.id, id="turn-1") for _ in "12")

    assert (again.duplicate, again.recorded, again.pending, again.score) == (True, 0, 1, 1)
    assert again.state == first.state
    assert again.summary.startswith("Already recorded turn-1")


def test_concurrent_signals_on_one_pick_end_as_they_would_in_turn(store):
    loop, pick = served(store)

    def send(kind):
        return loop.signal([said(kind, 0.1)], pick_id=pick.id, wait=False)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(send, ["gratitude", "correction", "correction", "correction"] * 4))

    aggregate, state = store.get_aggregate("steps"), loop.playbook(tribe="support").state
    assert (aggregate.attempts, aggregate.engagement_avg) == (1, pytest.approx(0.25))
    in_turn = state_after(TribeState(), store.read_signals("support", 0, 99))
    assert (state.signals, state.confidence) == (16, pytest.approx(in_turn.confidence))


@pytest.mark.parametrize("mended_by", ["retry", "learn"])
def test_an_outage_after_the_signals_are_stored_is_reported_and_mended(mended_by):
    loop, pick = served(store := FlakyStore())
    store.down = True
    result = loop.signal([said("success")], pick_id=pick.id, id="turn-1")
    assert "the database went away" in result.summary
    assert store.get_aggregate("steps").attempts == 0

    store.down = False
    if mended_by == "retry":
        loop.signal([said("success")], pick_id=pick.id, id="turn-1")
    else:
        loop.learn()

    assert store.get_aggregate("steps").attempts == 1
    assert loop.playbook(tribe="support").state.mood == result.state.mood > 0.6


def test_signals_on_a_pick_that_has_since_been_forgotten_block_no_others():
    loop, pick = served(store := FlakyStore())
    store.down = True
    loop.signal([said("success")], pick_id=pick.id)
    store.down = False
    store.prune_picks(before=Clock().advance(days=1), limit=9)

    first, second = (loop.signal([said("success")], tribe="support") for _ in "12")

    assert "gave no outcome" in first.warnings[0]
    assert (second.warnings, second.state.signals) == ((), 3)


def test_a_breeder_that_fails_on_a_signals_outcome_is_reported():
    loop = create_loop(breeder="llm", chat=ScriptedChat())
    loop.seed([{"content": "Answer in steps."}])
    result = loop.signal([said("success")], pick_id=loop.select().id)

    assert result.score == 1
    assert "the breeder failed" in result.warnings[0]


def test_a_caller_who_will_not_wait_leaves_the_breeder_to_learn():
    chat = ScriptedChat({"variants": [{"content": "Reply with a numbered list."}]})
    loop = create_loop(breeder="llm", chat=chat)
    loop.seed([{"content": "Answer in steps."}])

    assert loop.signal([said("success")], pick_id=loop.select().id, wait=False).score == 1
    assert chat.calls == []
    assert loop.learn().counts["variants_bred"] == 1


@on_each_backend
def test_thumbs_and_escalation_need_no_words_and_a_later_thumb_replaces_an_earlier(store):
    loop, pick = served(store)
    kinds = ("thumbs_down", "thumbs_up", "thumbs_up", "escalation")

    scores = [loop.signal([{"type": kind}], pick_id=pick.id).score for kind in kinds]

    aggregate = store.get_aggregate("steps")
    assert scores == [0, 1, 1, 0.5]
    assert (aggregate.attempts, aggregate.engagement_avg) == (1, 0.5)
    assert loop.reflect(tribe="support").counts == dict.fromkeys(kinds, 1) | {"thumbs_up": 2}
    book = loop.playbook(tribe="support")
    assert book.hotspots[0].counts == book.reflections[0].counts
    assert "thumbs_up" in book.hotspots[0].counts


def test_corrections_make_the_tribe_explore_more():
    def tries_of_the_rival(corrections):
        loop = create_loop(random=Random(0).random, now=Clock())
        loop.seed([{"id": name, "content": name} for name in ("leader", "rival")])
        for _ in range(corrections):
            loop.signal([said("correction")])
        scores, picked = {"leader": cycle([1, 1, 0]), "rival": cycle([1, 0])}, []
        for _ in range(100):
            pick = loop.select(tribe="default")
            picked.append(pick.candidate.item.id)
            loop.ingest(None, "chat", engagement_score=next(scores[picked[-1]]), pick_id=pick.id)
        return picked.count("rival")

    assert tries_of_the_rival(corrections=9) > tries_of_the_rival(corrections=0)


def test_a_topic_shift_releases_the_conversations_route():
    loop = create_loop()
    loop.define_routes(
        [
            {"id": "billing", "description": "invoices and refunds"},
            {"id": "login", "description": "passwords and sign-in"},
        ]
    )
    loop.seed([{"content": f"About {name}", "tribe": name} for name in ("billing", "login")])

    def ask():
        return loop.select("invoices and refunds", route=True, subject="chat-1")

    ask()
    loop.signal([said("confusion")], pick_id=ask().id)
    pick = ask()
    assert pick.routing.verdict == "stay"
    loop.signal([said("topic_shift")], pick_id=pick.id)
    assert ask().routing.verdict == "move"


@pytest.mark.parametrize(("seed", "praise"), [(0, "success"), (1, "gratitude")])
def test_signals_alone_find_the_prompt_that_pleases_most(seed, praise):
    assert best_prompts_share(seed, praise) >= 0.85


@pytest.mark.parametrize(
    ("signals", "options", "error", "words"),
    [
        ([], {}, ValidationError, "signals"),
        (said("success"), {}, ValidationError, "must be a list"),
        ([said("success")] * 101, {}, ValidationError, "100"),
        ([said("success"), said("joy")], {}, ValidationError, r"signals\[1\].type.*gratitude"),
        ([said("success", 7)], {}, ValidationError, r"confidence: [^;]*$"),
        ([{"type": "success", "evidence": "\0"}], {}, ValidationError, "evidence"),
        ([{"type": "success", "evidence": " "}], {}, ValidationError, "evidence.*thumbs_up"),
        ([{"type": "thumbs_up", "user_snippets": "hi"}], {}, ValidationError, "in brackets"),
        ([{"type": "thumbs_up", "userSnippets": ["hi"] * 4}], {}, ValidationError, "at most 3"),
        ([said("success")], {"pick_id": "nope"}, NotFoundError, "pick_id"),
        ([said("success")], {"tribe": "sales"}, ConflictError, "made in support"),
    ],
)
def test_bad_input_is_refused_by_name_and_stores_nothing(signals, options, error, words):
    loop, pick = served(store := InMemoryStore())
    with pytest.raises(error, match=words):
        loop.signal(signals, **{"pick_id": pick.id} | options)
    assert store.open_ledgers() == []
