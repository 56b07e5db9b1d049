"""Items, in Postgres."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic_core import to_json

from semantic_loop.core.store.lookups import require_all_found
from semantic_loop.core.store.sql.transport import Transport
from semantic_loop.models.items import Candidate, ItemFeatures, ItemRecord, VectorSpace


class SqlItems(Transport):
    def get_candidates(self, ids: Sequence[str], *, vectors: bool = False) -> list[Candidate]:
        rows = self._call("sl_get_candidates_v1", {"ids": ids, "vectors": vectors})
        return [Candidate.from_stored(row) for row in rows]

    def put_items(self, records: Sequence[ItemRecord]) -> None:
        self._call("sl_put_items_v2", {"items": [*map(item_row, records)]})

    def set_archived(self, ids: Sequence[str], archived: bool, now: datetime) -> int:
        reply = self._call("sl_set_archived_v1", {"ids": ids, "archived": archived, "now": now})
        require_all_found(reply["missing"])
        return int(reply["changed"])

    def mark_single_use(self, ids: Sequence[str]) -> None:
        self._call("sl_mark_single_use_v1", {"ids": ids})

    def scan_items(
        self,
        *,
        tribe: str | None = None,
        kind: str | None = None,
        after: str = "",
        limit: int,
        vectors: bool = False,
    ) -> list[Candidate]:
        page = {"tribe": tribe, "kind": kind, "after": after, "limit": limit, "vectors": vectors}
        rows = self._call("sl_scan_items_v1", page | {"open_picks": True})
        return sorted(map(Candidate.from_stored, rows), key=lambda candidate: candidate.item.id)

    def put_item_features(self, features: Sequence[ItemFeatures]) -> None:
        rows = [dict(each) | {"appeal": each.prior_log_mean} for each in features]
        self._call("sl_appraise_items_v1", {"appraisals": rows})

    def count_revisions(self) -> dict[str, tuple[int, int]]:
        reply = self._call("sl_count_revisions_v1", {})
        return {tribe: (items, revisions) for tribe, (items, revisions) in reply.items()}

    def vector_spaces(self, tribes: Sequence[str] | None) -> dict[str, list[VectorSpace]]:
        reply = self._call("sl_list_vector_spaces_v1", {"tribes": tribes})
        return {tribe: [*map(VectorSpace.from_stored, found)] for tribe, found in reply.items()}


def vector_text(vector: Sequence[float] | None) -> str | None:
    """pgvector reads a vector's text much faster than Postgres builds a jsonb array of it."""
    return to_json(vector).decode() if vector else None


def item_row(record: ItemRecord) -> dict[str, Any]:
    return vars(record.item) | {
        "embedding": vector_text(record.item.embedding),
        "terms": record.terms,
        "appeal": record.prior_log_mean,
        "head_start": record.head_start,
    }
