"""The features, plugged into the core and into each other. Each loads when it is first used."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from semantic_loop import alerts, breeding, curation, platforms, routing, signals, stores
from semantic_loop.access.context import AccessContext
from semantic_loop.alerts.context import AlertContext
from semantic_loop.changes.context import ChangeContext
from semantic_loop.core import learning
from semantic_loop.core.context_fitting import fit_contexts, forget_messages
from semantic_loop.core.corrections import restate
from semantic_loop.core.events import count_and_expire_events
from semantic_loop.core.expiry import count_silences, prune_picks
from semantic_loop.core.fitting import fit
from semantic_loop.core.jobs import Run
from semantic_loop.core.pending_tasks import review_later
from semantic_loop.core.scoring import is_slow
from semantic_loop.curation.context import CurationContext
from semantic_loop.drafts.context import DraftContext
from semantic_loop.imports.context import ImportContext
from semantic_loop.models.ingestion import IngestedOutcome
from semantic_loop.models.items import AggregateState, SemanticItem
from semantic_loop.models.jobs import RunRecord
from semantic_loop.models.outcomes import LogEntry, PendingTask
from semantic_loop.models.picks import PickRecord
from semantic_loop.platforms.context import PlatformContext
from semantic_loop.reports.context import ReportContext


@dataclass(frozen=True, kw_only=True)
class LoopContext(
    ReportContext,
    AlertContext,
    PlatformContext,
    ImportContext,
    DraftContext,
    AccessContext,
    CurationContext,
    ChangeContext,
):
    store: "stores.Store"

    def learn(self, seconds: float) -> RunRecord:
        # First what completes the evidence, then what learns from it, then what acts on that.
        steps: list[Callable[[LoopContext, Run], None]] = [
            curation.drop_stale_models,
            restate,
            platforms.settle_events,
            count_and_expire_events,
            count_silences,
            fit,
            fit_contexts,
            routing.fit_routes,
            signals.reflect_due,
            breeding.breed_later,
            review_later,
            breeding.retire_losers,
            alerts.send_alerts,
            prune_picks,
            forget_messages,
            routing.expire_gaps_and_conversations,
        ]
        return learning.learn(self, steps, seconds)

    # Signals

    def exploration_model(self, tribe: str) -> str:
        return f"state:{tribe}"

    def exploration(self, model: Mapping[str, Any] | None) -> float:
        return signals.exploration_width(model, self.now()) if model else 1

    def change_topic(self, subject: str) -> None:
        routing.release_conversation(self, subject)

    def is_erased(self, pick: PickRecord) -> bool:
        return self.store.is_erased_pick(pick.id)

    def withdraw_signals(self, pick: PickRecord) -> list[str]:
        return signals.withdraw_signals(self, pick)

    def shares_model_calls(self) -> bool:
        return self.breeder is not None or is_slow(self.critic)

    # Breeding

    def tasks_for(self, item: SemanticItem, aggregate: AggregateState) -> tuple[PendingTask, ...]:
        if self.breeder is None:
            return ()
        settings = self.config.for_tribe(item.tribe).breeding
        return ("breeder",) if breeding.may_breed(item, aggregate, settings, self.now()) else ()

    def run_tasks(
        self, fresh: Mapping[str, LogEntry], results: Sequence[IngestedOutcome]
    ) -> Sequence[IngestedOutcome]:
        return breeding.breed_at_once(self, fresh, results) if self.breeder else results

    def guidance(self, parent: SemanticItem) -> "breeding.Guidance":
        playbook = signals.read_playbook(self, parent.tribe)
        said = {"type", "evidence", "user_snippets", "assistant_snippets"}
        return breeding.Guidance(
            advice=tuple(
                breeding.Advice(id=claim.id, claim=claim.statement, confidence=claim.confidence)
                for claim in playbook.live
            ),
            lessons=tuple(lesson.text for lesson in playbook.lessons),
            complaints=tuple(
                breeding.Complaint(
                    **s.model_dump(include=said), about_parent=s.item_id == parent.id
                )
                for s in signals.recent_complaints(self, playbook)
            ),
        )

    # Drafts

    def claims(self, tribe: str) -> list[str]:
        return [claim.description for claim in signals.read_playbook(self, tribe).live]

    def tribe_names(self) -> set[str]:
        return {pool.tribe for pool in self.store.pool_sizes(None)}
