"""Passing on what a tribe has learned: to its assistant, and to its breeder."""

import logging

from semantic_loop.signals.context import SignalContext
from semantic_loop.signals.models.briefings import Briefing, BriefingRequest
from semantic_loop.signals.models.playbook import Playbook, Survey
from semantic_loop.signals.models.signals import Signal
from semantic_loop.signals.playbook import up_to_date
from semantic_loop.signals.rules.briefings import briefing_of
from semantic_loop.signals.rules.outcomes import is_complaint

_COMPLAINT_WINDOW = 500

_log = logging.getLogger(__name__)


def read_briefing(context: SignalContext, request: BriefingRequest) -> Briefing:
    """It calls no model and writes nothing. Findings that rest on other tribes are left out."""
    with context.span("briefing"):
        store, tribe = context.store, request.tribe
        record = store.get_tribe_record(tribe)
        playbook = up_to_date(context, record, shared=Survey())
        known = record.ledger.signals or playbook.frameworks
        if not (known or store.scan_items(tribe=tribe, limit=1)):
            _log.warning(
                "briefing: the tribe %r has no items or signals; check its spelling", tribe
            )
        return Briefing(text=briefing_of(playbook, request.max_tokens, request.message))


def recent_complaints(context: SignalContext, playbook: Playbook) -> list[Signal]:
    """Newest first, among the tribe's latest signals. None if a model may not see signals."""
    if not context.config.reflection.use_model:
        return []
    after = max(0, playbook.state.signals - _COMPLAINT_WINDOW)
    # The state may lag by a backlog, such as the very signal that has set off a breeding.
    latest = context.store.read_signals(playbook.tribe, after, 2 * _COMPLAINT_WINDOW)
    return [signal for signal in reversed(latest) if is_complaint(signal)]
