"""Picks that have had no word under a reward window, as results of their channels."""

import math
from collections import defaultdict
from operator import add

from semantic_loop.core.rules.cells import Sums
from semantic_loop.models.outcomes import SIGNALS_PLATFORM
from semantic_loop.policies.adaptive.channel import Channel, GroupKey
from semantic_loop.policies.adaptive.constants import (
    LEAST_MATURITY,
    NEUTRAL_SCORE,
    RARE_COUNT,
    RARE_SHARE,
    SIZE_STEP,
)
from semantic_loop.policies.adaptive.maturity import event_maturity, mean_delay_of
from semantic_loop.policies.adaptive.rows import (
    DATED,
    EXPOSURE,
    REWARD,
    WEIGHT,
    Kinds,
    Row,
    total,
)


def add_unanswered(
    channels: list[Channel], picks: Kinds, answers: list[Row], today: float, joined: str | None
) -> None:
    """A silent pick is an ordinary post that earned nothing, wherever the pool's posts go.

    While its window is open, it counts as far as an outcome should have come by now.
    """
    weights = [channel.total(WEIGHT) for channel in channels]
    waited = _shares_waited(picks, answers, sum(weights), today)
    rows = [*((row, 1.0) for row in picks["silent"]), *zip(picks["open"], waited, strict=True)]
    for channel, weight in zip(channels, weights, strict=True):
        share, size = (
            (weight / sum(weights), channel.total(EXPOSURE) / weight) if weight else (1, 1)
        )
        if (channel.measure, channel.platform) == ("count", joined):
            share = 1
        elif total(picks["silent"], WEIGHT) <= max(RARE_COUNT, RARE_SHARE * sum(weights)):
            # A rare silence is more likely a post that was never made, or is yet to be read.
            # It weighs as much as one act that failed to come.
            share /= max(1, channel.acts / (weight or 1))
        # Where people complain, silence lies halfway between a complaint and thanks.
        score = 0.0
        if channel.platform == SIGNALS_PLATFORM and channel.total(REWARD) < 0.999 * weight:
            score = NEUTRAL_SCORE
            channel.informative = weight / (weight + share * sum(r[3][WEIGHT] * w for r, w in rows))
        early = defaultdict[GroupKey, float](float)
        for (item, period, _, sums), counted in rows:
            key = item, period, int(math.log(size, SIZE_STEP)), 0
            posts = share * sums[WEIGHT] * (counted if score else 1)
            earned, day = posts * score, sums[DATED] / sums[WEIGHT]
            blank = Sums(posts, posts, posts * size, earned, earned * score, earned)
            blank = blank._replace(squared_exposure=posts * size**2, dated=posts * size * day)
            channel.groups[key] = tuple(map(add, channel.groups.get(key, Sums(0, 0)), blank))
            early[key] += 0 if score else posts * size * (1 - counted)
        for key, missing in early.items():
            if missing and key not in channel.maturity:
                channel.set_maturity(key, 1 - missing / channel.groups[key][EXPOSURE])


def _shares_waited(picks: Kinds, answers: list[Row], answered: float, today: float) -> list[float]:
    """For each row of open picks, the weight that makes answered and open picks add up rightly.

    If a share p of picks is ever answered, and a share m of answers is in, that is m(1−p)/(1−pm).
    """
    if not picks["open"]:
        return []
    every = [row for row in (*picks["open"], *picks["silent"], *answers) if row[3][EXPOSURE]]
    ages = [today - sums[DATED] / sums[EXPOSURE] for *_, sums in every]
    events = [row for row in answers if not row[2].age]
    delay = mean_delay_of(events, ages, [sums[WEIGHT] for *_, sums in every])
    matured = [event_maturity(age, delay) for age in ages[: len(picks["open"])]]
    overdue = sum(m * row[3][WEIGHT] for m, row in zip(matured, picks["open"], strict=True))
    ever = answered / (answered + total(picks["silent"], WEIGHT) + overdue + 1)
    return [max(LEAST_MATURITY, m * (1 - ever) / (1 - ever * m)) for m in matured]
