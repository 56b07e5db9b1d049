"""Approving, rejecting and rewording the variants that a breeder wrote."""

from collections.abc import Sequence
from itertools import groupby

from semantic_loop.breeding.context import BreedingContext
from semantic_loop.breeding.models import Variant, VariantEdit
from semantic_loop.core.rules.lives import inheriting
from semantic_loop.core.seeding import seed
from semantic_loop.errors import ConflictError, NotFoundError


def approve(context: BreedingContext, ids: Sequence[str]) -> int:
    """Make items of these variants, rejected ones too. Return how many were not items yet."""
    new = [variant for variant in _find(context, ids) if variant.status != "approved"]
    parents = context.store.get_candidates([variant.parent_id for variant in new])
    lives = {parent.item.id: parent.item.life for parent in parents}
    for head_start, siblings in groupby(reversed(new), lambda variant: variant.head_start):
        children = [inheriting(each.as_input(), lives.get(each.parent_id)) for each in siblings]
        seed(context, children, head_start)
    return len(new)


def reject(context: BreedingContext, ids: Sequence[str]) -> int:
    """Turn these variants down. Return how many were pending."""
    variants = _find(context, ids)
    for variant in variants:
        if variant.status == "approved":
            raise ConflictError(f"ids: {variant.id!r} is already an item; archive it instead")
    context.store.reject_variants(ids)
    return sum(variant.status == "pending" for variant in variants)


def edit_variant(context: BreedingContext, edit: VariantEdit) -> Variant:
    """Reword a variant that is not an item yet. It keeps its id, its parent and its status."""
    if _find(context, [edit.id])[0].content != edit.content:
        context.store.reword_variant(edit.id, edit.content)
    [variant] = _find(context, [edit.id])
    if variant.status == "approved":
        raise ConflictError(f"id: {variant.id!r} is already an item; update it instead")
    return variant


def _find(context: BreedingContext, ids: Sequence[str]) -> list[Variant]:
    variants = context.store.get_variants(ids)
    if missing := set(ids) - {variant.id for variant in variants}:
        raise NotFoundError(f"ids: no variant has the id {min(missing)!r}; list the variants")
    return variants
