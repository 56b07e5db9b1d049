"""Running reflections: on request, on a trigger, or from `learn`. Each commits whole."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from uuid import uuid4

from semantic_loop.core.chat import ChatModel
from semantic_loop.core.jobs import Run
from semantic_loop.core.paging import contents
from semantic_loop.errors import UnavailableError, ValidationError
from semantic_loop.models.fields import storable
from semantic_loop.signals.context import SignalContext
from semantic_loop.signals.effects import apply_backlog
from semantic_loop.signals.models.playbook import Playbook, TribeRecord
from semantic_loop.signals.models.proposals import Proposal
from semantic_loop.signals.models.signals import (
    Ledger,
    Progress,
    Reflection,
    ReflectRequest,
    Signal,
    Tier,
)
from semantic_loop.signals.playbook import commit, up_to_date
from semantic_loop.signals.rules import triggers
from semantic_loop.signals.rules.playbook import citations, prompts, reflections
from semantic_loop.signals.rules.playbook.quotations import without_quotations
from semantic_loop.signals.surveying import in_turn, resurveyed, survey_changes

LEASE = timedelta(minutes=5)

_BURST_SECONDS = 0.03  # Longer than a busy machine leaves a thread waiting for its turn.
_SURVEY_SECONDS = 30
_LEASE_LOST = "it outlasted its lease, and another reflection took over"

SIGNALS_PER_PROMPT = 100

_HOTSPOTS = 10
HOTSPOT_WINDOW = 1000


def reflect(context: SignalContext, request: ReflectRequest) -> Reflection:
    """Test the measured outcomes and read the pending signals, whether or not that is due."""
    deadline = time.monotonic() + _SURVEY_SECONDS
    survey_changes(context, lambda: time.monotonic() > deadline, cursor={})
    result, _ = _reflect_once(context, Ledger(tribe=request.tribe), request.tier, forced=True)
    return result


def reflect_on_trigger(
    context: SignalContext, seen: Ledger, tier: Tier
) -> tuple[Reflection, Ledger]:
    """Leave it to the last caller of a burst, so that one reflection reads all of it."""
    time.sleep(_BURST_SECONDS)
    latest = context.store.get_backlog(seen.tribe).ledger
    # Heavy traffic is one endless burst, so it is waited out only for so long.
    if latest.signals > seen.signals and triggers.pending(latest, "quick") < SIGNALS_PER_PROMPT:
        return Reflection(tier=tier, status="busy", at=context.now()), latest
    return _reflect_once(context, seen, tier)


def reflect_due(context: SignalContext, run: Run) -> None:
    """The step of `learn`: survey what changed, mend what crashed, reflect where it is due."""
    run.counts["tribes_surveyed"] += survey_changes(context, run.out_of_time, run.cursor)
    ledgers = {ledger.tribe: ledger for ledger in context.store.open_ledgers()}
    for ledger in ledgers.values():
        if ledger.state.signals < ledger.signals:
            _catch_up(context, run, ledger.tribe)

    may_ask = _allowance(context, run)
    # One reflection a tribe in each round, so that a long queue cannot take every model call.
    while not run.cut_short and (due := _due_tiers(context, ledgers)):
        for tribe in in_turn(due, run.cursor, "reflected_tribe", run.out_of_time):
            if context.reflector(due[tribe]) and not may_ask():
                return
            seen = ledgers.pop(tribe)
            result, ledger = _reflect_once(context, seen, due[tribe], may_ask=may_ask)
            if error := result.error or (result.meta and result.meta.error):
                run.report(f"reflection in {tribe} failed: {error}")
            if result.status == "done":
                run.counts["reflections"] += 1
                ledgers[tribe] = ledger


def _reflect_once(
    context: SignalContext,
    seen: Ledger,
    tier: Tier,
    *,
    forced: bool = False,
    may_ask: Callable[[], bool] = lambda: True,
) -> tuple[Reflection, Ledger]:
    """Reflect under the tribe's lease, and return the ledger that this leaves.

    Of the callers who saw the same ledger, only one reflects, unless it is `forced`.
    `may_ask` says whether a chained meta reflection may have a model call too.
    """
    store, holder, now = context.store, str(uuid4()), context.now()
    busy = Reflection(tier=tier, status="busy", at=now)
    record = store.lease_tribe_record(seen.tribe, holder, now, now + LEASE)
    if record is None:
        return busy, seen
    ledger = record.ledger
    if not forced and ledger.progress != seen.progress:
        store.commit_reflection(holder, ledger.progress, record.playbook)
        return busy, ledger
    try:
        with context.span("reflect"):
            result, progress, book = _reflected(context, resurveyed(context, record), tier, may_ask)
    except BaseException:
        with suppress(UnavailableError):
            store.commit_reflection(holder, ledger.progress, record.playbook)
        raise
    if not commit(context, holder, record, progress, reflections.logged(book, result), tier):
        return busy.replace(status="failed", error=_LEASE_LOST), ledger
    return result, ledger.replace(progress=progress)


def _reflected(
    context: SignalContext, record: TribeRecord, tier: Tier, may_ask: Callable[[], bool]
) -> tuple[Reflection, Progress, Playbook]:
    ledger, chat, now = record.ledger, context.reflector(tier), context.now()
    draft = Reflection(tier=tier, at=now, phase=ledger.progress.phase)
    book, result = _think(context, chat, ledger, up_to_date(context, record), draft)
    if result.status == "failed":
        return result, triggers.after_failure(ledger.progress, now), record.playbook
    result = reflections.described(result, record.playbook, book)
    progress = triggers.after_success(ledger.progress, result, book.frameworks)

    if reason := triggers.meta_reason(result, progress):
        auditor = context.reflector("meta") if chat and book.live and may_ask() else None
        draft = Reflection(tier="meta", at=now, phase=progress.phase, reason=reason)
        audited, meta = _think(context, auditor, ledger, book, draft)
        if meta.status == "done":
            meta, book = reflections.described(meta, book, audited), audited
            progress = triggers.after_success(progress, meta, book.frameworks)
        result = result.replace(meta=meta)
    if chat and (cited := citations.cited(book)):  # A pick may be voided while the model thinks.
        book = citations.without_void(book, context.store.get_signals(ledger.tribe, cited))
    return result, progress, book


def _due_tiers(context: SignalContext, ledgers: dict[str, Ledger]) -> dict[str, Tier]:
    now = context.now()
    return {tribe: due for tribe, each in ledgers.items() if (due := triggers.due_tier(each, now))}


def _allowance(context: SignalContext, run: Run) -> Callable[[], bool]:
    """Takes one of the run's model calls, but leaves half to a breeder or a slow critic."""
    calls = context.config.learning.max_model_calls
    shared = context.shares_model_calls()
    share = calls - calls // 2 if shared else calls
    return lambda: run.counts["model_calls"] < share and run.spend_model_call()


