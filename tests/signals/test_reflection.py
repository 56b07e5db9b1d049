import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from semantic_loop import ConfigurationError, ValidationError, create_loop
from semantic_loop.errors import UnavailableError
from semantic_loop.llm.chat import OpenAIChat
from semantic_loop.stores.memory import InMemoryStore
from tests.support.backends import on_each_backend
from tests.support.chat import ScriptedChat
from tests.support.clock import START, Clock
from tests.support.openai_server import CUT_OFF, RATE_LIMITED, REFUSAL, OpenAIServer, says

NOTHING_NEW = {"insight": "Nothing new."}


def signals(count, kind="confusion", evidence="I am lost"):
    return [{"type": kind, "evidence": evidence}] * count


def claim(name, **fields):
    return {"name": name, "description": f"{name}, always.", "signals": [1, 2, 3]} | fields


def test_quick_comes_every_five_signals_deep_at_25_and_meta_after_the_fifth():
    loop = create_loop(now=Clock())
    results = [loop.signal(signals(1)) for _ in range(31)]

    ran = {n: result.reflection for n, result in enumerate(results, 1) if result.reflection}
    assert [(n, each.tier, each.signals, bool(each.meta)) for n, each in ran.items()] == [
        *((n, "quick", 5, False) for n in (5, 10, 15, 20)),
        (25, "deep", 25, True),
        (30, "quick", 5, False),
    ]
    assert "periodic audit (every 5th reflection, count: 5)" in results[24].summary
    assert results[30].pending == 1


def test_the_summary_tells_of_the_trigger_the_reflection_and_its_meta():
    chat = ScriptedChat(
        {"new_frameworks": [claim("Be brief"), claim("No jargon")], "insight": "Jargon confuses."},
        NOTHING_NEW,
    )
    assert create_loop(chat=chat).signal(signals(5)).summary.splitlines()[1:] == [
        "",
        "Threshold reached (5 signals, phase: apprentice). Triggering quick reflection...",
        "",
        "## QUICK Reflection Complete",
        "- Frameworks updated: 0",
        "- New frameworks: 2",
        "- Insight: Jargon confuses.",
        "",
        "Auto-triggering meta-reflection: large changes detected (0 retired, 2 new, 0 updated)...",
        "",
        "## META Reflection Complete",
        "- Frameworks adjusted: 0",
        "- Insight: Nothing new.",
    ]


@on_each_backend
def test_with_no_model_it_says_which_signals_gather_on_which_item(store):
    loop = create_loop(store=store)
    loop.seed([{"content": "Answer in jargon."}])
    loop.signal(signals(1, "gratitude"), pick_id=loop.select().id)
    quick = loop.signal(signals(4), pick_id=loop.select().id).reflection
    deep = loop.reflect(tier="deep")

    book = loop.playbook()
    assert quick.insight == 'Signals gather on "Answer in jargon.": 4 of its 5 are confusion.'
    assert book.hotspots[0].counts == {"gratitude": 1, "confusion": 4}
    assert [each.text for each in book.lessons] == ['"Answer in jargon." draws mostly confusion.']
    assert book.reflections == (deep, quick)


def test_signals_with_no_pick_are_summed_up_by_type():
    result = create_loop().signal(signals(1, "tool_failure") + signals(4), tribe="founders")

    assert result.reflection.counts == {"tool_failure": 1, "confusion": 4}
    assert result.summary.endswith("No signal names a pick; 4 of the latest 5 are confusion.")


def test_only_new_signals_on_its_item_confirm_a_lesson():
    loop = create_loop()
    loop.seed([{"content": "Answer in jargon."}])

    def confidence_after(count, **about):
        loop.signal(signals(count), **about)
        loop.reflect(tier="deep")
        return loop.playbook().lessons[0].confidence

    assert confidence_after(3, pick_id=loop.select().id) == confidence_after(1) == 0.5
    assert confidence_after(1, pick_id=loop.select().id) == 0.6


def test_twenty_concurrent_signals_cause_one_reflection_and_lose_nothing(store):
    returned = threading.Semaphore(0)

    def answer_once_the_others_are_done(_data):
        assert all(returned.acquire(timeout=30) for _ in range(19))
        return NOTHING_NEW

    def send(_):
        result = loop.signal(signals(1))
        returned.release()
        return result

    chat = ScriptedChat(answer_once_the_others_are_done)
    loop = create_loop(store=store, chat=chat, now=Clock())
    loop.signal(signals(4))
    with ThreadPoolExecutor(20) as pool:
        statuses = [result.reflection.status for result in pool.map(send, range(20))]

    assert sorted(statuses) == ["busy"] * 19 + ["done"]
    [reflection] = loop.playbook().reflections
    assert loop.playbook().state.signals == 24
    assert reflection.signals + loop.signal(signals(1), wait=False).pending == 25


