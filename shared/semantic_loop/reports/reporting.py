"""Reporting: every item's estimate, from summaries alone."""

from collections.abc import Iterable

from semantic_loop.core.context import Context
from semantic_loop.core.context_fitting import segments_of
from semantic_loop.core.estimates import estimate_pools, read_pools
from semantic_loop.core.events import count_events
from semantic_loop.models.drafts import TRUST_MODEL, Trust
from semantic_loop.models.estimates import ItemEstimate
from semantic_loop.models.items import Candidate
from semantic_loop.reports.models.report import ItemReport, Report, ReportRequest

_WARNINGS = 20


def report(context: Context, tribe: str | None = None, kind: str | None = None) -> Report:
    """Each active item's rate and chance of being its tribe's best, and the policy's lift."""
    count_events(context, tribe)
    scope = ReportRequest(tribe=tribe, kind=kind)
    return report_on(context, scope, read_pools(context, tribe, kind))


def report_on(context: Context, scope: ReportRequest, pools: dict[str, list[Candidate]]) -> Report:
    now = context.now()
    estimates = estimate_pools(context, pools)
    rows = [
        _row(candidate, estimates[candidate.item.id])
        for pool in pools.values()
        for candidate in pool
        if candidate.item.id in estimates
    ]
    rows.sort(
        key=lambda row: (
            bool(row.guardrail),
            row.sidelined,
            -estimates[row.item_id].pooled_rate,
            -row.p_best,
        )
    )
    warnings = (
        w for name, pool in pools.items() for w in context.policy_of(name).warnings(pool, now)
    )
    kinds = {row.item_id: row.kind for row in rows}
    return Report(
        tribe=scope.tribe,
        kind=scope.kind,
        items=tuple(rows),
        winner=next((row.item_id for row in rows if row.winner and len(pools) == 1), None),
        lift=context.policy.lift(pools.values(), now),
        warnings=_abridged([*dict.fromkeys(warnings)]),
        created_at=now,
        trust=_trust(context, pools),
        segments=tuple(
            each
            for each in segments_of(context, estimates)
            # Items of two kinds are no rivals.
            if kinds[each.item_id] == kinds.get(each.usual_item_id)
        ),
    )


def _row(candidate: Candidate, estimate: ItemEstimate) -> ItemReport:
    item = candidate.item
    return ItemReport(
        item_id=item.id,
        tribe=item.tribe,
        kind=item.kind,
        content=item.content,
        attempts=candidate.aggregate.attempts,
        exposures=estimate.exposures,
        rate=estimate.rate,
        measure=estimate.measure,
        platform=estimate.platform or None,
        low=estimate.low,
        high=estimate.high,
        p_best=estimate.p_best,
        winner=estimate.winner,
        last_outcome_at=candidate.aggregate.last_outcome_at,
        counts=estimate.counts,
        rates=_plain_rates(estimate),
        guardrail=estimate.guardrail,
        absence=estimate.absence,
        sidelined=estimate.sidelined,
    )


def _plain_rates(estimate: ItemEstimate) -> dict[str, float]:
    counts = {
        name: n for name, n in estimate.counts.items() if name not in ("views", "impressions")
    }
    seen = estimate.exposures
    return {name: count / seen for name, count in counts.items()} if seen else {}


def _abridged(warnings: list[str]) -> tuple[str, ...]:
    if (more := len(warnings) - _WARNINGS) <= 0:
        return tuple(warnings)
    return (*warnings[:_WARNINGS], f"and {more:,} more; name a tribe to see its own")


def _trust(context: Context, tribes: Iterable[str]) -> tuple[Trust, ...]:
    stored = context.store.get_models([TRUST_MODEL + tribe for tribe in tribes])
    return tuple(Trust.from_stored(each) for _, each in sorted(stored.items()) if each["tested"])
