"""From a pool's rows to its channels: which counts belong to which exposures, and how mature."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from operator import add

from semantic_loop.core.rules.cells import DAY, period_of
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.items import Evidence
from semantic_loop.policies.adaptive.channel import Channel, GroupKey, Measure
from semantic_loop.policies.adaptive.constants import (
    LEAST_MATURITY,
)
from semantic_loop.policies.adaptive.evidence import OF_SPLIT
from semantic_loop.policies.adaptive.late_goals import drop_unmeasured
from semantic_loop.policies.adaptive.maturity import event_maturity, mean_delay_of, reading_maturity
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
    Kinds,
    Row,
    absolute_reward,
    read_rows,
)
from semantic_loop.policies.adaptive.silence import add_unanswered

_A_DAY = 5  # The merges after which a period is a day long.
_FAR = 2  # A share whose views are this many times off its size is misreported.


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
        drop_unmeasured(channel)
        channel.outcomes = channel.total(OUTCOMES)
        _mature_readings(channel, curves.get(channel.name))
    channels.sort(key=lambda channel: (channel.is_blank, -channel.outcomes))
    if any(unanswered.values()) and (channels or unanswered["silent"]):
        channels = channels or [Channel("score", "", {}, [])]
        answers = [row for kinds in platforms.values() for rows in kinds.values() for row in rows]
        add_unanswered(channels, unanswered, answers, today, joined)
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
    groups, own = channel.groups, defaultdict[int, list[GroupKey]](list)
    # Neither a sum's rounding nor a store's order of cells may break a tie.
    for key in sorted(groups, key=lambda key: (key[1][1], round(groups[key][EXPOSURE], 6), key)):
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
        delay = mean_delay_of(timed, ages, [sums[EXPOSURE] for sums in events.values()])
        late_share = mass / (absolute_reward(late) + absolute_reward(exposed))
        shares = [1 - late_share * (1 - event_maturity(age, delay)) for age in ages]
        # As with readings, each is set against the most mature, so that no rate is extrapolated.
        most = 1 if len(events) < len(groups) else max(shares)
        for key, share in zip(events, shares, strict=True):
            channel.set_maturity(key, share / most)
    return channel


def _channel(measure: Measure, platform: str, rows: list[Row], outliers: list[Outlier]) -> Channel:
    groups: dict[GroupKey, tuple[float, ...]] = {}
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


def _split(rows: list[Row], belongs: Callable[[Row], bool]) -> tuple[list[Row], list[Row]]:
    return [row for row in rows if belongs(row)], [row for row in rows if not belongs(row)]


def _by_day(rows: list[Row]) -> list[Row]:
    return [
        (item, period_of(max(_A_DAY, at[0]), at[1], 0), cell, sums) for item, at, cell, sums in rows
    ]


def _without_weight(row: Row) -> Row:
    item, period, cell, sums = row
    return item, period, cell, (0, 0, *sums[EXPOSURE:])
