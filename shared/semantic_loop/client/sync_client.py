"""`Client`. Its verbs take their signatures and docstrings from `SemanticLoop`."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from semantic_loop.client.addresses import Location
from semantic_loop.client.exchanges import Call
from semantic_loop.client.offline import KnownPicks
from semantic_loop.client.routes import ROUTES
from semantic_loop.client.transport import SyncTransport
from semantic_loop.errors import SemanticLoopError
from semantic_loop.loop import SemanticLoop

_P = ParamSpec("_P")
_Result = TypeVar("_Result")


def _remote(
    verb: Callable[Concatenate[SemanticLoop, _P], _Result],
) -> Callable[Concatenate["Client", _P], _Result]:
    @wraps(verb)
    def method(self: "Client", /, *args: _P.args, **kwargs: _P.kwargs) -> Any:
        return self._run(verb.__name__, Call.of(verb, args, kwargs, self._known))

    return method


def _paged(
    verb: Callable[Concatenate[SemanticLoop, _P], Iterator[_Result]],
) -> Callable[Concatenate["Client", _P], Iterator[_Result]]:
    @wraps(verb)
    def method(self: "Client", /, *args: _P.args, **kwargs: _P.kwargs) -> Iterator[_Result]:
        call: Call | None = Call.of(verb, args, kwargs, self._known)
        while call:
            rows, call = self._run(verb.__name__, call)
            yield from rows

    return method


class Client:
    """The loop's verbs, done by the deployed functions. Threads may share it."""

    def __init__(self, url: Location, key: str, *, timeout: float | None = None) -> None:
        """`url` is `serve`'s address, or what `deploy --json` printed: as text, parsed, or a Path.

        `timeout` bounds each request with its retries: unset, 10 seconds, or 310 for slow work.
        """
        self._transport = SyncTransport(url, key, timeout)
        self._known = KnownPicks()

    def close(self) -> None:
        """Release the connections."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, verb: str, call: Call) -> Any:
        with closing(ROUTES[verb](call)) as exchange:
            try:
                request = next(exchange)
                while True:
                    try:
                        reply = self._transport.send(request)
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
