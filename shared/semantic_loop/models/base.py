"""The base of every model, and the one place where pydantic's errors become ours."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, Self, TypeVar

import pydantic
from pydantic.alias_generators import to_camel, to_snake
from pydantic_core import ErrorDetails

from semantic_loop.errors import ConfigurationError, SemanticLoopError, ValidationError

_PROBLEMS_SHOWN = 5
_NAME_SHOWN = 60


class Model(pydantic.BaseModel):
    """Immutable; accepts snake_case and camelCase, and refuses fields it does not know."""

    model_config = pydantic.ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=to_camel,
        validate_by_name=True,
        allow_inf_nan=False,
        defer_build=True,  # A function's cold start pays only for the models it uses.
    )

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except pydantic.ValidationError as error:
            raise self._refusal(error, "") from None

    # Tells pydantic that it need not come through here for each nested model.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @classmethod
    def parse(cls, value: object, where: str = "") -> Self:
        """Validate a model or a plain mapping. `where` prefixes the fields that an error names."""
        if isinstance(value, cls):
            return value
        try:
            return cls.model_validate(value)
        except pydantic.ValidationError as error:
            raise cls._refusal(error, where) from None

    @classmethod
    def from_stored(cls, value: object) -> Self:
        """Read what a store holds, which a later release may have given more fields."""
        try:
            return cls.model_validate(value, extra="ignore")
        except pydantic.ValidationError as error:
            raise ConfigurationError(
                f"a stored {cls.__name__} cannot be read ({cls._refusal(error, '')}); if a later"
                " release wrote it, upgrade"
            ) from None

    def to_json(self) -> dict[str, Any]:
        """The form that goes over HTTP: camelCase, and JSON's own types."""
        return self.model_dump(mode="json", by_alias=True)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed. The changes are trusted, not validated."""
        return self.model_copy(update=changes)

    @classmethod
    def _refusal(cls, error: pydantic.ValidationError, where: str) -> ValidationError:
        problems = error.errors(include_url=False, include_input=False)
        # A list whose members are refused is also called too short, for want of them.
        problems = [each for each in problems if each["type"] != "too_short"] or problems
        shown = [cls._describe(problem, where) for problem in problems[:_PROBLEMS_SHOWN]]
        if len(problems) > len(shown):
            shown.append(f"and {len(problems) - len(shown)} more")
        return ValidationError("; ".join(shown))

    @classmethod
    def _describe(cls, problem: ErrorDetails, where: str) -> str:
        path = where
        for step in problem["loc"]:
            path += f"[{step}]" if isinstance(step, int) else f".{printable(step)}"
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "tuple_type":
            message = "must be a list; put a single one in brackets"
        elif problem["type"] == "too_short" and not problem["ctx"]["actual_length"]:
            message = "must not be empty"
        elif problem["type"] == "model_type":
            message = "must be an object with named fields"
        elif problem["type"] == "extra_forbidden":
            message = "unknown field; remove it or check its spelling"
            if len(problem["loc"]) == 1:
                message = unknown_name(str(problem["loc"][0]), cls.model_fields, "field")
        return f"{path.lstrip('.')}: {message}" if path else message


class Input(Model):
    """What a caller sends. Many clients write null for a field that they mean to leave out."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: object) -> object:
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if value is not None}
        return given


class Problem(Model):
    """An error as data: what a batch says about one of its members, and what HTTP returns."""

    code: str
    message: str
    reason: str | None = pydantic.Field(default=None, exclude_if=lambda reason: reason is None)

    @classmethod
    def of(cls, error: SemanticLoopError) -> Self:
        return cls(code=error.code, message=str(error), reason=error.reason)


def printable(name: object) -> str:
    """A caller's word, made short and safe to repeat in a message."""
    return str(name)[:_NAME_SHOWN].encode(errors="backslashreplace").decode().replace("\0", r"\0")


def unknown_name(name: str, known: Mapping[str, object], noun: str) -> str:
    """Say that `name` is not one of `known`, and what to write instead."""
    if close := get_close_matches(to_snake(name[:_NAME_SHOWN]), known, n=1):
        return f"unknown {noun}; did you mean {close[0]}?"
    return f"unknown {noun}; use one of {', '.join(known)}"


_Member = TypeVar("_Member")


def listed(members: Iterable[_Member], field: str) -> list[_Member]:
    """Refuse a lone text or mapping, which would be taken apart as if it were a list."""
    if isinstance(members, str | bytes | Mapping | Model) or not isinstance(members, Iterable):
        raise ValidationError(f"{field}: must be a list; put a single one in brackets")
    return list(members)
