"""What `routing` needs beyond the core's parts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from semantic_loop.core.context import Context

if TYPE_CHECKING:
    from semantic_loop.models.picks import PickRecord
    from semantic_loop.routing.protocols import EntryScorer, IntentScorer, RouteRule
    from semantic_loop.routing.store.protocol import RouteStore


@dataclass(frozen=True, kw_only=True)
class RoutingContext(Context, ABC):
    store: "RouteStore"
    route_scorer: "EntryScorer | IntentScorer | None" = None
    route_decider: "IntentScorer | None" = None
    route_rules: "tuple[RouteRule, ...]" = ()

    @abstractmethod
    def is_erased(self, pick: "PickRecord") -> bool:
        """Whether its subject has been erased."""

    @abstractmethod
    def withdraw_signals(self, pick: "PickRecord") -> list[str]:
        """Unlearn a void pick's signals. Returns warnings of whatever could not be."""