def _catch_up(context: SignalContext, run: Run, tribe: str) -> None:
    while (backlog := context.store.get_backlog(tribe)).signals and not run.out_of_time():
        for warning in apply_backlog(context, backlog):
            run.report(warning)
        run.counts["signals_applied"] += len(backlog.signals)


def _think(
    context: SignalContext,
    chat: ChatModel | None,
    ledger: Ledger,
    book: Playbook,
    draft: Reflection,
) -> tuple[Playbook, Reflection]:
    """The revised playbook, and `draft` with what was read. Nothing is written."""
    tier, now = draft.tier, draft.at
    read = triggers.last_read(ledger, tier)
    count = triggers.pending(ledger, tier)
    signals: Sequence[Signal] = ()
    proposal = Proposal(insight="")
    if chat:
        count = min(count, SIGNALS_PER_PROMPT)  # What the model is not shown stays pending.
    if count:
        latest = min(count, HOTSPOT_WINDOW)
        signals = context.store.read_signals(ledger.tribe, read + count - latest, latest)
        if chat:
            count = len(signals := prompts.fitting(signals))
        signals = [signal for signal in signals if not signal.is_void]
        since = min(read, max(0, ledger.signals - HOTSPOT_WINDOW))
        hotspots = context.store.find_hotspots(ledger.tribe, since, _HOTSPOTS)
        book = book.replace(hotspots=tuple(hotspots))
    if chat and (signals or (tier == "meta" and book.live)):
        try:
            proposal = _ask(context, chat, book, draft, signals)
        except Exception as error:  # The model may be the user's own, and raise anything.
            return book, draft.replace(status="failed", error=storable(str(error) or repr(error)))

    book = reflections.revised(book, tier, proposal, signals, now)
    if tier == "deep" and count:
        book = reflections.with_lessons_drawn(book, proposal, signals, now)
        if context.config.reflection.exemplars:
            chosen = proposal.exemplars if chat else None
            book = reflections.with_exemplars_drawn(book, chosen, signals)
    return book, draft.replace(
        signals=count,
        last_signal=read + count,
        counts=dict(Counter(signal.type for signal in signals)),
        insight=proposal.insight,
    )


def _ask(
    context: SignalContext,
    chat: ChatModel,
    book: Playbook,
    draft: Reflection,
    signals: Sequence[Signal],
) -> Proposal:
    texts = contents(context, (signal.item_id for signal in signals if signal.item_id))
    answer = chat.complete(
        instructions=prompts.instructions(book, draft.tier),
        data=prompts.data(book, draft.tier, signals, texts, draft.at),
        schema=Proposal.model_json_schema(by_alias=False),
    )
    try:
        return without_quotations(Proposal.parse(answer), book, signals)
    except ValidationError as error:
        raise UnavailableError(f"the model's answer does not fit its schema: {error}") from None
