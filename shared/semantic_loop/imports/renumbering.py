"""Telling apart the rows with no id that share a text and a day.

Their stand-in ids are numbered in the file's order, which the next export may not keep. So each
row takes back the number that is stored for its tribe and kind, and if possible for its time.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TypeAlias

from semantic_loop.core.rules.batches import batches
from semantic_loop.imports.context import ImportContext
from semantic_loop.imports.models import ExportedPost, is_stand_in
from semantic_loop.models.outcomes import PostKey

_PAGE = 500

_Traits: TypeAlias = tuple[str | datetime | None, ...]
"""A post's tribe, kind and time."""


def renumbered(context: ImportContext, posts: Sequence[ExportedPost]) -> list[ExportedPost]:
    by_stem: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for at, post in enumerate(posts):
        if is_stand_in(post.post_id):
            by_stem[post.platform, post.post_id.rsplit("-", 1)[0]].append(at)
    groups = [group for group in by_stem.values() if len(group) > 1]
    stored: dict[int, _Traits] = {}
    for page in batches([at for group in groups for at in group], _PAGE):
        stored |= _stored_traits(context, {at: posts[at] for at in page})
    result = [*posts]
    for group in groups:
        given = {at: (posts[at].tribe, posts[at].kind, posts[at].published_at) for at in group}
        for at, other in _pairs(given, stored):
            result[at] = replace(posts[at], post_id=posts[other].post_id, alias=posts[other].alias)
    return result


def _stored_traits(context: ImportContext, rows: Mapping[int, ExportedPost]) -> dict[int, _Traits]:
    """Of the posts that are stored under these rows' ids."""
    places = {(post.platform, post.post_id): at for at, post in rows.items()}
    links = context.store.get_posts([PostKey(platform=p, post_id=id) for p, id in places])
    found = context.store.get_candidates(sorted({link.item_id for link in links}))
    items = {candidate.item.id: candidate.item for candidate in found}
    return {
        places[link.platform, link.post_id]: (item.tribe, item.kind, link.published_at)
        for link in links
        if (item := items.get(link.item_id))
    }


def _pairs(
    given: Mapping[int, _Traits], stored: Mapping[int, _Traits]
) -> Iterator[tuple[int, int]]:
    """Each row, with the row whose id it takes: by all traits, then without time, then in order."""
    rows, free = dict(given), dict.fromkeys(given)
    for compared in (3, 2, 0):
        offers: defaultdict[_Traits, deque[int]] = defaultdict(deque)
        for other in free:
            offers[stored.get(other, ())[:compared]].append(other)
        for at, traits in [*rows.items()]:
            if matches := offers.get(traits[:compared]):
                yield at, matches[0]
                del rows[at], free[matches.popleft()]
