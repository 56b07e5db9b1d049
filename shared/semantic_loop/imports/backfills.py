"""The fast path of an import: new posts of new items are stored in one write for each batch."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future
from typing import NamedTuple

from semantic_loop.core.backfilling import prepare_backfill
from semantic_loop.imports.context import ImportContext
from semantic_loop.imports.models import Export, ExportedPost
from semantic_loop.imports.rules.metadata import Descriptions
from semantic_loop.imports.rules.totals import reading_of, reading_time
from semantic_loop.models.items import SemanticItem
from semantic_loop.models.outcomes import Post


class Backfill(NamedTuple):
    item_ids: dict[int, str]
    """By the post's place in its batch."""
    stored: Future[bool]


class Backfills:
    """None depends on an earlier batch, so one may start before those are stored."""

    def __init__(
        self, context: ImportContext, export: Export, descriptions: Descriptions, writers: Executor
    ) -> None:
        self._context, self._export = context, export
        self._descriptions, self._writers = descriptions, writers
        self._met: set[str] = set()

    def start(self, posts: Sequence[ExportedPost], links: Sequence[Post | None]) -> Backfill | None:
        if not (item_ids := self._new_items(posts, links)):
            return None
        now, export = self._context.now(), self._export
        items, readings = [], []
        for at, item_id in item_ids.items():
            post = posts[at]
            item = SemanticItem(
                id=item_id,
                tribe=post.tribe,
                kind=post.kind,
                content=post.text,
                metadata=self._descriptions.merged(item_id, {}, post),
                created_at=now,
                updated_at=now,
            )
            items.append(item)
            readings.append(reading_of(post, None, export, reading_time(post, None, export)))
        write = prepare_backfill(self._context, items, readings)
        return Backfill(item_ids, self._writers.submit(write))

    def _new_items(
        self, posts: Sequence[ExportedPost], links: Sequence[Post | None]
    ) -> dict[int, str]:
        """Each at the place of the first post that carries it."""
        places: dict[str, int] = {}
        for at, (post, link) in enumerate(zip(posts, links, strict=True)):
            if post.encoded_text and not link and (item_id := post.item_id) not in self._met:
                self._met.add(item_id)
                places[item_id] = at
        for stored in self._context.store.get_candidates([*places]) if places else ():
            del places[stored.item.id]
        named = [(posts[at].platform, posts[at].post_id) for at in places.values()]
        deleted = self._context.store.find_deleted([*places], named) if places else set()
        return {at: item_id for item_id, at in places.items() if item_id not in deleted}
