"""Fitting the text model: a Bayesian ridge regression, with a prior for each block."""

import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from semantic_loop.policies.adaptive.arrays import Flags, Floats, Indices
from semantic_loop.policies.adaptive.constants import (
    BROAD_AXIS_POWER,
    DIRECTIONS,
    ERA_POOLS,
    GRAM_DIRECTIONS,
    GRAMS,
    LEAST_LEVEL_VARIANCE,
    LEAST_TEXT_VARIANCES,
    POOL_LEVEL_VARIANCE,
    PRIOR_POOLS,
    RARE_WORD_POWER,
    STYLES,
    TEXT_NOISE_ITEMS,
    TEXT_PRIOR_WEIGHTS,
    TEXT_SHARES,
    TEXT_STEPS,
    TRAITS,
    VOCABULARY,
)
from semantic_loop.policies.adaptive.history import Examples
from semantic_loop.policies.adaptive.wording.model import Features, Text, TextModel, grams_of

_TOKENS, _LENGTH, _MEANING, _GRAMS, _STYLE, _TRAITS = range(6)


class TextFit(NamedTuple):
    model: TextModel
    predicted: Floats
    """For the examples that were held out, what the others alone say. NaN for the rest."""


def fit_text(
    texts: Sequence[Text], examples: Examples, item_variance: float, held_out: Flags
) -> TextFit:
    """`texts` are those of the examples, in their order."""
    vocabulary, used = _indicators([text.tokens for text in texts], VOCABULARY)
    signs, styled = _indicators([text.style for text in texts], STYLES)
    traits, marked = _indicators([text.traits for text in texts], TRAITS)
    lengths = np.array([[text.log_length] for text in texts], dtype=np.float32)
    model, vectors, centre = _vector_features(texts)
    directions = _main_directions(vectors, DIRECTIONS, BROAD_AXIS_POWER)
    grams, spelt, gram_centre, gram_directions = _gram_features(texts)
    blocks = (used, lengths, vectors @ directions, spelt, styled, marked)
    block = np.repeat(range(len(blocks)), [part.shape[1] for part in blocks])
    features = np.hstack(blocks)
    del blocks, used, vectors, spelt  # The fit must keep within a small function's memory.
    means = features.mean(axis=0)
    features -= means

    # Each block is scaled to a total variance of 1. Within one, a rare word has a slightly wider
    # prior than a common one.
    scale = np.ones(len(block))
    scale[block == _TOKENS] = means[block == _TOKENS] ** -RARE_WORD_POWER
    variance = np.einsum("ij,ij->j", features, features) / len(texts) * scale**2
    scale /= np.sqrt(np.bincount(block, variance, _TRAITS + 1) + LEAST_TEXT_VARIANCES)[block]
    features *= scale.astype(np.float32)

    # Each name among the traits has a prior variance of its own: a format may matter, and no hour.
    names = [trait.partition("=")[0] for trait in traits]
    group = block.copy()
    group[block == _TRAITS] += np.unique(names, return_inverse=True)[1]
    kind = np.minimum(np.arange(max(group.max(), _TRAITS) + 1), _TRAITS)
    usual = item_variance * np.array(TEXT_SHARES)[kind]
    prior_weight = np.array(TEXT_PRIOR_WEIGHTS)[kind]
    gram = _normal_equations(features, examples, item_variance)
    scaled, penalty = _ridge(gram, group, usual, prior_weight, len(texts) - examples.pool.max() - 1)
    predicted = np.full(len(texts), np.nan)
    if held_out.any():
        earlier = _normal_equations(features[~held_out], examples.only(~held_out), item_variance)
        predicted[held_out] = features[held_out] @ np.linalg.solve(
            earlier[:-1, :-1] + np.diag(penalty), earlier[:-1, -1]
        )

    weights = scaled * scale
    vector = directions @ weights[block == _MEANING]
    by_gram = gram_directions @ weights[block == _GRAMS]
    usual_traits = defaultdict[str, float](float)
    for name, effect in zip(names, (weights * means)[block == _TRAITS].tolist(), strict=True):
        usual_traits[name] += effect
    fitted = TextModel(
        posts=len(texts),
        bias=-float(
            (means * weights)[np.isin(block, (_TOKENS, _STYLE))].sum() + gram_centre @ by_gram
        ),
        tokens=_named(vocabulary, weights[block == _TOKENS]),
        style=_named(signs, weights[block == _STYLE]),
        grams=_named(grams, by_gram),
        length=float(weights[block == _LENGTH][0]),
        lengths_seen=(float(lengths.min()), float(lengths.mean()), float(lengths.max())),
        traits=_named(traits, weights[block == _TRAITS]),
        usual_traits=usual_traits,
        vector=vector.tolist(),
        vector_bias=-float(centre @ vector),
        embedding_model=model,
    )
    return TextFit(fitted, predicted)


def _named(names: list[str], weights: Floats) -> dict[str, float]:
    return dict(zip(names, weights.astype(float).round(6).tolist(), strict=True))


def _indicators(sets: Sequence[Collection[str]], most: int) -> tuple[list[str], Features]:
    """The commonest members. One that a single item has can teach nothing about another."""
    counts = Counter(chain.from_iterable(sets))
    shared = (member for member, count in counts.items() if 1 < count < len(sets))
    names = sorted(shared, key=lambda member: (-counts[member], member))[:most]
    column = {member: at for at, member in enumerate(names)}
    used = np.zeros((len(sets), len(names)), dtype=np.float32)
    for row, own in zip(used, sets, strict=True):
        row[[column[member] for member in own if member in column]] = 1
    return names, used


