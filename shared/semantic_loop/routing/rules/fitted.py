"""The default scorer once it is fitted: all that scoring needs, and its form in a store."""

from base64 import b64decode, b64encode
from io import BytesIO
from typing import NamedTuple

import numpy as np

from semantic_loop.models.routing import VerdictPolicy
from semantic_loop.routing.rules.discriminant import Centroids
from semantic_loop.routing.rules.kernels import CharNgramTfidf, Floats, Similarity

FORMAT = 1
"""Raise it when the arrays or their meaning change, and stored scorers are fitted again."""


class FittedScorer(NamedTuple):
    ids: list[str]
    similarity: Similarity
    centroids: Centroids
    """Those of the routes, and then that of the out-of-scope examples, if there are any."""
    policy: VerdictPolicy

    @property
    def dimensions(self) -> int | None:
        return None if self.similarity.vectors is None else self.similarity.vectors.shape[1]

    def score(
        self, message: str, vector: Floats | None, policy: VerdictPolicy
    ) -> tuple[dict[str, float], VerdictPolicy]:
        """Each route's score; and `policy`, its floor raised to the out-of-scope group's score."""
        similarity = self.similarity.to([message], None if vector is None else vector[None])
        scores: list[float] = self.centroids.scores(similarity)[0].tolist()
        floor = max([policy.floor or 0.0, *scores[len(self.ids) :]])
        return dict(zip(self.ids, scores, strict=False)), policy.replace(floor=floor)

    def pack(self) -> str:
        """The two large arrays go at half precision, which moves a score by about 0.0001."""
        vectors, file = self.similarity.vectors, BytesIO()
        np.savez(
            file,
            **self.similarity.tfidf._asdict(),
            vectors=np.array([] if vectors is None else vectors, dtype=np.float16),
            baseline=self.similarity.baseline,
            weights=self.centroids.weights.astype(np.float16),
            lengths=self.centroids.lengths,
            ids=self.ids,
            policy=self.policy.model_dump_json(),
        )
        return b64encode(file.getbuffer()).decode()

    @classmethod
    def unpack(cls, packed: str) -> "FittedScorer":
        with np.load(BytesIO(b64decode(packed)), allow_pickle=False) as arrays:
            tfidf = CharNgramTfidf(*(arrays[name] for name in CharNgramTfidf._fields))
            vectors = arrays["vectors"].astype(np.float32)
            return cls(
                arrays["ids"].tolist(),
                Similarity(tfidf, vectors if vectors.size else None, arrays["baseline"].item()),
                Centroids(arrays["weights"].astype(np.float32), arrays["lengths"]),
                VerdictPolicy.model_validate_json(arrays["policy"].item(), extra="ignore"),
            )
