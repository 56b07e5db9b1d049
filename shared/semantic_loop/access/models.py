"""Named keys, and what each may do."""

import re
from datetime import datetime
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import AfterValidator, Field

from semantic_loop.models.base import Input, Model
from semantic_loop.models.config import first_match
from semantic_loop.models.fields import Name

Role: TypeAlias = Literal["admin", "editor", "viewer", "client", "publishable"]

_POWERS: dict[Role, set[Role]] = {
    "editor": {"editor", "viewer", "client", "publishable"},
    "viewer": {"viewer"},
    "client": {"client", "publishable"},
    "publishable": {"publishable"},
}
"""The roles whose endpoints each role may call. An admin may call all."""

KEY_PREFIX = "sl_"
ANY = "*"

_MAX_PATTERNS = 50
_ORIGIN = re.compile(r"(https?)://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?/?")
_USUAL_PORTS = {"http": ":80", "https": ":443"}


def _normalise_origin(given: str) -> str:
    """As a browser sends it."""
    if given.strip() == ANY:
        return ANY
    if not (found := _ORIGIN.fullmatch(given.strip().lower())):
        raise ValueError("must be a site's address with no path, such as https://example.com")
    scheme, host, port = found.groups("")
    port = "" if port == _USUAL_PORTS[scheme] else port
    return f"{scheme}://{host.encode('idna').decode()}{port}"


class KeySettings(Input):
    name: Annotated[str, Field(pattern=r"^\w[\w .@-]{0,63}$")]
    role: Role
    tribes: tuple[Name, ...] = Field(default=(ANY,), min_length=1, max_length=_MAX_PATTERNS)
    """Patterns, in which `*` stands for any text."""
    origins: tuple[Annotated[Name, AfterValidator(_normalise_origin)], ...] = Field(
        default=(), max_length=_MAX_PATTERNS
    )
    """The sites whose pages may use it."""
    rate_limit: int | None = Field(default=None, ge=1, le=10**9)
    """Requests a minute."""

    @property
    def is_scoped(self) -> bool:
        return ANY not in self.tribes

    def may(self, access: str) -> bool:
        return self.role == "admin" or access in _POWERS[self.role]

    def sees(self, tribe: str) -> bool:
        """Given a pattern, whether it sees all that matches it."""
        return first_match(self.tribes, tribe) is not None

    def serves(self, origin: str) -> bool:
        return ANY in self.origins or origin in self.origins


class Key(KeySettings):
    """All that is known of a key but its hash."""

    hint: str
    """Its last characters, to tell it by."""
    created_at: datetime
    expires_at: datetime | None = None
    """Set once it has been rotated, and is kept for an overlap."""


class IssuedKey(Key):
    key: str
    """It is shown this once."""


class Overlap(Model):
    hours: float = Field(ge=0, le=24 * 90)


class KeyCheck(NamedTuple):
    digest: str
    uses: int
    """The requests to count against its limit."""
    now: datetime


Verdict: TypeAlias = Literal["admitted", "unknown", "limited"]


def is_publishable(secret: str) -> bool:
    """A key begins with its role."""
    return secret.startswith(f"{KEY_PREFIX}publishable_")
