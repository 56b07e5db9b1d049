"""The parts of an audience that really prefer another item than the whole does."""

from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np

from semantic_loop.models.contexts import Segment
from semantic_loop.policies.adaptive.arrays import Flags, Floats
from semantic_loop.policies.adaptive.constants import FALSE_DISCOVERIES, LEAST_SEGMENT, SEGMENTS
from semantic_loop.policies.adaptive.contextual.features import Feature
from semantic_loop.policies.adaptive.contextual.model import ContextModel
from semantic_loop.policies.adaptive.contextual.regression import Solution


def find_segments(
    features: Sequence[Feature],
    given: Floats,
    design: Floats,
    solution: Solution,
    ids: Sequence[str],
    model: ContextModel,
) -> list[Segment]:
    """The surest first, at the false discovery rate of Benjamini and Hochberg (1995).

    Each p-value has a Bonferroni correction for the rivals that its best item was chosen from.
    A segment's rates are the model's, averaged over its members. So they allow for the other
    attributes, by which the loop chose what each member was served.
    """
    leader, found = int(solution.own[:, 0].argmax()), []
    for attribute, label, members in _candidates(features, given):
        if not LEAST_SEGMENT <= members.sum() < len(members):
            continue
        typical = design[members].mean(axis=0)
        means = (solution.shared + solution.own) @ typical
        variances = solution.covariance @ typical @ typical
        scores = (means - means[leader]) / np.sqrt(variances + variances[leader])
        best = int(means.argmax())
        rate, usual = (model.rate(float(means[at])) for at in (best, leader))
        segment = Segment(
            attribute=attribute,
            value=label,
            results=int(members.sum()),
            item_id=ids[best],
            rate=rate,
            usual_item_id=ids[leader],
            usual_rate=usual,
        )
        found.append((min(1.0, (len(ids) - 1) * NormalDist().cdf(-float(scores[best]))), segment))
    found.sort(key=lambda pair: pair[0])
    passing = [n for n, (p, _) in enumerate(found, 1) if p <= FALSE_DISCOVERIES * n / len(found)]
    return [segment for _, segment in found[: min(SEGMENTS, max(passing, default=0))]]


def _candidates(features: Sequence[Feature], given: Floats) -> Iterator[tuple[str, str, Flags]]:
    """Each value of an attribute, and the lowest and the highest third of each number."""
    for feature, column in zip(features, given.T, strict=True):
        if feature.kind == "value":
            value = feature.value
            yield (
                feature.attribute,
                value if isinstance(value, str) else str(value).lower(),
                column > 0,
            )
        elif feature.kind == "trend":
            low, high = np.nanquantile(column, [1 / 3, 2 / 3], method="nearest")
            for words, share, members in (
                ("up to", low, column <= low),
                ("from", high, column >= high),
            ):
                number = feature.low + share * (feature.high - feature.low)
                yield feature.attribute, f"{words} {number:g}", members
