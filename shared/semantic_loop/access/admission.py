"""Admitting requests that carry a named key.

What a key may do never changes, so a process looks it up once. Whether it still stands, and is
within its limit, is asked in the same call as the request's own first one to the store.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import TypeVar

from semantic_loop.access.context import AccessContext
from semantic_loop.access.models import Key, KeyCheck, Verdict
from semantic_loop.errors import RateLimitError, SemanticLoopError, wrong_key

_TRUSTED_FOR = timedelta(seconds=1)  # For a request that needs nothing of the store.
_COUNTS_PER_MINUTE = 600  # A high limit is counted in steps, each this small a part of it.

_Context = TypeVar("_Context", bound=AccessContext)


@dataclass
class _CachedKey:
    key: Key
    confirmed_at: datetime
    uncounted: int = 0
    limited_until: datetime | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    def count_use(self) -> int:
        """The uses that are now due to be counted in the store."""
        if not self.key.rate_limit:
            return 0
        with self.lock:
            self.uncounted += 1
            if self.uncounted * _COUNTS_PER_MINUTE < self.key.rate_limit:
                return 0
            due, self.uncounted = self.uncounted, 0
        return due


class Gatekeeper:
    """One for a process. Any number of threads may share it."""

    def __init__(self) -> None:
        self._cache: dict[str, _CachedKey] = {}

    def find(self, context: AccessContext, digest: str) -> Key | None:
        """The key, though it may have been revoked since this process first met it."""
        if cached := self._cache.get(digest):
            return cached.key
        if key := context.store.find_key(digest, context.now()):
            self._cache.setdefault(digest, _CachedKey(key, context.now()))
        return key

    @contextmanager
    def admit(self, context: _Context, digest: str) -> Iterator[_Context]:
        """The context for one request with a key that has been found, confined to its tribes."""
        now, cached = context.now(), self._cache.get(digest)
        if cached is None:
            raise wrong_key()
        if cached.limited_until and now < cached.limited_until:
            raise _limited(cached.key, now)
        ticket = _Ticket(KeyCheck(digest, cached.count_use(), now), cached)
        try:
            yield _confined(replace(context, store=context.store.checking(ticket)), cached.key)
            is_due = ticket.check.uses or abs(now - cached.confirmed_at) > _TRUSTED_FOR
            if ticket.verdict is None and is_due:
                ticket.settle(context.store.check_key(ticket.check))
        finally:
            if ticket.verdict == "unknown":
                self._cache.pop(digest, None)
            if ticket.refusal:  # Even if the use case took it for an outage, and did without.
                raise ticket.refusal


@dataclass
class _Ticket:
    check: KeyCheck
    cached: _CachedKey
    verdict: Verdict | None = None
    refusal: SemanticLoopError | None = None

    def settle(self, verdict: Verdict) -> None:
        self.verdict, now = verdict, self.check.now
        if verdict == "admitted":
            self.cached.confirmed_at = now
            return
        if verdict == "limited":
            self.cached.limited_until = now.replace(second=0, microsecond=0) + timedelta(minutes=1)
        self.refusal = _limited(self.cached.key, now) if verdict == "limited" else wrong_key()
        raise self.refusal


def _limited(key: Key, now: datetime) -> RateLimitError:
    return RateLimitError(key.rate_limit or 0, 60 - now.second)


def _confined(context: _Context, key: Key) -> _Context:
    if not key.is_scoped:
        return context
    from semantic_loop.access.scoping import scoped_store

    return replace(context, store=scoped_store(context.store, key), sees=key.sees, within=context)
