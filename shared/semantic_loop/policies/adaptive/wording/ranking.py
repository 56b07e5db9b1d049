"""What is expected of each draft, and why, in a writer's terms."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from semantic_loop.core.rules.keywords import STOP_WORDS
from semantic_loop.models.drafts import RankedDraft, Trust
from semantic_loop.models.items import SemanticItem
from semantic_loop.policies.adaptive.constants import LEAST_REASON, REASONS
from semantic_loop.policies.adaptive.history import Typical
from semantic_loop.policies.adaptive.wording.accounts import Account
from semantic_loop.policies.adaptive.wording.model import (
    ENDING_IN,
    Effects,
    Text,
    TextModel,
    grams_of,
)


def rank(
    drafts: Sequence[SemanticItem], text_model: Mapping[str, Any], stored: Mapping[str, Any]
) -> list[RankedDraft]:
    """In the order given."""
    model, account = TextModel.from_stored(text_model), Account.from_stored(stored)
    texts, typical, trust = [*map(Text.of, drafts)], account.typical, _trust(model, account)
    ranked = []
    for index, (text, similar) in enumerate(zip(texts, account.similar(texts), strict=True)):
        effects = model.effects(text)
        log_ratio = effects.total - account.typical_effect
        rate, low, high = (
            typical and _shown(typical, log_ratio + error) for error in (0, *account.error_range)
        )
        ranked.append(
            RankedDraft(
                index=index,
                content=drafts[index].content,
                ratio=math.exp(log_ratio),
                rate=rate,
                low=low,
                high=high,
                measure=typical and ("count" if typical.measure == "early" else typical.measure),
                reasons=_reasons(model, text, effects),
                similar=tuple(similar),
                trust=trust,
            )
        )
    return ranked


def _trust(model: TextModel, account: Account) -> Trust:
    """With a summary that says if other tribes' posts taught the model."""
    trust = account.trust.summarised()
    if model.posts <= account.posts:
        return trust
    how = "partly from" if account.posts else "from"
    borrowed = f"The order and its reasons come {how} other tribes' posts."
    return trust.replace(summary=f"{trust.summary} {borrowed}")


def _shown(typical: Typical, log_ratio: float) -> float:
    return min(typical.shown(log_ratio), 1 if typical.measure == "score" else math.inf)


def _reasons(model: TextModel, text: Text, effects: Effects) -> tuple[str, ...]:
    causes = {f"“{phrase}”": effect for phrase, effect in _phrases(model, text).items()}
    for sign in sorted(text.style & model.style.keys()):
        causes[sign] = causes.get(sign, 0) + model.style[sign]
    for ending in [sign for sign in causes if sign.startswith(ENDING_IN)]:
        causes[ending] += causes.pop(ending.removeprefix(ENDING_IN), 0)  # One mark, one reason.
    causes |= {trait.replace("=", " ", 1): effect for trait, effect in effects.traits.items()}
    is_long = text.log_length > model.lengths_seen[1]
    causes["being long" if is_long else "being short"] = effects.length
    causes["what it is about"] = effects.meaning
    ordered = sorted(causes.items(), key=lambda pair: -abs(pair[1]))
    sides = (
        [pair for pair in ordered if sign * pair[1] >= LEAST_REASON][:REASONS] for sign in (1, -1)
    )
    shown = sorted(chain(*sides), key=lambda pair: -abs(pair[1]))
    return tuple(
        f"{cause} {'helps' if effect > 0 else 'hurts'} ({math.expm1(effect):+.0%})"
        for cause, effect in shown
    )


def _phrases(model: TextModel, text: Text) -> dict[str, float]:
    """Each token's weight, and for a word, that of the n-grams within it too."""
    found = {token: model.tokens[token] for token in sorted(text.tokens & model.tokens.keys())}
    root = math.sqrt(len(grams_of(text.opening)))
    for written in dict.fromkeys(re.findall(r"\w{3,}", text.opening)):
        inside = math.fsum(model.grams.get(gram, 0) for gram in grams_of(written)) / root
        found[written.casefold()] = found.get(written.casefold(), 0) + inside
    return {
        phrase: effect
        for phrase, effect in found.items()
        if not STOP_WORDS.issuperset(phrase.split())
    }
