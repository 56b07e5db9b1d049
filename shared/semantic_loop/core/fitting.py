"""Fitting: learning from the loop's own outcomes what to expect of new items and new tribes."""

import hashlib
import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from semantic_loop.core.context import Context
from semantic_loop.core.jobs import Run
from semantic_loop.core.paging import item_pages
from semantic_loop.core.policy import Models
from semantic_loop.core.rules.batches import batches
from semantic_loop.core.rules.cells import DAY
from semantic_loop.core.rules.keywords import terms
from semantic_loop.core.rules.refitting import is_worth_refitting
from semantic_loop.models.items import Candidate, ItemFeatures, SemanticItem

MAX_EXAMPLES = 10_000
"""The most recently tried items that are learned from. It bounds time and memory."""

_PAGE = 500
_WHILE_WAITING = 3000  # The items that are learned from while a caller waits.
_FITTED = "fitted"
_READINGS, _ITEMS_READ = 4000, 200  # What the curves of maturity are fitted to, at most.

_Counts: TypeAlias = Mapping[str, tuple[int, int]]  # By tribe, its items and their revisions.


def prior_log_means(context: Context, items: Sequence[SemanticItem]) -> list[float]:
    """What the text model expects of each item's wording; 0 until there is one."""
    groups = defaultdict[str, list[SemanticItem]](list)
    for item in items:
        groups[_model_name(context, item.tribe)].append(item)
    means: dict[str, float] = {}
    for name, model in (context.store.get_models(sorted(groups)) if groups else {}).items():
        found = context.policy.prior_log_means(groups[name], model)
        means.update(zip((item.id for item in groups[name]), found, strict=True))
    return [means.get(item.id, 0.0) for item in items]


def fit(context: Context, run: Run) -> None:
    """Fit the priors and the text model, if enough has changed, and update each item's prior."""
    if context.store.stale_outcomes(context.policy.basis, 1):
        return  # They would be read as no evidence, and good models replaced by blank ones.
    place = run.cursor["fit"] = dict(run.cursor.get("fit", {}))
    if "appraised" not in place:
        counts, now = context.store.count_revisions(), context.now().timestamp()
        (items, revisions), settings = _totals(counts), _fingerprint(context)
        if place.get("settings") == settings and not is_worth_refitting(
            items, revisions, place["revisions"], overdue=now - place["at"] > DAY
        ):
            return
        tried = _survey(context, run)
        # A survey cannot be resumed. If two runs in a row cannot finish it, the part that was
        # read must do: ids are hashes, so it is a fair sample.
        if run.cut_short and not place.pop("hurried", False):
            place["hurried"] = True
            return
        place.pop("hurried", None)
        models, run.counts["items_learned_from"] = _train(context, tried)
        context.store.put_models(models | {_FITTED: _stamp(settings, counts)})
        place.update(settings=settings, revisions=revisions, at=now, appraised="")
    for page in _pages(context, run, after=place["appraised"], vectors=True):
        _update_features(context, [candidate.item for candidate in page])
        place["appraised"] = page[-1].item.id
        run.checkpoint()
    if not run.cut_short:
        del place["appraised"]


def _totals(counts: _Counts) -> tuple[int, int]:
    return sum(items for items, _ in counts.values()), sum(total for _, total in counts.values())


def _stamp(settings: str, counts: _Counts) -> dict[str, Any]:
    """What a fit was made from. It holds no tribe's name, so a rename has none to change."""
    by_tribe = {_digest(tribe): revisions for tribe, (_, revisions) in counts.items()}
    return {"settings": settings, "revisions": sum(by_tribe.values()), "by_tribe": by_tribe}


def _pages(
    context: Context, run: Run, *, after: str = "", vectors: bool = False
) -> Iterator[list[Candidate]]:
    """At least one page, so that every run gets on; then as many as there is time for."""
    for page in item_pages(context, _PAGE, after=after, vectors=vectors):
        yield page
        if len(page) == _PAGE and run.out_of_time():
            return


