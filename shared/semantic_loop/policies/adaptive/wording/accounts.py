"""What ranking needs to know of one tribe: its typical post, its spread, and its past posts."""

import math
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from zlib import crc32

import numpy as np
from pydantic import Field, SkipValidation

from semantic_loop.core.rules.keywords import terms
from semantic_loop.models.base import Model
from semantic_loop.models.drafts import ACCOUNT_MODEL, TRUST_MODEL, SimilarPost, Trust
from semantic_loop.models.items import Candidate, SemanticItem
from semantic_loop.policies.adaptive.arrays import Flags, Floats, Indices
from semantic_loop.policies.adaptive.constants import (
    INTERVAL,
    LEAST_ACCOUNT,
    LEAST_EXAMPLES,
    LEAST_SIMILARITY,
    LEAST_TESTED,
    LIBRARY,
    NEIGHBOURS,
    PAIR_REACH,
    SIMILAR,
    SKETCH,
    TESTED_SHARE,
    UNKNOWN_SD,
)
from semantic_loop.policies.adaptive.estimates import Z90
from semantic_loop.policies.adaptive.history import Examples, Typical
from semantic_loop.policies.adaptive.wording.fitting import fit_text
from semantic_loop.policies.adaptive.wording.model import Text, TextModel

_TAILS = [(1 - INTERVAL) / 2, (1 + INTERVAL) / 2]


class Account(Model):
    posts: int = 0
    """How many of the text model's posts are this tribe's, of any kind."""
    typical: Typical | None = None
    typical_effect: float = 0
    """What the text model expects of its latest posts. `typical` already holds that much."""
    error_range: tuple[float, float] = (-Z90 * UNKNOWN_SD, Z90 * UNKNOWN_SD)
    """Between these lie nine in ten of the model's errors, in log rate."""
    trust: Trust = Field(default_factory=Trust)
    item_ids: SkipValidation[list[str]] = Field(default_factory=list)
    log_ratios: SkipValidation[list[float]] = Field(default_factory=list)
    sketches: str = ""
    """Of its latest posts, a byte for each dimension."""
    space: tuple[str | None, int] = (None, 0)

    def similar(self, texts: Sequence[Text]) -> list[list[SimilarPost]]:
        if not self.item_ids or any(text.space != self.space for text in texts if self.space[1]):
            return [[] for _ in texts]
        past = np.frombuffer(b64decode(self.sketches), np.int8).reshape(len(self.item_ids), -1)
        cosines = _sketches(texts, self.space) @ _unit(past.astype(float)).T
        return [
            [
                SimilarPost(item_id=self.item_ids[at], ratio=math.exp(self.log_ratios[at]))
                for at in np.argsort(-row)[:SIMILAR]
                if row[at] >= LEAST_SIMILARITY
            ]
            for row in cosines
        ]


def learn_wording(
    tried: Sequence[Candidate],
    items: Iterable[SemanticItem],
    examples: Examples | None,
    item_variance: float,
) -> tuple[TextModel, dict[str, Model]]:
    """The text model; and by their stored names, each tribe's account and its trust."""
    if examples is None:
        return TextModel(), {}
    by_id = {candidate.item.id: candidate for candidate in tried}
    read = {item.id: Text.of(item, by_id[item.id].evidence) for item in items}
    texts = [read[item_id] for item_id in examples.item_ids]
    model, predicted = TextModel(), np.full(len(texts), np.nan)
    if len(texts) >= LEAST_EXAMPLES:
        model, predicted = fit_text(texts, examples, item_variance, _latest(examples))
    accounts: dict[str, Model] = {}
    sizes = np.bincount(examples.pool)
    pools = np.split(np.argsort(examples.pool, kind="stable"), sizes.cumsum()[:-1])
    posts = Counter(by_id[item_id].item.tribe for item_id in examples.item_ids)
    for own in sorted(pools, key=len):  # Of a tribe's kinds, the one with the most posts stands.
        tribe = by_id[examples.item_ids[own[0]]].item.tribe
        account = _account(examples, own, texts, model, predicted)
        accounts[ACCOUNT_MODEL + tribe] = account.replace(posts=posts[tribe])
        accounts[TRUST_MODEL + tribe] = account.trust.replace(tribe=tribe).summarised()
    return model, accounts


