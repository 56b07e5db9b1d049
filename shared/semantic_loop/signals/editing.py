"""A person's changes to a playbook. Like a reflection, each holds the lease and commits whole."""

import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from uuid import uuid4

from semantic_loop.errors import NotFoundError, UnavailableError
from semantic_loop.models.base import printable
from semantic_loop.signals.context import SignalContext
from semantic_loop.signals.models.edits import RollbackRequest, TeachRequest
from semantic_loop.signals.models.playbook import SNAPSHOTS_KEPT, Cause, Playbook
from semantic_loop.signals.playbook import commit, read_playbook, up_to_date
from semantic_loop.signals.rules.playbook import citations, snapshots
from semantic_loop.signals.rules.playbook.teaching import taught

_LEASE = timedelta(seconds=30)
_TRIES, _PAUSE_SECONDS = 50, 0.1


def teach(context: SignalContext, request: TeachRequest) -> Playbook:
    """Add or reword claims by name, and retire what is named. A repeat changes nothing."""

    def change(book: Playbook) -> Playbook:
        return taught(book, request, context.now(), lambda: _before_teaching(context, book))

    with context.span("teach"):
        return edit(context, request.tribe, "teach", change)


def _before_teaching(context: SignalContext, book: Playbook) -> Iterator[Playbook]:
    numbers = (each.number for each in book.snapshots if each.before == "teach")
    return filter(None, (context.store.get_snapshot(book.tribe, number) for number in numbers))


def rollback(context: SignalContext, request: RollbackRequest) -> Playbook:
    """Bring a snapshot back. What it replaces becomes a snapshot too."""
    with context.span("rollback"):
        snapshot = context.store.get_snapshot(request.tribe, request.snapshot)
        if snapshot is None:
            raise NotFoundError(
                f"snapshot: {printable(request.tribe)} has no snapshot {request.snapshot}; "
                f"its playbook lists the last {SNAPSHOTS_KEPT}"
            )
        cited = context.store.get_signals(request.tribe, citations.cited(snapshot))
        return edit(
            context,
            request.tribe,
            "rollback",
            lambda book: citations.without_void(snapshots.restored(book, snapshot, cited), cited),
        )


def edit(
    context: SignalContext, tribe: str, cause: Cause, change: Callable[[Playbook], Playbook]
) -> Playbook:
    store, holder = context.store, str(uuid4())
    # Tried first without the lease, so that neither a refusal nor a repeat waits for it.
    current = read_playbook(context, tribe)
    if not snapshots.differs(current, change(current)):
        return current
    for _ in range(_TRIES):
        now = context.now()
        if record := store.lease_tribe_record(tribe, holder, now, now + _LEASE):
            changed = record.playbook
            try:
                changed = change(up_to_date(context, record))
            finally:
                held = commit(context, holder, record, record.ledger.progress, changed, cause)
            if held:
                return read_playbook(context, tribe)
        time.sleep(_PAUSE_SECONDS)
    raise UnavailableError(
        f"a reflection on {printable(tribe)} is running, so nothing was changed; try again shortly"
    )
