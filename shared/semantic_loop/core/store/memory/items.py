"""Items, in memory."""

import heapq
from collections.abc import Iterable, Sequence
from copy import deepcopy
from datetime import datetime

import numpy as np

from semantic_loop.core.rules.aggregates import default_aggregate
from semantic_loop.core.store.lookups import require_all_found
from semantic_loop.core.store.memory.state import ItemRow, MemoryState, atomic, lot_of
from semantic_loop.models.items import Candidate, ItemFeatures, ItemRecord, VectorSpace
from semantic_loop.models.lives import Life


class MemoryItems(MemoryState):
    @atomic
    def get_candidates(self, ids: Sequence[str], *, vectors: bool = False) -> list[Candidate]:
        rows = {self._items[item_id] for item_id in ids if item_id in self._items}
        return _candidates(rows, vectors)

    @atomic
    def put_items(self, records: Sequence[ItemRecord]) -> None:
        for record in records:
            given = record.item
            item = given.replace(embedding=(), metadata=deepcopy(given.metadata))
            if row := self._items.get(item.id):
                old = row.candidate.item
                item = item.replace(created_at=old.created_at, archived_at=old.archived_at)
                del self._tribes[old.tribe][item.id]
            else:
                blank = Candidate(item=item, aggregate=default_aggregate(item.id, item.updated_at))
                row = self._items[item.id] = ItemRow(blank, len(self._items), lot_of(item.id))
            self._tribes[item.tribe][item.id] = row
            row.candidate = row.candidate.replace(item=item, prior_log_mean=record.prior_log_mean)
            if record.head_start is not None:
                row.candidate = row.candidate.replace(head_start=record.head_start)
            row.set_life(given.life)
            row.vector = np.array(given.embedding) if given.embedding else None
            row.terms = frozenset(record.terms)
            row.revision += 1

    @atomic
    def set_archived(self, ids: Sequence[str], archived: bool, now: datetime) -> int:
        require_all_found([item_id for item_id in ids if item_id not in self._items])
        rows = {self._items[item_id] for item_id in ids}
        changing = [row for row in rows if bool(row.candidate.item.archived_at) != archived]
        for row in changing:
            row.revision += 1
            item = row.candidate.item.replace(archived_at=now if archived else None, updated_at=now)
            row.candidate = row.candidate.replace(item=item)
        return len(changing)

    @atomic
    def mark_single_use(self, ids: Sequence[str]) -> None:
        for row in (self._items[item_id] for item_id in ids if item_id in self._items):
            row.set_life((row.candidate.item.life or Life()).replace(single_use=True))
            if row.posts:
                row.count_use(max(row.posts.values()))

    @atomic
    def scan_items(
        self,
        *,
        tribe: str | None = None,
        kind: str | None = None,
        after: str = "",
        limit: int,
        vectors: bool = False,
    ) -> list[Candidate]:
        ids = (row.candidate.item.id for row in self._rows(tribe, kind))
        page = heapq.nsmallest(limit, (item_id for item_id in ids if item_id > after))
        return [_candidate(self._items[item_id], vectors) for item_id in page]

    @atomic
    def put_item_features(self, features: Sequence[ItemFeatures]) -> None:
        for derived in features:
            if row := self._items.get(derived.item_id):
                row.candidate = row.candidate.replace(prior_log_mean=derived.prior_log_mean)
                row.terms = frozenset(derived.terms)

    @atomic
    def count_revisions(self) -> dict[str, tuple[int, int]]:
        tribes = {name: [row.revision for row in self._rows(name, None)] for name in self._tribes}
        return {name: (len(each), sum(each)) for name, each in tribes.items() if each}

    @atomic
    def vector_spaces(self, tribes: Sequence[str] | None) -> dict[str, list[VectorSpace]]:
        names = self._tribes if tribes is None else tribes
        return {name: found for name in names if (found := spaces_of(self._rows(name, None)))}


def spaces_of(rows: Iterable[ItemRow]) -> list[VectorSpace]:
    found = {
        (len(row.vector), row.candidate.item.embedding_model or "")
        for row in rows
        if row.vector is not None
    }
    return [VectorSpace(dimensions=size, model=model or None) for size, model in sorted(found)]


def _candidates(rows: Iterable[ItemRow], vectors: bool) -> list[Candidate]:
    return [_candidate(row, vectors) for row in sorted(rows, key=lambda row: row.seq)]


def _candidate(row: ItemRow, with_vector: bool) -> Candidate:
    candidate = row.read()
    if not with_vector or row.vector is None:
        return candidate
    return candidate.replace(item=candidate.item.replace(embedding=tuple(row.vector.tolist())))