def _latest(examples: Examples) -> Flags:
    """The examples to test on: the latest of each pool that has enough."""
    held_out = np.zeros(len(examples.pool), dtype=bool)
    for pool in np.flatnonzero(np.bincount(examples.pool) * TESTED_SHARE >= LEAST_TESTED):
        own = np.flatnonzero(examples.pool == pool)
        in_order = own[np.argsort(examples.day[own], kind="stable")]
        held_out[in_order[-int(TESTED_SHARE * len(own)) :]] = True
    return held_out


def _account(
    examples: Examples, own: Indices, texts: Sequence[Text], model: TextModel, predicted: Floats
) -> Account:
    """From one pool's examples, at the places `own`."""
    own = own[np.argsort(examples.day[own], kind="stable")]
    log_ratio = examples.log_rate[own] - np.median(examples.log_rate[own])
    tested = ~np.isnan(predicted[own])
    # With no test, the model is not counted on to explain anything.
    errors = (log_ratio - predicted[own])[tested] if tested.sum() >= 4 * LEAST_TESTED else log_ratio
    # Quantiles of few errors are too close together, and tomorrow's level is not today's.
    low, high = np.quantile(errors, _TAILS) * (1 + 1 / math.sqrt(len(errors)))
    latest = [texts[at] for at in own[-LIBRARY:]]
    space = Counter(text.space for text in latest).most_common(1)[0][0]
    sketches = _sketches(latest, space)
    sketches *= 127 / np.abs(sketches).max(axis=1, keepdims=True).clip(1e-9)
    account = Account(
        typical=examples.typical[examples.pool[own[0]]],
        typical_effect=fmean(model.effects(text).total for text in latest[-2 * NEIGHBOURS - 1 :]),
        trust=_trust(log_ratio[tested], predicted[own][tested]).replace(posts=len(own)),
        item_ids=[examples.item_ids[at] for at in own[-LIBRARY:]],
        log_ratios=log_ratio[-LIBRARY:].round(3).tolist(),
        sketches=b64encode(sketches.round().astype(np.int8).tobytes()).decode(),
        space=space,
    )
    error_range = min(0.0, float(low)), max(0.0, float(high))
    return account.replace(error_range=error_range) if len(own) >= LEAST_ACCOUNT else account


def _trust(actual: Floats, predicted: Floats) -> Trust:
    """Both are in the order of time, and each post is paired with the next few."""
    gaps = range(1, min(PAIR_REACH + 1, len(actual)))
    pairs = [
        (np.sign(actual[n:] - actual[:-n]), np.sign(predicted[n:] - predicted[:-n])) for n in gaps
    ]
    truth, guess = map(np.concatenate, zip(*pairs, strict=True)) if pairs else (np.zeros(0),) * 2
    if not truth.any():
        return Trust()
    accuracy = float((1 + (truth * guess)[truth != 0].mean()) / 2)
    # With no skill it is half of Kendall's tau, and a little noisier for using only near pairs.
    error = math.sqrt(1 / (9 * len(actual)) + 1 / (36 * len(truth)))
    is_skilled = accuracy - 0.5 > Z90 * error
    return Trust(
        verdict="skill" if is_skilled else "no_skill", tested=len(actual), accuracy=accuracy
    )


def _sketches(texts: Sequence[Text], space: tuple[str | None, int]) -> Floats:
    """Short vectors that keep angles: embeddings folded onto themselves, or else hashed words."""
    sketches = np.zeros((len(texts), SKETCH))
    for row, text in zip(sketches, texts, strict=True):
        if not space[1]:
            for code in (crc32(term.encode()) for term in terms(text.opening)):
                row[[code % SKETCH, (code >> 8) % SKETCH]] += 1 if code >> 31 else -1
        elif text.space == space:
            row += np.bincount(np.arange(space[1]) % SKETCH, text.vector, SKETCH)
    return _unit(sketches)


def _unit(rows: Floats) -> Floats:
    scaled: Floats = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)
    return scaled
