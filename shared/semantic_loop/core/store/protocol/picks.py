"""Finding candidates, and storing the picks made among them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Protocol

from semantic_loop.models.contexts import PickContext
from semantic_loop.models.picks import Assignment, PickRecord, Shortlist, ShortlistRequest


class PickStore(Protocol):
    def shortlist(self, request: ShortlistRequest) -> Shortlist:
        """Reads the outcome log only for `results_before`. The caller may not edit the result."""
        ...

    def record_picks(
        self,
        picks: Sequence[PickRecord],
        assignment: Assignment | None = None,
        replacing: Sequence[str] = (),
        models: Mapping[str, dict[str, Any]] | None = None,
        context: PickContext | None = None,
        *,
        uses: bool = False,
    ) -> bool:
        """False, storing nothing, if the subject has been given other items than `replacing`.

        `uses` says that some of the items have a life. It is then also False if one is outside it.
        A model is left as it is if its `revisions` differ, for then `learn` has just written it.
        """
        ...

    def get_picks(self, ids: Sequence[str]) -> list[PickRecord]: ...

    def silent_picks(self, now: datetime, limit: int) -> list[PickRecord]:
        """Some of those whose reward window has closed with no outcome."""
        ...

    def prune_picks(self, before: datetime, limit: int) -> int:
        """Forget up to `limit` closed picks and as many idle subjects. Return how many."""
        ...
