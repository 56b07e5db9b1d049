"""Every item: searching and paging through them, adding some, and pausing or restoring them."""

from collections.abc import Sequence
from typing import get_args

from semantic_loop import curation
from semantic_loop.core import seeding
from semantic_loop.core.former_ids import with_former_ids
from semantic_loop.core.rules.items import content_id, item_id
from semantic_loop.curation.models.listings import (
    MAX_PAGE,
    ItemPage,
    ItemQuery,
    ItemStatus,
    ListedItem,
)
from semantic_loop.errors import ValidationError
from semantic_loop.models.items import ItemIds, ItemInput
from semantic_loop.reports.models.report import ReportRequest
from semantic_loop_functions.console.downloads import Row, Rows, Table, prefixed
from semantic_loop_functions.console.visits import Redirect, Screen, Visit

_PAGE = 50
_COLUMNS = ("id", "tribe", "kind", "content", "status", "created_at", "attempts", "exposures")


def show(visit: Visit) -> Screen:
    found = _page(visit, visit.query.after, _PAGE)
    statuses = [("", "Any"), *((status, status.capitalize()) for status in get_args(ItemStatus))]
    return Screen("items.html", {"found": found, "statuses": statuses})


def show_form(visit: Visit) -> Screen:
    return Screen("add.html", {})


def add(visit: Visit) -> Redirect:
    pool = ReportRequest.parse({"tribe": visit.chosen_tribe(), **visit.form.given("kind")})
    shared = pool.model_dump(exclude_unset=True) | visit.form.given("single_use")
    typed = [ItemInput.parse(shared | {"content": text}) for text in visit.form.pasted_texts()]
    inputs = _with_free_ids(visit, with_former_ids(visit.context, typed))
    added = visit.logged("/seed", pool, lambda: seeding.seed(visit.context, inputs))
    return Redirect(visit.link("items", tribe=pool.tribe, kind=None), "added", len(added))


def pause(visit: Visit) -> Redirect:
    return Redirect(visit.here(), "paused", _set_paused(visit, "/seed/archive", True))


def restore(visit: Visit) -> Redirect:
    return Redirect(visit.here(), "restored", _set_paused(visit, "/seed/restore", False))


def table(visit: Visit) -> Table:
    def page(after: str | None, limit: int) -> Rows:
        found = _page(visit, after, min(limit, MAX_PAGE))
        return Rows([*map(_row, found.items)], found.next)

    return page


def _page(visit: Visit, after: str | None, limit: int) -> ItemPage:
    asked = visit.query.model_dump(include={"tribe", "kind", "search", "status", "sort"})
    query = ItemQuery.parse(asked | {"after": after, "limit": limit})
    return curation.list_items(visit.context, query)


def _with_free_ids(visit: Visit, inputs: Sequence[ItemInput]) -> Sequence[ItemInput]:
    """An id follows from the item's first text, so adding that text again would undo an edit.

    Such a text gets an id that follows from the taken one, and so is the same on a repeat.
    """
    found = visit.context.store.get_candidates([*map(item_id, inputs)])
    stored = {each.item.id: (each.item.tribe, each.item.content) for each in found}
    moved = [
        given
        if stored.get(item_id(given)) in (None, (given.tribe, given.content))
        else given.replace(id=content_id(given.tribe, given.kind, item_id(given)))
        for given in inputs
    ]
    return inputs if moved == list(inputs) else _with_free_ids(visit, moved)


def _set_paused(visit: Visit, route: str, paused: bool) -> int:
    chosen = ItemIds.parse({"ids": visit.form.getlist("id")})
    if not chosen.ids:
        raise ValidationError("tick the items first")
    return visit.logged(
        route, chosen, lambda: seeding.set_archived(visit.context, chosen.ids, paused)
    )


def _row(item: ListedItem) -> Row:
    plain = {name: getattr(item, name) for name in _COLUMNS}
    return plain | prefixed("count", item.counts) | prefixed("rate", item.rates)