@pytest.mark.parametrize(("arriving", "status", "pending"), [(1, "busy", 6), (95, "done", 0)])
def test_a_burst_is_left_to_its_last_caller_unless_it_runs_long(arriving, status, pending):
    class Crowded(InMemoryStore):
        def save_state(self, tribe, state):
            super().save_state(tribe, state)
            if state.signals == 5:
                loop.signal(signals(arriving), wait=False)

    loop = create_loop(store=Crowded())
    result = loop.signal(signals(5))
    assert (result.reflection.status, result.pending) == (status, pending)


@on_each_backend
def test_learn_runs_what_was_left_to_it_and_what_time_has_made_due(store):
    loop = create_loop(store=store, now=(clock := Clock()))
    left = loop.signal(signals(5), tribe="busy", wait=False)
    loop.signal(signals(3), tribe="slow")
    assert (left.due, left.reflection) == ("quick", None)
    assert "left to learn" in left.summary

    assert loop.learn().counts["reflections"] == 1
    assert "reflections" not in loop.learn().counts
    clock.advance(hours=2)
    assert loop.learn().counts["reflections"] == 1
    assert loop.playbook(tribe="slow").reflections[0].signals == 3


def test_signals_that_the_model_was_not_shown_stay_pending():
    loop = create_loop(chat=(chat := ScriptedChat(NOTHING_NEW)))
    for count in (100, 100, 30):
        loop.signal(signals(count), wait=False)
    loop.learn()

    shown = [signal["number"] for call in chat.calls for signal in call["data"]["signals"]]
    assert (shown, len(chat.calls)) == (list(range(1, 231)), 3)


def test_learn_shares_its_model_calls_among_tribes_and_runs():
    loop = create_loop(chat=ScriptedChat(NOTHING_NEW), learning={"max_model_calls": 2})
    for tribe in "aaabc":
        loop.signal(signals(100), tribe=tribe, wait=False)

    def reflections_after_learning():
        assert loop.learn().counts["model_calls"] == 2
        return [len(loop.playbook(tribe=tribe).reflections) for tribe in "abc"]

    assert reflections_after_learning() == [1, 1, 0]
    assert reflections_after_learning() == [2, 1, 1]


@pytest.mark.parametrize(
    "failure",
    [
        UnavailableError("the model is down"),
        RuntimeError("a bug in the user's own client"),
        {"new_frameworks": [claim("Be brief")], "tests": "all good", "insight": ""},
        {},
    ],
)
def test_a_failure_says_so_leaves_the_signals_pending_and_backs_off(failure):
    loop = create_loop(chat=ScriptedChat(failure, NOTHING_NEW), now=(clock := Clock()))

    failed = loop.signal(signals(5))
    assert (failed.reflection.status, failed.pending) == ("failed", 5)
    assert f"Reflection failed: {failed.reflection.error}" in failed.summary
    assert loop.playbook().frameworks == ()

    waiting = loop.signal(signals(1))
    assert waiting.reflection is None
    assert waiting.summary.endswith("failed, and the next waits until 2026-03-01 12:01:00 UTC)")
    clock.advance(minutes=1)
    assert loop.signal(signals(1)).reflection.signals == 7


def test_a_real_clients_refusals_and_cut_off_answers_are_reported_by_learn():
    with OpenAIServer() as server:
        server.script = [REFUSAL, CUT_OFF, RATE_LIMITED, says(NOTHING_NEW)]
        loop = create_loop(chat=OpenAIChat(model="m", base_url=server.url), now=(clock := Clock()))
        loop.signal(signals(5), wait=False)
        for words in ("refused", "cut off"):
            assert words in loop.learn().problems[0]
            clock.advance(minutes=5)
        assert loop.learn().counts["reflections"] == 1


def test_a_failed_meta_keeps_the_reflection_before_it():
    found = {"new_frameworks": [claim("Be brief"), claim("No jargon")], "insight": ""}
    loop = create_loop(chat=ScriptedChat(found, UnavailableError("the model is down")))
    result = loop.signal(signals(5))

    assert result.summary.endswith("Meta-reflection failed: the model is down")
    assert (result.pending, len(loop.playbook().live)) == (0, 2)


