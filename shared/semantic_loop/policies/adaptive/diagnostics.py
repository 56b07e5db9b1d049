"""Feedback that cannot teach, or cannot be true. Each warning names the cure."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from semantic_loop.core.rules.cells import DAY, cell_of
from semantic_loop.core.rules.engagement import INTERACTION_WEIGHTS
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.items import Candidate
from semantic_loop.models.outcomes import SIGNALS_PLATFORM
from semantic_loop.policies.adaptive.basis import OTHER_BASIS, has_other_basis, weights_of
from semantic_loop.policies.adaptive.channel import Channel
from semantic_loop.policies.adaptive.channels import channels_of
from semantic_loop.policies.adaptive.constants import (
    FEW_ACTS,
    LEAST_TO_JUDGE,
    MAX_PLATFORMS,
)
from semantic_loop.policies.adaptive.evidence import OTHER_PLATFORMS, totals_of
from semantic_loop.policies.adaptive.guardrails import breaches
from semantic_loop.policies.adaptive.rewards import EXPOSURES
from semantic_loop.policies.adaptive.rows import (
    EXPOSURE,
    OUTCOMES,
    REWARD,
    SQUARES,
    WEIGHT,
    read_rows,
)
from semantic_loop.policies.adaptive.share_views import lacking, repeated

_EXCERPT = 60
_OF_A_VIEW = ("clicks", "opens", "conversions")
_WINDOW = "set `selection.reward_window_hours`, so that a pick with no word counts"


def diagnose(pool: Sequence[Candidate], config: LoopConfig, now: datetime) -> Iterator[str]:
    evidence, tribe = [c.evidence for c in pool], f"in {pool[0].item.tribe!r}"
    if has_other_basis(evidence, config):
        yield OTHER_BASIS
    channels = channels_of(evidence, config, now, {})
    totals = [totals_of(own) for own in evidence]
    reported = {name for own in totals for name in own}
    for problem in (
        *_unsuited_settings(channels, reported, config),
        *_cannot_teach(channels, reported, config),
        *_misreported_shares(pool, channels),
    ):
        yield f"{tribe}, {problem}"
    for channel in (each for each in channels if each.unmeasured):
        yield (
            f"{tribe}, nobody acted on the first views on {channel.platform}, as if the objective's"
            f" metrics were not yet reported, so the estimates leave out {channel.unmeasured:,.0f};"
            " the plain rates keep them, so for a clean test seed the texts in a new tribe"
        )
    yield from _miscounted_views(pool, config, now)
    for candidate, own in zip(pool, totals, strict=True):
        yield from _impossible(candidate, own, channels)
    for outlier in (each for channel in channels for each in channel.outliers):
        size = f" from {outlier.exposure:,.0f} exposures" if outlier.exposure > 1 else ""
        yield (
            f"{_named(pool[outlier.item])} has a result on {outlier.platform} that is far from all"
            f" the others, a reward of {outlier.reward:,.6g}{size}; it counts as an ordinary one"
            " until more like it arrive, so retract it if it is a mistake"
        )
    active = [candidate for candidate in pool if candidate.item.archived_at is None]
    for place, breach in breaches(active, config, now).items():
        yield (
            f"{_named(active[place])} is held back by a guardrail, since its {breach}; archive or"
            " rewrite it, or raise the limit"
        )


def _aims(config: LoopConfig) -> set[str]:
    return set(weights_of(config.objective) or (*INTERACTION_WEIGHTS, "avg_watch_seconds"))


def _unsuited_settings(
    channels: list[Channel], reported: set[str], config: LoopConfig
) -> Iterator[str]:
    aims = _aims(config)
    # Beside signals, a metric with no weight is there to be read.
    teaching = [c for c in channels if c.measure != "score" or c.platform == SIGNALS_PLATFORM]
    sent = reported - {*EXPOSURES, *config.guardrails}
    if sent and not reported & aims and not any(channel.total(REWARD) for channel in teaching):
        yield (
            f"results report {', '.join(sorted(sent))}, which the objective does not count; give"
            " them a weight in `objective`"
        )
    weights = weights_of(config.objective)
    has_signals = any(channel.platform == SIGNALS_PLATFORM for channel in channels)
    if has_signals and reported & aims and max(weights.values(), default=1) <= 0:
        yield (
            "the objective counts only losses, so the cheapest item can win however it is liked;"
            " give the cost a guardrail instead, or send thumbs as metrics, with weights"
        )
    for name, guardrail in config.guardrails.items():
        if guardrail.min and reported and name not in reported:
            yield f"no result reports {name}, so no item meets its minimum; send it"


def _cannot_teach(channels: list[Channel], reported: set[str], config: LoopConfig) -> Iterator[str]:
    aims = _aims(config)
    viewed = {channel.platform for channel in channels if channel.measure == "rate"}
    for channel in channels:
        where = f"on {channel.platform}"
        if channel.platform == OTHER_PLATFORMS and len(channels) > MAX_PLATFORMS:
            yield (
                f"results come from over {MAX_PLATFORMS} platforms, and the rest are counted as"
                " one; keep such detail in `payload`, not in `platform`"
            )
        posts, seen, reward, squares = map(channel.total, (WEIGHT, EXPOSURE, REWARD, SQUARES))
        if channel.sum_only or not math.isclose(seen, posts) or channel.outcomes < LEAST_TO_JUDGE:
            continue
        is_uniform = math.isclose(squares * posts, reward**2, rel_tol=1e-6)
        has_silences = channel.total(OUTCOMES) > channel.outcomes
        if channel.measure == "count" and not has_silences and reward:
            acts = [name for name in _OF_A_VIEW if name in reported & aims]
            if channel.platform in viewed or (acts and not viewed):
                yield (
                    f"{' and '.join(acts) or 'counts'} arrive {where} with no views to divide them"
                    f" by; send `impressions` for the same pick and platform, or {_WINDOW}"
                )
                continue
        if is_uniform and not has_silences and (reward or channel.platform == SIGNALS_PLATFORM):
            what = "a success" if reward > 0 else "a loss" if reward else "a complaint"
            yield (
                f"every result {where} is {what} of the same size, so no item can stand out;"
                f" report the other picks too, or {_WINDOW}"
            )


def _misreported_shares(pool: Sequence[Candidate], channels: list[Channel]) -> Iterator[str]:
    is_unheard = any(not c.aggregate.attempts and c.item.archived_at is None for c in pool)
    for channel in channels:
        if channel.overcounted:
            yield (
                f"shares have twice as many views on {channel.platform} as people, or more; report"
                " them by the webhook or by totals, and retract the other"
            )
        if channel.stands_in and is_unheard:
            yield (
                f"shares on {channel.platform} report no views, so one that nobody has acted on"
                " looks untried; report deliveries, or send it a count of zero"
            )


def _miscounted_views(
    pool: Sequence[Candidate], config: LoopConfig, now: datetime
) -> Iterator[str]:
    for platform, kinds in read_rows([c.evidence for c in pool], config, now).items():
        if repeated(kinds):
            yield (
                f"in {pool[0].item.tribe!r}, shares' counts on {platform} add up to far more views"
                " than people; if they are running totals, retract them and send them with a"
                " `post_id`"
            )
        for place in lacking(kinds, now.timestamp() / DAY):
            yield (
                f"{_named(pool[place])} has fewer views for its people on {platform} than the other"
                " items, so its rate may be too high; if deliveries went unreported, send them as"
                " `impressions` for the shares that lack them in the history"
            )


def _impossible(
    candidate: Candidate, totals: Mapping[str, float], channels: list[Channel]
) -> Iterator[str]:
    for key, sums in candidate.evidence.items():
        if (cell := cell_of(key)).kind == "impossible":
            metric, _, outcome_id = cell.name.partition("|")
            which = (
                f"the result {outcome_id!r}"
                if outcome_id
                else f"{sums[OUTCOMES]:,.0f} more results"
            )
            yield (
                f"{which} of {_named(candidate)} cannot be true, with {sums[REWARD]:,.0f} {metric}"
                f" from {sums[EXPOSURE]:,.0f} views, and teaches nothing; retract it, or send the"
                " right numbers"
            )
    seen = sum(totals.get(name, 0) for name in EXPOSURES)
    viewed = {channel.platform for channel in channels if channel.measure == "rate"}
    if seen and all(each.platform in viewed for each in channels if each.measure == "count"):
        for name in (name for name in INTERACTION_WEIGHTS if totals.get(name, 0) > seen + FEW_ACTS):
            yield (
                f"{_named(candidate)} has {totals[name]:,.0f} {name} from {seen:,.0f} views, which"
                " cannot be true; send each view, give each event an `id`, and retract any mistake"
            )


def _named(candidate: Candidate) -> str:
    text = candidate.item.content
    return f"{text[:_EXCERPT] + '…' * (len(text) > _EXCERPT)!r} ({candidate.item.id})"
