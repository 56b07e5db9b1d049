"""Fitting the default scorer to the routes' texts, and calibrating it on their examples."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from semantic_loop.core.rules.batches import batches
from semantic_loop.core.rules.keywords import same_wording
from semantic_loop.routing.models.routes import Route
from semantic_loop.routing.rules.calibration import calibrate
from semantic_loop.routing.rules.discriminant import Discriminant
from semantic_loop.routing.rules.fitted import FittedScorer
from semantic_loop.routing.rules.kernels import Floats, Similarity

MAX_FITTED = 3000
"""The fit's time grows with the cube of its texts."""
_CORRECTIONS_FIRST = 1000
_UNFITTED_IN_CALIBRATION = 1000
_BLOCK = 500


class Sample(NamedTuple):
    turn: int
    """Its place among its route's texts; the description is 0."""
    group: int
    text: str


class RouteIndex:
    """Out-of-scope examples are fitted as one more group, after the routes."""

    def __init__(
        self,
        routes: Sequence[Route],
        out_of_scope: Sequence[str] = (),
        vectors: Mapping[str, Floats] | None = None,
        corrected: Sequence[str] = (),
    ) -> None:
        """`vectors` holds a unit vector for every text. Without it, only spelling is compared.

        `corrected` names the examples that the router once got wrong, oldest first.
        """
        self.ids = [route.id for route in routes]
        self._vectors = vectors
        # Taken in turns, so that a cut at MAX_FITTED falls on the largest routes.
        first = set(corrected[-_CORRECTIONS_FIRST:])
        samples = sorted(
            _samples(routes, out_of_scope), key=lambda s: (s.turn > 0 and s.text not in first, s)
        )
        self._fitted, self._unfitted = samples[:MAX_FITTED], samples[MAX_FITTED:]
        groups = [sample.group for sample in self._fitted]
        self._similarity = Similarity.fit(*self._stacked(self._fitted), groups)
        self._model = Discriminant(self._similarity.to(*self._stacked(self._fitted)), groups)
        self.resemblance = self._model.resemblance

        every = len(self._unfitted) // _UNFITTED_IN_CALIBRATION + 1
        blocks = list(self._left_out(self._unfitted[::every]))
        scored = [sample for block, _ in blocks for sample in block]
        scores = np.vstack([rows for _, rows in blocks])
        group = np.array([sample.group for sample in scored])
        is_example = np.array([self._is_example(sample) for sample in scored])
        negatives = scores[(group == len(routes)) & ~np.isnan(scores[:, 0])]
        policy = calibrate(
            scores[is_example], group[is_example], negatives, by_meaning=vectors is not None
        )
        self.scorer = FittedScorer(self.ids, self._similarity, self._model.centroids, policy)

    def examples(self) -> Iterator[tuple[Sample, Floats]]:
        """Each example, with the scores that it would get as a new message."""
        for block, rows in self._left_out(self._unfitted):
            yield from (pair for pair in zip(block, rows, strict=True) if self._is_example(pair[0]))

    def _left_out(self, unfitted: Sequence[Sample]) -> Iterator[tuple[Sequence[Sample], Floats]]:
        yield self._fitted, self._model.left_out[:, : len(self.ids)]
        for block in batches(unfitted, _BLOCK):
            scores = self._model.centroids.scores(self._similarity.to(*self._stacked(block)))
            yield block, scores[:, : len(self.ids)]

    def _is_example(self, sample: Sample) -> bool:
        return sample.turn > 0 and sample.group < len(self.ids)

    def _stacked(self, samples: Sequence[Sample]) -> tuple[list[str], Floats | None]:
        texts, vectors = [sample.text for sample in samples], self._vectors
        return texts, None if vectors is None else np.array([vectors[text] for text in texts])


def _samples(routes: Sequence[Route], out_of_scope: Sequence[str]) -> Iterator[Sample]:
    groups = [*((route.intent, *route.examples) for route in routes), out_of_scope]
    for group, texts in enumerate(groups):
        # A repeat would vouch for its twin when that is left out.
        distinct = {same_wording(text): text for text in texts}
        yield from (Sample(turn, group, text) for turn, text in enumerate(distinct.values()))
