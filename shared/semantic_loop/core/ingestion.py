"""Taking in outcomes: one read, the scoring, and one transaction for each batch."""

from collections.abc import Sequence
from uuid import uuid4

from semantic_loop.core.context import Context
from semantic_loop.core.rules.aggregates import fold, without
from semantic_loop.core.rules.attribution import (
    attribute,
    miscounting,
    misdating,
    shrinking,
    taken_post,
    undated_time,
    unknown_item,
    with_declared_metrics,
)
from semantic_loop.core.rules.batches import batches
from semantic_loop.core.rules.rewrites import answers_to
from semantic_loop.core.scoring import score_outcome
from semantic_loop.errors import ConflictError, SemanticLoopError, ValidationError
from semantic_loop.models.base import Problem
from semantic_loop.models.ingestion import IngestedOutcome, Receipt
from semantic_loop.models.outcomes import (
    CriticInput,
    IngestResult,
    LogEntry,
    OutcomeInput,
    OutcomeSignal,
    Post,
    ProcessedOutcome,
)

_BATCH = 500
_VOID = "pick_id: a route correction voided that pick, so this outcome is not counted"


def ingest(context: Context, outcomes: Sequence[OutcomeInput]) -> list[IngestedOutcome]:
    """A result or an error for each outcome, in order. Only a failing store raises."""
    with context.span("ingest") as span:
        span.set_attribute("outcomes", len(outcomes))
        return [result for batch in batches(outcomes, _BATCH) for result in _ingest(context, batch)]


def ingest_one(context: Context, outcome: OutcomeInput) -> ProcessedOutcome:
    [result] = ingest(context, [outcome])
    if isinstance(result, SemanticLoopError):
        raise result
    return result


def ingest_each(context: Context, outcomes: Sequence[object]) -> list[IngestResult]:
    """As `ingest`, for outcomes that are yet to be validated. A bad one does not stop the rest."""
    parsed = [_parse(outcome) for outcome in outcomes]
    stored = iter(ingest(context, [each for each in parsed if isinstance(each, OutcomeInput)]))
    return [_result(next(stored) if isinstance(each, OutcomeInput) else each) for each in parsed]


def rehearse(context: Context, outcomes: Sequence[OutcomeInput]) -> list[IngestResult]:
    """Check and score a batch, but store and count none of it."""
    batch = _Batch(context, outcomes)
    receipt = Receipt(statuses=dict.fromkeys(batch.fresh, "retracted"), known={}, aggregates={})
    return [*map(_result, batch.results(receipt))]


def _parse(outcome: object) -> OutcomeInput | ValidationError:
    try:
        return OutcomeInput.parse(outcome)
    except ValidationError as error:
        return error


def _result(result: IngestedOutcome) -> IngestResult:
    if isinstance(result, SemanticLoopError):
        return IngestResult(error=Problem.of(result))
    return IngestResult(result=result)


def _ingest(context: Context, outcomes: Sequence[OutcomeInput]) -> Sequence[IngestedOutcome]:
    batch = _Batch(context, outcomes)
    results = batch.results(batch.record())
    return results if context.deferring else context.run_tasks(batch.fresh, results)


