"""Who is calling, and the loop as they may see it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple, TypeVar

from semantic_loop import access as named_keys, changes
from semantic_loop.access.models import KEY_PREFIX, Key
from semantic_loop.errors import ForbiddenError, wrong_key
from semantic_loop.loop import SemanticLoop, context_of
from semantic_loop.models.base import Model
from semantic_loop_functions.runtime.keys import ADMIN_KEY, CLIENT_ACCESS, Access, roles_held

_Request = TypeVar("_Request", bound=Model)
_Reply = TypeVar("_Reply")


class Caller(NamedTuple):
    """With no `key`, it holds one of the environment's, or the endpoint is open."""

    key: Key | None = None
    digest: str = ""

    def within_scope(self, request: _Request) -> _Request:
        """Fill in a scoped key's only tribe, or raise if the request names another's."""
        if self.key and self.key.is_scoped and "tribe" in type(request).model_fields:
            return named_keys.within_scope(request, self.key)
        return request

    def logged(
        self, loop: SemanticLoop, action: str, request: object, change: Callable[[], _Reply]
    ) -> _Reply:
        """Make a change, and put it in the change log under this caller's name."""
        name = self.key.name if self.key else ADMIN_KEY
        return changes.recorded(context_of(loop), name, action, request, change)


class Callers:
    def __init__(
        self, loop: Callable[[], SemanticLoop], settings: Callable[[], Mapping[str, str]]
    ) -> None:
        self._loop = loop
        self._settings = settings

    def identify_offline(self, access: Access, offered: Sequence[str]) -> Caller | None:
        """By the environment's keys, with no database. None if a named key has to be looked up."""
        if access == "open":
            return Caller()
        held = roles_held(offered, self._settings())
        if held & {"admin", access} or ("client" in held and access in CLIENT_ACCESS):
            return Caller()
        if any(key.startswith(KEY_PREFIX) for key in offered):
            return None
        if held:
            raise ForbiddenError(f"this key may not call this endpoint; use {ADMIN_KEY}")
        raise wrong_key()

    def identify(self, access: Access, offered: Sequence[str]) -> Caller:
        if caller := self.identify_offline(access, offered):
            return caller
        named = [key for key in offered if key.startswith(KEY_PREFIX)]
        return self.by_digest(access, *map(named_keys.digest_of, named))

    def by_digest(self, access: Access, *digests: str) -> Caller:
        context = context_of(self._loop())
        for digest in digests:
            if key := self._gatekeeper.find(context, digest):
                if not key.may(access):
                    raise ForbiddenError(
                        f"this key's role, {key.role}, may not call this endpoint; use another key"
                    )
                return Caller(key, digest)
        raise wrong_key()

    @contextmanager
    def loop_for(self, caller: Caller) -> Iterator[SemanticLoop]:
        """For one request. A key that has been revoked, or is over its limit, raises in it."""
        if caller.key is None:
            yield self._loop()
            return
        with self._gatekeeper.admit(context_of(self._loop()), caller.digest) as context:
            yield SemanticLoop(context)

    @cached_property
    def _gatekeeper(self) -> "named_keys.Gatekeeper":
        return named_keys.Gatekeeper()
