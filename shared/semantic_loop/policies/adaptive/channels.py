"""From a pool's rows to its channels: which counts belong to which exposures, and how mature.

A channel holds results that are on one scale: one measure on one platform. Within it, a group is
what one item earned in one period, from posts of like size and age.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from operator import add
from typing import Literal, TypeAlias

from semantic_loop.core.rules.cells import DAY, Sums, period_of
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.items import Evidence
from semantic_loop.models.outcomes import SIGNALS_PLATFORM
from semantic_loop.policies.adaptive.constants import (
    EVENT_SD,
    LEAST_MATURITY,
    NEUTRAL_SCORE,
    RARE_COUNT,
    RARE_SHARE,
    SIZE_STEP,
)
from semantic_loop.policies.adaptive.evidence import OF_SPLIT
from semantic_loop.policies.adaptive.maturity import event_maturity, mean_delay, reading_maturity
from semantic_loop.policies.adaptive.outliers import Outlier, cap_outliers
from semantic_loop.policies.adaptive.overlaps import join_platforms
from semantic_loop.policies.adaptive.priors import Curve
from semantic_loop.policies.adaptive.rows import (
    DATED,
    DELAYED,
    EXPOSURE,
    OUTCOMES,
    REWARD,
    VARIANCE,
    WEIGHT,
    Kinds,
    Row,
    absolute_reward,
    read_rows,
    total,
)

Measure: TypeAlias = Literal["rate", "count", "score", "early"]
_Key: TypeAlias = tuple[int, tuple[int, int], int, int]
"""The item, the period, and the classes of size and of age."""

_A_DAY = 5  # The merges after which a period is a day long.
_FAR = 2  # A share whose views are this many times off its size is misreported.


@dataclass
class Channel:
    measure: Measure
    platform: str
    groups: dict[_Key, tuple[float, ...]]
    outliers: list[Outlier]
    maturity: dict[_Key, tuple[float, float]] = field(default_factory=dict)
    """Where not all is in: the share that is, and the standard deviation of its log."""
    sum_only: set[_Key] = field(default_factory=set)
    """The groups whose counts came apart from their exposures, so that only the sum is known."""
    loss: float = 0
    """The sum of negative rewards, as a positive number."""
    informative: float = 1
    """The share of its level that results make, and not a stand-in for silence."""
    outcomes: float = 0
    stands_in: bool = False
    """Whether shares' sizes stand in for their views."""
    overcounted: bool = False
    """Whether shares have about twice as many views as people, or more."""

    @property
    def name(self) -> str:
        return f"{self.measure}|{self.platform}"

    @property
    def acts(self) -> float:
        """How many independent acts its reward is worth."""
        variance = self.total(VARIANCE)
        return self.total(REWARD) ** 2 / variance if variance > 0 else 0

    @property
    def is_blank(self) -> bool:
        return self.measure == "count" and not (self.loss or self.total(REWARD))

    def total(self, column: int) -> float:
        return sum([sums[column] for sums in self.groups.values()])


def channels_of(
    evidence: Sequence[Evidence], config: LoopConfig, now: datetime, curves: Mapping[str, Curve]
) -> list[Channel]:
    """The busiest first; but counts that have earned nothing, such as a bare cost, come last."""
    platforms, today = read_rows(evidence, config, now), now.timestamp() / DAY
    unanswered = platforms.pop("", defaultdict(list))
    joined = join_platforms(platforms, unanswered)
    channels = [c for name in sorted(platforms) for c in _on_platform(name, platforms[name], today)]
    # Early counts are used only while there is nothing else.
    channels = [channel for channel in channels if channel.measure != "early"] or channels
    for channel in channels:
        channel.outcomes = channel.total(OUTCOMES)
        _mature_readings(channel, curves.get(channel.name))
    channels.sort(key=lambda channel: (channel.is_blank, -channel.outcomes))
    if any(unanswered.values()) and (channels or unanswered["silent"]):
        channels = channels or [Channel("score", "", {}, [])]
        answers = [row for kinds in platforms.values() for rows in kinds.values() for row in rows]
        _add_unanswered(channels, unanswered, answers, today, joined)
    return channels


