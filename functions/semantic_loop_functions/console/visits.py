"""One request to the console: who makes it, what it asks for, and what a view makes of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar
from urllib.parse import urlencode

from pydantic import Field

from semantic_loop import curation
from semantic_loop.access.models import ANY, Key, Role
from semantic_loop.access.scoping import check_tribe
from semantic_loop.curation.models.listings import TribeSize
from semantic_loop.errors import ValidationError
from semantic_loop.loop import SemanticLoop, context_of
from semantic_loop.models.fields import DEFAULT_DAYS, Name, Text
from semantic_loop.models.items import DEFAULT_TRIBE
from semantic_loop.reports.models.overview import OverviewRequest
from semantic_loop.wiring.context import LoopContext
from semantic_loop_functions.console.forms import Form
from semantic_loop_functions.report_page.spelling import as_stored
from semantic_loop_functions.runtime.callers import Caller

_Reply = TypeVar("_Reply")
_KEPT_BY_LINKS = ("tribe", "kind", "days")
_FLASH = ("done", "count")


class ReportQuery(OverviewRequest):
    pick: Name | None = None
    format: Literal["html", "json"] | None = None


class Query(ReportQuery):
    """Pages differ only in their query, because the path differs from host to host."""

    page: Name | None = None
    id: Name | None = None
    search: Text | None = None
    status: Name | None = None
    sort: Name | None = None
    after: Text | None = None
    whole: bool = False
    download: Name | None = None
    part: int | None = Field(default=None, ge=1, le=10**9)
    done: Name | None = None
    count: int | None = Field(default=None, ge=0, le=10**9)

    @classmethod
    def known(cls, given: Mapping[str, str]) -> dict[str, str]:
        """A form sends its blank fields too, and mail tools add names of their own to a link."""
        return {name: given[name] for name in cls.model_fields if given.get(name, "").strip()}


def address(query: Mapping[str, object]) -> str:
    return "?" + urlencode({name: value for name, value in query.items() if value})


@dataclass(frozen=True, kw_only=True)
class Visit:
    loop: SemanticLoop
    """As the caller may see it."""
    caller: Caller
    query: Query
    host: str
    token: str
    form: Form = field(default_factory=Form)
    problem: str = ""
    """Why the form was refused. The page is then shown again, with what was typed."""

    @property
    def context(self) -> LoopContext:
        return context_of(self.loop)

    @property
    def key(self) -> Key | None:
        """None for the admin key of the environment."""
        return self.caller.key

    @property
    def patterns(self) -> tuple[str, ...]:
        """Of the tribes that the key is kept to. Empty if it sees all."""
        return self.key.tribes if self.key and self.key.is_scoped else ()

    @cached_property
    def sizes(self) -> list[TribeSize]:
        """Of the tribes that the key sees."""
        return curation.list_tribes(self.context)

    @cached_property
    def tribes(self) -> list[str]:
        return [each.tribe for each in self.sizes]

    @cached_property
    def kinds(self) -> list[str]:
        return sorted({kind for each in self.sizes for kind in each.kinds})

    def chosen_tribe(self) -> str:
        """The one that the form names, which need not exist yet."""
        if not (tribe := self.form.get("tribe", "")).strip():
            raise ValidationError("tribe: name the audience or the test that this is for")
        self.check_tribe(tribe := as_stored(tribe, self.tribes))
        return tribe

    @property
    def likely_tribe(self) -> str:
        """What a form's field starts with."""
        own = self.tribes or [pattern for pattern in self.patterns if ANY not in pattern]
        usual = own[0] if len(own) == 1 else "" if own or self.patterns else DEFAULT_TRIBE
        return self.query.tribe or usual

    def may(self, role: Role) -> bool:
        return self.key is None or self.key.may(role)

    def check_tribe(self, tribe: str) -> None:
        if self.key and self.key.is_scoped:
            check_tribe(self.key, tribe)

    def logged(self, action: str, request: object, change: Callable[[], _Reply]) -> _Reply:
        """Make a change under the key's name. `action` is the route that does the same."""
        return self.caller.logged(self.loop, action, request, change)

    def link(self, page: str | None = None, **query: object) -> str:
        """To another page, for the same tribe, kind and span."""
        return address({"page": page, **self._asked(*_KEPT_BY_LINKS), **query})

    def here(self, **changed: object) -> str:
        """To this page, without its flash message."""
        names = (name for name in Query.model_fields if name not in _FLASH)
        return address(self._asked("page", *names) | changed)

    def _asked(self, *names: str) -> dict[str, object]:
        asked = {name: getattr(self.query, name) for name in names}
        return asked | ({"days": None} if self.query.days == DEFAULT_DAYS else {})


class Screen(NamedTuple):
    template: str
    values: Mapping[str, Any]
    status: int = 200


class Redirect(NamedTuple):
    """A change was made. The browser goes on to `address`, so that a reload repeats nothing."""

    address: str
    flash: str
    """The name of the message that the next page shows. No user's words travel in the address."""
    items: int | None = None
    """How many it was about."""
