"""The variants that await approval."""

from semantic_loop import breeding
from semantic_loop.breeding.models import MAX_VARIANTS, VariantEdit
from semantic_loop.models.items import ItemIds
from semantic_loop.reports.overview import pending_variants
from semantic_loop_functions.console.downloads import Table, listed
from semantic_loop_functions.console.visits import Redirect, Screen, Visit

_SHOWN = 20  # Each may hold two texts of 20,000 characters.


def show(visit: Visit) -> Screen:
    variants = pending_variants(visit.context, visit.query, MAX_VARIANTS)
    return Screen("variants.html", {"variants": variants[:_SHOWN], "waiting": len(variants)})


def approve(visit: Visit) -> Redirect:
    """With its text as the form has it."""
    context, chosen = visit.context, _chosen(visit)
    edit = VariantEdit.parse({"id": chosen.ids[0], "content": visit.form.text("content")})
    if any(each.content.strip() != edit.content for each in context.store.get_variants(chosen.ids)):
        visit.logged("/seed/edit-variant", edit, lambda: breeding.edit_variant(context, edit))
    visit.logged("/seed/approve", chosen, lambda: breeding.approve(context, chosen.ids))
    return Redirect(visit.here(), "approved")


def reject(visit: Visit) -> Redirect:
    chosen = _chosen(visit)
    visit.logged("/seed/reject", chosen, lambda: breeding.reject(visit.context, chosen.ids))
    return Redirect(visit.here(), "rejected")


def table(visit: Visit) -> Table:
    variants = pending_variants(visit.context, visit.query, MAX_VARIANTS)
    return listed(each.model_dump(exclude={"metadata"}) for each in variants)


def _chosen(visit: Visit) -> ItemIds:
    return ItemIds.parse({"ids": [visit.form.get("id", "")]})
