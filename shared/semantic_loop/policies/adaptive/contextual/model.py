"""A tribe's context model as it is stored, and what it expects of each item in a context."""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field, SkipValidation, field_validator

from semantic_loop.core.rules.engagement import clamp
from semantic_loop.models.base import Model
from semantic_loop.models.contexts import PickContext, PickResult
from semantic_loop.policies.adaptive.arrays import Floats
from semantic_loop.policies.adaptive.contextual.features import MESSAGE, Feature, Reader, unpacked

_NEARLY_ALL = 0.9
_LEAST_RATIO = 0.01


class Prediction(NamedTuple):
    """For each of the model's items, in standard deviations of the reward from its mean."""

    mean: Floats
    item_variance: Floats
    context_variance: Floats
    parts: dict[str, Floats]
    """What each attribute that was sent adds to `mean`."""


class ContextModel(Model):
    results: int = 0
    """How many it was fitted to."""
    refit_at: int | None = 0
    """The tribe's count of attempts at which a select fits it again. None leaves it to `learn`."""
    wait: int = 0
    """How many attempts that was ahead when it was set."""
    revisions: int = 0
    learned_at: float = 0
    settles_at: float | None = None
    """These three are of the last fit by `learn`. See `ContextState`."""
    items: dict[str, float] = Field(default_factory=dict)
    """The weight of each one's results. Empty while context has shown no effect."""
    reward_mean: float = 0
    reward_sd: float = 1
    bounds: tuple[float, float] = (0, 1)
    """The least reward and the greatest."""
    untried_variance: float = 0
    overall_variances: tuple[float, ...] = ()
    """Of each item's mean over the whole audience."""
    last_day: float = 0
    """When its newest result was picked, in days since 1970."""
    features: SkipValidation[list[Any]] = Field(default_factory=list)
    weights: str = ""
    """Packed rows, constant first: the features' means, the items' weights, their variances."""
    space: str | None = None
    directions: str = ""
    """Packed: the messages' mean vector, then each item's weights on a vector."""
    message_variances: tuple[float, ...] = ()

    @field_validator("items")
    @classmethod
    def _in_order(cls, items: dict[str, float]) -> dict[str, float]:
        """The packed rows go by id, since Postgres does not keep the order of an object's keys."""
        return dict(sorted(items.items()))

    def rate(self, mean: float) -> float:
        """A prediction as a reward. A linear one can overshoot what is possible."""
        return clamp(self.reward_mean + self.reward_sd * mean, *self.bounds)

    @property
    def unit(self) -> float:
        """The pool's usual reward, in standard deviations."""
        return max(abs(self.reward_mean), self.reward_sd / 10) / self.reward_sd

    def ratio(self, mean: float) -> float:
        """A prediction as a multiple of the usual reward."""
        return max(_LEAST_RATIO, 1 + mean / self.unit)

    def overall(self) -> dict[str, tuple[float, float]]:
        """By item, its mean over the whole audience, and the standard deviation of that."""
        means = self.item_weights()[:, 0].tolist() if self.items else []
        rows = zip(self.items, means, self.overall_variances, strict=True)
        return {item: (mean, variance**0.5) for item, mean, variance in rows}

    def predict(self, context: PickContext | PickResult) -> Prediction:
        weights, variances = np.split(self._table()[1:], 2)
        [offsets], [by_meaning] = self._offsets([context]), self._by_meaning([context])
        parts = {
            name: weights[:, 1:][:, own] @ offsets[own] for name, own in self._columns().items()
        }
        variance = variances[:, 1:] @ offsets**2
        if by_meaning.any():
            parts[MESSAGE] = parts.get(MESSAGE, 0) + by_meaning
            variance = variance + self.message_variances
        sent = {*context.attributes, *([MESSAGE] if context.words or context.vector else [])}
        named = {name: part for name, part in parts.items() if name in sent and part.any()}
        return Prediction(weights[:, 0] + sum(parts.values()), variances[:, 0], variance, named)

    def expected_rates(self, contexts: Sequence[PickResult]) -> dict[str, list[float]]:
        """By item, its reward per exposure in each context. Empty if context has no effect."""
        if not self.items:
            return {}
        weights = self.item_weights()
        means = (
            weights[:, 0] + self._offsets(contexts) @ weights[:, 1:].T + self._by_meaning(contexts)
        )
        rates = (self.reward_mean + self.reward_sd * means.T).clip(*self.bounds)
        return dict(zip(self.items, rates.tolist(), strict=True))

    def item_weights(self) -> Floats:
        """A row for each item, with its constant first."""
        return self._table()[1 : 1 + len(self.items)]

    def feature_means(self) -> Floats:
        return self._table()[0, 1:]

    def _table(self) -> Floats:
        return _unpack(self.weights).reshape(1 + 2 * len(self.items), -1)

    def _columns(self) -> dict[str, list[int]]:
        columns = defaultdict(list)
        for at, (_, attribute, *_) in enumerate(self.features):
            columns[attribute].append(at)
        return columns

    def _offsets(self, contexts: Sequence[PickContext | PickResult]) -> Floats:
        """Each context's features, less their means.

        An attribute that is missing, or has a new value, is taken to be average; unless the
        results often had none of its values either, and so show what that means.
        """
        features, means = [*map(Feature._make, self.features)], self.feature_means()
        given = Reader(features).read(contexts, means)
        offsets = given - means
        for name, own in self._columns().items():
            if (
                all(features[at].value is not None for at in own)
                and means[own].sum() >= _NEARLY_ALL
            ):
                for row in np.flatnonzero(~given[:, own].any(axis=1)).tolist():
                    offsets[row, own] *= isinstance(contexts[row].attributes.get(name), list)
        return offsets

    def _by_meaning(self, contexts: Sequence[PickContext | PickResult]) -> Floats:
        """What each message's embedding adds for each item."""
        added = np.zeros((len(contexts), len(self.items)))
        if self.directions:
            directions = _unpack(self.directions, "<f2").reshape(1 + len(self.items), -1)
            for row, context in zip(added, contexts, strict=True):
                vector = unpacked(context.vector) if context.vector else np.zeros(0)
                if context.space == self.space and len(vector) == directions.shape[1]:
                    row += directions[1:] @ (vector - directions[0])
        return added


def pack(values: Floats, dtype: str = "<f4") -> str:
    return b64encode(values.astype(dtype).tobytes()).decode()


def _unpack(packed: str, dtype: str = "<f4") -> Floats:
    return np.frombuffer(b64decode(packed), dtype=dtype).astype(float)
