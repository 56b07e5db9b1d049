"""An overview that stays quick however large the loop, and says what it left out."""

from collections.abc import Sequence

from semantic_loop.core.estimates import read_pools
from semantic_loop.models.items import Candidate
from semantic_loop.models.picks import Quotas, ShortlistRequest
from semantic_loop.reports.context import ReportContext
from semantic_loop.reports.evaluating import estimate_lift
from semantic_loop.reports.models.activity import Activity
from semantic_loop.reports.models.evaluation import Evaluation
from semantic_loop.reports.models.overview import Excerpt, OverviewRequest
from semantic_loop.reports.overview import assemble, read_activity
from semantic_loop.reports.reporting import report_on

MAX_ITEMS = 2000
MAX_TRIBES = 13

_MOST_PICKED = 50
# The leaders alone would make the tribe's level, and so every estimate, look too high.
_SAMPLE = Quotas(leaders=50, tried_sample=700, untried=10)
_NOT_FROM_A_SAMPLE = "It takes every item, and this page read a sample."


def read_excerpt(
    context: ReportContext,
    request: OverviewRequest,
    patterns: Sequence[str] = (),
    *,
    whole: bool = False,
) -> Excerpt:
    """Of the tribes that match `patterns`, if any are given. `whole` leaves nothing out."""
    activity = read_activity(context, request, patterns, _MOST_PICKED)
    whole = whole or sum(tribe.items for tribe in activity.tribes.values()) <= MAX_ITEMS
    pools: dict[str, list[Candidate]] = {}
    sampled = []
    if whole and (request.tribe or not patterns):
        pools = read_pools(context, request.tribe, request.kind)
    else:
        for tribe in activity.busiest_first:
            if not whole and (
                len(pools) == MAX_TRIBES or sum(map(len, pools.values())) >= MAX_ITEMS
            ):
                break
            if whole or activity.tribes[tribe].items <= MAX_ITEMS:
                pools |= read_pools(context, tribe, request.kind)
            elif sample := _sample(context, tribe, request.kind, activity):
                pools[tribe] = sample
                sampled.append(tribe)
    current, estimated = report_on(context, request, pools), Evaluation()
    # An item that was not read could beat the winner, and most of the holdout's picks are of such.
    if sampled:
        items = (i.replace(winner=False) if i.tribe in sampled else i for i in current.items)
        current = current.replace(items=tuple(items), winner=None, lift=None)
        estimated = Evaluation(note=_NOT_FROM_A_SAMPLE)
    elif not current.lift:
        estimated = estimate_lift(context, request, [*pools] if pools and not whole else patterns)
    return Excerpt(
        **vars(assemble(context, request, activity, current, estimated)),
        sizes={tribe: each.active for tribe, each in activity.tribes.items() if each.active},
        sampled=tuple(sampled),
    )


def _sample(
    context: ReportContext, tribe: str, kind: str | None, activity: Activity
) -> list[Candidate]:
    request = ShortlistRequest(
        tribe=tribe, kind=kind, quotas=_SAMPLE, now=context.now(), absent=700
    )
    listed = context.store.shortlist(request).candidates
    picked = context.store.get_candidates(sorted(activity.picks_by_item))
    return [*{c.item.id: c for c in (*listed, *picked) if c.item.tribe == tribe}.values()]
