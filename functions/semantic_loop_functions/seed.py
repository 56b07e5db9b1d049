"""Adding, listing, changing and deleting items, admitting bred variants, and ranking drafts."""

from typing import Literal

from pydantic import Field, SkipValidation

from semantic_loop import breeding, curation, drafts
from semantic_loop.breeding.context import BreedingContext
from semantic_loop.breeding.models import Variant, VariantEdit, VariantQuery, VariantStatus
from semantic_loop.changes.context import ChangeContext
from semantic_loop.changes.models import Change, ChangeQuery
from semantic_loop.core import seeding
from semantic_loop.core.context import Context
from semantic_loop.core.rules.repeats import merge_warning
from semantic_loop.curation.context import CurationContext
from semantic_loop.curation.models.details import ItemDetails, ItemRequest
from semantic_loop.curation.models.edits import (
    EraseRequest,
    Erasure,
    ItemUpdate,
    Renamed,
    RenameRequest,
    UpdatedItem,
)
from semantic_loop.curation.models.listings import ItemPage, ItemQuery, TribeSize
from semantic_loop.drafts.context import DraftContext
from semantic_loop.drafts.models import DraftRequest
from semantic_loop.loop import SemanticLoop
from semantic_loop.models.base import Model
from semantic_loop.models.drafts import RankedDraft, RankRequest
from semantic_loop.models.fields import Name
from semantic_loop.models.items import ItemInput, SemanticItem
from semantic_loop.models.jobs import RunRecord
from semantic_loop.models.lives import Life
from semantic_loop_functions.runtime import MAX_BATCH, Function, NoQuery, Schedule, entry_points

function = Function(
    name="seed",
    memory_mb=1024,
    timeout_seconds=300,
    embeds=True,
    schedule=Schedule(
        every_minutes=60, run=lambda loop, seconds: loop.seed_sources(seconds=seconds)
    ),
)


class Items(Model):
    items: list[SkipValidation[ItemInput]] = Field(max_length=MAX_BATCH)


class SeededItem(Model):
    """An item without its vector and its metadata, which a full batch has no room for."""

    id: str
    tribe: str
    kind: str
    content: str
    archived: bool
    life: Life | None = None

    @classmethod
    def of(cls, item: SemanticItem) -> "SeededItem":
        return cls(
            id=item.id,
            tribe=item.tribe,
            kind=item.kind,
            content=item.content,
            archived=item.archived_at is not None,
            life=item.life,
        )


class Seeded(Model):
    items: list[SeededItem]
    warnings: tuple[str, ...] = ()


class FullItems(Model):
    items: list[SemanticItem]


class SourcesBudget(Model):
    seconds: float = Field(default=function.working_seconds, ge=0, le=function.working_seconds)


class Ids(Model):
    ids: list[Name] = Field(max_length=MAX_BATCH)


class Changed(Model):
    changed: int


class VariantFilter(VariantQuery):
    status: VariantStatus | Literal["all"] = "pending"  # type: ignore[assignment]


class Variants(Model):
    variants: list[Variant]


class Tribes(Model):
    tribes: list[TribeSize]


class Changes(Model):
    changes: list[Change]


class Ranked(Model):
    drafts: list[RankedDraft]


@function.post(access="editor", scoped=True)
def seed(loop: SemanticLoop, body: Items) -> Seeded:
    """Add or update items, and return them in the same order. A repeat changes nothing."""
    inputs = [ItemInput.parse(given, f"items[{n}]") for n, given in enumerate(body.items)]
    items = [SeededItem.of(item) for item in loop.seed(inputs)]
    warning = merge_warning((item.id for item in items), inputs)
    return Seeded(items=items, warnings=(warning,) if warning else ())


@function.post("/full", access="editor", scoped=True)
def seed_full(loop: SemanticLoop, body: Items) -> FullItems:
    """Add or update items, and return the library's own models, without their vectors."""
    return FullItems(items=[item.replace(embedding=()) for item in loop.seed(body.items)])


