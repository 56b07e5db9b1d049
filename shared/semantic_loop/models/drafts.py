"""Drafts: texts that have not been posted, what is expected of them, and how far to trust that."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field

from semantic_loop.models.base import Input, Model
from semantic_loop.models.fields import Content, JsonObject, Name, allow_bare_text

MAX_DRAFTS = 1000
ACCOUNT_MODEL, TRUST_MODEL = "account:", "trust:"
"""Before a tribe's name, the names of what `learn` stores for ranking its drafts."""


class Draft(Input):
    content: Content
    metadata: JsonObject = Field(default_factory=dict)
    """Its traits, such as `format`, `tags` and `publishedAt`."""


class RankRequest(Input):
    drafts: list[Annotated[Draft, BeforeValidator(allow_bare_text)]] = Field(
        max_length=MAX_DRAFTS, fail_fast=True
    )
    tribe: Name | None = None


class Trust(Model):
    """How well the text model ordered a tribe's latest posts, having seen only the earlier ones."""

    tribe: str = ""
    verdict: Literal["skill", "no_skill", "too_few"] = "too_few"
    posts: int = 0
    tested: int = 0
    accuracy: float | None = None
    """The share of pairs that it put in the right order. A coin gets half."""
    summary: str = ""
    """The same, in a sentence."""

    def summarised(self) -> Self:
        return self.replace(summary=self._in_words())

    def _in_words(self) -> str:
        if self.accuracy is None:
            posts = "1 past post is" if self.posts == 1 else f"{self.posts:,} past posts are"
            return f"{posts} too few to test on, so the order is a guess."
        tested = f"it ordered {self.accuracy:.0%} of pairs rightly, where a coin gets 50%"
        doubt = "" if self.verdict == "skill" else " That could be luck, so the order is a guess."
        return f"Tested on the latest {self.tested:,} of {self.posts:,} posts, {tested}.{doubt}"


class SimilarPost(Model):
    item_id: str
    content: str = ""
    ratio: float
    """What it earned, over a typical post of its time."""


class RankedDraft(Model):
    index: int
    """Its place among the drafts that were given."""
    content: str
    ratio: float
    """To a typical post."""
    rate: float | None
    """Its likely result, in the pool's own measure. None while the tribe has no results."""
    low: float | None
    high: float | None
    """Where the post's own result will fall nine times in ten."""
    measure: Literal["rate", "count", "score"] | None
    reasons: tuple[str, ...]
    """What helps and what hurts, the strongest first."""
    similar: tuple[SimilarPost, ...]
    trust: Trust
