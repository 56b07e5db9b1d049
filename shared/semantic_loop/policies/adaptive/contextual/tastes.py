"""Which wording suits which context: what carries to a new item, and to other tribes.

It is a ridge regression of the items' own context effects on their words.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import Field, SkipValidation

from semantic_loop.core.rules.keywords import terms
from semantic_loop.models.base import Model
from semantic_loop.models.contexts import PickContext
from semantic_loop.policies.adaptive.constants import TASTE_RIDGE, TASTE_WORDS, TASTES
from semantic_loop.policies.adaptive.contextual.features import Feature, Reader
from semantic_loop.policies.adaptive.contextual.model import ContextModel


class Tastes(Model):
    features: SkipValidation[list[Any]] = Field(default_factory=list)
    """Each with its mean."""
    words: SkipValidation[dict[str, list[tuple[int, float]]]] = Field(default_factory=dict)
    """For a word: places in `features`, each with its effect as a share of the usual reward."""

    def effects(self, texts: Sequence[str], context: PickContext) -> list[dict[str, float]]:
        """For each text, what each attribute adds."""
        features = [Feature._make(feature) for feature, _ in self.features]
        means = np.array([mean for _, mean in self.features])
        read = Reader(features).read([context], means)[0]
        offsets = (read - means).tolist()
        # An attribute that is missing, or has a new value, is taken to be average.
        given = {f.attribute for f, x in zip(features, read, strict=True) if x or f.value is None}
        found = []
        for text in texts:
            parts = defaultdict[str, float](float)
            for word in sorted(terms(text) & self.words.keys()):
                for at, effect in self.words[word]:
                    if features[at].attribute in given:
                        parts[features[at].attribute] += effect * offsets[at]
            found.append(dict(parts))
        return found


def fit_tastes(models: Iterable[ContextModel], texts: Mapping[str, str]) -> Tastes:
    """`texts` are those of the models' items, by id."""
    effects = defaultdict[Feature, list[tuple[frozenset[str], float]]](list)
    means = defaultdict(list)
    for model in (model for model in models if model.items):
        weights = model.item_weights()[:, 1:]
        relative = (weights - weights.mean(axis=0)) / model.unit
        wording = [terms(texts.get(item, "")) for item in model.items]
        for feature, mean, column in zip(
            model.features, model.feature_means().tolist(), relative.T.tolist(), strict=True
        ):
            effects[Feature._make(feature)] += zip(wording, column, strict=True)
            means[Feature._make(feature)].append(mean)

    found = [
        (abs(effect), feature, word, effect)
        for feature, examples in effects.items()
        for word, effect in _regressed(examples)
    ]
    found = heapq.nlargest(TASTES, found, key=lambda each: each[0])
    features = list(dict.fromkeys(feature for _, feature, _, _ in found))
    words = defaultdict(list)
    for _, feature, word, effect in found:
        words[word].append((features.index(feature), round(effect, 4)))
    return Tastes(
        features=[(list(each), float(np.mean(means[each]))) for each in features], words=dict(words)
    )


def _regressed(examples: list[tuple[frozenset[str], float]]) -> Iterable[tuple[str, float]]:
    uses = Counter(word for words, _ in examples for word in sorted(words))
    vocabulary = [word for word, count in uses.most_common(TASTE_WORDS) if count < len(examples)]
    used = np.array([[word in words for word in vocabulary] for words, _ in examples], dtype=float)
    effects = np.array([effect for _, effect in examples])
    weights = np.linalg.solve(used.T @ used + TASTE_RIDGE * np.eye(len(vocabulary)), effects @ used)
    return zip(vocabulary, weights.tolist(), strict=True)
