"""Taking back what a tribe had learned from a pick's signals, before the pick was made void."""

from semantic_loop.errors import UnavailableError
from semantic_loop.models.picks import PickRecord
from semantic_loop.signals.context import SignalContext
from semantic_loop.signals.editing import edit
from semantic_loop.signals.models.playbook import Playbook
from semantic_loop.signals.models.signals import Ledger, TribeState
from semantic_loop.signals.reflection import HOTSPOT_WINDOW
from semantic_loop.signals.rules.playbook import citations, lessons
from semantic_loop.signals.rules.tribe_state import state_after

_STATE_WINDOW = 500  # Each signal eases the levels towards rest, so older ones leave little trace.


def withdraw_signals(context: SignalContext, pick: PickRecord) -> list[str]:
    """A repeat changes nothing. Exemplars need no step, since they are read from their signals."""
    try:
        ledger = context.store.get_tribe_record(pick.tribe).ledger
        if ledger.signals:
            _replay_state(context, ledger)
            edit(context, pick.tribe, "void", lambda book: _unlearned(context, ledger, book, pick))
    except UnavailableError as error:
        return [f"the pick is void, but the playbook may still rest on its signals: {error}"]
    return []


def _replay_state(context: SignalContext, ledger: Ledger) -> None:
    count = min(ledger.state.signals, _STATE_WINDOW)
    applied = context.store.read_signals(ledger.tribe, ledger.state.signals - count, count)
    if any(signal.is_void for signal in applied):
        context.store.save_state(ledger.tribe, state_after(TribeState(), applied))


def _unlearned(
    context: SignalContext, ledger: Ledger, book: Playbook, pick: PickRecord
) -> Playbook:
    cited = context.store.get_signals(book.tribe, citations.cited(book))
    book = citations.without_void(book, cited)
    since = max(0, ledger.signals - HOTSPOT_WINDOW)
    hotspots = context.store.find_hotspots(book.tribe, since, HOTSPOT_WINDOW)
    return book.replace(lessons=lessons.recounted(book.lessons, pick.item_id, hotspots))