@function.post("/sources", access="editor")
def sources(loop: SemanticLoop, body: SourcesBudget) -> RunRecord:
    """Read the configured sources now, for at most `seconds`."""
    return loop.seed_sources(seconds=body.seconds)


@function.post("/archive", access="editor", scoped=True)
def archive(context: Context, body: Ids) -> Changed:
    """Stop selecting these items. Their history is kept."""
    return Changed(changed=seeding.set_archived(context, body.ids, True))


@function.post("/restore", access="editor", scoped=True)
def restore(context: Context, body: Ids) -> Changed:
    """Select these archived items again."""
    return Changed(changed=seeding.set_archived(context, body.ids, False))


@function.get("/items", access="viewer", scoped=True)
def items(context: CurationContext, query: ItemQuery) -> ItemPage:
    """Search, filter, sort and page through the items, each with its plain counts."""
    return curation.list_items(context, query)


@function.get("/item", access="viewer", scoped=True)
def item(context: CurationContext, query: ItemRequest) -> ItemDetails:
    """An item with its earlier texts, its results by day, and its posts, picks and lineage."""
    return curation.read_item(context, query)


@function.post("/update", access="editor", scoped=True)
def update(context: CurationContext, body: ItemUpdate) -> UpdatedItem:
    """Change an item's text, metadata or life, or pause it. A rewritten text starts afresh."""
    return curation.update(context, body)


@function.post("/delete", access="editor", scoped=True)
def delete(context: CurationContext, body: Ids) -> Changed:
    """Remove these items for good, with their results and every copy of their texts."""
    return Changed(changed=curation.delete(context, body.ids))


@function.get("/tribes", access="viewer", scoped=True)
def tribes(context: CurationContext, query: NoQuery) -> Tribes:
    """List the tribes, with how many items each has."""
    return Tribes(tribes=curation.list_tribes(context))


@function.post("/rename-tribe")
def rename_tribe(context: CurationContext, body: RenameRequest) -> Renamed:
    """Give a tribe a name that is not in use. A repeat finishes a call that was cut short."""
    return curation.rename_tribe(context, body)


@function.post("/erase")
def erase(context: CurationContext, body: EraseRequest) -> Erasure:
    """Remove a person's id, context, words and payloads. What they did goes on counting."""
    return curation.erase(context, body)


@function.get("/changes", access="viewer")
def changes(context: ChangeContext, query: ChangeQuery) -> Changes:
    """List the changes that were made over HTTP, newest first."""
    return Changes(changes=context.store.list_changes(query))


@function.get("/variants", access="viewer")
def variants(context: BreedingContext, query: VariantFilter) -> Variants:
    """List bred variants, newest first: by default those that await approval."""
    wanted = query.replace(status=None) if query.status == "all" else query
    return Variants(variants=context.store.list_variants(wanted))


@function.post("/edit-variant", access="editor", scoped=True)
def edit_variant(context: BreedingContext, body: VariantEdit) -> Variant:
    """Reword a variant before approving it."""
    return breeding.edit_variant(context, body)


@function.post("/approve", access="editor", scoped=True)
def approve(context: BreedingContext, body: Ids) -> Changed:
    """Make items of these variants."""
    return Changed(changed=breeding.approve(context, body.ids))


@function.post("/reject", access="editor", scoped=True)
def reject(context: BreedingContext, body: Ids) -> Changed:
    """Turn these variants down, so that none is proposed again."""
    return Changed(changed=breeding.reject(context, body.ids))


@function.post("/rank", access="viewer")
def rank(context: DraftContext, body: RankRequest) -> Ranked:
    """Say what each draft is likely to earn, and why, best first. Nothing is stored."""
    return Ranked(drafts=drafts.rank(context, body))


@function.post("/draft", access="editor")
def draft(context: DraftContext, body: DraftRequest) -> Ranked:
    """Have the chat model write many posts on a topic, and return those that rank first."""
    return Ranked(drafts=drafts.draft(context, body))


app, lambda_handler, cloud_function = entry_points(function)
