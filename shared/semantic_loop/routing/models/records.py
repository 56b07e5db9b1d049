"""Routing's state, as stores hold it."""

from datetime import datetime
from typing import Self, TypeAlias

from pydantic import Field

from semantic_loop.models.base import Model
from semantic_loop.routing.models.corrections import RouteCorrection
from semantic_loop.routing.models.routes import Route, RouteDefinition

PackedVectors: TypeAlias = dict[str, str]
"""Vectors by the digest of their text. Stores never look inside them."""


class RouteTable(Model):
    version: str = ""
    """Changes with every definition, so a process can tell that its copy is stale."""
    revision: int = 0
    """Counts the changes to the corrections."""
    routes: tuple[Route, ...] = ()
    """In the order of first definition."""
    out_of_scope: tuple[str, ...] = ()
    corrections: tuple[RouteCorrection, ...] = ()
    """Oldest first."""

    def merged(self, definition: RouteDefinition) -> Self:
        """The routes and out-of-scope examples as they stand once `definition` is stored."""
        kept = () if definition.replace_all else self.routes
        routes = {route.id: route for route in (*kept, *definition.routes)}
        source = self if definition.out_of_scope is None else definition
        return self.replace(routes=tuple(routes.values()), out_of_scope=source.out_of_scope)

    def texts(self) -> list[str]:
        """Every description and example."""
        own = [text for route in self.routes for text in (route.intent, *route.examples)]
        return [*own, *self.out_of_scope]

    def pooled_texts(self) -> list[str]:
        return [route.as_candidate().pooled for route in self.routes]


class RoutingState(Model):
    table: RouteTable | None = None
    """None when the caller's copy is current."""
    held: tuple[str, ...] = ()
    """The subject's routes, the latest first. Keys for different tribes each leave one."""
    scorers: dict[str, int] = Field(default_factory=dict)
    """The revision of each stored scorer, by its key."""


class StoredScorer(Model):
    key: str
    """Stands for the definition, the embedder and the format."""
    definition: str
    """The digest of the routes' texts, without the corrections."""
    revision: int
    """That of the corrections that it has learned from."""
    body: str = Field(repr=False)


class UnmatchedMessage(Model):
    id: str
    """The same for messages that differ only in case and spacing."""
    message: str
    count: int = 1
    last_seen_at: datetime
    model: str | None = None
    vector: str | None = Field(default=None, repr=False)
