"""Picks' contexts, in memory."""

from datetime import datetime
from itertools import islice

from semantic_loop.core.rules.cells import DAY, REWARDED, Sums, cell_of
from semantic_loop.core.store.memory.state import MemoryState, atomic
from semantic_loop.models.contexts import PICKS_PER_RESULT, ContextState, PickContext, PickResult
from semantic_loop.models.outcomes import SIGNALS_PLATFORM
from semantic_loop.models.picks import CONTEXT_MODEL, PickRecord


class MemoryContexts(MemoryState):
    @atomic
    def results_in_context(self, tribe: str, before: datetime, limit: int) -> list[PickResult]:
        contexts = self._contexts.get(tribe, {})
        picks = (self._picks[pick_id] for pick_id in reversed(contexts))
        latest = islice((p for p in picks if p.created_at <= before), PICKS_PER_RESULT * limit)
        found = (self._result(pick, contexts[pick.id]) for pick in latest)
        return [*islice(filter(None, found), limit)][::-1]

    @atomic
    def context_states(self) -> dict[str, ContextState]:
        return {
            tribe: ContextState(
                sum(row.revision for row in self._rows(tribe, None)),
                model["revisions"],
                model["learned_at"],
                model["settles_at"],
                model["results"],
            )
            for name, model in self._models.items()
            if (tribe := name.removeprefix(CONTEXT_MODEL)) != name
        }

    @atomic
    def forget_messages(self, before: datetime, limit: int) -> int:
        due = [
            (contexts, pick_id)
            for contexts in self._contexts.values()
            for pick_id, context in contexts.items()
            if context.message and self._picks[pick_id].created_at < before
        ][:limit]
        for contexts, pick_id in due:
            contexts[pick_id] = contexts[pick_id].replace(message=None)
        return len(due)

    def _result(self, pick: PickRecord, context: PickContext) -> PickResult | None:
        entries = (self._outcomes[i] for i in self._ids_by_pick.get(pick.id, ()))
        cells = [
            (cell, Sums(*sums))
            for entry in entries
            if entry.status == "counted"
            for key, sums in entry.evidence.items()
            if (cell := cell_of(key)).kind in REWARDED
        ]
        if not (cells or pick.expires_at):
            return None
        measured = [(cell, sums) for cell, sums in cells if cell.name != SIGNALS_PLATFORM]
        if any(sums.reward for _, sums in measured):
            cells = measured
        views = sum(sums.exposure for cell, sums in cells if cell.kind in ("rate", "views"))
        scores = sum(sums.exposure for cell, sums in cells if cell.kind == "score")
        source = "metrics"
        if all(cell.kind == "silent" for cell, _ in cells):
            source = "silence"
        elif any(cell.name == SIGNALS_PLATFORM for cell, _ in cells):
            source = "signals"
        return PickResult(
            item_id=pick.item_id,
            day=pick.created_at.timestamp() / DAY,
            probability=pick.probability,
            exposure=views or scores or 1,
            reward=sum(sums.reward for _, sums in cells),
            source=source,
            attributes=context.attributes,
            words=context.words,
            vector=context.vector,
            space=context.space,
            size=pick.size,
        )
