"""`AsyncLoop`. Its verbs take their signatures and docstrings from `SemanticLoop`."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from functools import wraps
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from semantic_loop.aio.rows import Rows, returning_rows
from semantic_loop.core.awaiting import in_thread
from semantic_loop.loop import SemanticLoop

_ROWS_AT_ONCE = 500
_P = ParamSpec("_P")
_Result = TypeVar("_Result")


def _threaded(
    verb: Callable[Concatenate[SemanticLoop, _P], _Result],
) -> Callable[Concatenate["AsyncLoop", _P], Coroutine[Any, Any, _Result]]:
    @wraps(verb)
    async def method(self: "AsyncLoop", /, *args: _P.args, **kwargs: _P.kwargs) -> Any:
        return await in_thread(lambda: getattr(self._loop, verb.__name__)(*args, **kwargs))

    return method


def _threaded_rows(
    verb: Callable[Concatenate[SemanticLoop, _P], Iterator[_Result]],
) -> Callable[Concatenate["AsyncLoop", _P], Rows[_Result]]:
    start = _threaded(verb)

    async def read(
        self: "AsyncLoop", /, *args: _P.args, **kwargs: _P.kwargs
    ) -> AsyncIterator[_Result]:
        rows = await start(self, *args, **kwargs)
        while batch := await in_thread(lambda: list(islice(rows, _ROWS_AT_ONCE))):
            for row in batch:
                yield row

    return returning_rows(read, like=verb)


class AsyncLoop:
    """The loop's verbs, awaitable. Each runs on a worker thread."""

    def __init__(self, loop: SemanticLoop) -> None:
        self._loop = loop

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    close = _threaded(SemanticLoop.close)

    # Items
    seed = _threaded(SemanticLoop.seed)
    archive = _threaded(SemanticLoop.archive)
    restore = _threaded(SemanticLoop.restore)
    reembed = _threaded(SemanticLoop.reembed)

    # Curation
    items = _threaded(SemanticLoop.items)
    item = _threaded(SemanticLoop.item)
    update = _threaded(SemanticLoop.update)
    delete = _threaded(SemanticLoop.delete)
    tribes = _threaded(SemanticLoop.tribes)
    rename_tribe = _threaded(SemanticLoop.rename_tribe)
    erase = _threaded(SemanticLoop.erase)
    changes = _threaded(SemanticLoop.changes)

    # Picks
    select = _threaded(SemanticLoop.select)
    select_many = _threaded(SemanticLoop.select_many)
    split = _threaded(SemanticLoop.split)

    # Drafts
    rank = _threaded(SemanticLoop.rank)
    draft = _threaded(SemanticLoop.draft)

    # Outcomes
    ingest = _threaded(SemanticLoop.ingest)
    ingest_many = _threaded(SemanticLoop.ingest_many)
    retract = _threaded(SemanticLoop.retract)
    rebuild = _threaded(SemanticLoop.rebuild)
    learn = _threaded(SemanticLoop.learn)

    # Reports
    report = _threaded(SemanticLoop.report)
    overview = _threaded(SemanticLoop.overview)
    explain = _threaded(SemanticLoop.explain)
    history = _threaded_rows(SemanticLoop.history)
    evaluate = _threaded(SemanticLoop.evaluate)

    # Platforms
    link = _threaded(SemanticLoop.link)
    receive = _threaded(SemanticLoop.receive)
    handshake = _threaded(SemanticLoop.handshake)
    poll = _threaded(SemanticLoop.poll)

    # Imports
    seed_sources = _threaded(SemanticLoop.seed_sources)
    import_posts = _threaded(SemanticLoop.import_posts)

    # Routing
    define_routes = _threaded(SemanticLoop.define_routes)
    routes = _threaded(SemanticLoop.routes)
    route = _threaded(SemanticLoop.route)
    correct_route = _threaded(SemanticLoop.correct_route)
    route_corrections = _threaded(SemanticLoop.route_corrections)
    forget_route_messages = _threaded(SemanticLoop.forget_route_messages)
    audit_routes = _threaded(SemanticLoop.audit_routes)
    content_gaps = _threaded(SemanticLoop.content_gaps)
    fill_gap = _threaded(SemanticLoop.fill_gap)

    # Signals
    signal = _threaded(SemanticLoop.signal)
    reflect = _threaded(SemanticLoop.reflect)
    playbook = _threaded(SemanticLoop.playbook)
    briefing = _threaded(SemanticLoop.briefing)
    teach = _threaded(SemanticLoop.teach)
    rollback = _threaded(SemanticLoop.rollback)

    # Breeding
    variants = _threaded(SemanticLoop.variants)
    edit_variant = _threaded(SemanticLoop.edit_variant)
    approve = _threaded(SemanticLoop.approve)
    reject = _threaded(SemanticLoop.reject)
