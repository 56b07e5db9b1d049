"""What `drafts` needs beyond the core's parts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from semantic_loop.core.context import Context


@dataclass(frozen=True, kw_only=True)
class DraftContext(Context, ABC):
    @abstractmethod
    def claims(self, tribe: str) -> list[str]:
        """What is known to work in a tribe, in words, surest first."""

    @abstractmethod
    def tribe_names(self) -> set[str]:
        """Of the tribes that have items."""
