"""Turning an outcome into a log entry: the critic's score, the final score and the evidence."""

import logging
import math

from semantic_loop.core.context import Context
from semantic_loop.core.protocols import Critic
from semantic_loop.core.rules.aggregates import final_score, storable_score
from semantic_loop.core.rules.critic import HeuristicCritic
from semantic_loop.models.fields import storable
from semantic_loop.models.items import Evidence
from semantic_loop.models.outcomes import CriticInput, CriticResult, LogEntry, PendingTask

_STAND_IN = HeuristicCritic()

_log = logging.getLogger(__name__)


def is_slow(critic: Critic) -> bool:
    return bool(getattr(critic, "slow", False))


def criticise(critic: Critic, subject: CriticInput) -> CriticResult:
    """The critic's result, checked and held to [0, 1]. It raises whatever the critic does."""
    result = CriticResult.parse(critic.score(subject), "critic")
    if not math.isfinite(result.score):
        raise ValueError("the critic's score is not finite")
    score = storable_score(result.score)
    return result if score == result.score else result.replace(score=score)


def score_outcome(
    context: Context, subject: CriticInput, so_far: Evidence
) -> tuple[LogEntry, str | None]:
    """The entry, and a warning if the critic failed.

    An outcome is never lost to its critic: the heuristic one stands in for a critic that fails
    or must not be waited for, and `learn` asks again.
    """
    critic = _STAND_IN if subject.outcome.silent else context.critic  # Silence needs no model.
    warning = None
    if not (context.deferring and is_slow(critic)):
        try:
            return entry_of(context, subject, criticise(critic, subject), so_far), None
        except Exception as error:
            warning = failure("critic", error)
            _log.warning("outcome %s: %s", subject.outcome.id, warning)
    return entry_of(context, subject, _STAND_IN.score(subject), so_far, ("critic",)), warning


def entry_of(
    context: Context,
    subject: CriticInput,
    critic: CriticResult,
    so_far: Evidence,
    pending_tasks: tuple[PendingTask, ...] = (),
) -> LogEntry:
    """`so_far` is the item's evidence."""
    outcome = subject.outcome
    final = final_score(critic.score, outcome.engagement_score, context.config.aggregation)
    return LogEntry(
        outcome=outcome,
        critic=critic,
        final_score=final,
        evidence=context.policy_of(subject.item.tribe).evidence_of(outcome, final, so_far),
        basis=context.policy.basis,
        pending_tasks=pending_tasks,
    )


def failure(task: PendingTask, error: Exception) -> str:
    return storable(f"the {task} failed, and `learn` will retry: {type(error).__name__}: {error}")
