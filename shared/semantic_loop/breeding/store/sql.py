"""Breeding, in Postgres."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from semantic_loop import breeding
from semantic_loop.core.store.sql.transport import Transport
from semantic_loop.models.items import Candidate


class SqlBreeding(Transport):
    def claim_parent(
        self, item_id: str, holder: str, now: datetime, until: datetime
    ) -> Candidate | None:
        claim = {"item_id": item_id, "holder": holder, "now": now, "until": until}
        parent = self._call("sl_claim_parent_v1", claim)["parent"]
        return Candidate.from_stored(parent) if parent else None

    def release_parent(
        self,
        item_id: str,
        holder: str,
        metadata: dict[str, Any],
        variants: Sequence[breeding.Variant],
    ) -> None:
        rows = [dict(variant) for variant in variants]  # With the fields that HTTP leaves out.
        release = {"item_id": item_id, "holder": holder, "metadata": metadata, "variants": rows}
        self._call("sl_release_parent_v1", release)

    def get_variants(self, ids: Sequence[str]) -> list[breeding.Variant]:
        return [*map(breeding.Variant.from_stored, self._call("sl_get_variants_v1", {"ids": ids}))]

    def list_variants(self, query: breeding.VariantQuery) -> list[breeding.Variant]:
        return [*map(breeding.Variant.from_stored, self._call("sl_list_variants_v1", dict(query)))]

    def reject_variants(self, ids: Sequence[str]) -> None:
        self._call("sl_reject_variants_v1", {"ids": ids})

    def reword_variant(self, variant_id: str, content: str) -> None:
        self._call("sl_reword_variant_v1", {"id": variant_id, "content": content})

    def list_pools(self, larger_than: int, after: Sequence[str], limit: int) -> list[list[str]]:
        page = {"larger_than": larger_than, "after": after, "limit": limit}
        return list(self._call("sl_list_pools_v1", page))

    def retire_items(self, ids: Sequence[str], now: datetime) -> int:
        return int(self._call("sl_retire_items_v1", {"ids": ids, "now": now})["changed"])
