"""Sources: where scheduled seeding finds its items."""

from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, field_serializer, field_validator, model_validator

from semantic_loop.models.base import Model
from semantic_loop.models.fields import Name, allow_bare_text
from semantic_loop.models.items import ItemInput
from semantic_loop.network.loopback import is_loopback_url

MAX_SOURCE_BYTES = 5_000_000
MAX_SOURCE_ITEMS = 20_000
MAX_SOURCE_SECONDS = 30.0


class SourceConfig(Model):
    """A list of items that the operator keeps, in the loop's definition or at an address."""

    name: Name
    url: str | None = Field(default=None, repr=False)  # A sheet's address is often its only lock.
    items: tuple[Annotated[ItemInput, BeforeValidator(allow_bare_text)], ...] | None = None
    tribe: Name | None = None
    kind: Name | None = None
    column: Name | None = None
    """The column that holds the text, where its heading does not say so."""
    encoding: Name | None = None
    """Such as cp1252, where the inferred one is wrong."""
    archive_missing: bool = False

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url is not None:
            parts = urlsplit(url)
            schemes = ("https", "http") if is_loopback_url(url) else ("https",)
            if parts.scheme not in schemes or not parts.hostname:
                raise ValueError("must be an address that starts with https://")
        return url

    @field_serializer("items")
    def _write_items(self, items: tuple[ItemInput, ...] | None) -> list[dict[str, Any]] | None:
        """Only what was given, since an item that names no tribe or kind takes the source's."""
        return items if items is None else [item.model_dump(exclude_unset=True) for item in items]

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (self.url is None) == (self.items is None):
            raise ValueError("give either url or items")
        return self
