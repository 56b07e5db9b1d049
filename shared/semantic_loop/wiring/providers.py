"""Making each part of a loop from a shorthand, a config mapping or an instance.

Adapters are imported only when they are asked for, so a function loads no more than it uses.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from pydantic.alias_generators import to_snake

from semantic_loop import breeding, imports
from semantic_loop.core.awaiting import blocking, original
from semantic_loop.core.chat import ChatModel
from semantic_loop.core.policy import Policy
from semantic_loop.core.protocols import Critic, EmbeddingProvider, Telemetry
from semantic_loop.core.rules.critic import HeuristicCritic
from semantic_loop.core.telemetry import NoopTelemetry, OpenTelemetry
from semantic_loop.errors import ConfigurationError, ValidationError, needs_extra
from semantic_loop.models.base import listed, printable, unknown_name
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.items import ItemInput
from semantic_loop.models.sources import SourceConfig
from semantic_loop.network.loopback import is_loopback
from semantic_loop.policies.adaptive.policy import AdaptivePolicy
from semantic_loop.policies.classic import ClassicPolicy
from semantic_loop.wiring.settings import CHAT_KEY, EMBEDDING_KEY, OPENAI_KEY

if TYPE_CHECKING:
    from semantic_loop.stores.protocol import Store

_Part = TypeVar("_Part")
_Providers = Mapping[str, Callable[..., _Part]]


def make_policy(config: LoopConfig) -> Policy:
    return ClassicPolicy(config) if config.policy_name == "classic" else AdaptivePolicy(config)


def make_store(given: object, settings: Mapping[str, str]) -> Store:
    def memory() -> Store:
        from semantic_loop.stores.memory import InMemoryStore

        return InMemoryStore()

    def postgres(url: str | None = None, **options: Any) -> Store:
        with needs_extra("postgres"):
            from semantic_loop.stores.postgres import PostgresStore

        return _call("store", PostgresStore, options, url=url or _need(settings, "DATABASE_URL"))

    def local(home: str | Path | None = None) -> Store:
        with needs_extra("local"):
            from semantic_loop.stores.local.database import local_database_url

        home = home or settings.get("SEMANTIC_LOOP_HOME")
        return postgres(local_database_url(Path(home).expanduser() if home else None))

    def supabase(url: str = "", service_role_key: str = "", **options: Any) -> Store:
        from semantic_loop.stores.supabase import SupabaseRpcStore

        url = url or _need(settings, "SUPABASE_URL")
        key = service_role_key or _need(
            settings, "SUPABASE_SECRET_KEY", "SUPABASE_SERVICE_ROLE_KEY"
        )
        return _call("store", SupabaseRpcStore, options, url=url, service_role_key=key)

    if isinstance(given, str):
        if given.startswith(("postgres://", "postgresql://")):
            return postgres(given)
        if given == settings.get("DATABASE_URL"):
            raise ConfigurationError('DATABASE_URL must start with "postgresql://"')
        if "://" in given:
            raise ValidationError('store: an address must start with "postgresql://"')
    providers: _Providers[Store]
    providers = {"memory": memory, "local": local, "supabase": supabase, "postgres": postgres}
    return _make("store", given, providers, "record_outcomes")


def make_embedder(given: object, settings: Mapping[str, str]) -> EmbeddingProvider | None:
    def openai(**options: Any) -> EmbeddingProvider:
        from semantic_loop.llm.openai_embedding import OpenAIEmbedding

        options = _with_server(options, settings, EMBEDDING_KEY)
        return _call("embedding", OpenAIEmbedding, options)

    def local(path: str | Path | None = None, model: str | None = None) -> EmbeddingProvider:
        from semantic_loop.llm.local_embedding import LocalEmbedding

        return LocalEmbedding(model, path=path or settings.get("SEMANTIC_LOOP_MODEL_DIR"))

    def multilingual(path: str | Path | None = None) -> EmbeddingProvider:
        return local(path, "multilingual")

    providers: _Providers[EmbeddingProvider | None]
    providers = {
        "none": lambda: None,
        "openai": openai,
        "local": local,
        "multilingual": multilingual,
    }
    return _make("embedding", given or "none", providers, "embed", blocking)


def make_chat(given: object, settings: Mapping[str, str]) -> ChatModel | None:
    """A text names a model on the OpenAI-compatible server."""

    def openai(**options: Any) -> ChatModel:
        from semantic_loop.llm.chat import OpenAIChat

        return _call("chat", OpenAIChat, _with_server(options, settings, CHAT_KEY))

    if isinstance(given, str):
        given = {"model": given}
    if isinstance(given, Mapping):
        given = {"provider": "openai", **given}
    return _make("chat", given, {"openai": openai}, "complete", blocking) if given else None


def make_critic(given: object, chat: ChatModel | None) -> Critic:
    def llm(**options: Any) -> Critic:
        from semantic_loop.llm.critics import LlmCritic

        return _call("critic", LlmCritic, options, chat=_need_chat(chat, "critic"))

    def multi(critics: Sequence[object], weights: Sequence[float] | None = None) -> Critic:
        from semantic_loop.llm.critics import MultiSignalCritic

        members = [original(make_critic(member, chat)) for member in listed(critics, "critics")]
        return MultiSignalCritic(members, weights=weights)

    providers: _Providers[Critic] = {"heuristic": HeuristicCritic, "llm": llm, "multi": multi}
    return _make("critic", given or "heuristic", providers, "score", blocking)


def make_breeder(given: object, chat: ChatModel | None) -> breeding.Breeder | None:
    if not given:
        return None

    def llm(**options: Any) -> breeding.Breeder:
        return _call("breeder", breeding.LlmBreeder, options, chat=_need_chat(chat, "breeder"))

    providers: _Providers[breeding.Breeder] = {"noop": breeding.NoopBreeder, "llm": llm}
    breeder = _make("breeder", given, providers, "breed", blocking)
    return None if type(original(breeder)) is breeding.NoopBreeder else breeder


def make_telemetry(given: object) -> Telemetry:
    providers: _Providers[Telemetry] = {"noop": NoopTelemetry, "otel": OpenTelemetry}
    return _make("telemetry", given or "noop", providers, "start_span")


def read_source(source: SourceConfig, seconds: float) -> list[ItemInput]:
    """Called in place of `imports.read_source`, which would be loaded as soon as it is named."""
    return imports.read_source(source, seconds)


def _make(
    part: str,
    given: object,
    providers: _Providers[_Part],
    method: str,
    adapt: Callable[[object], object] = lambda instance: instance,
) -> _Part:
    """`adapt` is applied to an instance that the user made."""
    if isinstance(given, str):
        given = {"provider": given}
    if not isinstance(given, Mapping):
        if not callable(getattr(given, method, None)):
            raise ValidationError(
                f"{part}: give one of {', '.join(providers)}, or an object with `{method}`"
            )
        return cast(_Part, adapt(given))
    options = {to_snake(str(name)): value for name, value in given.items()}
    provider = str(options.pop("provider", ""))
    if provider not in providers:
        problem = unknown_name(provider, providers, "provider")
        raise ValidationError(f"{part}: {printable(provider)!r}: {problem}")
    return _call(part, providers[provider], options)


def _call(part: str, make: Callable[..., _Part], options: Mapping[str, Any], **own: Any) -> _Part:
    try:
        inspect.signature(make).bind(**own, **options)
    except TypeError as error:
        raise ValidationError(f"{part}: {error}") from None
    return make(**own, **options)


def _need(settings: Mapping[str, str], *names: str) -> str:
    if value := next(filter(None, map(settings.get, names)), None):
        return value
    raise ConfigurationError(f"store: set {' or '.join(names)}, in the environment or in .env")


def _need_chat(chat: ChatModel | None, part: str) -> ChatModel:
    if chat is None:
        raise ConfigurationError(f'{part}: "llm" needs a chat model; name one with `chat`')
    return chat


def _with_server(
    options: Mapping[str, Any], settings: Mapping[str, str], own_key: str
) -> dict[str, Any]:
    """OPENAI_API_KEY goes only to the address that it is for. Any other is sent `own_key`."""
    from semantic_loop.llm.openai_api import default_url, is_default_url

    url = options.get("base_url") or default_url(settings)
    name = OPENAI_KEY if is_default_url(url, settings) else own_key
    key = options.get("api_key") or settings.get(name, "")
    authority = str(url).partition("://")[2].partition("/")[0]
    if not (key or settings.get("OPENAI_BASE_URL")) and is_loopback(authority):
        key = settings.get(OPENAI_KEY, "")  # A local proxy to OpenAI passes it on.
    return {**options, "base_url": url, "api_key": key}
