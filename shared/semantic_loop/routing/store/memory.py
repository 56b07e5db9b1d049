"""Routes, their corrections and scorers, conversations and unmatched messages, in memory."""

from collections.abc import Sequence
from datetime import datetime

from semantic_loop.core.store.memory.state import MemoryState, atomic
from semantic_loop.routing.models.corrections import RouteCorrection
from semantic_loop.routing.models.records import (
    PackedVectors,
    RouteTable,
    RoutingState,
    StoredScorer,
    UnmatchedMessage,
)
from semantic_loop.routing.models.routes import RouteDefinition


class MemoryRoutes(MemoryState):
    def __init__(self) -> None:
        super().__init__()
        self._route_table = RouteTable()
        self._route_vectors: dict[str, PackedVectors] = {}
        self._conversations: dict[str, list[tuple[str, datetime]]] = {}
        """By subject: each route and when it was held, the latest first."""
        self._unmatched: dict[str, UnmatchedMessage] = {}
        self._route_scorers: dict[str, StoredScorer] = {}
        self._written_at: dict[tuple[str, str], datetime] = {}
        """By subject and message id."""

    @atomic
    def put_routes(self, definition: RouteDefinition, version: str, digests: Sequence[str]) -> None:
        self._route_table = self._route_table.merged(definition).replace(version=version)
        for model, vectors in self._route_vectors.items():
            self._route_vectors[model] = {key: vectors[key] for key in digests if key in vectors}

    @atomic
    def put_route_vectors(self, model: str, vectors: PackedVectors) -> None:
        self._route_vectors.setdefault(model, {}).update(vectors)

    @atomic
    def get_route_vectors(self, model: str, digests: Sequence[str]) -> PackedVectors:
        vectors = self._route_vectors.get(model, {})
        return {key: vectors[key] for key in digests if key in vectors}

    @atomic
    def get_routing(
        self, *, known_version: str, known_revision: int, subject: str | None, since: datetime
    ) -> RoutingState:
        held = self._conversations.get(subject or "", [])
        table = self._route_table
        is_known = (table.version, table.revision) == (known_version, known_revision)
        return RoutingState(
            table=None if is_known else table,
            held=tuple(route_id for route_id, seen_at in held if seen_at > since),
            scorers={key: scorer.revision for key, scorer in self._route_scorers.items()},
        )

    @atomic
    def put_route_scorer(self, scorer: StoredScorer) -> None:
        if self._route_scorers.get(scorer.key, scorer).revision <= scorer.revision:
            self._route_scorers[scorer.key] = scorer

    @atomic
    def get_route_scorer(self, key: str) -> StoredScorer | None:
        return self._route_scorers.get(key)

    @atomic
    def prune_route_scorers(self, definition: str, *, revision: int) -> None:
        self._route_scorers = {
            key: scorer
            for key, scorer in self._route_scorers.items()
            if scorer.definition == definition and scorer.revision >= revision
        }

    @atomic
    def put_route_corrections(
        self, corrections: Sequence[RouteCorrection], subject: str | None = None
    ) -> None:
        stored = {correction.id: correction for correction in self._route_table.corrections}
        for new in corrections:
            old = stored.get(new.id)
            if old is None or old.route != new.route or old.confirmed > new.confirmed:
                stored[new.id] = new
            self._unmatched.pop(new.id, None)
            if subject:
                self._written_at[subject, new.id] = new.created_at
        self._set_corrections(sorted(stored.values(), key=lambda c: (c.created_at, c.id)))

    @atomic
    def forget_route_messages(self, ids: Sequence[str], subject: str | None) -> int:
        gone = {*ids, *(id_ for writer, id_ in self._written_at if writer == subject)}
        corrections = self._route_table.corrections
        count = len(gone & {*self._unmatched, *(correction.id for correction in corrections)})
        self._set_corrections([c for c in corrections if c.id not in gone])
        self._unmatched = {id_: m for id_, m in self._unmatched.items() if id_ not in gone}
        self._written_at = {key: at for key, at in self._written_at.items() if key[1] not in gone}
        return count

    @atomic
    def get_pick_message(self, pick_id: str) -> str | None:
        pick = self._picks.get(pick_id)
        context = self._contexts.get(pick.tribe, {}).get(pick_id) if pick else None
        return context.message if context else None

    @atomic
    def is_void(self, pick_id: str) -> bool:
        return pick_id in self._void_picks

    @atomic
    def hold_route(
        self, subject: str, route_id: str, now: datetime, replacing: str | None = None
    ) -> None:
        held = self._conversations.get(subject, [])
        others = [(id_, seen_at) for id_, seen_at in held if id_ not in (route_id, replacing)]
        self._conversations[subject] = [(route_id, now), *others]

    @atomic
    def release_route(self, subject: str) -> None:
        self._conversations.pop(subject, None)

    def _forget_subject(self, subject: str) -> None:
        super()._forget_subject(subject)
        self.release_route(subject)

    @atomic
    def add_unmatched(self, message: UnmatchedMessage, subject: str | None = None) -> None:
        if first := self._unmatched.get(message.id):
            message = message.replace(message=first.message, count=first.count + message.count)
        self._unmatched[message.id] = message
        if subject:
            self._written_at[subject, message.id] = message.last_seen_at

    @atomic
    def list_unmatched(self, since: datetime, limit: int) -> list[UnmatchedMessage]:
        kept = [message for message in self._unmatched.values() if message.last_seen_at > since]
        return sorted(kept, key=lambda m: (-m.count, since - m.last_seen_at, m.id))[:limit]

    @atomic
    def expire_routing(self, *, conversations: datetime, unmatched: datetime) -> dict[str, int]:
        last_seen = {subject: held[0][1] for subject, held in self._conversations.items()}
        idle = [subject for subject, seen_at in last_seen.items() if seen_at <= conversations]
        old = [key for key, message in self._unmatched.items() if message.last_seen_at <= unmatched]
        for key in idle:
            del self._conversations[key]
        for key in old:
            del self._unmatched[key]
        corrected = {correction.id for correction in self._route_table.corrections}
        self._written_at = {
            key: at for key, at in self._written_at.items() if at > unmatched or key[1] in corrected
        }
        return {"conversations": len(idle), "unmatched": len(old)}

    def _set_corrections(self, corrections: Sequence[RouteCorrection]) -> None:
        table = self._route_table
        if tuple(corrections) != table.corrections:
            changes = {"corrections": tuple(corrections), "revision": table.revision + 1}
            self._route_table = table.replace(**changes)
