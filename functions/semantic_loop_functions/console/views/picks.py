"""Every pick, newest first, and how each turned out."""

from datetime import datetime
from typing import NamedTuple

from semantic_loop import reports
from semantic_loop.core.events import count_events
from semantic_loop.errors import ValidationError
from semantic_loop.models.fields import MAX_BATCH
from semantic_loop.reports.exporting import logged_picks, page_of_picks
from semantic_loop.reports.models.history import LoggedPick, LogQuery
from semantic_loop.reports.rules.rows import flat_row, metric_columns
from semantic_loop_functions.console.downloads import Rows, Table
from semantic_loop_functions.console.visits import Screen, Visit
from semantic_loop_functions.report_page.figures import amount, moment
from semantic_loop_functions.report_page.units import totals

_PAGE = 50


class Outcome(NamedTuple):
    """A logged pick, with how it turned out in words."""

    pick: LoggedPick
    known: bool
    phrases: list[str]


def show(visit: Visit) -> Screen:
    picks, following = latest(visit, visit.query.after, _PAGE)
    kept = visit.context.config.learning.keep_picks_days
    return Screen("picks.html", {"picks": picks, "next": following, "kept_days": kept})


def show_one(visit: Visit) -> Screen:
    if not visit.query.pick:
        raise ValidationError("pick: give a pick's id")
    context = visit.context
    pick = reports.explain(context, visit.query.pick.strip())
    count_events(context, pick.tribe)
    at = pick.created_at
    query = LogQuery(item_id=pick.item_id, since=at, until=at, limit=MAX_BATCH)
    own = next((each for each in logged_picks(context, query) if each.id == pick.id), None)
    return Screen("one_pick.html", {"pick": pick, "outcome": own and _outcome(own, context.now())})


def table(visit: Visit) -> Table:
    columns = metric_columns(visit.context.config)

    def page(after: str | None, limit: int) -> Rows:
        picks, following = latest(visit, after, limit)
        return Rows([flat_row(each.pick, columns) for each in picks], following)

    return page


def latest(visit: Visit, after: str | None, limit: int) -> tuple[list[Outcome], str | None]:
    """Of the query's item, or else of its tribe and kind; and the cursor of those that follow."""
    context, query = visit.context, visit.query
    if not after:
        count_events(context, query.tribe)
    scope = {"item_id": query.id} if query.id else {"tribe": query.tribe, "kind": query.kind}
    newest = LogQuery(**scope, patterns=visit.patterns, newest_first=True, limit=limit)
    picks, following = page_of_picks(context, newest, after)
    return [_outcome(pick, context.now()) for pick in picks], following


def _outcome(pick: LoggedPick, now: datetime) -> Outcome:
    if pick.source == "silence" or (not pick.source and pick.expires_at and pick.expires_at <= now):
        return Outcome(pick, True, ["Nothing came of it in time"])
    if counts := [*totals({k: n for k, n in pick.metrics.items() if n} or pick.metrics)]:
        return Outcome(pick, True, counts)
    if pick.source:
        by = " from feedback" if pick.source == "signals" else ""
        return Outcome(pick, True, [f"Scored {amount(pick.reward or 0)}{by}"])
    until = f"; awaited until {moment(pick.expires_at)}" if pick.expires_at else ""
    return Outcome(pick, False, [f"No result yet{until}"])
