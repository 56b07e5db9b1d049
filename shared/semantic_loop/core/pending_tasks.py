"""The work on an outcome that may wait on a model: its critic, or a feature's.

An outcome is stored with its pending tasks, and loses each only once it is done. So a task that
fails, is put off or is cut short by a crash is found again by `learn`.
"""

from collections.abc import Iterator

from semantic_loop.core.context import Context
from semantic_loop.core.corrections import amend
from semantic_loop.core.jobs import Run
from semantic_loop.core.rules.aggregates import without
from semantic_loop.core.scoring import criticise, entry_of, failure, is_slow
from semantic_loop.models.items import Candidate
from semantic_loop.models.outcomes import CriticInput, LogEntry, PendingTask

_PAGE = 200
_CURSOR = "review_after"


def review_later(context: Context, run: Run) -> None:
    """The `learn` step that asks the critic about the outcomes that it has not scored.

    A run that stops early hands on the place of its last failure, or outcomes on which the
    critic always fails would take every run's calls.
    """
    for page, candidates in task_pages(context, run, "critic", run.cursor.get(_CURSOR, "")):
        amend(context, [task_done(entry, "critic") for entry in page if entry.status != "counted"])
        for entry in (entry for entry in page if entry.status == "counted"):
            if run.out_of_time() or (is_slow(context.critic) and not run.spend_model_call()):
                return
            if not _reviewed(context, run, entry, candidates[entry.outcome.item_id]):
                run.cursor[_CURSOR] = entry.outcome.id
    run.cursor.pop(_CURSOR, None)


def task_pages(
    context: Context, run: Run, task: PendingTask, after: str = ""
) -> Iterator[tuple[list[LogEntry], dict[str, Candidate]]]:
    while (
        page := context.store.outcomes_with_pending_tasks(after, _PAGE)
    ) and not run.out_of_time():
        due = [entry for entry in page if task in entry.pending_tasks]
        found = context.store.get_candidates([entry.outcome.item_id for entry in due])
        yield due, {candidate.item.id: candidate for candidate in found}
        after = page[-1].outcome.id


def _reviewed(context: Context, run: Run, entry: LogEntry, candidate: Candidate) -> bool:
    before = without(candidate.aggregate, entry)
    subject = CriticInput(item=candidate.item, aggregate_before=before, outcome=entry.outcome)
    try:
        result = criticise(context.critic, subject)
    except Exception as error:
        run.report(failure("critic", error))
        return False
    left = task_done(entry, "critic").pending_tasks
    amend(context, [entry_of(context, subject, result, candidate.evidence, left)])
    run.counts["outcomes_reviewed"] += 1
    return True


def task_done(entry: LogEntry, task: PendingTask) -> LogEntry:
    return entry.replace(
        pending_tasks=tuple(other for other in entry.pending_tasks if other != task)
    )
