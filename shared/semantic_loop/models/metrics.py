"""Metrics: the built-in ones, the user's own, and the weights and limits that are set on them."""

from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationInfo,
    model_validator,
)
from pydantic.alias_generators import to_camel

from semantic_loop.models.base import Model, printable, unknown_name
from semantic_loop.models.fields import Amount, Count

MAX_OWN_METRICS = 32
AMOUNTS = frozenset({"revenue", "watch_seconds", "avg_watch_seconds"})
"""The built-in metrics that are measured, and not counted."""

MetricName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$")]

_ANY_NAME = {"any_name": True}


class EngagementMetrics(Model):
    """What a platform counted. A metric that it does not offer is None, not zero.

    Metrics of the user's own come in plain mappings, and are checked against the loop's `metrics`.
    """

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Count | None]

    impressions: Count | None = None
    views: Count | None = None
    watch_seconds: Count | None = None
    avg_watch_seconds: Count | None = None
    likes: Count | None = None
    comments: Count | None = None
    shares: Count | None = None
    saves: Count | None = None
    clicks: Count | None = None
    conversions: Count | None = None
    opens: Count | None = None
    unsubscribes: Count | None = None
    follows: Count | None = None
    revenue: Count | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_misspellings(cls, given: object, info: ValidationInfo) -> object:
        if not isinstance(given, Mapping):
            return given
        named = _renamed(given, _BUILT_IN)
        if info.context is not _ANY_NAME or len(named) > len(_BUILT_IN) + MAX_OWN_METRICS:
            check_metric_names(named, ())
        return named

    def counts(self) -> dict[str, float]:
        """Those that were reported, by name."""
        every = vars(self) | self.__pydantic_extra__
        return {name: count for name, count in every.items() if count is not None}

    def declared_as(self, own: Collection[str]) -> Self:
        """With the user's metrics under their declared names. Any other raises `ValueError`."""
        if not self.__pydantic_extra__:
            return self
        declared = {to_camel(name): name for name in own} | {name: name for name in own}
        check_metric_names((declared.get(name, name) for name in self.__pydantic_extra__), own)
        return type(self)().model_copy(update=_renamed(self.counts(), declared))


_BUILT_IN = {to_camel(name): name for name in EngagementMetrics.model_fields}


def _renamed(given: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    renamed = {names.get(name, name): value for name, value in given.items()}
    if len(renamed) < len(given):
        raise ValueError("a metric is given under both of its spellings; give it once")
    return renamed


def check_spellings(own: Iterable[str]) -> None:
    """Over HTTP a metric may come in camelCase, so no name may be another's camelCase."""
    known = dict(_BUILT_IN)
    for name in own:
        if (other := known.setdefault(to_camel(name), name)) != name:
            raise ValueError(f"metrics: {name} and {other} are two spellings of one name; use one")


def check_metric_names(names: Iterable[object], own: Collection[str]) -> None:
    known = dict.fromkeys([*EngagementMetrics.model_fields, *own])
    for name in names:
        if name not in known:
            problem = unknown_name(printable(name), known, "metric")
            cure = "" if problem.endswith("?") else ", or declare it in `metrics`"
            raise ValueError(f"{printable(name)}: {problem}{cure}")


def of_any_name(given: object) -> EngagementMetrics:
    """Metrics whose names are left for the loop to check, which knows the user's own."""
    return EngagementMetrics.model_validate(given, context=_ANY_NAME)


def _weights(given: object) -> object:
    if given in ("engagement", "final_score"):
        return given
    if isinstance(given, EngagementMetrics):
        given = given.counts()
    if not isinstance(given, Mapping):
        raise ValueError('use "engagement", "final_score", or weights such as {"clicks": 1}')
    weights, amount = {}, TypeAdapter(Amount)
    for name, weight in given.items():
        if weight is not None:
            try:
                weights[_BUILT_IN.get(name, str(name))] = amount.validate_python(weight)
            except ValueError:
                raise ValueError(f"{printable(name)}: its weight must be a plain number") from None
    if not any(weights.values()):
        raise ValueError("give at least one metric a weight other than zero")
    # Unchecked, so that they may be negative.
    return EngagementMetrics().model_copy(update=weights)


ReportedMetrics = Annotated[EngagementMetrics, BeforeValidator(of_any_name)]
Objective: TypeAlias = Annotated[
    Literal["engagement", "final_score"] | EngagementMetrics, BeforeValidator(_weights)
]
"""What the adaptive policy maximises. Metrics here are weights, and may be negative."""


class Guardrail(Model):
    """Limits on a metric's rate: per exposure where there are any, and otherwise per attempt."""

    max: Count | None = None
    min: Count | None = None

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if self.max is None and self.min is None:
            raise ValueError('give a limit, as in {"max": 0.05}')
        if self.max is not None and (self.min or 0) > self.max:
            raise ValueError("min is above max, so no item could pass")
        return self