def _on_platform(platform: str, kinds: Kinds, today: float) -> Iterator[Channel]:
    exposed, counted = kinds["rate"] + kinds["views"], kinds["count"]
    acts, loose, picks = kinds["acts"], kinds["loose"], kinds["pick"]
    reached, picks = _split(picks, lambda row: row[2].size == OF_SPLIT)
    unreported, overcounted = _beside_their_size(reached, exposed)
    exposed += unreported
    if exposed:
        late: list[Row] = []
        # Where views come apart, or only ever with zeros, any count may be of an item's views.
        if kinds["views"] or not absolute_reward(exposed):
            seen = {row[0] for row in exposed}
            late, loose = _split(loose, lambda row: row[0] in seen)
            if late:  # With no pick, only the day says which views they were of.
                exposed, late, acts = map(_by_day, (exposed, late, acts))
            of_picks, acts = _split(acts, lambda row: row[0] in seen)
            picks = [row for row in picks if row[0] not in seen]
        else:
            shown = {row[:2] for row in exposed}
            of_picks, acts = _split(acts, lambda row: row[:2] in shown)
            picks = [row for row in picks if row[:2] not in shown]
        channel = _rate_channel(platform, exposed, late + of_picks, today)
        channel.stands_in, channel.overcounted = bool(unreported), overcounted
        yield channel
    if counted or loose or picks:
        # A pick is one attempt, however many events it has.
        rows = counted + loose + picks
        outliers = cap_outliers(rows, acts)
        yield _channel("count", platform, rows + [_without_weight(row) for row in acts], outliers)
    if rows := kinds["score"]:
        yield _channel("score", platform, rows, [])
    if rows := kinds["early"]:
        yield _channel("early", platform, rows, [])


def _beside_their_size(reached: list[Row], exposed: list[Row]) -> tuple[list[Row], bool]:
    """The views that shares lack, by item and period; and whether all have far more than people."""
    if not reached:
        return [], False
    people, views = defaultdict[object, float](float), defaultdict[object, float](float)
    for rows, sums in ((reached, people), (exposed, views)):
        for row in rows:
            sums[row[:2]] += row[3][EXPOSURE]
    unreported = [
        (*row[:3], tuple((1 - share) * term for term in row[3]))
        for row in reached
        if (share := views[row[:2]] / people[row[:2]]) < 1 / _FAR
    ]
    return unreported, all(views[key] >= _FAR * 0.95 * people[key] > 0 for key in people)


def _rate_channel(platform: str, exposed: list[Row], late: list[Row], today: float) -> Channel:
    outliers = cap_outliers(exposed, late)
    channel = _channel("rate", platform, exposed, outliers)
    if not late:
        return channel
    groups, own = channel.groups, defaultdict[int, list[_Key]](list)
    for key in sorted(groups, key=lambda key: (key[1][1], groups[key][EXPOSURE])):
        own[key[0]].append(key)
    hosts = {key[:2]: key for keys in own.values() for key in keys}
    for item, period, _, sums in late:
        # Their own period's largest group; else the last before it; else the first.
        key = hosts.get((item, period)) or next(
            (key for key in reversed(own[item]) if key[1][1] <= period[1]), own[item][0]
        )
        gained = (0, 0, 0, sums[REWARD], 0, sums[VARIANCE], 0, 0, 0)
        groups[key] = tuple(map(add, groups[key], gained))
        channel.loss -= min(0, sums[REWARD])
    channel.sum_only = {key for key in groups if not key[3]} | set(hosts.values())

    timed = [row for row in late if row[2].kind == "acts"]
    events = {key: sums for key, sums in groups.items() if not key[3]}
    if events and (mass := absolute_reward(timed)):
        ages = [today - sums[DATED] / sums[EXPOSURE] for sums in events.values()]
        delay = _mean_delay(timed, ages, [sums[EXPOSURE] for sums in events.values()])
        late_share = mass / (absolute_reward(late) + absolute_reward(exposed))
        shares = [1 - late_share * (1 - event_maturity(age, delay)) for age in ages]
        # As with readings, each is set against the most mature, so that no rate is extrapolated.
        most = 1 if len(events) < len(groups) else max(shares)
        for key, share in zip(events, shares, strict=True):
            _set_maturity(channel, key, share / most)
    return channel


