"""What `signals` needs beyond the core's parts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from semantic_loop.core.awaiting import blocking, deadline_of
from semantic_loop.core.chat import ChatModel
from semantic_loop.core.context import Context
from semantic_loop.errors import ConfigurationError

if TYPE_CHECKING:
    from semantic_loop.signals.models.signals import Tier
    from semantic_loop.signals.store.protocol import SignalStore


@dataclass(frozen=True, kw_only=True)
class SignalContext(Context, ABC):
    store: "SignalStore"

    def __post_init__(self) -> None:
        """Refuse a model that cannot be had now, and not at the first reflection."""
        self.reflector("quick")
        self.reflector("deep")

    def reflector(self, tier: "Tier") -> ChatModel | None:
        """The chat model that a tier of reflection asks."""
        settings = self.config.reflection
        if not settings.use_model:
            return None
        name = settings.small_model if tier == "quick" else settings.large_model
        if name is None:
            return self.chat
        if not callable(with_model := getattr(self.chat, "with_model", None)):
            raise ConfigurationError(
                "reflection: small_model and large_model name models on the server of `chat`; "
                "set `chat`, or give a chat model of your own a `with_model(name)` method"
            )
        if not callable(getattr(named := with_model(name), "complete", None)):
            raise ConfigurationError(
                "chat: `with_model` must be a plain method that returns an object with `complete`"
            )
        chat: ChatModel = blocking(named, deadline_of(self.chat))
        return chat

    @abstractmethod
    def change_topic(self, subject: str) -> None:
        """Called for each subject who has signalled a `topic_shift`."""

    @abstractmethod
    def shares_model_calls(self) -> bool:
        """Whether another step of `learn` may need the chat model too."""