def _gram_features(texts: Sequence[Text]) -> tuple[list[str], Features, Features, Features]:
    """The n-grams; each text's TF-IDF along their principal axes; their centre; and those axes."""
    sets = [tuple(map(sys.intern, grams_of(text.opening))) for text in texts]
    grams, used = _indicators(sets, GRAMS)
    idf = 1 - np.log(used.mean(axis=0))
    used /= np.sqrt([[len(own)] for own in sets], dtype=np.float32)
    centre = used.mean(axis=0)
    used -= centre
    used *= idf
    directions = _main_directions(used, GRAM_DIRECTIONS)
    return grams, used @ directions, centre, idf[:, None] * directions


def _vector_features(texts: Sequence[Text]) -> tuple[str | None, Features, Features]:
    """The commonest space's model, its vectors about their centre, and that centre."""
    spaces = Counter(text.space for text in texts if len(text.vector))
    space = spaces.most_common(1)[0][0] if spaces else (None, 0)
    rows = [at for at, text in enumerate(texts) if text.space == space]
    vectors = np.zeros((len(texts), space[1]), dtype=np.float32)
    for at in rows:
        vectors[at] = texts[at].vector
    centre = vectors.sum(axis=0) / max(1, len(rows))
    vectors[rows] -= centre
    return space[0], vectors, centre


def _main_directions(vectors: Features, count: int, power: float = 0) -> Features:
    """The principal axes, by subspace iteration, each stretched by a `power` of its variance.

    Broad differences of meaning matter more to readers than fine ones, so their prior is wider.
    """
    basis = vectors[np.linspace(0, len(vectors) - 1, min(len(vectors), count), dtype=int)].T
    for _ in range(4):
        basis = np.linalg.qr(vectors.T @ (vectors @ basis)).Q
    projected = vectors @ basis
    variances, axes = np.linalg.eigh(projected.T @ projected)
    stretch = (np.maximum(variances, 0) / (variances.max(initial=0) + 1e-12)) ** power
    directions: Features = basis @ axes * stretch
    return directions


def _normal_equations(features: Features, examples: Examples, item_variance: float) -> Floats:
    """Generalised least squares, with a random level for each pool and a fixed one for each era.

    It splits into the differences within pools and those between them. The last row and column
    are the log rate's.
    """
    precision = examples.precision(item_variance)
    rows = np.column_stack([features, examples.log_rate.astype(np.float32)])
    pools, totals = _centre(rows, examples.pool, precision)
    era = _eras(examples.channel, examples.pool_means(examples.day, precision)[0])
    _centre(pools, era, 1 / (_level_variance(pools[:, -1], 1 / totals, era) + 1 / totals))
    return np.array(rows.T @ rows + pools.T @ pools, dtype=float)


def _eras(channel: Indices, day: Floats) -> Indices:
    """A number for each run of one channel's pools, so that its drift is not put down to text."""
    era, count = np.zeros(len(channel), dtype=np.intp), 0
    for number in np.unique(channel):
        own = np.flatnonzero(channel == number)
        runs = max(1, len(own) // ERA_POOLS)
        in_order = own[np.argsort(day[own], kind="stable")]
        era[in_order] = count + np.arange(len(own)) * runs // len(own)
        count += runs
    return era


def _level_variance(level: Features, error: Floats, era: Indices) -> float:
    """Between the pools of an era. The less they differ, the more their levels say of the text."""
    precision = 1 / (POOL_LEVEL_VARIANCE + error)
    totals = np.bincount(era, precision)[era]
    deviation = level - np.bincount(era, precision * level)[era] / totals
    free, prior_weight = 1 - precision / totals, np.square(POOL_LEVEL_VARIANCE * precision)
    excess = prior_weight @ (deviation**2 - free * error) + PRIOR_POOLS * POOL_LEVEL_VARIANCE
    return max(LEAST_LEVEL_VARIANCE, float(excess / (prior_weight @ free + PRIOR_POOLS)))


def _centre(rows: Features, group: Indices, weight: Floats) -> tuple[Features, Floats]:
    """Turn rows into weighted deviations, in place. Returns each group's mean and weight."""
    order = np.argsort(group, kind="stable")
    totals = np.bincount(group, weight).astype(float)
    means = np.empty((len(totals), rows.shape[1]), dtype=np.float32)
    for at, members in enumerate(np.split(order, np.bincount(group).cumsum()[:-1])):
        means[at] = (weight[members] / totals[at]).astype(np.float32) @ rows[members]
        rows[members] -= means[at]
    rows *= np.sqrt(weight, dtype=np.float32)[:, None]
    return means, totals


def _ridge(
    gram: Floats, group: Indices, usual: Floats, prior_weight: Floats, free: int
) -> tuple[Floats, Floats]:
    """The posterior mean and each weight's penalty, with variances as in MacKay (1992).

    Each group's variance is drawn toward `usual`, as by `prior_weight` weights of that size.
    """
    gram, moments, squares = gram[:-1, :-1], gram[:-1, -1], gram[-1, -1]
    variances, noise = usual, 1.0
    for _ in range(TEXT_STEPS):
        penalty = noise / variances[group]
        inverse = np.linalg.inv(gram + np.diag(penalty))
        weights: Floats = inverse @ moments
        determined = np.bincount(group, 1 - inverse.diagonal() * penalty, len(usual))
        size = np.bincount(group, weights**2, len(usual))
        variances = (size + prior_weight * usual) / (determined + prior_weight)
        residual = max(0, squares - weights @ moments - penalty @ weights**2)
        noise = (residual + TEXT_NOISE_ITEMS) / (max(0, free - determined.sum()) + TEXT_NOISE_ITEMS)
    return weights, penalty
