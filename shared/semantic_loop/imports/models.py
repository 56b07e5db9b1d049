"""Imports: what an analytics export holds, and what became of it."""

from dataclasses import dataclass, field
from datetime import date, datetime
from functools import lru_cache
from typing import Literal, TypeAlias

from pydantic import Field

from semantic_loop.core.rules.items import content_id
from semantic_loop.models.base import Input, Model
from semantic_loop.models.fields import Moment, Name, Platform
from semantic_loop.models.items import DEFAULT_KIND, DEFAULT_TRIBE
from semantic_loop.models.outcomes import OutcomeSignal

STAND_IN = "import:"
"""Starts the id that we give a post when the export has none, and that of an imported reading."""
UNKNOWN_PLATFORM = "other"
_item_id = lru_cache(maxsize=1024)(content_id)  # A batch asks for each several times.

DateOrder: TypeAlias = Literal["day-first", "month-first"]
DecimalMark: TypeAlias = Literal[".", ","]


def is_stand_in(post_id: str) -> bool:
    """It was made from the post's text and day, so no platform knows it."""
    return post_id.startswith(STAND_IN)


def is_imported(reading: OutcomeSignal) -> bool:
    return reading.id.startswith(STAND_IN)


class ImportOptions(Input):
    """What the user says about an export, where the file itself does not."""

    tribe: Name = DEFAULT_TRIBE
    kind: Name = DEFAULT_KIND
    platform: Platform | None = None
    meanings: dict[str, str] = Field(default_factory=dict)
    """By heading, what a column holds."""
    dates: DateOrder | None = None
    decimal: DecimalMark | None = None
    as_of: Moment | None = None
    """When the totals were read."""
    encoding: str | None = None
    own_metrics: tuple[str, ...] = ()
    """The loop's declared metrics, which `meanings` may name too."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ExportedPost:
    """One post's totals. A plain class, since a file may hold very many."""

    sheet: str
    row: int
    platform: str
    post_id: str
    alias: str | None
    """Another form of the id, under which the post may have been linked."""
    encoded_text: bytes
    """As UTF-8, since one emoji makes a `str` take four bytes for every letter."""
    tribe: str
    kind: str
    published_at: datetime | None
    rival_days: tuple[date, ...]
    """For a post left undated because 03/04 can be read in two ways, both of them."""
    metrics: dict[str, float]
    former_ids: tuple[str, ...] = ()
    """Stand-ins that another reading of the file would have given it, or its single days."""
    written_time: str = ""
    """`published_at` in ISO 8601, as exactly as the file gave it."""
    format: str = ""
    tags: tuple[str, ...] = ()
    former_item_id: str | None = None
    """What its item is stored as, if that dates from before its tribe was renamed."""

    @property
    def text(self) -> str:
        return self.encoded_text.decode()

    @property
    def item_id(self) -> str:
        return self.former_item_id or _item_id(self.tribe, self.kind, self.text)

    def skipped(self, reason: str) -> "SkippedRow":
        return SkippedRow(sheet=self.sheet, row=self.row, reason=reason)


class SkippedRow(Model):
    sheet: str = ""
    row: int
    reason: str


@dataclass(kw_only=True)
class Export:
    """A file as it was understood."""

    saved_at: datetime
    as_of: datetime | None = None
    """When the user says that the totals were read. `saved_at` is only the file's own date."""
    posts: list[ExportedPost] = field(default_factory=list)
    skipped: list[SkippedRow] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """By heading, what a column was read as."""
    unused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def take(self, part: "Export") -> None:
        """Add what was read from one of the file's tables."""
        self.posts += part.posts
        self.skipped += part.skipped
        self.columns |= part.columns
        self.unused += part.unused
        for text in part.notes:
            self.note(text)


class ImportReport(Model):
    posts: int
    """Those that were read and accepted: the sum of `new`, `updated` and `unchanged`."""
    new: int
    updated: int
    unchanged: int
    platforms: dict[str, int]
    columns: dict[str, str]
    unused_columns: tuple[str, ...]
    skipped: tuple[SkippedRow, ...]
    notes: tuple[str, ...]
    dry_run: bool
