"""Routes, their corrections and scorers, conversations and unmatched messages, in Postgres."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from uuid import uuid4

from semantic_loop import routing
from semantic_loop.core.store.sql.transport import Transport


class SqlRoutes(Transport):
    def put_routes(
        self, definition: routing.RouteDefinition, version: str, digests: Sequence[str]
    ) -> None:
        # Release 0.1 refuses a field that it does not know, so this is stored only when set.
        routes = [
            r.model_dump(exclude=set() if r.filter_items else {"filter_items"})
            for r in definition.routes
        ]
        argument = {
            "definition": dict(definition) | {"routes": routes},
            "version": version,
            "digests": digests,
        }
        self._call("sl_put_routes_v1", argument)

    def put_route_vectors(self, model: str, vectors: routing.PackedVectors) -> None:
        self._call("sl_put_route_vectors_v1", {"model": model, "vectors": vectors})

    def get_route_vectors(self, model: str, digests: Sequence[str]) -> routing.PackedVectors:
        return dict(self._call("sl_get_route_vectors_v1", {"model": model, "digests": digests}))

    def get_routing(
        self, *, known_version: str, known_revision: int, subject: str | None, since: datetime
    ) -> routing.RoutingState:
        known = {"known_version": known_version, "known_revision": known_revision}
        asked = known | {"subject": subject, "since": since}
        return routing.RoutingState.from_stored(self._call("sl_get_routing_v2", asked))

    def put_route_scorer(self, scorer: routing.StoredScorer) -> None:
        self._call("sl_put_route_scorer_v1", dict(scorer))

    def get_route_scorer(self, key: str) -> routing.StoredScorer | None:
        scorer = self._call("sl_get_route_scorer_v1", {"key": key})
        return routing.StoredScorer.from_stored(scorer) if scorer else None

    def prune_route_scorers(self, definition: str, *, revision: int) -> None:
        self._call("sl_prune_route_scorers_v1", {"definition": definition, "revision": revision})

    def put_route_corrections(
        self, corrections: Sequence[routing.RouteCorrection], subject: str | None = None
    ) -> None:
        self._call("sl_put_route_corrections_v1", {"corrections": corrections, "subject": subject})

    def forget_route_messages(self, ids: Sequence[str], subject: str | None) -> int:
        asked = {"ids": ids, "subject": subject}
        return int(self._call("sl_forget_route_messages_v1", asked)["forgotten"])

    def get_pick_message(self, pick_id: str) -> str | None:
        message: str | None = self._call("sl_get_pick_message_v1", {"id": pick_id})["message"]
        return message

    def is_void(self, pick_id: str) -> bool:
        return bool(self._call("sl_is_void_pick_v1", {"id": pick_id})["void"])

    def hold_route(
        self, subject: str, route_id: str, now: datetime, replacing: str | None = None
    ) -> None:
        held = {"subject": subject, "route_id": route_id, "now": now, "replacing": replacing}
        self._call("sl_hold_route_v2", held)

    def release_route(self, subject: str) -> None:
        self._call("sl_release_route_v1", {"subject": subject})

    def add_unmatched(self, message: routing.UnmatchedMessage, subject: str | None = None) -> None:
        # The call's own id lets the database tell a resent call from a repeated message.
        argument = {"message": message, "subject": subject, "call": str(uuid4())}
        self._call("sl_add_unmatched_v2", argument)

    def list_unmatched(self, since: datetime, limit: int) -> list[routing.UnmatchedMessage]:
        rows = self._call("sl_list_unmatched_v1", {"since": since, "limit": limit})
        return [routing.UnmatchedMessage.from_stored(row) for row in rows]

    def expire_routing(self, *, conversations: datetime, unmatched: datetime) -> dict[str, int]:
        cutoffs = {"conversations": conversations, "unmatched": unmatched}
        return dict(self._call("sl_expire_routing_v2", cutoffs))
