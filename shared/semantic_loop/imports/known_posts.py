"""Knowing a stored post again in an export, though the two may call it different things.

A post is *vague* while its platform or its id is unknown. The first export that gives both
renames it, so that polls and webhooks then update that post and do not count a second.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from semantic_loop.core.ingestion import ingest
from semantic_loop.imports.context import ImportContext
from semantic_loop.imports.models import (
    STAND_IN,
    UNKNOWN_PLATFORM,
    ExportedPost,
    is_imported,
    is_stand_in,
)
from semantic_loop.imports.rules.identities import are_one_post, has_spellings, is_activity
from semantic_loop.models.outcomes import DerivedOutcome, OutcomeInput, OutcomeSignal, Post, PostKey


class Double(NamedTuple):
    """Another name under which an earlier import may have counted a post, or a part of it."""

    platform: str
    post_id: str
    tribe: str | None = None
    """For a stand-in id, which another tribe's post of the same text and day may have too."""


class KnownPosts:
    """Finds the stored post that each row is about. No two rows get the same one."""

    def __init__(self, context: ImportContext, posts: Sequence[ExportedPost]) -> None:
        self._store = context.store
        self._taken = {(post.platform, post.post_id) for post in posts}
        self._asked: set[str] = set()
        self._others: defaultdict[str, list[Post]] = defaultdict(list)
        self._outranked: dict[tuple[str, str], str] = {}

    def find(self, posts: Sequence[ExportedPost]) -> list[Post | None]:
        keys = [
            PostKey(platform=post.platform, post_id=post_id)
            for post in posts
            for post_id in (post.post_id, post.alias)
            if post_id
        ]
        stored = {(link.platform, link.post_id): link for link in self._store.get_posts(keys)}
        self._taken.update(stored)
        links = [
            stored.get((post.platform, post.post_id))
            or stored.get((post.platform, post.alias or ""))
            for post in posts
        ]
        items = list(map(_item_to_search, posts, links))
        self._fetch_others(set(items) - self._asked - {""})
        return list(map(self._claim_twin, posts, items, links))

    def doubles(self, post: ExportedPost, link: Post | None) -> list[Double]:
        found = [
            Double(post.platform, name, post.tribe)
            for name in post.former_ids
            if (post.platform, name) not in self._taken
        ]
        if outranked := self._outranked.get((post.platform, post.post_id)):
            found.append(Double(post.platform, outranked))
        return [each for each in found if not link or each[:2] != (link.platform, link.post_id)]

    def _fetch_others(self, item_ids: set[str]) -> None:
        self._asked |= item_ids
        for other in self._store.posts_of_items(sorted(item_ids)) if item_ids else ():
            if (other.platform, other.post_id) not in self._taken:
                self._others[other.item_id].append(other)

    def _claim_twin(self, post: ExportedPost, item: str, link: Post | None) -> Post | None:
        twins = [
            other
            for other in self._others.get(item, ())
            if _are_twins(post, other) and (not link or _blanks(other) < _blanks(link))
        ]
        if not twins:
            return link
        twin = min(twins, key=lambda t: (t.post_id != post.post_id, len(_blanks(t)), t.post_id))
        self._others[item].remove(twin)
        if link and is_activity(link.post_id):
            self._outranked[post.platform, post.post_id] = link.post_id
        return twin


def rename(
    context: ImportContext, posts: Sequence[ExportedPost], links: Sequence[Post | None]
) -> list[Post | None]:
    """Move each vague post's reading to the name that its row gives. Returns the links after."""
    vague = {
        (link.platform, link.post_id): post
        for post, link in zip(posts, links, strict=True)
        if link and not link.pick_id and _blanks(post) < _blanks(link)
    }
    if not vague:
        return list(links)
    asked = [OutcomeInput(platform=platform, post_id=post_id) for platform, post_id in vague]
    readings = context.store.read_snapshot(asked).readings
    # Each pair falls within one batch, and so within one transaction.
    moves = [move for key, old in readings.items() for move in _move(old.outcome, vague[key])]
    ingest(context, moves)
    return [
        link.replace(platform=post.platform, post_id=post.post_id)
        if link and (link.platform, link.post_id) in readings
        else link
        for post, link in zip(posts, links, strict=True)
    ]


def stop_counting(context: ImportContext, doubles: Sequence[Double]) -> int:
    """Empty the readings that imports gave these posts. Returns how many there were."""
    if not doubles:
        return 0
    tribes = {(each.platform, each.post_id): each.tribe for each in doubles}
    asked = [OutcomeInput(platform=platform, post_id=post_id) for platform, post_id in tribes]
    stored = context.store.read_snapshot(asked)
    imported = [
        entry.outcome
        for key, entry in stored.readings.items()
        if is_imported(entry.outcome)
        and tribes[key] in (None, stored.candidates[entry.outcome.item_id].item.tribe)
    ]
    return len(ingest(context, [*map(_emptied, imported)])) if imported else 0


def _successor(old: OutcomeSignal, role: str) -> dict[str, object]:
    name = STAND_IN + hashlib.sha256(old.id.encode()).hexdigest()[:32]
    return {"id": f"{name}:{role}", "item_id": old.item_id, "occurred_at": old.occurred_at}


def _emptied(old: OutcomeSignal) -> OutcomeInput:
    fields = {"platform": old.platform, "post_id": old.post_id, "weight": 0}
    return DerivedOutcome.parse(_successor(old, "from") | fields)


def _move(old: OutcomeSignal, post: ExportedPost) -> tuple[OutcomeInput, OutcomeInput]:
    """A reading that empties the old name, and the old reading under the new one."""
    return (
        _emptied(old),
        OutcomeInput.parse(
            _successor(old, "to")
            | {"platform": post.platform, "post_id": post.post_id}
            | {"metrics": old.metrics, "payload": old.payload, "published_at": old.published_at}
            | {"engagement_score": old.engagement_score if old.rated else None}
        ),
    )


def _blanks(post: ExportedPost | Post) -> set[str]:
    """What is unknown of the post's name."""
    unknown = {
        "platform": post.platform == UNKNOWN_PLATFORM,
        "id": is_stand_in(post.post_id),
        "id to poll": is_stand_in(post.post_id) or is_activity(post.post_id),
    }
    return {part for part, is_unknown in unknown.items() if is_unknown}


def _item_to_search(post: ExportedPost, link: Post | None) -> str:
    """The item whose posts may hold this one, if any. A vague link may have been renamed."""
    if link:
        return link.item_id if _blanks(link) else ""
    return post.item_id if post.text else ""


def _are_twins(post: ExportedPost, other: Post) -> bool:
    """One post of one text, stored when its id or its platform was not known, or read so now."""
    if post.platform != other.platform and UNKNOWN_PLATFORM not in (post.platform, other.platform):
        return False
    if post.post_id == other.post_id:
        return True
    ours, theirs = (is_stand_in(each.post_id) for each in (post, other))
    if has_spellings(post.platform) and not (ours or theirs):
        return are_one_post(post.platform, post.post_id, other.post_id)
    if other.dated:
        days = (post.published_at.date(),) if post.published_at else post.rival_days
        return (ours or theirs) and other.published_at.date() in days
    # A stand-in that was made from a date, even a doubtful one, tells its post from the others.
    return not (post.published_at or post.rival_days) if ours else theirs
