"""Tables with a row for each post on each day, and summing those rows into posts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from semantic_loop.imports.models import ExportedPost, is_stand_in
from semantic_loop.imports.rules.dates import read_date
from semantic_loop.imports.rules.headings import UNSTATED_DATE, meaning_of, words
from semantic_loop.imports.rules.layouts import Column, Layout
from semantic_loop.imports.rules.vocabulary import PERIODS

_DAILY_SHARE = 0.25
_STEPS_OF_PROOF = 8  # Daily counts would rise so many times running only by a rare chance.
_AVERAGE = "avg_watch_seconds"


class DatedPost(NamedTuple):
    post: ExportedPost
    dates: tuple[str, ...]
    """Its row's cells under `day_columns`."""


_Rows: TypeAlias = list[DatedPost]


def day_columns(layout: Layout) -> list[Column]:
    """Those that may say which day a row's counts are of, and not when its post was published."""
    dates = layout.columns.get("published", [])
    unstated = [column for column in dates if _is_unstated(column)]
    return unstated + layout.columns.get("period", [])


def sum_days(
    rows: _Rows, layout: Layout, now: datetime, note: Callable[[str], None]
) -> list[ExportedPost] | None:
    """One post for all of its days. None if the rows are not by day."""
    posts: defaultdict[tuple[str, Hashable], _Rows] = defaultdict(list)
    for row in rows if day_columns(layout) else ():
        post = row.post
        wording = post.tribe, post.kind, post.encoded_text
        posts[post.platform, wording if is_stand_in(post.post_id) else post.post_id].append(row)
    repeated = [days for days in posts.values() if len(days) > 1]
    for at, column in enumerate(day_columns(layout)):
        if not _is_by_day(repeated, len(rows), at, column, now):
            continue
        for days in repeated:
            days.sort(key=lambda row: _moment(row, at, now))
        running = _are_running_totals(repeated, layout)
        how = "holds running totals, so its last row was read" if running else "was summed"
        note(
            f'The file has rows by "{column.heading}". Each post {how}: '
            f"{len(rows):,} rows make {len(posts):,}. Start later exports on the same day."
        )
        is_published = column != layout.best("published")
        return [
            _merged([row.post for row in days], running, is_published) for days in posts.values()
        ]
    return None


def _is_unstated(column: Column) -> bool:
    meaning = meaning_of(column.heading)
    return column.meaning.doubt >= 0 and meaning is not None and meaning.doubt >= UNSTATED_DATE


def _moment(row: DatedPost, at: int, now: datetime) -> datetime:
    times, settled = read_date(row.dates[at], now).times, row.post.published_at
    return settled if settled and settled in times else min(times, default=now)


def _is_by_day(repeated: list[_Rows], rows: int, at: int, column: Column, now: datetime) -> bool:
    """A text that comes twice may have been posted twice, so it takes more than that."""
    spread = [days for days in repeated if len({row.dates[at] for row in days}) > 1]
    if column.meaning.name == "period":
        return bool(spread)
    is_named = not PERIODS.isdisjoint(words(column.heading))
    further = 0
    for days in spread:
        written = [read_date(cell, now) for cell in {row.dates[at] for row in days}]
        times = {time for each in written for time in each.times}
        if not is_stand_in(days[0].post.post_id):
            further += len(written) - 1
        elif not any(time.hour or time.minute for time in times):
            following = sum(time + timedelta(days=1) in times for time in times)
            further += len(written) - 1 if is_named else following
    return further > (0 if is_named else max(1, _DAILY_SHARE * rows))


def _are_running_totals(repeated: list[_Rows], layout: Layout) -> bool:
    steps = [(a.post.metrics, b.post.metrics) for days in repeated for a, b in pairwise(days)]
    if any(b.get(name, n) < n for a, b in steps for name, n in a.items() if name != _AVERAGE):
        return False
    headings = " ".join(column.heading for each in layout.columns.values() for column in each)
    is_said = not {"lifetime", "cumulative"}.isdisjoint(words(headings))
    return is_said or sum(a != b for a, b in steps) >= _STEPS_OF_PROOF


def _merged(days: Sequence[ExportedPost], running: bool, is_published: bool) -> ExportedPost:
    """It takes its first day's id, so that a longer export replaces it."""
    first = min(days, key=lambda day: (str(day.published_at), day.row))
    former = {name for day in days for name in (day.post_id, *day.former_ids)} - {first.post_id}
    return replace(
        first,
        metrics=days[-1].metrics if running else _summed(days),
        former_ids=tuple(sorted(former)),
        written_time=first.written_time if is_published else "",
    )


def _summed(days: Sequence[ExportedPost]) -> dict[str, float]:
    totals: Counter[str] = Counter()
    for day in days:
        totals.update(day.metrics)
    sums = {name: round(float(total), 6) for name, total in totals.items()}
    if watched := [day.metrics for day in days if _AVERAGE in day.metrics]:
        views = [metrics.get("views") or metrics.get("impressions") or 1 for metrics in watched]
        seconds = sum(m[_AVERAGE] * n for m, n in zip(watched, views, strict=True))
        sums[_AVERAGE] = seconds / sum(views)
    return sums
