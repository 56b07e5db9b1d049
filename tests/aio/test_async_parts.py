"""Async parts, under `loop.aio` and under the plain loop."""

import asyncio
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from types import SimpleNamespace

import pytest

from semantic_loop import (
    ConfigurationError,
    LlmBreeder,
    LlmCritic,
    MultiSignalCritic,
    UnavailableError,
    create_loop,
    embedding_scorer,
    keyword_scorer,
    llm_classifier,
)
from semantic_loop.aio import loop as async_loop
from semantic_loop.core import awaiting
from semantic_loop.loop import context_of
from semantic_loop.routing.tables import space_of
from tests.support.breeding import IDEAS, ScriptedBreeder, contest, drafts
from tests.support.chat import ScriptedChat
from tests.support.embedders import LetterEmbedder
from tests.support.service import plainly

ROUTES = [{"id": "billing", "examples": ["refund"]}, {"id": "shipping", "examples": ["parcel"]}]
PROMPTS = [{"id": name, "content": name, "tribe": name} for name in ("billing", "shipping")]


class Embedder:
    """Awaits `first()` before each answer."""

    def __init__(self, first=lambda: asyncio.sleep(0)):
        self.first = first

    async def embed(self, text):
        await self.first()
        return LetterEmbedder().embed(text)


class Scorer:
    name = "mine"

    def __init__(self, first=lambda: asyncio.sleep(0)):
        self.first = first

    async def score(self, asked, candidates):
        await self.first()
        return [{"id": each.id, "score": float(each.id == "shipping")} for each in candidates]


def later(function):
    """Not an `async def` itself: it only returns something to await."""
    return lambda *arguments, **options: asyncio.sleep(0, function(*arguments, **options))


def async_chat(answer):
    return SimpleNamespace(complete=later(ScriptedChat(answer).complete))


def routed(**parts):
    loop = create_loop(**parts)
    loop.seed(PROMPTS)
    loop.define_routes(ROUTES)
    return loop


@pytest.fixture(params=["loop", "aio"])
def call(request):
    def call(loop, verb, *arguments, **options):
        if request.param == "loop":
            return getattr(loop, verb)(*arguments, **options)
        with plainly(loop.aio) as aio:
            return getattr(aio, verb)(*arguments, **options)

    return call


def test_an_embedder_may_be_async(call):
    batch = later(lambda texts: [*map(LetterEmbedder().embed, texts)])
    for embedder in (Embedder(), SimpleNamespace(embed=Embedder().embed, embed_batch=batch)):
        loop = create_loop(embedding=embedder)

        assert len(call(loop, "seed", PROMPTS)[0].embedding) == 27
        pick = call(loop, "select", "shipping", min_similarity=0.99)
        assert (pick.candidate.item.id, pick.degraded) == ("shipping", None)
        assert loop.embedder is embedder
        assert space_of(context_of(loop)).startswith(type(embedder).__name__)


def test_a_critic_may_be_async(call):
    mine = SimpleNamespace(score=later(lambda subject: {"score": 0.75}))
    chat, rubric = async_chat({"ratings": {"tone": 4}}), {"tone": "Is it warm?"}
    for parts in (
        {"critic": mine},
        {"critic": MultiSignalCritic([mine, LlmCritic(chat, rubric=rubric)])},
        {"critic": {"provider": "multi", "critics": [mine]}},
        {"critic": {"provider": "llm", "rubric": rubric}, "chat": chat},
    ):
        result = call(routed(**parts), "ingest", "billing", "x")

        assert (result.critic.score, result.warnings) == (0.75, ())


def test_a_breeder_may_be_async(call):
    mine = SimpleNamespace(breed=later(ScriptedBreeder({"content": IDEAS[0]}).breed))
    for breeder in (mine, LlmBreeder(async_chat(drafts(IDEAS[0])))):
        metrics = {"views": 5000, "likes": 300}
        result = call(contest(breeder=breeder), "ingest", "winner", "x", metrics)

        assert [child.content for child in result.bred_inputs] == [IDEAS[0]]


def test_scorers_deciders_and_rules_may_be_async(call):
    tied = SimpleNamespace(
        name="tied", score=lambda _, each: [{"id": c.id, "score": 1} for c in each]
    )

    async def score_entries(asked):
        return keyword_scorer().score(asked)

    for parts in (
        {"route_scorer": Scorer()},
        {"route_scorer": SimpleNamespace(name="entry", score=score_entries)},
        {"route_scorer": embedding_scorer(Embedder())},
        {"route_scorer": llm_classifier(async_chat({"id": "shipping"}))},
        {"route_scorer": tied, "route_decider": Scorer()},
        {"route_scorer": tied, "route_rules": [later(lambda message: "shipping")]},
    ):
        decision = call(routed(**parts), "route", "shipping parcel")

        assert (decision.chosen, decision.problems) == ("shipping", ())


