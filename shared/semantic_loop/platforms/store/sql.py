"""Posts' pushed events, their polling schedule and platforms' tokens, in Postgres."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from semantic_loop import platforms
from semantic_loop.core.store.sql.transport import Transport
from semantic_loop.models.outcomes import OutcomeInput, Post, PostKey


class SqlPosts(Transport):
    def record_events(
        self, events: Sequence[platforms.PostEvent | OutcomeInput], now: datetime
    ) -> list[platforms.Fate]:
        return list(self._call("sl_record_events_v1", {"events": events, "now": now}))

    def uncounted_tallies(
        self, posts: Sequence[PostKey] | None, limit: int
    ) -> list[platforms.Tally]:
        rows = self._call("sl_list_uncounted_tallies_v1", {"posts": posts, "limit": limit})
        return [platforms.Tally.from_stored(row) for row in rows]

    def mark_counted(self, tallies: Sequence[platforms.Tally]) -> None:
        self._call("sl_mark_tallies_counted_v1", {"tallies": tallies})

    def expire_waiting(self, before: datetime, limit: int) -> int:
        return int(self._call("sl_expire_tallies_v1", {"before": before, "limit": limit})["posts"])

    def posts_of_items(self, item_ids: Sequence[str]) -> list[Post]:
        rows = self._call("sl_list_item_posts_v1", {"ids": item_ids})
        return [Post.from_stored(row) for row in rows]

    def due_posts(
        self, platform: str, published_after: datetime, now: datetime, limit: int
    ) -> list[Post]:
        query = {"platform": platform, "after": published_after, "now": now, "limit": limit}
        return [Post.from_stored(row) for row in self._call("sl_list_due_posts_v1", query)]

    def schedule_polls(self, appointments: Sequence[platforms.Appointment]) -> None:
        self._call("sl_schedule_polls_v1", {"appointments": appointments})

    def list_tokens(self) -> list[platforms.StoredToken]:
        return [
            platforms.StoredToken.from_stored(row) for row in self._call("sl_list_tokens_v1", {})
        ]

    def save_token(self, token: platforms.StoredToken, unused_since: datetime) -> None:
        self._call("sl_save_token_v1", {"token": token, "unused_since": unused_since})
