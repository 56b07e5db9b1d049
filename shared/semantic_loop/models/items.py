"""Items, the ways to say a thing, and what is known about each."""

from copy import deepcopy
from datetime import datetime
from typing import Any, Self, TypeAlias

from pydantic import Field, model_validator

from semantic_loop.models.base import Input, Model
from semantic_loop.models.fields import Content, JsonObject, Moment, Name, Vector
from semantic_loop.models.lives import Absence, Bound, Life, RestHours

DEFAULT_TRIBE = "default"
DEFAULT_KIND = "item"
NEUTRAL_SIMILARITY = 0.5
LAST_BRED_AT = "lastBredAt"

Evidence: TypeAlias = dict[str, tuple[float, ...]]
"""Sufficient statistics: sums by cell. `core.rules.cells` has the format."""


class ItemInput(Input):
    content: Content
    tribe: Name = DEFAULT_TRIBE
    kind: Name = DEFAULT_KIND
    id: Name | None = None
    metadata: JsonObject = Field(default_factory=dict)
    embedding: Vector | None = None
    single_use: bool = False
    starts_at: Bound = None
    ends_at: Bound = None
    rest_hours: RestHours = 0

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.starts_at and self.ends_at and self.ends_at <= self.starts_at:
            raise ValueError("ends_at: must be later than starts_at")
        return self


class DatedItemInput(ItemInput):
    """An item that brings its own past, for when it is new to the store."""

    created_at: Moment | None = None
    updated_at: Moment | None = None
    archived_at: Moment | None = None


class ItemIds(Model):
    ids: tuple[Name, ...] = Field(fail_fast=True)


class SemanticItem(Model):
    id: str
    tribe: str
    kind: str
    content: str
    embedding: tuple[float, ...] = Field(default=(), repr=False)
    """Empty when the item has none, and in picks and results, which leave it out for speed."""
    embedding_model: str | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    created_at: datetime
    updated_at: datetime
    archived_at: datetime | None = None
    life: Life | None = None
    """None for an item that may be offered at any time, any number of times."""

    def absence(self, now: datetime) -> Absence | None:
        """Why it is outside its life, if it is."""
        return self.life.absence(now) if self.life else None


class AggregateState(Model):
    item_id: str
    attempts: int = 0
    score_sum: float = 0
    score_avg: float = 0
    critic_avg: float = 0
    engagement_avg: float = 0
    last_score: float | None = None
    last_critic_score: float | None = None
    last_engagement_score: float | None = None
    last_outcome_at: datetime | None = None
    updated_at: datetime


class Candidate(Model):
    """An item with its summaries: all that a policy may know about it."""

    item: SemanticItem
    aggregate: AggregateState
    similarity: float = NEUTRAL_SIMILARITY
    evidence: Evidence = Field(default_factory=dict, exclude=True, repr=False)
    prior_log_mean: float = Field(default=0, exclude=True, validation_alias="appeal")
    """What the text model expects of the wording, as a log ratio to the pool's level."""
    head_start: float | None = Field(default=None, exclude=True)
    """For a bred item, its parent's estimate at birth, on the scale of `prior_log_mean`."""
    pending: int = Field(default=0, exclude=True)
    """Recent picks that still await feedback."""
    sampled: bool = Field(default=True, exclude=True)
    """False when only its results or its promise put it on the shortlist: no fair sample."""

    def detached(self) -> Self:
        """A copy whose metadata can be edited without reaching this one's."""
        metadata = self.item.metadata
        return self.replace(item=self.item.replace(metadata=deepcopy(metadata) if metadata else {}))

    @property
    def prior(self) -> float:
        """The log ratio expected of it before its results: its parent's record, else its text's."""
        return self.prior_log_mean if self.head_start is None else self.head_start

    @property
    def is_unheard(self) -> bool:
        """Whether it was picked lately, and has never had a result."""
        return bool(self.pending) and not self.aggregate.attempts

    @property
    def last_heard(self) -> datetime:
        return self.aggregate.last_outcome_at or self.item.created_at


class ItemRecord(Model):
    """An item as it is written, with what is derived from its text."""

    item: SemanticItem
    terms: tuple[str, ...] = ()
    prior_log_mean: float = 0
    head_start: float | None = None


class ItemFeatures(Model):
    """What `learn` derives anew from a stored item's text."""

    item_id: str
    terms: tuple[str, ...]
    prior_log_mean: float


class VectorSpace(Model):
    """Where a vector lives. With no `model`, any model of that size is taken to match."""

    dimensions: int
    model: str | None = None
