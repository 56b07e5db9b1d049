"""`AsyncClient`. Its verbs take their signatures and docstrings from `SemanticLoop`."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import closing
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from semantic_loop.aio.rows import Rows, returning_rows
from semantic_loop.client.addresses import Location
from semantic_loop.client.exchanges import Call
from semantic_loop.client.offline import KnownPicks
from semantic_loop.client.routes import ROUTES
from semantic_loop.client.transport import AsyncTransport
from semantic_loop.errors import SemanticLoopError
from semantic_loop.loop import SemanticLoop

_P = ParamSpec("_P")
_Result = TypeVar("_Result")


def _remote(
    verb: Callable[Concatenate[SemanticLoop, _P], _Result],
) -> Callable[Concatenate["AsyncClient", _P], Coroutine[Any, Any, _Result]]:
    @wraps(verb)
    async def method(self: "AsyncClient", /, *args: _P.args, **kwargs: _P.kwargs) -> Any:
        return await self._run(verb.__name__, Call.of(verb, args, kwargs, self._known))

    return method


def _paged(
    verb: Callable[Concatenate[SemanticLoop, _P], Iterator[_Result]],
) -> Callable[Concatenate["AsyncClient", _P], Rows[_Result]]:
    async def read(
        self: "AsyncClient", /, *args: _P.args, **kwargs: _P.kwargs
    ) -> AsyncIterator[_Result]:
        call: Call | None = Call.of(verb, args, kwargs, self._known)
        while call:
            rows, call = await self._run(verb.__name__, call)
            for row in rows:
                yield row

    return returning_rows(read, like=verb)


class AsyncClient:
    """The loop's verbs, done by the deployed functions, for asyncio."""

    def __init__(self, url: Location, key: str, *, timeout: float | None = None) -> None:
        """The arguments are those of `Client`."""
        self._transport = AsyncTransport(url, key, timeout)
        self._known = KnownPicks()

    async def close(self) -> None:
        """Release the connections."""
        await self._transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _run(self, verb: str, call: Call) -> Any:
        with closing(ROUTES[verb](call)) as exchange:
            try:
                request = next(exchange)
                while True:
                    try:
                        reply = await self._transport.send(request)
                    except SemanticLoopError as error:
                        request = exchange.throw(error)
                    else:
                        request = exchange.send(reply)
            except StopIteration as end:
                return end.value

    # Items
    seed = _remote(SemanticLoop.seed)
    archive = _remote(SemanticLoop.archive)
    restore = _remote(SemanticLoop.restore)

    # Curation
    items = _remote(SemanticLoop.items)
    item = _remote(SemanticLoop.item)
    update = _remote(SemanticLoop.update)
    delete = _remote(SemanticLoop.delete)
    tribes = _remote(SemanticLoop.tribes)
    rename_tribe = _remote(SemanticLoop.rename_tribe)
    erase = _remote(SemanticLoop.erase)
    changes = _remote(SemanticLoop.changes)

    # Picks
    select = _remote(SemanticLoop.select)
    select_many = _remote(SemanticLoop.select_many)
    split = _remote(SemanticLoop.split)

    # Drafts
    rank = _remote(SemanticLoop.rank)
    draft = _remote(SemanticLoop.draft)

    # Outcomes
    ingest = _remote(SemanticLoop.ingest)
    ingest_many = _remote(SemanticLoop.ingest_many)
    retract = _remote(SemanticLoop.retract)
    learn = _remote(SemanticLoop.learn)

    # Reports
    report = _remote(SemanticLoop.report)
    overview = _remote(SemanticLoop.overview)
    explain = _remote(SemanticLoop.explain)
    history = _paged(SemanticLoop.history)
    evaluate = _remote(SemanticLoop.evaluate)

    # Platforms
    link = _remote(SemanticLoop.link)
    poll = _remote(SemanticLoop.poll)

    # Imports
    seed_sources = _remote(SemanticLoop.seed_sources)

    # Routing
    define_routes = _remote(SemanticLoop.define_routes)
    routes = _remote(SemanticLoop.routes)
    route = _remote(SemanticLoop.route)
    correct_route = _remote(SemanticLoop.correct_route)
    route_corrections = _remote(SemanticLoop.route_corrections)
    forget_route_messages = _remote(SemanticLoop.forget_route_messages)
    audit_routes = _remote(SemanticLoop.audit_routes)
    content_gaps = _remote(SemanticLoop.content_gaps)
    fill_gap = _remote(SemanticLoop.fill_gap)

    # Signals
    signal = _remote(SemanticLoop.signal)
    reflect = _remote(SemanticLoop.reflect)
    playbook = _remote(SemanticLoop.playbook)
    briefing = _remote(SemanticLoop.briefing)
    teach = _remote(SemanticLoop.teach)
    rollback = _remote(SemanticLoop.rollback)

    # Breeding
    variants = _remote(SemanticLoop.variants)
    edit_variant = _remote(SemanticLoop.edit_variant)
    approve = _remote(SemanticLoop.approve)
    reject = _remote(SemanticLoop.reject)
