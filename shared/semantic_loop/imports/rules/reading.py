"""Reading a whole export: every table of posts in it, with each post once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from sys import intern

from semantic_loop.errors import ValidationError
from semantic_loop.files.models import Sheet
from semantic_loop.imports.models import (
    Export,
    ExportedPost,
    ImportOptions,
    SkippedRow,
    is_stand_in,
)
from semantic_loop.imports.rules.cells import lookalikes
from semantic_loop.imports.rules.days import DatedPost, day_columns, sum_days
from semantic_loop.imports.rules.identities import are_one_post, has_spellings, is_activity
from semantic_loop.imports.rules.layouts import Layout, find_layout
from semantic_loop.imports.rules.numbers import UnreadableError
from semantic_loop.imports.rules.rows import TOTALS, RowReader
from semantic_loop.imports.rules.tables import Headings, Table, find_tables, same_heading
from semantic_loop.imports.rules.totals import growth
from semantic_loop.models.base import printable

_REASONS_SHOWN = 3
_RIVALS_SHOWN = 5
_NO_ACTS = {"impressions", "views", "watch_seconds"}


def read_export(
    sheets: Sequence[Sheet], options: ImportOptions, export: Export, now: datetime
) -> None:
    """Fill `export`. Raises if no table holds posts."""
    headings = Headings(options.meanings, options.own_metrics)
    tables = [table for sheet in sheets for table in find_tables(sheet, headings)]
    _require_headings(tables, options.meanings)
    parts: list[tuple[Table, Export, bool]] = []
    refusals: list[tuple[Table, ValidationError]] = []
    for table in tables:
        try:
            layout = find_layout(table, headings, now)
        except ValidationError as error:
            refusals.append((table, error))
            continue
        part = Export(saved_at=export.saved_at)
        parts.append((table, part, _read_table(table, layout, options, part, now)))
    if len(refusals) == len(tables):
        raise max(refusals, key=lambda refusal: len(headings.names(refusal[0].header)))[1]
    # Rows by day may cover only a part of a post's life, so a table of totals comes before them.
    has_totals = any(part.posts and not by_day for _, part, by_day in parts)
    passed_over = [table for table, _ in refusals]
    for table, part, by_day in parts:
        if by_day and has_totals:
            passed_over.append(table)
        else:
            export.take(part)
    posts = export.posts = _each_once(export.posts, export)
    if not posts:
        why = "".join(f"; row {row.row}: {row.reason}" for row in export.skipped[:_REASONS_SHOWN])
        raise ValidationError(f"no row could be read as a post{why}")
    for table in passed_over:
        place = table.sheet or f"the table at row {table.header.number}"
        export.note(f"Passed over {place}, which does not hold one row of results for each post.")
    export.notes += lookalikes("tribe", (post.tribe for post in posts))
    export.notes += lookalikes("kind", (post.kind for post in posts))
    export.unused = [name for name in dict.fromkeys(export.unused) if name not in export.columns]
    if bare := sum(post.metrics.keys() <= _NO_ACTS for post in export.posts):
        export.note(
            "Posts with no figure for likes, clicks or the like count as having earned none: "
            f"{bare:,} of {len(posts):,} here."
        )


def _require_headings(tables: list[Table], meanings: Mapping[str, str]) -> None:
    if not tables:
        raise ValidationError("it holds no rows of posts; export it again")
    found = list(dict.fromkeys(cell for table in tables for cell in table.header.cells if cell))
    for heading in meanings:
        if not any(same_heading(heading, cell) for cell in found):
            raise ValidationError(
                f"--map: no column is headed {printable(heading)}; "
                f"use one of {', '.join(map(printable, found[:40]))}"
            )


def _read_table(
    table: Table, layout: Layout, options: ImportOptions, export: Export, now: datetime
) -> bool:
    """Fill `export` from one table, and say whether its rows were by day."""
    reader, days = RowReader(table, layout, options, export, now), day_columns(layout)
    export.columns |= reader.columns
    export.unused += filter(None, table.header.cells)
    rows: list[DatedPost] = []
    first_with: dict[int, int] = {}
    for row in table.rows():
        try:
            post = reader.read(row)
            first = first_with.setdefault(hash(tuple(row.cells)), row.number)
            if first != row.number:
                raise UnreadableError(f"it repeats row {first}")
            rows.append(DatedPost(post, tuple(intern(row.cell(day.at)) for day in days)))
        except UnreadableError as error:
            export.skipped.append(SkippedRow(sheet=table.sheet, row=row.number, reason=str(error)))
    for end in (0, -1):
        if rows and _sums_the_rest(rows[end].post, [row.post for row in rows]):
            export.skipped.append(rows.pop(end).post.skipped(TOTALS))
    summed = sum_days(rows, layout, now, export.note)
    export.posts = summed or [row.post for row in rows]
    _note_rivals(layout, export)
    return summed is not None


def _note_rivals(layout: Layout, export: Export) -> None:
    for name, (best, *others) in layout.columns.items():
        passed = [f'"{c.heading}"' for c in others if c.heading not in export.columns]
        if passed and best.heading in export.columns and best.meaning.doubt >= 0:
            export.note(
                f'Read "{best.heading}" as {name}, and passed over '
                f"{', '.join(passed[:_RIVALS_SHOWN])}. To choose, pass --map {name}=HEADING."
            )
    for column in layout.shared_ids:
        export.note(
            f'Passed over "{column.heading}", which posts with different texts share. '
            f"If it is each post's own, pass --map {column.meaning.name}=HEADING."
        )


def _sums_the_rest(post: ExportedPost, posts: list[ExportedPost]) -> bool:
    """Finds a totals row whose label is in no language that we know."""
    if len(posts) < 3 or post.published_at or not is_stand_in(post.post_id):
        return False
    counts = {name: n for name, n in post.metrics.items() if n and name != "avg_watch_seconds"}
    # Round numbers in a short table can add up by chance, unless the other rows have dates.
    is_telling = posts[1].published_at or (len(counts) > 1 and len(posts) > 4)
    return bool(counts and is_telling) and all(
        sum(other.metrics.get(name, 0) for other in posts) == 2 * total
        for name, total in counts.items()
    )


def _each_once(rows: Iterable[ExportedPost], export: Export) -> list[ExportedPost]:
    """Of the rows that are about one post, the one with the higher totals."""
    posts: dict[tuple[str, str], ExportedPost] = {}
    spellings: dict[tuple[str, bytes], str] = {}
    for post in rows:
        key = post.platform, post.post_id
        if has_spellings(post.platform) and not is_stand_in(post.post_id):
            other = spellings.setdefault((post.platform, post.encoded_text), post.post_id)
            if key not in posts and are_one_post(post.platform, post.post_id, other):
                key = post.platform, other
        earlier = posts.setdefault(key, post)
        if earlier is not post:
            is_fuller = growth(earlier.metrics, post.metrics) > 0
            kept, dropped = (post, earlier) if is_fuller else (earlier, post)
            if kept.post_id != dropped.post_id:
                best, spare = sorted((earlier.post_id, post.post_id), key=is_activity)
                kept = replace(kept, post_id=best, alias=spare)
            posts[key], place = kept, f"{kept.sheet} row {kept.row}".lstrip()
            export.skipped.append(dropped.skipped(f"it is the same post as {place}"))
    return list(posts.values())
