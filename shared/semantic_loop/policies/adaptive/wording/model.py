"""The stored text model: linear in words, character n-grams, style, length, meaning and traits."""

import math
import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, SkipValidation

from semantic_loop.core.rules.engagement import clamp
from semantic_loop.core.rules.keywords import words
from semantic_loop.core.rules.traits import traits_of
from semantic_loop.models.base import Model
from semantic_loop.models.items import Evidence, SemanticItem
from semantic_loop.policies.adaptive.constants import MOST_TEXT_EFFECT, OPENING

Features: TypeAlias = NDArray[np.float32]

ENDING_IN = "ending in "

_MARKS = re.compile(r"[^\w\s]")
_DIGIT = re.compile(r"\d")
_LONG_WORD = re.compile(r"[^\W\d_]{3,}")


class Text(NamedTuple):
    """What the model reads of an item."""

    tokens: frozenset[str]
    style: frozenset[str]
    opening: str
    log_length: float
    traits: frozenset[str]
    vector: Features
    embedding_model: str | None

    @classmethod
    def of(cls, item: SemanticItem, evidence: Evidence | None = None) -> "Text":
        # Small words and punctuation are kept: they say nothing of the topic, but set the tone.
        said = words(item.content)
        tokens = frozenset([*said, *map(" ".join, pairwise(said)), *_MARKS.findall(item.content)])
        vector = np.array(item.embedding, dtype=np.float32)
        vector /= np.linalg.norm(vector) or 1
        traits, opening = traits_of(item.metadata, evidence), item.content[:OPENING]
        style, log_length = _style_of(item.content), math.log(len(item.content))
        return cls(tokens, style, opening, log_length, traits, vector, item.embedding_model)

    @property
    def space(self) -> tuple[str | None, int]:
        return self.embedding_model, len(self.vector)


def _style_of(text: str) -> frozenset[str]:
    """The few signs of its form that many texts share, named as a reason names them."""
    found = {f"“{mark}”" for mark in _MARKS.findall(text)}
    found.update(f"{ENDING_IN}“{mark}”" for mark in _MARKS.findall(text.rstrip()[-1:]))
    if _DIGIT.search(text):
        found.add("a number")
    if any(map(str.isupper, _LONG_WORD.findall(text))):
        found.add("a word in capitals")
    return frozenset(found)


def grams_of(text: str) -> set[str]:
    """Runs of two to four characters, with their case. They catch style, and parts of words."""
    padded = f" {text} "
    return {padded[at : at + size] for size in (2, 3, 4) for at in range(len(padded) - size + 1)}


class Effects(NamedTuple):
    """The parts of a text's expected log ratio to a typical item."""

    wording: float
    length: float
    meaning: float
    traits: dict[str, float]

    @property
    def total(self) -> float:
        total = self.wording + self.length + self.meaning + sum(self.traits.values())
        return clamp(total, -MOST_TEXT_EFFECT, MOST_TEXT_EFFECT)


class TextModel(Model):
    """With nothing learned, it finds every text alike."""

    posts: int = 0
    """How many it was fitted to, of all the tribes that share it."""
    bias: float = 0
    tokens: SkipValidation[dict[str, float]] = Field(default_factory=dict)
    style: dict[str, float] = Field(default_factory=dict)
    grams: SkipValidation[dict[str, float]] = Field(default_factory=dict)
    """Their sum is divided by the root of how many a text has."""
    length: float = 0
    lengths_seen: tuple[float, float, float] = (0, 0, 0)
    """The least, the mean and the greatest log length. Nothing is known beyond them."""
    traits: dict[str, float] = Field(default_factory=dict)
    usual_traits: dict[str, float] = Field(default_factory=dict)
    """By name: the mean effect of its values. A text that names none is taken to be usual."""
    vector: SkipValidation[list[float]] = Field(default_factory=list)
    vector_bias: float = 0
    embedding_model: str | None = None

    def effects(self, text: Text) -> Effects:
        grams = grams_of(text.opening) if self.grams else set()
        wording = self.bias + math.fsum(self.tokens.get(token, 0) for token in text.tokens)
        wording += math.fsum(self.style.get(sign, 0) for sign in text.style)
        wording += math.fsum(self.grams.get(gram, 0) for gram in grams) / math.sqrt(len(grams) or 1)
        least, usual, greatest = self.lengths_seen
        length = self.length * (clamp(text.log_length, least, greatest) - usual)
        meaning = 0.0
        if text.space == (self.embedding_model, len(self.vector)):
            meaning = self.vector_bias + float(text.vector @ self.vector)
        names = Counter(trait.partition("=")[0] for trait in text.traits & self.traits.keys())
        traits = {
            trait: self.traits[trait] - self.usual_traits[name] / names[name]
            for trait in sorted(text.traits & self.traits.keys())
            for name in [trait.partition("=")[0]]
        }
        return Effects(wording, length, meaning, traits)
