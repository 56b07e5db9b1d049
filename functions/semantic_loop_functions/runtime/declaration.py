"""A function as data: all that the clouds, the local server and the OpenAPI document need."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TypeAlias, TypeVar, get_args

from starlette.responses import Response

import semantic_loop_functions
from semantic_loop.core.context import Context
from semantic_loop.errors import SemanticLoopError
from semantic_loop.loop import SemanticLoop, context_of
from semantic_loop.models.base import Model
from semantic_loop.models.jobs import RunRecord
from semantic_loop.wiring.settings import MODEL_KEYS
from semantic_loop_functions.runtime.callers import Callers
from semantic_loop_functions.runtime.keys import ADMIN_KEY, CLIENT_ACCESS, CLIENT_KEY, Access

Handler: TypeAlias = Callable[..., Model | Response]
"""It takes the loop, or the loop's context to call a use case with a request that is valid. One
that takes a model may take the `RawRequest` too, after it."""
_Handler = TypeVar("_Handler", bound=Handler)

_DATABASE_SECRETS = ("SUPABASE_SECRET_KEY", "SUPABASE_SERVICE_ROLE_KEY", "DATABASE_URL")
_WORKING_SHARE = 0.8  # Of the timeout. The rest is for a cold start and the step under way.


@dataclass(frozen=True, kw_only=True, repr=False)
class RawRequest:
    """A request as it arrived, for handlers that check signatures or cookies themselves."""

    body: bytes
    """The very bytes that were sent, also where Lambda carried them as base64."""
    headers: Mapping[str, str]
    """By name, in any letter case."""
    query: Mapping[str, str]
    path_params: Mapping[str, str]
    cookies: Mapping[str, str]
    settings: Mapping[str, str]
    """The function's environment, with its secrets."""
    callers: Callers


class NoQuery(Model):
    """What a GET takes if it has no parameters, so that any are refused."""


@dataclass(frozen=True)
class Endpoint:
    """One method and path. The handler's annotations say what it takes and what it returns."""

    method: str
    path: str
    handler: Handler
    access: Access = "admin"
    scoped: bool = False
    """It names its tribes by id or not at all, and is safe for a key that is kept to some.

    If a GET has a `tribe` too, that may be left out, and the handler keeps to the key's tribes.
    """

    @property
    def is_logged(self) -> bool:
        """Whether a call goes into the change log."""
        return self.method == "POST" and self.access in ("admin", "editor")

    @property
    def takes_scoped_keys(self) -> bool:
        return self.scoped or any("tribe" in model.model_fields for model in self.takes)

    @property
    def takes(self) -> tuple[type[Model], ...]:
        """The models that the request may hold. With none, the handler gets a `RawRequest`."""
        _loop, request, *_ = self.handler.__annotations__.values()
        return _models_in(request)

    def call(self, loop: SemanticLoop, request: object, raw: RawRequest) -> Model | Response:
        first, _request, *further, _reply = self.handler.__annotations__.values()
        takes_context = isinstance(first, type) and issubclass(first, Context)
        return self.handler(
            context_of(loop) if takes_context else loop, request, *[raw] * len(further)
        )

    @property
    def returns(self) -> tuple[type[Model], ...]:
        return _models_in(self.handler.__annotations__["return"])


@dataclass(frozen=True, kw_only=True)
class Schedule:
    every_minutes: int
    run: Callable[[SemanticLoop, float], RunRecord]
    """Takes the loop and the seconds that it may use."""


@dataclass(frozen=True, kw_only=True)
class Function:
    name: str
    memory_mb: int = 512
    timeout_seconds: int = 30
    embeds: bool = False
    """Whether it needs the embedder. One that does not gets neither its model nor its key."""
    secrets: tuple[str, ...] = ()
    """The secrets that it reads besides those of the database, the API and the embedder."""
    schedule: Schedule | None = None
    error_page: Callable[[SemanticLoopError], Response] | None = None
    """Given, it has pages for people: a browser is told of a failure in one, and `/` leads here."""
    endpoints: list[Endpoint] = field(default_factory=list)

    @property
    def all_secrets(self) -> tuple[str, ...]:
        """Every secret that it may be given."""
        names = [*_DATABASE_SECRETS, ADMIN_KEY, *self.secrets]
        if any(endpoint.access in CLIENT_ACCESS for endpoint in self.endpoints):
            names.append(CLIENT_KEY)
        if self.embeds:
            names += MODEL_KEYS
        return tuple(dict.fromkeys(names))

    @property
    def working_seconds(self) -> float:
        """How long its slow work may go on and still end within the timeout."""
        return self.timeout_seconds * _WORKING_SHARE

    def get(
        self, path: str = "", *, access: Access = "admin", scoped: bool = False
    ) -> Callable[[_Handler], _Handler]:
        """Serve `GET /name{path}`. A model is read from the query string."""
        return self._serve("GET", path, access, scoped)

    def post(
        self, path: str = "", *, access: Access = "admin", scoped: bool = False
    ) -> Callable[[_Handler], _Handler]:
        """Serve `POST /name{path}`. A model is read from the JSON body."""
        return self._serve("POST", path, access, scoped)

    def _serve(
        self, method: str, path: str, access: Access, scoped: bool
    ) -> Callable[[_Handler], _Handler]:
        def register(handler: _Handler) -> _Handler:
            self.endpoints.append(Endpoint(method, path, handler, access, scoped))
            return handler

        return register


def _models_in(annotation: object) -> tuple[type[Model], ...]:
    members = get_args(annotation) or (annotation,)
    return tuple(kind for kind in members if isinstance(kind, type) and issubclass(kind, Model))


def discover() -> list[Function]:
    """Every function, by name. Each module beside `runtime` declares one, as `function`."""
    return [
        import_module(f"{semantic_loop_functions.__name__}.{module.name}").function
        for module in pkgutil.iter_modules(semantic_loop_functions.__path__)
        if not module.ispkg
    ]
