"""Curation, in Postgres."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from semantic_loop import curation
from semantic_loop.core.store.sql.transport import Transport
from semantic_loop.models.items import Candidate


class SqlCuration(Transport):
    def pool_sizes(self, tribe: str | None) -> list[curation.PoolSize]:
        return [
            *map(
                curation.PoolSize.from_stored, self._call("sl_list_pool_sizes_v1", {"tribe": tribe})
            )
        ]

    def list_items(self, selection: curation.Selection) -> list[curation.Found]:
        rows = self._call("sl_list_items_v1", dict(selection))
        return [curation.Found(row["key"], Candidate.from_stored(row["candidate"])) for row in rows]

    def item_pasts(self, ids: Sequence[str]) -> dict[str, curation.ItemPast]:
        pasts = self._call("sl_get_item_pasts_v1", {"ids": ids})
        return {key: curation.ItemPast.from_stored(past) for key, past in pasts.items()}

    def read_item_activity(self, query: curation.ActivityQuery) -> curation.ItemActivity:
        return curation.ItemActivity.from_stored(
            self._call("sl_read_item_activity_v1", dict(query))
        )

    def find_deleted(self, ids: Sequence[str], posts: Sequence[tuple[str, str]] = ()) -> set[str]:
        return set(self._call("sl_find_deleted_v1", {"ids": ids, "posts": posts}) if ids else ())

    def delete_items(self, deletion: curation.Deletion, limit: int) -> bool:
        return bool(self._call("sl_delete_items_v1", dict(deletion, limit=limit))["done"])

    def drop_models_again(self) -> bool:
        return bool(self._call("sl_drop_models_again_v1", {})["dropped"])

    def erase_subject(
        self, erasing: curation.Erasing, step: curation.EraseStep, after: str | None, limit: int
    ) -> curation.ErasedPage:
        page = dict(erasing, step=step, after=after, limit=limit)
        return curation.ErasedPage.from_stored(self._call("sl_erase_subject_v1", page))

    def is_erased_pick(self, pick_id: str) -> bool:
        return bool(self._call("sl_is_erased_pick_v1", {"id": pick_id})["erased"])

    def begin_rename(self, renaming: curation.Renaming, limit: int) -> curation.RenameVerdict:
        reply = self._call("sl_begin_rename_v1", dict(renaming, limit=limit))
        return cast(curation.RenameVerdict, reply["verdict"])

    def rename_tribe(
        self, renaming: curation.Renaming, step: curation.RenameStep, after: str | None, limit: int
    ) -> str | None:
        page = dict(renaming, step=step, after=after, limit=limit)
        return cast(str | None, self._call("sl_rename_tribe_v1", page)["after"])
