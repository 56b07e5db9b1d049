"""Learning which item suits which context, from the picks that had one."""

import heapq
from collections.abc import Mapping
from datetime import datetime, timedelta

from semantic_loop.core.context import Context
from semantic_loop.core.jobs import Run
from semantic_loop.core.paging import contents
from semantic_loop.core.rules.cells import DAY
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.contexts import ContextState, Segment
from semantic_loop.models.estimates import ItemEstimate
from semantic_loop.models.picks import CONTEXT_MODEL, FIRST_RESULTS

SEGMENTS_MODEL = "segments:"
MAX_RESULTS = 10_000
"""The latest results that a tribe's context model is fitted to. It bounds time and bytes."""

_GROWTH = 0.1  # A tribe is read again once this share of its results is new,
_OVERDUE = DAY  # or after any change, once its model is this old.
_SHARING_TRIBES = 200
_CURSOR = "tastes_due"
_FORGOTTEN_AT_ONCE = 5000


def settled_before(config: LoopConfig, now: datetime) -> datetime:
    """While a reward window is open, only the successes among its picks are known."""
    return now - timedelta(hours=config.selection.reward_window_hours or 0)


def fit_contexts(context: Context, run: Run) -> None:
    """The `learn` step. Each model records how far it got, so a run that stops loses nothing."""
    states = context.store.context_states()
    if not states or context.store.stale_outcomes(context.policy.basis, 1):
        return  # Rewards under two objectives would be mixed.
    now = context.now().timestamp()
    due = [tribe for tribe, state in states.items() if _is_due(state, now)]
    for tribe in sorted(due, key=lambda tribe: states[tribe].learned_at):
        if run.out_of_time():
            return
        tastes = context.policy_of(tribe).tastes_model_name(tribe)
        if tastes not in run.cursor.get(_CURSOR, ()):
            run.cursor[_CURSOR] = [*run.cursor.get(_CURSOR, ()), tastes]
            run.checkpoint()
        try:
            run.counts["contexts_learned_from"] += _fit_tribe(context, tribe, states[tribe])
        except Exception as error:  # One tribe must not keep the rest from being fitted.
            run.report(f"fit_contexts: {tribe}: {str(error) or type(error).__name__}")
    for name in run.cursor.get(_CURSOR, ()):
        if run.out_of_time():
            return
        _fit_tastes(context, name, states)
        run.cursor[_CURSOR] = run.cursor[_CURSOR][1:]
    run.cursor.pop(_CURSOR, None)


def _is_due(state: ContextState, now: float) -> bool:
    new = abs(state.revisions - state.learned_revisions)
    enough = 1 if now - state.learned_at >= _OVERDUE else max(1, _GROWTH * state.results)
    return new >= enough or (state.settles_at is not None and now >= state.settles_at)


def _fit_tribe(context: Context, tribe: str, state: ContextState) -> int:
    now = context.now()
    before = settled_before(context.config.for_tribe(tribe), now)
    found = context.store.results_in_context(tribe, before, MAX_RESULTS)
    model, segments = context.policy_of(tribe).fit_context(found)
    # What is new may lie in windows that are still open, and no revision will mark their close.
    unsettled = before < now and state.revisions != state.learned_revisions
    model |= {
        "revisions": state.revisions,
        "learned_at": now.timestamp(),
        "settles_at": (now + (now - before)).timestamp() if unsettled else None,
        # A young model is still fitted by selects, between runs.
        "refit_at": 0 if len(found) < FIRST_RESULTS / 2 else None,
    }
    listed = [segment.replace(tribe=tribe).model_dump() for segment in segments]
    context.store.put_models(
        {CONTEXT_MODEL + tribe: model, SEGMENTS_MODEL + tribe: {"segments": listed}}
    )
    return len(found)


def _fit_tastes(context: Context, name: str, states: Mapping[str, ContextState]) -> None:
    tribes = [t for t in states if context.policy_of(t).tastes_model_name(t) == name]
    busiest = heapq.nlargest(_SHARING_TRIBES, tribes, key=lambda tribe: states[tribe].results)
    models = context.store.get_models([CONTEXT_MODEL + tribe for tribe in busiest]).values()
    texts = contents(context, (item_id for model in models for item_id in model["items"]))
    context.store.put_models({name: context.policy.fit_tastes(models, texts)})


def forget_messages(context: Context, run: Run) -> None:
    """The `learn` step."""
    before = context.now() - timedelta(days=context.config.learning.keep_message_days)
    while (count := context.store.forget_messages(before, _FORGOTTEN_AT_ONCE)) > 0:
        run.counts["messages_forgotten"] += count
        if run.out_of_time():
            return


def segments_of(context: Context, estimates: Mapping[str, ItemEstimate]) -> list[Segment]:
    """Those whose best item is among `estimates`, with their rates in that item's measure."""
    tribes = sorted({estimate.candidate.item.tribe for estimate in estimates.values()})
    stored = context.store.get_models([SEGMENTS_MODEL + tribe for tribe in tribes])
    found = []
    for _, model in sorted(stored.items()):
        for each in map(Segment.from_stored, model["segments"]):
            if each.item_id in estimates:
                unit = estimates[each.item_id].reward_per_unit
                found.append(each.replace(rate=each.rate / unit, usual_rate=each.usual_rate / unit))
    return found
