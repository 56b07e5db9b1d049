"""Importing past posts: their texts become items, and their totals become readings."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

from semantic_loop.core.former_ids import former_ids
from semantic_loop.core.ingestion import ingest
from semantic_loop.core.rules.batches import batches
from semantic_loop.core.seeding import WRITE_BATCH, seed
from semantic_loop.errors import SemanticLoopError, ValidationError
from semantic_loop.files.sheets import read_file, read_sheets
from semantic_loop.imports.backfills import Backfill, Backfills
from semantic_loop.imports.context import ImportContext
from semantic_loop.imports.known_posts import Double, KnownPosts, rename, stop_counting
from semantic_loop.imports.models import (
    Export,
    ExportedPost,
    ImportOptions,
    ImportReport,
    is_stand_in,
)
from semantic_loop.imports.renumbering import renumbered
from semantic_loop.imports.rules.metadata import Descriptions
from semantic_loop.imports.rules.numbers import UnreadableError
from semantic_loop.imports.rules.reading import read_export
from semantic_loop.imports.rules.totals import (
    after_move,
    is_unchanged,
    kept_counts,
    reading_of,
    reading_time,
)
from semantic_loop.models.ingestion import IngestSnapshot
from semantic_loop.models.items import ItemInput
from semantic_loop.models.outcomes import OutcomeInput, Post

_ONE_YEAR = 366 * 86_400  # Some tools date every file to 1970, which no outcome may be.

_BATCH = 500
_WRITERS = 2  # While one waits for the database, the other encodes its batch.
_NO_TEXT = "it has no text, and is not linked to an item"
_ANOTHER_TRIBES = (
    "another tribe has a post of this text and day, with other totals; import into that tribe, or"
    " add a column of post ids to tell the two apart"
)
_DELETED = "its item was deleted; to have it back, seed its text again"
_OLDER = "the stored totals look newer; if these are, pass --as-of now"
_SEEN_BEFORE = "these totals were imported before, and have since been replaced or retracted"

_Change: TypeAlias = tuple[ExportedPost, OutcomeInput, str]
"""A post, its new reading, and whether that makes it new or updated."""


def open_export(path: Path, options: ImportOptions, now: datetime) -> Export:
    data = read_file(path)
    modified = path.stat().st_mtime if path.is_file() else now.timestamp()
    saved_at = datetime.fromtimestamp(max(modified, _ONE_YEAR), UTC)
    export = Export(saved_at=min(saved_at, now), as_of=options.as_of and min(options.as_of, now))
    try:
        sheets = read_sheets(data, options.encoding, export.note)
        del data  # The sheets hold a copy, and a file may be hundreds of megabytes.
        read_export(sheets, options, export, now)
    except ValidationError as error:
        raise ValidationError(f"{path.name}: {error}") from None
    return export


def import_posts(
    context: ImportContext,
    export: Export,
    dry_run: bool,
    advance: Callable[[float], object],
    single_use: bool = False,
) -> ImportReport:
    """Safe to run again, after a failure too: what is stored already is left as it is."""
    with context.span("import") as span, ThreadPoolExecutor(_WRITERS) as writers:
        span.set_attribute("posts", len(export.posts))
        run = _Import(context, export, dry_run, single_use, writers)
        posts = renumbered(context, export.posts)
        begun = map(run.begin, batches(posts, WRITE_BATCH if context.embedder else _BATCH))
        for batch in _read_ahead(begun, _WRITERS):  # One is stored while the next is scored.
            run.finish(batch)
            advance(len(batch.posts) / len(posts))
    return run.report()


class _Batch(NamedTuple):
    posts: Sequence[ExportedPost]
    links: list[Post | None]
    backfill: Backfill | None


def _read_ahead(source: Iterator[_Batch], count: int) -> Iterator[_Batch]:
    ahead = deque(islice(source, count))
    for batch in source:
        ahead.append(batch)
        yield ahead.popleft()
    yield from ahead


class _Import:
    def __init__(
        self,
        context: ImportContext,
        export: Export,
        dry_run: bool,
        single_use: bool,
        writers: Executor,
    ) -> None:
        self._single_use = single_use and not dry_run
        self._context, self._export, self._dry_run = context, export, dry_run
        self._known = KnownPosts(context, export.posts)
        self._skipped = list(export.skipped)
        self._fates: Counter[str] = Counter()
        self._platforms: Counter[str] = Counter()
        self._descriptions = Descriptions()
        self._backfills = Backfills(context, export, self._descriptions, writers)
        self._kept_other_items = self._doubles = 0
        self._kept_metrics: set[str] = set()

    def begin(self, posts: Sequence[ExportedPost]) -> _Batch:
        named = [(post.tribe, post.kind, post.text) for post in posts]
        if ids := former_ids(self._context, named):
            posts = [
                replace(p, former_item_id=ids.get(n)) for p, n in zip(posts, named, strict=True)
            ]
        links = self._known.find(posts)
        can_backfill = not (self._dry_run or self._context.shares_model_calls())
        return _Batch(posts, links, self._backfills.start(posts, links) if can_backfill else None)

    def finish(self, batch: _Batch) -> None:
        """Take what its backfill has not. Batches must finish in order."""
        posts, links, backfill = batch
        doubles: list[Double] = []
        if backfill and backfill.stored.result():
            for at in backfill.item_ids:
                self._count(posts[at], "new")
                doubles += self._known.doubles(posts[at], None)
            rest = [at for at in range(len(posts)) if at not in backfill.item_ids]
            posts, links = [posts[at] for at in rest], [links[at] for at in rest]
        elif backfill:  # Someone else has stored one of them meanwhile.
            self._descriptions.forget(backfill.item_ids.values())
            found = self._known.find([posts[at] for at in backfill.item_ids])
            for at, link in zip(backfill.item_ids, found, strict=True):
                links[at] = link
        if posts:
            doubles += self._take(posts, links)
        if not self._dry_run:
            self._doubles += stop_counting(self._context, doubles)
        if self._single_use:
            carried = zip(batch.posts, batch.links, strict=True)
            ids = {
                (link or post).item_id
                for post, link in carried
                if (link or post.text) and not _may_be_anothers(post, link)
            }
            self._context.store.mark_single_use(sorted(ids))

    def _take(self, posts: Sequence[ExportedPost], links: list[Post | None]) -> list[Double]:
        """Seed and ingest them. Returns the other names under which they may have been counted."""
        if not self._dry_run:
            links = rename(self._context, posts, links)
        readings = [
            reading_of(post, link, self._export) for post, link in zip(posts, links, strict=True)
        ]
        stored = self._context.store.read_snapshot(readings)
        if (renamed := [after_move(reading, stored) for reading in readings]) != readings:
            readings, stored = renamed, self._context.store.read_snapshot(renamed)
        deleted = self._context.store.find_deleted(
            [post.item_id for post in posts], [(post.platform, post.post_id) for post in posts]
        )
        changes: list[_Change] = []
        items: dict[str, ItemInput] = {}
        doubles: list[Double] = []
        for post, link, reading in zip(posts, links, readings, strict=True):
            if not link and post.item_id in deleted:
                self._skipped.append(post.skipped(_DELETED))
                continue
            try:
                change = self._change(post, link, reading, stored)
            except UnreadableError as error:
                self._skipped.append(post.skipped(str(error)))
                continue
            if link and post.text and link.item_id != post.item_id:
                self._kept_other_items += 1
            if change:
                changes.append(change)
            else:
                self._count(post, "unchanged")
            doubles += self._known.doubles(post, link)
            key = link.item_id if link else reading.item_id or ""
            item = items.get(key) or _item(key, post, stored)
            metadata = self._descriptions.merged(key, item.metadata, post)
            if metadata != item.metadata or not link:
                items[key] = item.replace(metadata=metadata)
        self._write(changes, list(items.values()))
        return doubles

    def _change(
        self, post: ExportedPost, link: Post | None, reading: OutcomeInput, stored: IngestSnapshot
    ) -> _Change | None:
        """None if the stored totals are the file's. Raises for a row that must be skipped."""
        counted = stored.readings.get((link.platform, link.post_id)) if link else None
        before = counted.outcome if counted else None
        if not (post.text or link):
            raise UnreadableError(_NO_TEXT)
        if is_unchanged(post, before):
            return None
        if link and _is_another_tribes(post, link, stored):
            raise UnreadableError(_ANOTHER_TRIBES)
        if (read_at := reading_time(post, before, self._export)) is None:
            raise UnreadableError(_OLDER)
        if reading.id in stored.known:
            raise UnreadableError(_SEEN_BEFORE)
        kept = kept_counts(reading.metrics, before, self._context.config.own_metrics)
        self._kept_metrics |= kept.keys()
        reading = reading.replace(occurred_at=read_at, metrics=reading.metrics.replace(**kept))
        return post, reading, "updated" if before else "new"

    def report(self) -> ImportReport:
        notes = list(self._export.notes)
        if self._kept_other_items:
            notes.append(
                "Posts that were linked already keep their item, whose text, tribe or kind "
                f"differs from this file's: {self._kept_other_items:,} here. To move an item to "
                "another tribe, seed it again with its id."
            )
        if self._kept_metrics:
            lacking = ", ".join(sorted(self._kept_metrics))
            notes.append(f"Where the file lacks {lacking}, posts keep what was stored.")
        if self._doubles:
            notes.append(
                "An earlier import held some of these results by day, or under another text or id. "
                f"Those no longer count: {self._doubles:,} here."
            )
        return ImportReport(
            posts=self._fates.total(),
            new=self._fates["new"],
            updated=self._fates["updated"],
            unchanged=self._fates["unchanged"],
            platforms=dict(self._platforms),
            columns=self._export.columns,
            unused_columns=tuple(self._export.unused),
            skipped=tuple(sorted(self._skipped, key=lambda skipped: (skipped.sheet, skipped.row))),
            notes=tuple(notes),
            dry_run=self._dry_run,
        )

    def _write(self, changes: Sequence[_Change], items: Sequence[ItemInput]) -> None:
        results: Sequence[object] = [None] * len(changes)
        if items and not self._dry_run:
            seed(self._context, items)
        if changes and not self._dry_run:
            results = ingest(self._context, [reading for _, reading, _ in changes])
        for (post, _, fate), result in zip(changes, results, strict=True):
            if isinstance(result, SemanticLoopError):
                self._skipped.append(post.skipped(str(result)))
            else:
                self._count(post, fate)

    def _count(self, post: ExportedPost, fate: str) -> None:
        self._fates[fate] += 1
        self._platforms[post.platform] += 1


def _may_be_anothers(post: ExportedPost, link: Post | None) -> bool:
    """With no id of its own it is known by its text and day, which two accounts may share."""
    return link is not None and is_stand_in(post.post_id) and link.item_id != post.item_id


def _is_another_tribes(post: ExportedPost, link: Post, stored: IngestSnapshot) -> bool:
    linked = stored.candidates.get(link.item_id)
    return _may_be_anothers(post, link) and not (linked and linked.item.tribe == post.tribe)


def _item(key: str, post: ExportedPost, stored: IngestSnapshot) -> ItemInput:
    """The post's item as it is stored, or else as the file gives it."""
    if key not in stored.candidates:
        return ItemInput(id=key, content=post.text, tribe=post.tribe, kind=post.kind)
    item = stored.candidates[key].item
    return ItemInput.model_construct(
        id=key, content=item.content, tribe=item.tribe, kind=item.kind, metadata=item.metadata
    )
