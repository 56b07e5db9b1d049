"""When an item may breed, what its children inherit, and which of a model's are kept."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from semantic_loop.core.rules.lives import inheriting
from semantic_loop.core.rules.traits import PUBLISHED_AT
from semantic_loop.models.config import BreederConfig
from semantic_loop.models.items import LAST_BRED_AT, AggregateState, ItemInput, SemanticItem

_PLACEHOLDER = re.compile(
    r"\{[\w.]+\}"
    r"|\{\{\s*[\w.]+\s*(?:\|[^{}]*)?\}\}|\{%[^{}]*%\}"  # Liquid and Jinja, with filters and tags.
    r"|\*\|[\w:]+\|\*|%[A-Z_]{3,}%"  # Mail services' merge tags.
)
_NOT_INHERITED = {PUBLISHED_AT, "claims"}  # They say when and why the parent was written.
_SHINGLE = 3
# Two texts are near-duplicates when few of their shingles differ, both as a share and as a
# count: one new sentence is a small share of a long prompt, but a real change.
_NEAR_SHARE = 0.2
_NEAR_COUNT = 16


def may_breed(
    item: SemanticItem, aggregate: AggregateState, config: BreederConfig, now: datetime
) -> bool:
    """The guards that need no other item: attempts, generation, cooldown and life."""
    absence = item.absence(now)
    return (
        item.archived_at is None
        and not (item.life and item.life.ends_at and item.life.ends_at <= now)
        # A single-use item is spent before its results come, so it may breed once.
        and not (absence == "spent" and LAST_BRED_AT in item.metadata)
        and aggregate.attempts >= config.min_attempts
        and generation(item) < config.max_generation
        and _rested(item, config, now)
    )


def generation(item: SemanticItem) -> int:
    """0 for a seeded item, and for one whose metadata uses the word for something else."""
    stated = item.metadata.get("generation")
    return int(stated) if isinstance(stated, int | float) and not isinstance(stated, bool) else 0


def with_metadata(child: ItemInput, parent: SemanticItem) -> ItemInput:
    """`child` with its parent's metadata, such as a prompt's model, under its own."""
    inherited = {key: value for key, value in parent.metadata.items() if key not in _NOT_INHERITED}
    return child.replace(metadata=inherited | child.metadata)


def with_lineage(child: ItemInput, parent: SemanticItem, now: datetime) -> ItemInput:
    """`child` in its parent's pool, unless it names another, and with its true descent."""
    inherited = {"tribe": parent.tribe, "kind": parent.kind}
    # A breeder may well copy its parent's metadata, but the cooldown is the parent's alone.
    own = {key: value for key, value in child.metadata.items() if key != LAST_BRED_AT}
    lineage = {"parentId": parent.id, "generation": generation(parent) + 1, "bredAt": stamp(now)}
    return inheriting(child, parent.life).replace(
        **{name: value for name, value in inherited.items() if name not in child.model_fields_set},
        metadata=own | lineage,
    )


def stamp(moment: datetime) -> str:
    """A time as metadata holds it: 2026-03-01T12:00:00.000Z."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _rested(item: SemanticItem, config: BreederConfig, now: datetime) -> bool:
    try:
        last = datetime.fromisoformat(item.metadata[LAST_BRED_AT])
    except (KeyError, TypeError, ValueError):
        return True
    return now - last.replace(tzinfo=last.tzinfo or UTC) >= timedelta(hours=config.cooldown_hours)


def screen(children: Iterable[ItemInput], parent: str, known: Iterable[str]) -> Iterator[ItemInput]:
    """Those that keep the parent's placeholders and are new, to each other too."""
    placeholders = set(_PLACEHOLDER.findall(parent))
    seen = [_shingles(text) for text in (parent, *known)]
    for child in children:
        shingles = _shingles(child.content)
        intact = set(_PLACEHOLDER.findall(child.content)) == placeholders
        if intact and not any(_near(shingles, other) for other in seen):
            seen.append(shingles)
            yield child


def _shingles(text: str) -> set[str]:
    """Runs of characters, blind to case, spacing and punctuation. They suit any script."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    kept = "".join(char for char in folded if unicodedata.category(char)[0] not in "PZC")
    padded = f" {kept} "
    return {padded[start : start + _SHINGLE] for start in range(len(kept))}


def _near(one: set[str], other: set[str]) -> bool:
    return len(one ^ other) <= min(_NEAR_SHARE * len(one | other), _NEAR_COUNT)
