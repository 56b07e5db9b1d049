"""Storing routes, their corrections and scorers, conversations, and unmatched messages."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from semantic_loop.core.store.protocol import CoreStore
from semantic_loop.routing.models.corrections import RouteCorrection
from semantic_loop.routing.models.records import (
    PackedVectors,
    RoutingState,
    StoredScorer,
    UnmatchedMessage,
)
from semantic_loop.routing.models.routes import RouteDefinition


class RouteStore(CoreStore, Protocol):
    def put_routes(self, definition: RouteDefinition, version: str, digests: Sequence[str]) -> None:
        """Apply it all or none. Of every model's vectors, only those under `digests` stay."""
        ...

    def put_route_vectors(self, model: str, vectors: PackedVectors) -> None: ...

    def get_route_vectors(self, model: str, digests: Sequence[str]) -> PackedVectors: ...

    def get_routing(
        self, *, known_version: str, known_revision: int, subject: str | None, since: datetime
    ) -> RoutingState:
        """The table, unless it is the known one; and the subject's routes that were held after
        `since`."""
        ...

    def put_route_scorer(self, scorer: StoredScorer) -> None:
        """It replaces that with the same key, unless that has a later revision."""
        ...

    def get_route_scorer(self, key: str) -> StoredScorer | None: ...

    def prune_route_scorers(self, definition: str, *, revision: int) -> None:
        """Delete those of another definition, or of an earlier revision."""
        ...

    def put_route_corrections(
        self, corrections: Sequence[RouteCorrection], subject: str | None = None
    ) -> None:
        """Each replaces that with its id, unless that says as much, and is no longer unmatched.

        Any change raises the table's revision.
        """
        ...

    def forget_route_messages(self, ids: Sequence[str], subject: str | None) -> int:
        """Delete the corrections and unmatched messages with these ids, and all that `subject`
        wrote. Return how many."""
        ...

    def get_pick_message(self, pick_id: str) -> str | None:
        """None unless it is kept."""
        ...

    def is_void(self, pick_id: str) -> bool: ...

    def hold_route(
        self, subject: str, route_id: str, now: datetime, replacing: str | None = None
    ) -> None:
        """It becomes the subject's latest route. The others stay, except `replacing`."""
        ...

    def release_route(self, subject: str) -> None:
        """Forget all of the subject's routes."""
        ...

    def add_unmatched(self, message: UnmatchedMessage, subject: str | None = None) -> None:
        """A repeat adds to the count, and keeps the first spelling."""
        ...

    def list_unmatched(self, since: datetime, limit: int) -> list[UnmatchedMessage]:
        """Those last seen after `since`: the most frequent first, then the newest."""
        ...

    def expire_routing(self, *, conversations: datetime, unmatched: datetime) -> dict[str, int]:
        """Delete those not seen since these times, and count them under the same names.

        Who wrote a message is forgotten as unmatched ones are, unless it is a correction.
        """
        ...