@pytest.mark.parametrize("error", [TimeoutError("mine"), asyncio.CancelledError()], ids=repr)
def test_an_async_part_fails_as_a_plain_one_does(call, error):
    async def fail():
        raise error

    decision = call(routed(route_scorer=Scorer(fail)), "route", "parcel")

    assert decision.decided_by == "fallback"
    assert (str(error) or "cancelled") in decision.problems[0]


def test_a_part_that_misses_its_deadline_is_cancelled(call):
    cancelled = threading.Event()

    async def hang():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    scorer = Scorer(hang)
    scorer.deadline_seconds = 0.1

    with pytest.raises(UnavailableError, match=r"no answer in 0\.1 s"):
        call(routed(route_scorer=scorer), "select", "parcel", route=True)
    assert cancelled.wait(10)


def test_a_part_runs_on_the_callers_event_loop_and_in_its_context():
    request, seen = ContextVar("request"), []

    async def look():
        seen.append((asyncio.get_running_loop(), request.get()))

    async def main():
        request.set("mine")
        await routed(route_scorer=Scorer(look)).aio.route("parcel")
        assert seen == [(asyncio.get_running_loop(), "mine")]

    asyncio.run(main())


def test_a_plain_call_works_inside_an_event_loop_and_always_uses_the_same_other_one():
    seen = set()

    async def look():
        seen.add(asyncio.get_running_loop())

    async def main():
        assert routed(route_scorer=Scorer(look)).route("parcel").chosen == "shipping"

    asyncio.run(main())
    asyncio.run(main())
    assert len(seen) == 1


@pytest.mark.parametrize("is_async", [True, False])
def test_cancelling_a_select_stops_it_at_its_scorer_and_stores_no_pick(is_async, monkeypatch):
    started, release, cancelled = threading.Event(), threading.Event(), []

    async def hang():
        started.set()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            cancelled.append(True)
            raise

    def block(asked, candidates):
        started.set()
        release.wait(10)  # The event loop goes on meanwhile, or nothing would release it.
        return keyword_scorer().score(asked, candidates)

    scorer = Scorer(hang) if is_async else SimpleNamespace(name="slow", score=block)
    loop = routed(route_scorer=scorer, routing={"default_route": "billing"})
    workers = ThreadPoolExecutor(1)
    monkeypatch.setattr(awaiting, "_workers", lambda *_: workers)

    async def main():
        task = asyncio.create_task(loop.aio.select("parcel", route=True))
        await asyncio.to_thread(started.wait)
        task.cancel()
        await asyncio.wait([task])
        release.set()
        assert await loop.aio.history() == []  # The one worker is free again.
        assert task.cancelled()
        assert cancelled == [True] * is_async

    with workers:
        asyncio.run(main())


def test_more_calls_than_threads_do_not_deadlock():
    async def use_threads_and_the_loop():
        await asyncio.to_thread(int)
        await loop.aio.routes()

    scorer = Scorer(use_threads_and_the_loop)
    loop = routed(route_scorer=scorer)

    async def main():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        return await asyncio.gather(*(loop.aio.route("parcel") for _ in range(200)))

    assert {(each.chosen, each.problems) for each in asyncio.run(main())} == {("shipping", ())}


def test_a_plain_call_from_a_part_is_refused_where_it_would_hang(call):
    inner = create_loop(embedding=Embedder())

    async def call_plainly():
        inner.seed(PROMPTS)

    with pytest.raises(ConfigurationError, match=r"await `loop\.aio`"):
        call(create_loop(embedding=Embedder(call_plainly)), "seed", PROMPTS)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_starts_threads_of_its_own():
    loop = routed(route_scorer=Scorer())

    def use_both():
        assert loop.route("parcel").problems == asyncio.run(loop.aio.route("parcel")).problems == ()

    use_both()
    child = multiprocessing.get_context("fork").Process(target=use_both, daemon=True)
    child.start()
    child.join(30)

    assert child.exitcode == 0


def test_history_is_read_in_batches(monkeypatch):
    monkeypatch.setattr(async_loop, "_ROWS_AT_ONCE", 2)
    loop = routed()
    picks = [loop.select().id for _ in range(5)]

    async def main():
        async with loop.aio as aio:
            return [row["pick_id"] async for row in aio.history()]

    assert asyncio.run(main()) == picks