def _channel(measure: Measure, platform: str, rows: list[Row], outliers: list[Outlier]) -> Channel:
    groups: dict[_Key, tuple[float, ...]] = {}
    loss = 0.0
    for item, period, cell, sums in rows:
        key = item, period, cell.size, cell.age
        groups[key] = tuple(map(add, groups[key], sums)) if key in groups else sums
        if cell.magnitude < 0:
            loss -= sums[REWARD]
    groups = {key: sums for key, sums in groups.items() if sums[EXPOSURE] > 0}
    return Channel(measure, platform, groups, outliers, loss=loss)


def _mature_readings(channel: Channel, curve: Curve | None) -> None:
    """Each reading is set against the most mature one, so that no rate is extrapolated."""
    groups = channel.groups
    keys = [key for key in groups if key[3]]
    if any(groups[key][REWARD] for key in keys if key[3] == 1):  # Totals that come whole, at once.
        keys = [key for key in keys if key[3] > 1]
    if not keys:
        return
    ages = [groups[key][DELAYED] / groups[key][EXPOSURE] for key in keys]
    log_shares, sds = (each.tolist() for each in reading_maturity(curve, channel.measure, ages))
    oldest = max(range(len(keys)), key=ages.__getitem__)
    has_final = len(keys) < len(groups) or keys[oldest][3] == 1
    log_base, sd_base = (0, 0) if has_final else (log_shares[oldest], sds[oldest])
    for key, log_share, sd in zip(keys, log_shares, sds, strict=True):
        share = 0 if key[3] == 1 else math.exp(log_share - log_base)
        channel.maturity[key] = max(LEAST_MATURITY, share), sd - sd_base


def _add_unanswered(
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
        early = defaultdict[_Key, float](float)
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
                _set_maturity(channel, key, 1 - missing / channel.groups[key][EXPOSURE])


def _shares_waited(picks: Kinds, answers: list[Row], answered: float, today: float) -> list[float]:
    """For each row of open picks, the weight that makes answered and open picks add up rightly.

    If a share p of picks is ever answered, and a share m of answers is in, that is m(1−p)/(1−pm).
    """
    if not picks["open"]:
        return []
    every = [row for row in (*picks["open"], *picks["silent"], *answers) if row[3][EXPOSURE]]
    ages = [today - sums[DATED] / sums[EXPOSURE] for *_, sums in every]
    events = [row for row in answers if not row[2].age]
    delay = _mean_delay(events, ages, [sums[WEIGHT] for *_, sums in every])
    matured = [event_maturity(age, delay) for age in ages[: len(picks["open"])]]
    overdue = sum(m * row[3][WEIGHT] for m, row in zip(matured, picks["open"], strict=True))
    ever = answered / (answered + total(picks["silent"], WEIGHT) + overdue + 1)
    return [max(LEAST_MATURITY, m * (1 - ever) / (1 - ever * m)) for m in matured]


def _mean_delay(events: list[Row], ages: list[float], exposures: list[float]) -> float:
    mass, variance = absolute_reward(events), total(events, VARIANCE)
    count = min(total(events, OUTCOMES), mass**2 / variance) if variance > 0 else 0
    return mean_delay(count, total(events, DELAYED) / (mass or 1), ages, exposures)


def _set_maturity(channel: Channel, key: _Key, share: float) -> None:
    if share < 1 - LEAST_MATURITY:
        share = max(LEAST_MATURITY, share)
        channel.maturity[key] = share, EVENT_SD * math.log(share)


def _split(rows: list[Row], belongs: Callable[[Row], bool]) -> tuple[list[Row], list[Row]]:
    return [row for row in rows if belongs(row)], [row for row in rows if not belongs(row)]


def _by_day(rows: list[Row]) -> list[Row]:
    return [
        (item, period_of(max(_A_DAY, at[0]), at[1], 0), cell, sums) for item, at, cell, sums in rows
    ]


def _without_weight(row: Row) -> Row:
    item, period, cell, sums = row
    return item, period, cell, (0, 0, *sums[EXPOSURE:])
