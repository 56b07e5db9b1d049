"""Reading the log of picks, as flat rows."""

from collections.abc import Iterator
from typing import Any

from semantic_loop.core.events import count_events
from semantic_loop.reports.context import ReportContext
from semantic_loop.reports.models.history import (
    HistoryPage,
    HistoryPageRequest,
    HistoryRequest,
    LoggedPick,
    LogQuery,
)
from semantic_loop.reports.rules.rows import cursor_after, flat_row, metric_columns, parse_cursor

_PAGE = 1000


def history(context: ReportContext, request: HistoryRequest) -> Iterator[dict[str, Any]]:
    count_events(context, request.tribe)
    columns = metric_columns(context.config)
    for pick in logged_picks(context, LogQuery(**dict(request), limit=_PAGE)):
        yield flat_row(pick, columns)


def history_page(context: ReportContext, request: HistoryPageRequest) -> HistoryPage:
    if not request.after:
        count_events(context, request.tribe)
    query = LogQuery(**request.model_dump(exclude={"after"}))
    picks, following = page_of_picks(context, query, request.after)
    columns = metric_columns(context.config)
    return HistoryPage(rows=[flat_row(pick, columns) for pick in picks], next=following)


def page_of_picks(
    context: ReportContext, query: LogQuery, cursor: str | None
) -> tuple[list[LoggedPick], str | None]:
    """The page that follows a cursor, and the cursor of the next if there is one."""
    after_time, after_id = parse_cursor(cursor) if cursor else (None, "")
    one_more = query.replace(after_time=after_time, after_id=after_id, limit=query.limit + 1)
    picks = context.store.logged_picks(one_more)
    page = picks[: query.limit]
    return page, cursor_after(page[-1]) if len(picks) > len(page) else None


def logged_picks(context: ReportContext, query: LogQuery) -> Iterator[LoggedPick]:
    """That page and each one after it, fetched as it is needed."""
    while True:
        yield from (page := context.store.logged_picks(query))
        if len(page) < query.limit:
            return
        query = query.replace(after_time=page[-1].created_at, after_id=page[-1].id)
