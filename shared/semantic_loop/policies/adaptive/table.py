"""A pool's channels as arrays, with one row for each group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from semantic_loop.core.rules.cells import DAY
from semantic_loop.core.rules.engagement import INTERACTION_SHARE
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.items import Evidence
from semantic_loop.policies.adaptive.arrays import Flags, Floats, Indices, sum_by
from semantic_loop.policies.adaptive.basis import weights_of
from semantic_loop.policies.adaptive.channel import Channel
from semantic_loop.policies.adaptive.channels import channels_of
from semantic_loop.policies.adaptive.priors import Curve
from semantic_loop.policies.adaptive.rows import DELAYED


@dataclass(frozen=True)
class Table:
    channels: list[Channel]
    """At least one, the busiest first."""
    items: int
    item: Indices
    """Never falling, so that an item's groups are side by side."""
    channel: Indices
    period: Indices
    """Numbered from the oldest."""
    age: Floats
    """In days, since its exposures."""
    outcomes: Floats
    weight: Floats
    exposure: Floats
    reward: Floats
    squares: Floats
    variance: Floats
    squared_exposure: Floats
    maturity: Floats
    maturity_sd: Floats
    sum_only: Flags
    least_variance: Floats | None
    """Of one exposure's reward, by the item's own acts on the channel. It is set where a weight is
    negative: losses add variance while they lower the rate, so the rate cannot tell."""
    offset: list[float]
    """By channel: what was added to each exposure's reward, so that no rate is negative."""
    share: list[float]
    """By channel: engagement per post is shown as interactions, of which a reward is this share."""
    scale: float
    """How far log rates can differ, beside a pool with no offset and no stand-in for silence."""

    def shown(self, rate: float) -> float:
        """A rate of the model on the busiest channel, in the objective's own terms."""
        return (rate - self.offset[0]) / self.share[0]

    def by_item(self, values: Floats) -> Floats:
        return sum_by(self.item, values, self.items)

    def by_channel(self, values: Floats) -> Floats:
        return sum_by(self.channel, values, len(self.channels))


def tabulate(
    evidence: Sequence[Evidence], config: LoopConfig, now: datetime, curves: Mapping[str, Curve]
) -> Table:
    channels = [each for each in channels_of(evidence, config, now, curves) if each.groups]
    channels = channels or [Channel("score", "", {}, [])]
    starts = sorted({key[1][1] for channel in channels for key in channel.groups})
    place = {start: at for at, start in enumerate(starts)}
    rows = [
        (
            key[0],
            at,
            place[key[1][1]],
            *sums[:DELAYED],
            *each.maturity.get(key, (1, 0)),
            key in each.sum_only,
        )
        for at, each in enumerate(channels)
        for key, sums in each.groups.items()
    ]
    rows.sort()
    columns = np.array(rows, dtype=float).reshape(-1, 14).T.copy()
    item, channel, period = columns[:3].astype(np.intp)
    outcomes, weight, exposure, reward, squares, variance, squared, dated = columns[3:11]
    maturity, maturity_sd, sum_only = columns[11:]

    least_variance = None
    if any(weight < 0 for weight in weights_of(config.objective).values()):
        series = item * len(channels) + channel
        seen, earned, squared_acts = (
            np.bincount(series, column)[series]
            for column in (exposure * maturity, reward, variance)
        )
        least_variance = maturity * (squared_acts / seen - (earned / seen) ** 2)

    offset, scale = [0.0] * len(channels), channels[0].informative
    for at, each in enumerate(channels):
        if each.loss > 0:
            own = channel == at
            seen = exposure[own] * maturity[own]
            typical = (reward[own].sum() + 2 * each.loss) / seen.sum()
            offset[at] = float(typical - min(0, (reward[own] / seen).min()))
            added = offset[at] * maturity[own]
            squares[own] += added * (2 * reward[own] + added * exposure[own])
            reward[own] += added * exposure[own]
            scale = scale if at else float(min(1, typical * seen.sum() / reward[own].sum()))
    per_post = INTERACTION_SHARE if config.objective == "engagement" else 1.0
    share = [per_post if each.measure in ("count", "early") else 1.0 for each in channels]
    return Table(
        channels=channels,
        items=len(evidence),
        item=item,
        channel=channel,
        period=period,
        age=np.maximum(0, now.timestamp() / DAY - dated / exposure),
        outcomes=outcomes,
        weight=weight,
        exposure=exposure,
        reward=np.maximum(0, reward),
        squares=squares,
        variance=variance,
        squared_exposure=squared,
        maturity=maturity,
        maturity_sd=maturity_sd,
        sum_only=sum_only > 0,
        least_variance=least_variance,
        offset=offset,
        share=share,
        scale=scale,
    )
