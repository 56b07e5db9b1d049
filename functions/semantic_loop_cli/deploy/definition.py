"""What a loop's definition asks of a deployment."""

from collections.abc import Mapping
from typing import Any


def provider(definition: Mapping[str, Any], part: str) -> object:
    """The provider of a part, whether it is given as a shorthand or as a config dict."""
    given = definition.get(part)
    return given.get("provider") if isinstance(given, Mapping) else given


def embeds_locally(definition: Mapping[str, Any]) -> bool:
    return provider(definition, "embedding") in ("local", "multilingual")


def openai_parts(definition: Mapping[str, Any]) -> list[str]:
    """The parts that call an OpenAI-compatible server."""
    calls = {
        "embedding": provider(definition, "embedding") == "openai",
        "chat": definition.get("chat"),
    }
    return [part for part, does in calls.items() if does]
