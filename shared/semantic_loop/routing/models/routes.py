"""Routes, their definition, and the request to route a message."""

import math
import re
from collections import Counter
from typing import Annotated

from pydantic import AfterValidator, Field, field_validator

from semantic_loop.models.base import Input, printable
from semantic_loop.models.fields import Content, ForeignId, Name, Text
from semantic_loop.models.routing import MAX_ROUTES, HiddenRoutes, RecentTurns
from semantic_loop.routing.models.scoring import IntentCandidate

MAX_EXAMPLES = 1000
MAX_TEXTS = 20_000
MAX_RULES = 100
NO_ROUTE = "none"

_MAX_REPEATS = 10_000
_COUNTED_REPEAT = re.compile(r"([\w.\]]?)\{\s*([0-9]+)")


def _check_not_reserved(route_id: str) -> str:
    if route_id.strip().casefold() in (NO_ROUTE, "stay"):
        raise ValueError('"none" and "stay" are answers, not routes; choose another id')
    return route_id


def _repeats(pattern: str) -> int:
    """At most how often compiling copies a part: counts are unrolled, and groups' may nest."""
    counts = [(atom, int(count) or 1) for atom, count in _COUNTED_REPEAT.findall(pattern)]
    of_groups = math.prod(count for atom, count in counts if not atom)
    return of_groups * max((count for atom, count in counts if atom), default=1)


def _check_pattern(pattern: str) -> str:
    import regex

    if _repeats(pattern) > _MAX_REPEATS:
        raise ValueError(f"repeats something over {_MAX_REPEATS} times; use + or smaller counts")
    try:
        matches_nothing = regex.search(pattern, "", timeout=1)
    except (regex.error, TimeoutError) as error:
        raise ValueError(f"is not a usable regular expression: {error}") from None
    if matches_nothing:
        raise ValueError("matches empty text, so it would take every message; tighten it")
    return pattern


_Examples = Annotated[tuple[Content, ...], Field(max_length=MAX_EXAMPLES)]
_Pattern = Annotated[Name, AfterValidator(_check_pattern)]


class Route(Input):
    id: Annotated[Name, AfterValidator(_check_not_reserved)]
    description: Content | None = None
    """What the messages are about. Unset, the id's words stand in."""
    examples: _Examples = ()
    tribe: Name | None = None
    """The pool that a routed select picks from. Unset, it is the tribe named like the route."""
    keywords: tuple[Name, ...] = Field(default=(), max_length=MAX_RULES)
    """Words or phrases that send a message here before any scoring."""
    patterns: tuple[_Pattern, ...] = Field(default=(), max_length=MAX_RULES)
    """Regular expressions that do the same."""
    filter_items: bool = False
    """Serve only the items whose text matches the message. Otherwise a match is a head start."""

    @property
    def intent(self) -> str:
        return self.description or self.id.replace("_", " ").replace("-", " ").strip() or self.id

    @property
    def destination(self) -> str:
        return self.tribe or self.id

    def as_candidate(self) -> IntentCandidate:
        return IntentCandidate(id=self.id, intent=self.intent, examples=self.examples)


class RouteDefinition(Input):
    routes: tuple[Route, ...] = Field(max_length=MAX_ROUTES, fail_fast=True)
    out_of_scope: _Examples | None = None
    """Messages that belong to no route. Unset, the stored ones stay."""
    replace_all: bool = False
    """Also remove the stored routes that are not named here."""

    @field_validator("routes")
    @classmethod
    def _check_distinct(cls, routes: tuple[Route, ...]) -> tuple[Route, ...]:
        for route_id, count in Counter(route.id for route in routes).most_common(1):
            if count > 1:
                raise ValueError(f"{printable(route_id)} is defined {count} times; merge them")
        return routes


class RouteRequest(Input):
    message: Text
    current: Name | None = None
    """The conversation's route, for callers who keep it themselves."""
    subject: ForeignId | None = None
    """The conversation, for callers who want its route remembered."""
    hidden: HiddenRoutes = ()
    """Routes that this caller may not reach."""
    recent_turns: RecentTurns = ()
