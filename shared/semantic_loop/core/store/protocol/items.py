"""Storing items."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Protocol

from semantic_loop.models.items import (
    AggregateState,
    Candidate,
    ItemFeatures,
    ItemRecord,
    SemanticItem,
    VectorSpace,
)
from semantic_loop.models.picks import RetrieveRequest


class ItemStore(Protocol):
    def get_candidates(self, ids: Sequence[str], *, vectors: bool = False) -> list[Candidate]:
        """Those that exist, in the order of seeding."""
        ...

    def get_items(self, ids: Sequence[str]) -> list[SemanticItem]:
        """Those that exist, with their vectors."""
        ...

    def get_item(self, item_id: str) -> SemanticItem | None: ...

    def get_aggregate(self, item_id: str) -> AggregateState | None: ...

    def retrieve(
        self, request: RetrieveRequest | Mapping[str, object], *, now: datetime | None = None
    ) -> list[Candidate]:
        """The closest items, or with no query vector those with the best average.

        Only those within their life at `now`, which is by default the present.
        """
        ...

    def put_items(self, records: Sequence[ItemRecord]) -> None:
        """Insert or replace, all or none. A stored item keeps its history and archive state."""
        ...

    def find_deleted(self, ids: Sequence[str], posts: Sequence[tuple[str, str]] = ()) -> set[str]:
        """Those that were deleted and not added again, which nothing automatic may bring back.

        `posts` has a platform and a post's id for each. An id is found if its post's item was.
        """
        ...

    def set_archived(self, ids: Sequence[str], archived: bool, now: datetime) -> int:
        """Return how many changed. An unknown id raises `NotFoundError`, and none changes."""
        ...

    def mark_single_use(self, ids: Sequence[str]) -> None:
        """Make those that exist single-use, keeping the rest of their lives."""
        ...

    def scan_items(
        self,
        *,
        tribe: str | None = None,
        kind: str | None = None,
        after: str = "",
        limit: int,
        vectors: bool = False,
    ) -> list[Candidate]:
        """A page of items, archived ones included, whose ids come after `after`."""
        ...

    def put_item_features(self, features: Sequence[ItemFeatures]) -> None: ...

    def count_revisions(self) -> dict[str, tuple[int, int]]:
        """By tribe: how many items, and how many changes they and their summaries have had."""
        ...

    def vector_spaces(self, tribes: Sequence[str] | None) -> dict[str, list[VectorSpace]]:
        """The spaces that these tribes' vectors are in, by tribe. None asks about all."""
        ...
