"""Reading and storing a tribe's playbook."""

from semantic_loop.core.context import Context
from semantic_loop.signals.context import SignalContext
from semantic_loop.signals.models.playbook import Cause, Playbook, Survey, TribeRecord
from semantic_loop.signals.models.signals import Progress
from semantic_loop.signals.rules.playbook import exemplars, snapshots
from semantic_loop.signals.rules.playbook.lessons import by_usefulness
from semantic_loop.signals.rules.playbook.surveys import measured
from semantic_loop.signals.rules.tribe_state import state_at


def read_playbook(context: SignalContext, tribe: str) -> Playbook:
    """One round trip, another for a tribe under a pattern or with exemplars, and no write."""
    record = context.store.get_tribe_record(tribe)
    playbook = up_to_date(context, record, _shared_survey(context, record))
    if not context.within:
        return playbook
    # A scoped key's store hides the wider surveys, which leaves their stored findings retired.
    shown = (claim for claim in playbook.frameworks if claim.live or not claim.is_shared)
    return playbook.replace(frameworks=tuple(shown))


def up_to_date(
    context: SignalContext, record: TribeRecord, shared: Survey | None = None
) -> Playbook:
    """The stored playbook, with the latest surveys laid over it.

    Because they are laid on when it is read, one new survey of the loop reaches thousands of
    tribes without a write to any. `shared` takes the place of that survey. Without it, the result
    is the same for every key, and so is fit to be stored.
    """
    tribe, now = record.ledger.tribe, context.now()
    objective = context.config.for_tribe(tribe).objective
    shared = shared or _shared_survey(context.unconfined, record)
    current = measured(record.playbook, record.survey, shared, objective, now)
    numbers = [each.signal for each in current.exemplars if context.config.reflection.exemplars]
    quoted = context.store.get_signals(tribe, numbers) if numbers else ()
    return current.replace(
        phase=record.ledger.progress.phase,
        state=state_at(record.ledger.state, now),
        lessons=by_usefulness(current.lessons, now),
        exemplars=exemplars.with_words(current.exemplars, quoted),
    )


def commit(
    context: SignalContext,
    holder: str,
    leased: TribeRecord,
    progress: Progress,
    playbook: Playbook,
    cause: Cause,
) -> bool:
    """Store it, with a snapshot of what it changes, and give the lease up. False if it was lost."""
    stored, snapshot = snapshots.taken(leased.playbook, playbook, cause, context.now())
    return context.store.commit_reflection(holder, progress, stored, snapshot)


def _shared_survey(context: Context, record: TribeRecord) -> Survey:
    config = context.config.for_tribe(record.ledger.tribe)
    if not config.learning.across_tribes:
        return Survey()
    if pattern := config.pattern_of(record.ledger.tribe):
        name = f"survey@{pattern}"
        return Survey.from_stored(context.store.get_models([name]).get(name, {}))
    return record.loop_survey
