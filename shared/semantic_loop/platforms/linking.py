"""Saying which item a published post carries."""

from datetime import datetime

from semantic_loop.core.rules.attribution import owner, taken_post, unknown_item, unknown_pick
from semantic_loop.errors import ConflictError, ValidationError
from semantic_loop.models.outcomes import LinkRequest, Post, PostKey
from semantic_loop.platforms.context import PlatformContext
from semantic_loop.platforms.rules.links import read_link
from semantic_loop.platforms.webhooks import count_waiting, counted_readings

_READINGS = 1000  # Of an item, among which a post's are looked for.


def link(context: PlatformContext, request: LinkRequest) -> Post:
    if (address := read_link(request.post_id)) and address.platform == request.platform:
        cure = f": {address.post_id}" if address.post_id else ", as its API or export gives it"
        raise ValidationError(f"post_id: that is the post's address; give its id{cure}")
    pick = next(iter(context.store.get_picks([request.pick_id])), None) if request.pick_id else None
    if request.pick_id and not pick:
        raise unknown_pick(request.pick_id)
    item_id = owner(request.item_id, pick) or ""
    if not pick and not context.store.get_candidates([item_id]):
        raise unknown_item(item_id)
    wanted = Post(
        platform=request.platform,
        post_id=request.post_id,
        item_id=item_id,
        pick_id=request.pick_id,
        arm=pick.arm if pick else None,
        published_at=request.published_at or _known_date(context, request) or context.now(),
    )
    post = context.store.link_post(wanted, move=request.move)
    is_as_asked = (post.item_id, post.published_at) == (item_id, wanted.published_at) and (
        request.pick_id in (None, post.pick_id)
    )
    if request.move and not is_as_asked:
        raise _held_by_readings(context, post)
    if post.item_id != item_id:
        raise taken_post(request.post_id)
    count_waiting(context, [post])
    return post


def _known_date(context: PlatformContext, request: LinkRequest) -> datetime | None:
    """A post that is moved to another item was still published when it was."""
    if not request.move:
        return None
    posts = context.store.get_posts([PostKey(platform=request.platform, post_id=request.post_id)])
    return next((post.published_at for post in posts if post.dated), None)


def _held_by_readings(context: PlatformContext, post: Post) -> ConflictError:
    """It names them, since nothing else shows the id of a reading that was polled or imported."""
    key = post.platform, post.post_id
    readings = [
        *counted_readings(context, [key]).values(),
        *context.store.recent_readings([post.item_id], _READINGS),
    ]
    ids = dict.fromkeys(each.id for each in readings if (each.platform, each.post_id) == key)
    return ConflictError(
        f"post_id: {post.post_id!r} has results, so its link cannot be changed; retract these"
        f" outcomes, move it, and send its totals again: {' '.join(ids)}"
    )
