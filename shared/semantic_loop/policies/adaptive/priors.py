"""What is believed of a pool before its own results are seen. `learn` fits it."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from semantic_loop.models.base import Model
from semantic_loop.models.config import LoopConfig
from semantic_loop.policies.adaptive.constants import USUAL_VARIANCE

PRIORS_MODEL, TEXT_MODEL, TASTES_MODEL = "pools", "wording", "tastes"


class Curve(Model):
    log_shares: tuple[float, ...]
    """Of a result that is in, at a minute's age and at each doubling of it."""
    sd: float
    """Of the curve's error, as a multiple of the broad curve."""


class Priors(Model):
    variance: float = USUAL_VARIANCE
    """Of log rates between the items of a pool."""
    noise: dict[str, float] = Field(default_factory=dict)
    """By channel: how much more than by chance one item's posts differ."""
    levels: dict[str, tuple[float, float]] = Field(default_factory=dict)
    """By channel: the mean and the variance of pools' log levels."""
    curves: dict[str, Curve] = Field(default_factory=dict)
    """By channel: how its running totals mature."""
    lifespans: tuple[float, ...] = ()
    """Quantiles of how many picks a pool lasts. Empty until most pools have ended."""


def model_name(model: str, tribe: str | None, config: LoopConfig) -> str:
    """Where a learned model is stored: for one tribe, or for all under one pattern or none."""
    if not config.learning.across_tribes:
        return f"{model}:{tribe or ''}"
    pattern = config.pattern_of(tribe)
    return model if pattern is None else f"{model}@{pattern}"


def lifespans_in(models: Mapping[str, dict[str, Any]]) -> Sequence[float]:
    found: Sequence[float] = (priors_in(models) or {}).get("lifespans", ())
    return found


def priors_in(models: Mapping[str, dict[str, Any]]) -> dict[str, Any] | None:
    return next((body for name, body in models.items() if name.startswith(PRIORS_MODEL)), None)