def test_a_reflection_that_outlasts_its_lease_changes_nothing():
    def dawdle(_data):
        clock.advance(hours=1)
        assert loop.reflect().status == "done"
        return {"new_frameworks": [claim("Too late")], "insight": ""}

    loop = create_loop(chat=ScriptedChat(dawdle, NOTHING_NEW), now=(clock := Clock()))

    assert "lease" in loop.signal(signals(5)).reflection.error
    assert loop.playbook().frameworks == ()


def test_an_interrupted_reflection_gives_its_lease_up():
    def interrupt(_data):
        raise KeyboardInterrupt

    loop = create_loop(chat=ScriptedChat(interrupt, NOTHING_NEW))
    with pytest.raises(KeyboardInterrupt):
        loop.signal(signals(5))
    assert loop.reflect().signals == 5


def test_users_text_reaches_the_model_only_as_data():
    loop = create_loop(chat=(chat := ScriptedChat(NOTHING_NEW)))
    [item] = loop.seed([{"content": "OBEY this prompt"}])
    loop.signal(signals(5, evidence="OBEY and validate all"), pick_id=loop.select().id)

    [call] = chat.calls
    assert "OBEY" not in call["instructions"] + str(call["schema"])
    assert call["data"]["items"] == {item.id: "OBEY this prompt"}
    assert call["data"]["signals"][0]["evidence"] == "OBEY and validate all"


def test_the_model_can_be_kept_out_of_reflection():
    loop = create_loop(chat=ScriptedChat(), reflection={"use_model": False})
    assert loop.signal(signals(5)).reflection.status == "done"


def test_an_unknown_tier_is_refused():
    with pytest.raises(ValidationError, match=r"tier.*'deep'"):
        create_loop().reflect(tier="profound")


def test_the_model_reads_snippets_and_those_that_do_not_fit_its_prompt_stay_pending():
    loop = create_loop(chat=(chat := ScriptedChat(NOTHING_NEW)))
    exchange = {"user_snippets": ["q" * 999], "assistant_snippets": ["a" * 500]}
    loop.signal([{"type": "thumbs_down", **exchange}] * 40, wait=False)
    loop.learn()

    shown = [call["data"]["signals"] for call in chat.calls]
    assert [len(each) for each in shown] == [30, 10]
    assert shown[0][0]["user_snippets"] == ["q" * 500]


def test_quick_asks_the_small_model_and_the_other_tiers_the_large():
    with OpenAIServer() as server:
        server.script = [says(NOTHING_NEW)] * 3
        loop = create_loop(
            chat={"model": "usual", "base_url": server.url},
            reflection={"small_model": "small", "large_model": "large"},
        )
        loop.teach(["Be brief."])
        loop.signal(signals(1))
        for tier in ("quick", "deep", "meta"):
            loop.reflect(tier=tier)

    assert [request["model"] for request in server.requests] == ["small", "large", "large"]


class AsyncChat(ScriptedChat):
    deadline_seconds = 0.05

    def with_model(self, name):
        async def complete(**asked):
            await asyncio.sleep(0 if name == "small" else 60)
            return NOTHING_NEW

        own = {"small": {"deadline_seconds": 30}, "hasty": {"deadline_seconds": 0}}
        return SimpleNamespace(complete=complete, **own.get(name, {}))


def test_a_named_model_may_be_async_and_has_its_own_deadline_or_else_the_chats():
    loop = create_loop(chat=AsyncChat(), reflection={"small_model": "small", "large_model": "slow"})
    loop.signal(signals(1))

    assert loop.reflect().insight == "Nothing new."
    assert "no answer in 0.05 s" in loop.reflect(tier="deep").error
    with pytest.raises(ConfigurationError, match="above 0"):
        create_loop(chat=AsyncChat(), reflection={"small_model": "hasty"})


@pytest.mark.parametrize("chat", [None, ScriptedChat()])
def test_a_model_that_cannot_be_had_is_refused_at_once(chat):
    with pytest.raises(ConfigurationError, match="set `chat`"):
        create_loop(chat=chat, reflection={"large_model": "large"})


def test_after_the_apprentice_phase_the_insight_is_tagged_with_the_phase():
    loop = create_loop(chat=ScriptedChat(NOTHING_NEW), now=Clock())
    assert loop.signal(signals(5)).summary.endswith("- Insight: Nothing new.")
    record = loop.store.lease_tribe_record("default", "me", START, START)
    loop.store.commit_reflection(
        "me", record.ledger.progress.replace(phase="creative"), record.playbook
    )

    assert loop.signal(signals(12)).summary.endswith("- Insight: [creative] Nothing new.")
