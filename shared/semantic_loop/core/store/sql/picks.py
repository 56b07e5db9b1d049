"""Shortlists and picks, in Postgres."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from semantic_loop.core.store.sql.items import vector_text
from semantic_loop.core.store.sql.transport import Transport
from semantic_loop.models.contexts import PICKS_PER_RESULT, PickContext, PickResult
from semantic_loop.models.picks import (
    FIRST_RESULTS,
    Assignment,
    PickRecord,
    Shortlist,
    ShortlistRequest,
)


class SqlPicks(Transport):
    def shortlist(self, request: ShortlistRequest) -> Shortlist:
        argument = dict(request) | {
            "query_vector": vector_text(request.query_vector),
            "first_lot": request.quotas.first_lot,
            "open_picks": True,
        }
        if request.results_before is None:
            return Shortlist.from_stored(self._call("sl_shortlist_v1", argument))
        argument |= {"limit": FIRST_RESULTS, "picks": PICKS_PER_RESULT * FIRST_RESULTS}
        reply = self._call("sl_shortlist_in_context_v1", argument)
        found, rows = reply.pop("shortlist"), reply["results"]
        found["learned"] |= reply.pop("learned")
        results = None if rows is None else [*map(PickResult._make, rows)]
        return Shortlist.from_stored(found | reply | {"results": results})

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
        argument: dict[str, Any] = {
            "picks": picks,
            "assignment": assignment,
            "replacing": replacing,
        }
        argument |= {"models": models} if models else {}
        argument |= {"context": context} if context else {}
        function = "sl_record_uses_v1" if uses else "sl_record_picks_v1"
        return bool(self._call(function, argument)["stored"])

    def get_picks(self, ids: Sequence[str]) -> list[PickRecord]:
        rows = self._call("sl_get_picks_v1", {"ids": ids})
        return [PickRecord.from_stored(row) for row in rows]

    def silent_picks(self, now: datetime, limit: int) -> list[PickRecord]:
        rows = self._call("sl_list_silent_picks_v1", {"now": now, "limit": limit})
        return [PickRecord.from_stored(row) for row in rows]

    def prune_picks(self, before: datetime, limit: int) -> int:
        return int(self._call("sl_prune_picks_v1", {"before": before, "limit": limit})["removed"])