def _fingerprint(context: Context) -> str:
    """Of the settings that the models depend on."""
    learning = [
        context.config.for_tribe(tribe).learning for tribe in (None, *context.config.tribes)
    ]
    settings = [(each.across_tribes, float(each.half_life_days)) for each in learning]
    inputs = (_model_name(context, None), context.policy.basis, *context.config.tribes, settings)
    return _digest(repr(inputs))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _survey(context: Context, run: Run) -> list[Candidate]:
    """The items to learn from."""
    tried: list[Candidate] = []
    for page in _pages(context, run):
        tried += (c for c in page if c.aggregate.attempts)
        if len(tried) > MAX_EXAMPLES:
            tried = heapq.nlargest(MAX_EXAMPLES, tried, key=lambda c: c.last_heard)
    return tried


def current_models(context: Context, tribe: str, names: Sequence[str]) -> Models:
    """The tribe's stored models; or, where `learn` is far behind on the loop or on this tribe, as
    it would fit them now."""
    context = context.unconfined
    counts, settings = context.store.count_revisions(), _fingerprint(context)
    stamp = _stamp(settings, counts) | {"tribe": tribe}
    name = _model_name(context, tribe)
    cache_key = f"{_FITTED}:{name}"
    for models in (context.store.get_models([_FITTED, *names]), context.cache.get(cache_key, {})):
        then = models.get(_FITTED, {})
        if then.get("settings") != settings or is_worth_refitting(
            *_totals(counts), then["revisions"]
        ):
            continue
        if models.keys() >= {*names}:
            fitted_at = then.get("by_tribe", {}).get(_digest(tribe), 0)
            is_behind = is_worth_refitting(*counts.get(tribe, (0, 0)), fitted_at)
        else:
            is_behind = then != stamp and any(_tried(context, tribe))
        if not is_behind:
            return models
    sharing = (c for c in _tried(context, None) if _model_name(context, c.item.tribe) == name)
    latest = heapq.nlargest(
        _WHILE_WAITING, sharing, key=lambda c: (c.item.tribe == tribe, c.last_heard)
    )
    models = context.cache[cache_key] = _train(context, latest)[0] | {_FITTED: stamp}
    return models


def _tried(context: Context, tribe: str | None) -> Iterator[Candidate]:
    pages = item_pages(context, _PAGE, tribe=tribe)
    return (candidate for page in pages for candidate in page if candidate.aggregate.attempts)


def _train(context: Context, tried: list[Candidate]) -> tuple[dict[str, dict[str, Any]], int]:
    """The models by name, and how many items' wording taught them."""
    store, config = context.store, context.config
    latest = [c.item.id for c in heapq.nlargest(_ITEMS_READ, tried, key=lambda c: c.last_heard)]
    readings = store.recent_readings(latest, _READINGS // len(latest)) if latest else []
    # Shared models are always written, so that they lapse with the last outcome.
    shared = (t for t in (None, *config.tribes) if config.for_tribe(t).learning.across_tribes)
    groups: dict[str, tuple[str | None, list[Candidate]]]
    groups = {_model_name(context, tribe): (tribe, []) for tribe in shared}
    for each in tried:
        _, group = groups.setdefault(_model_name(context, each.item.tribe), (each.item.tribe, []))
        group.append(each)
    models: dict[str, dict[str, Any]] = {}
    count = 0
    for tribe, group in groups.values():
        ids = dict.fromkeys(candidate.item.id for candidate in group)
        items = (item for page in batches([*ids], _PAGE) for item in store.get_items(page))
        own = [reading for reading in readings if reading.item_id in ids]
        fitted, taught = context.policy_of(tribe).fit(tribe, group, items, own)
        models |= fitted
        count += taught
    return models, count


def _model_name(context: Context, tribe: str | None) -> str:
    return context.policy_of(tribe).text_model_name(tribe)


def _update_features(context: Context, items: list[SemanticItem]) -> None:
    context.store.put_item_features(
        [
            ItemFeatures(
                item_id=item.id, terms=tuple(sorted(terms(item.content))), prior_log_mean=mean
            )
            for item, mean in zip(items, prior_log_means(context, items), strict=True)
        ]
    )
