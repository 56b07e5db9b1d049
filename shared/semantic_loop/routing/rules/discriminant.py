"""Each group's centroid, whitened by the spread within groups: a kernel discriminant.

A plain centroid is drawn to whatever its texts share, "can you tell me" included. Whitening
discounts the directions in which texts vary while staying in their group. With K the kernel
between the texts, Y their groups (one-hot) and P = (K + λI)⁻¹, the weights are

    W = P Y C,  where C = (Yᵀ P Y)⁻¹,

and with one text a group they reduce to plain similarity. Removing a text changes P and C by
rank one, so every text can be scored as if it had been left out, without a second fit.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semantic_loop.routing.rules.kernels import Floats

_RIDGE = 0.4
_SHARPNESS = 2.0  # Makes one close text count for more than several distant ones.
_OFFSET = 1 / math.expm1(_SHARPNESS)  # The kernel of unrelated texts, which scores leave out.


class Centroids(NamedTuple):
    weights: Floats
    """A row for each text, and a column for each group."""
    lengths: Floats

    def scores(self, similarity: Floats) -> Floats:
        """For each row of similarities, a score for each group, on the scale of a cosine."""
        kernel = _kernel(similarity).astype(self.weights.dtype, copy=False)
        return np.asarray((kernel @ self.weights - _OFFSET) / self.lengths)


class Discriminant:
    def __init__(self, similarity: Floats, groups: Sequence[int]) -> None:
        """`similarity` is between every two texts; `groups` numbers their groups from 0."""
        member = np.eye(max(groups) + 1)[list(groups)]
        sizes = member.sum(axis=0)
        precision = np.linalg.inv(_kernel(similarity) + _RIDGE * np.eye(len(groups)))
        duals = precision @ member
        gram = np.linalg.inv(member.T @ duals)
        lengths = _lengths(np.diag(gram), sizes)
        self.centroids = Centroids(duals @ gram, lengths)

        self.resemblance: Floats = (gram - _OFFSET) / np.outer(lengths, lengths)
        """The cosine between two different groups."""
        self.left_out = self._leave_out(member, duals, gram, np.diag(precision)[:, None])
        """Each text's scores without itself. NaN for a text that is all of its group."""

    def _leave_out(self, member: Floats, duals: Floats, gram: Floats, own: Floats) -> Floats:
        sizes = member.sum(axis=0)
        rows = member @ sizes > 1
        scores = np.full(member.shape, np.nan)
        member, duals, own = member[rows], duals[rows], own[rows]
        weights = self.centroids.weights[rows]
        fitted = member - duals / own
        step = weights / (own - (duals * weights).sum(axis=1, keepdims=True))
        raw = fitted @ gram + (fitted * weights).sum(axis=1, keepdims=True) * step
        scores[rows] = (raw - _OFFSET) / _lengths(np.diag(gram) + weights * step, sizes - member)
        return scores


def _kernel(similarity: Floats) -> Floats:
    return np.asarray(_OFFSET * np.exp(_SHARPNESS * similarity))


def _lengths(gram_diagonal: Floats, sizes: Floats) -> Floats:
    # Texts with no letters, or opposite vectors, can leave a centroid with no length at all.
    return np.sqrt(np.maximum(gram_diagonal - _RIDGE / sizes - _OFFSET, 1e-3))
