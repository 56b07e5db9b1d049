"""Field types for callers' input: each admits only what Postgres can store and give back."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

MAX_BATCH = 1000
"""The most members of a batch that arrives over HTTP."""
DEFAULT_LIMIT = 100
"""How many rows a listing holds, unless it is told."""
DEFAULT_DAYS = 30
"""How far back a report looks, unless it is told."""
MAX_NAME_LENGTH = 256
MAX_TEXT_LENGTH = 20_000
MAX_JSON_DEPTH = 16
MAX_JSON_SIZE = 65_536
MAX_DIMENSIONS = 16_000
MAX_COUNT = 1e15
PLATFORM_ALIASES = {
    "twitter": "x",
    "ig": "instagram",
    "fb": "facebook",
    "yt": "youtube",
    "mailchimp": "email",
}

EXACT_IN_JSON = 2**53
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_PLAIN_NUMBER = re.compile(r"\s*[+-]?\d+(\.\d+)?\s*", re.ASCII)
# pgvector sums squares in 32-bit floats, which hold about 1e-38 to 1e38.
_SHORTEST_VECTOR, _LONGEST_VECTOR = 1e-15, 1e15


def storable(text: str) -> str:
    """`text` with what Postgres refuses replaced; for text that must be kept, such as a model's."""
    return _UNSTORABLE.sub("\ufffd", text)


def _check_characters(text: str) -> str:
    if _UNSTORABLE.search(text):
        raise ValueError("holds a NUL or a lone surrogate, which cannot be stored; remove it")
    return text


def _check_not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _spell_platform(name: object) -> object:
    if not isinstance(name, str):
        return name
    plain = name.strip().lower()
    return PLATFORM_ALIASES.get(plain, plain)


def _spell_integer(name: object) -> object:
    """Ids are often numbers. A larger one may have been rounded on its way, so it must be text."""
    return str(name) if type(name) is int and 0 <= name < EXACT_IN_JSON else name


def _check_number(value: object) -> object:
    if isinstance(value, bool) or (isinstance(value, str) and not _PLAIN_NUMBER.fullmatch(value)):
        raise ValueError("must be a plain number, such as 40 or 12.5")
    return value


def _to_utc(moment: datetime) -> datetime:
    if not 1970 < moment.year < 9000:
        raise ValueError("must be a time after 1970 and before the year 9000")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _json_size(value: object, depth: int = 0) -> int:
    """Roughly the characters that `value` takes as JSON. Raises if it is not JSON."""
    if depth > MAX_JSON_DEPTH:
        raise ValueError(f"is nested more than {MAX_JSON_DEPTH} deep; flatten it")
    if isinstance(value, str):
        return len(_check_characters(value)) + 2
    if value is None or (isinstance(value, int | float) and abs(value) < 1e308):
        return len(str(value))
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise ValueError("has a key that is not text")
        return _json_size([*value, *value.values()], depth)
    if isinstance(value, list | tuple):
        return 2 + sum(_json_size(member, depth + 1) + 1 for member in value)
    raise ValueError("may hold only text, finite numbers, booleans, null, lists and objects")


def _check_json(value: dict[str, Any]) -> dict[str, Any]:
    if value and _json_size(value) > MAX_JSON_SIZE:
        raise ValueError(f"is over {MAX_JSON_SIZE} characters as JSON; keep the bulk elsewhere")
    return value


def allow_bare_text(given: object) -> object:
    """A text alone stands for an object with that `content`."""
    return {"content": given} if isinstance(given, str) else given


def check_vector(vector: tuple[float, ...]) -> tuple[float, ...]:
    """Refuse a vector that has no direction to compare."""
    length = math.hypot(*vector)
    if length < _SHORTEST_VECTOR:
        raise ValueError("is a zero vector, which has no direction; embed the text again")
    if not length < _LONGEST_VECTOR:
        raise ValueError("is not finite as 32-bit floats; scale it to unit length")
    return vector


_Storable = AfterValidator(_check_characters)
_NotBlank = AfterValidator(_check_not_blank)
_Number = BeforeValidator(_check_number)

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH), _Storable, _NotBlank]
ForeignId = Annotated[Name, BeforeValidator(_spell_integer)]
"""What another system calls a post or a person."""
Platform = Annotated[Name, BeforeValidator(_spell_platform)]
"""Spelt one way, so that a link, a webhook and an export mean the same one."""
Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH), _Storable]
Content = Annotated[Text, _NotBlank]
Score = Annotated[float, Field(ge=0, le=1), _Number]
Count = Annotated[float, Field(ge=0, le=MAX_COUNT), _Number]
Amount = Annotated[float, Field(ge=-MAX_COUNT, le=MAX_COUNT, allow_inf_nan=False), _Number]
Moment = Annotated[datetime, AfterValidator(_to_utc)]
"""A time, in UTC. One that names no zone is taken to be in UTC."""
JsonObject = Annotated[dict[str, Any], AfterValidator(_check_json)]
Vector = Annotated[
    tuple[float, ...],
    Field(max_length=MAX_DIMENSIONS, fail_fast=True),
    AfterValidator(check_vector),
]