class _Batch:
    """Scores outcomes in turn, each against its item as the earlier ones will leave it."""

    def __init__(self, context: Context, outcomes: Sequence[OutcomeInput]) -> None:
        self.fresh: dict[str, LogEntry] = {}
        self._context = context
        self._stored = context.store.read_snapshot(outcomes)
        self._rule = context.fold_rule()
        self._running = dict(self._stored.candidates)
        self._warnings: dict[str, tuple[str, ...]] = {}
        self._answered: set[str] = set()
        self._admitted = [(given, self._admit(given)) for given in outcomes]

    def record(self) -> Receipt:
        if not self.fresh:
            return Receipt(statuses={}, known={}, aggregates={})
        receipt = self._context.store.record_outcomes([*self.fresh.values()], self._rule)
        for outcome_id, status in receipt.statuses.items():
            if status == "retracted":  # Only a void pick's outcome is so on arrival.
                self._warnings[outcome_id] += (_VOID,)
        return receipt

    def results(self, receipt: Receipt) -> list[IngestedOutcome]:
        return [
            self._result(given, found, receipt) if isinstance(found, str) else found
            for given, found in self._admitted
        ]

    def _admit(self, given: OutcomeInput) -> str | SemanticLoopError:
        """The outcome's id, or why it is refused."""
        outcome_id, stored = given.id or str(uuid4()), self._stored
        if outcome_id in stored.known or outcome_id in self.fresh:
            return outcome_id
        pick = stored.picks.get(given.pick_id or "")
        post = stored.posts.get(given.post) if given.post else None
        try:
            given = with_declared_metrics(given, self._context.config.own_metrics)
            rival = stored.readings.get(given.post) if given.post else None
            signal = attribute(given, outcome_id, pick, post, undated_time(rival, self._rule.now))
        except SemanticLoopError as error:
            return error
        if signal.item_id not in self._running:
            return unknown_item(signal.item_id)
        if signal.post and not post:
            stored.posts[signal.post] = Post.of(signal)
        self.fresh[outcome_id] = self._score(signal)
        return outcome_id

    def _result(self, given: OutcomeInput, outcome_id: str, receipt: Receipt) -> IngestedOutcome:
        known = self._stored.known.get(outcome_id) or receipt.known.get(outcome_id)
        entry = known or self.fresh[outcome_id]
        status = known.status if known else receipt.statuses.get(outcome_id)
        item_id = entry.outcome.item_id
        if status is None:
            return taken_post(given.post_id or "")
        pick = self._stored.picks.get(given.pick_id or "")
        named = given.item_id or (pick.item_id if pick else item_id)
        if not answers_to(item_id, named) or item_id not in self._stored.candidates:
            return ConflictError(
                f"id: {outcome_id!r} is an outcome of another item; give each outcome its own id"
            )
        # An id that we made up is known only when our own call was repeated on the way.
        duplicate = bool(given.id and known) or outcome_id in self._answered
        self._answered.add(outcome_id)
        candidate = self._stored.candidates[item_id]
        return ProcessedOutcome(
            item=candidate.item,
            outcome=entry.outcome,
            critic=entry.critic,
            aggregate=receipt.aggregates.get(item_id, candidate.aggregate),
            final_score=entry.final_score,
            duplicate=duplicate,
            counted=status == "counted",
            warnings=self._warnings.get(outcome_id, ()),
        )

    def _score(self, signal: OutcomeSignal) -> LogEntry:
        context, candidate = self._context, self._running[signal.item_id]
        rival = self._stored.readings.get(signal.post) if signal.post else None
        before = without(candidate.aggregate, rival) if rival else candidate.aggregate
        subject = CriticInput(item=candidate.item, aggregate_before=before, outcome=signal)
        entry, warning = score_outcome(context, subject, candidate.evidence)
        winner = rival.outcome if rival and rival.outcome.precedence > signal.precedence else signal
        shrunk = shrinking(signal, rival.outcome) if rival and winner is signal else None
        warnings = (warning, misdating(winner, self._rule.now), miscounting(signal), shrunk)
        self._warnings[signal.id] = tuple(filter(None, warnings))
        if winner is not signal:
            return entry

        after = fold(before, [entry], self._rule)
        evidence = candidate.evidence | entry.evidence  # Only its keys are read.
        self._running[signal.item_id] = candidate.replace(aggregate=after, evidence=evidence)
        if signal.post:
            self._stored.readings[signal.post] = entry
        due = () if signal.silent else context.tasks_for(candidate.item, after)
        return entry.replace(pending_tasks=(*entry.pending_tasks, *due)) if due else entry
