"""How alike two texts are, by character n-gram TF-IDF and, given their vectors, in meaning."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from semantic_loop.core.rules.keywords import words

Floats: TypeAlias = NDArray[np.floating]

_GRAM_SIZES = (2, 3, 4)
_CHARACTERS_READ = 2000
_SPELLING_SHARE = 0.25
_KNOWN_IN_OUR_LANGUAGE = 0.5  # The least share of a text's trigrams.
_UNRELATED_QUANTILE = 0.05
_HIGHEST_BASELINE = 0.85


class CharNgramTfidf(NamedTuple):
    """Cosines to a fixed list of texts, over character n-grams weighted by their rarity.

    It is an inverted index made of arrays alone, so that a stored one is ready as it is read.
    """

    grams: NDArray[np.str_]
    """Sorted."""
    starts: NDArray[np.integer]
    holders: NDArray[np.integer]
    """The texts that hold `grams[at]` are `holders[starts[at] : starts[at + 1]]`."""
    norms: Floats

    @classmethod
    def fit(cls, texts: Sequence[str]) -> "CharNgramTfidf":
        holders: defaultdict[str, list[int]] = defaultdict(list)
        for place, text in enumerate(texts):
            for gram in _grams(text):
                holders[gram].append(place)
        grams = sorted(holders)
        places = chain.from_iterable(holders[gram] for gram in grams)
        unscaled = cls(
            grams=np.array(grams, dtype=np.str_),
            starts=np.cumsum([0, *(len(holders[gram]) for gram in grams)], dtype=np.int32),
            holders=np.fromiter(places, dtype=np.min_scalar_type(len(texts))),
            norms=np.ones(len(texts)),
        )
        squares = unscaled._shared(np.arange(len(grams)))
        return unscaled._replace(norms=np.sqrt(np.maximum(squares, 1e-12)))

    def compare(self, text: str) -> tuple[Floats, float]:
        """Its cosine to each text, and the share of its trigrams that any of them holds."""
        grams = np.array(_grams(text), dtype=np.str_)
        first, after = self.grams.searchsorted(grams), self.grams.searchsorted(grams, "right")
        norm = math.sqrt(self._weights(self.starts[after] - self.starts[first]).sum()) or 1.0
        is_known = after > first
        trigrams = is_known[np.strings.str_len(grams) == 3]
        cosines = self._shared(first[is_known]) / (self.norms * norm)
        return cosines, float(trigrams.mean()) if len(trigrams) else 1.0

    def _shared(self, known: NDArray[np.integer]) -> Floats:
        """For each text, the weight of the grams at the places `known` that it holds."""
        if not len(known):
            return np.zeros(len(self.norms))
        starts, ends = self.starts[known], self.starts[known + 1]
        holders = [self.holders[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        weights = np.repeat(self._weights(ends - starts), ends - starts)
        return np.bincount(np.concatenate(holders), weights, len(self.norms)).astype(float)

    def _weights(self, holder_counts: NDArray[np.integer]) -> Floats:
        return 1 + np.log((1 + len(self.norms)) / (1 + holder_counts))


class Similarity(NamedTuple):
    """Compares with a fixed list of texts: 1 for the same text, and about 0 for an unrelated one.

    Some embedders put even unrelated texts at a cosine of 0.7. That baseline is measured
    between texts of different `groups`, and taken off, so every embedder gives the same scale.
    """

    tfidf: CharNgramTfidf
    vectors: Floats | None
    baseline: float

    @classmethod
    def fit(
        cls, texts: Sequence[str], vectors: Floats | None, groups: Sequence[int]
    ) -> "Similarity":
        baseline = 0.0 if vectors is None else _baseline(vectors, groups)
        return cls(CharNgramTfidf.fit(texts), vectors, baseline)

    def to(self, texts: Sequence[str], vectors: Floats | None) -> Floats:
        """A row for each of `texts`, whose `vectors` have unit length."""
        lexical, known = map(np.array, zip(*map(self.tfidf.compare, texts), strict=True))
        if self.vectors is None or vectors is None:
            return lexical
        meaning = (vectors @ self.vectors.T - self.baseline) / (1 - self.baseline)
        # A text in another language is spelt like none of ours, and that is no mark against it.
        share = _SPELLING_SHARE * np.minimum(known / _KNOWN_IN_OUR_LANGUAGE, 1)[:, None]
        return np.asarray((1 - share) * meaning + share * lexical)


def _baseline(vectors: Floats, groups: Sequence[int]) -> float:
    if len(set(groups)) == 1:
        return 0.0
    apart = (vectors @ vectors.T)[np.not_equal.outer(groups, groups)]
    lowest = float(np.quantile(apart, _UNRELATED_QUANTILE))
    # Among a few texts, even the farthest two may well be related.
    doubt = (1 - lowest) / math.sqrt(len(groups))
    return min(max(lowest - doubt, 0.0), _HIGHEST_BASELINE)


def _grams(text: str) -> list[str]:
    """Distinct, and in a fixed order, so that every process adds them up to the same score."""
    spaced = f" {' '.join(words(text[:_CHARACTERS_READ]))} "
    every = (spaced[at : at + n] for n in _GRAM_SIZES for at in range(len(spaced) - n + 1))
    return [gram for gram in dict.fromkeys(every) if not gram.isspace()]
