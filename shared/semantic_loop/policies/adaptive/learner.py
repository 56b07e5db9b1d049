"""The half of a policy that learns and reports. The classic policy borrows it."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from semantic_loop.core.policy import Models
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.contexts import PickResult, Segment
from semantic_loop.models.drafts import RankedDraft
from semantic_loop.models.estimates import ItemEstimate, Lift
from semantic_loop.models.items import Candidate, Evidence, SemanticItem
from semantic_loop.models.outcomes import OutcomeSignal
from semantic_loop.models.picks import CONTEXT_MODEL, FIRST_RESULTS
from semantic_loop.policies import adaptive
from semantic_loop.policies.adaptive.basis import is_another_programs, log_basis
from semantic_loop.policies.adaptive.constants import LEAST_EXAMPLES, REFIT_GROWTH
from semantic_loop.policies.adaptive.evidence import evidence_of
from semantic_loop.policies.adaptive.guardrails import breaches, open_places
from semantic_loop.policies.adaptive.priors import (
    PRIORS_MODEL,
    TASTES_MODEL,
    TEXT_MODEL,
    Priors,
    model_name,
)

_SET_BY_LEARN = ("revisions", "learned_at", "settles_at")


class Learner:
    def __init__(self, config: LoopConfig) -> None:
        self._config = config

    def model_names(self, tribe: str | None) -> tuple[str, ...]:
        return (model_name(PRIORS_MODEL, tribe, self._config),)

    @cached_property
    def basis(self) -> str:
        return log_basis(self._config)

    def may_restate(self, basis: str) -> bool:
        return not is_another_programs(basis, self._config)

    def evidence_of(self, outcome: OutcomeSignal, final_score: float, so_far: Evidence) -> Evidence:
        return evidence_of(outcome, final_score, self._config, so_far)

    def fit(
        self,
        tribe: str | None,
        tried: Sequence[Candidate],
        items: Iterable[SemanticItem],
        readings: Sequence[OutcomeSignal],
    ) -> tuple[Models, int]:
        curves = adaptive.maturity.fit_curves(readings, self._config.objective)
        priors, examples = adaptive.history.study(tried, self._config, curves)
        text, accounts = adaptive.wording.learn_wording(tried, items, examples, priors.variance)
        fitted = {PRIORS_MODEL: priors, TEXT_MODEL: text}.items()
        models = {model_name(name, tribe, self._config): model for name, model in fitted} | accounts
        taught = (
            len(examples.item_ids) if examples and len(examples.item_ids) >= LEAST_EXAMPLES else 0
        )
        return {name: model.model_dump(mode="json") for name, model in models.items()}, taught

    def rank(
        self,
        drafts: Sequence[SemanticItem],
        text_model: Mapping[str, Any],
        account: Mapping[str, Any],
    ) -> list[RankedDraft]:
        return adaptive.wording.rank(drafts, text_model, account)

    def fit_context(self, results: Sequence[PickResult]) -> tuple[dict[str, Any], list[Segment]]:
        model, segments = adaptive.contextual.fit_context(
            results, self._config.learning.half_life_days, self._config.objective
        )
        return model.model_dump(), segments

    def refit_context(
        self, earlier: dict[str, Any] | None, results: Sequence[PickResult], attempts: int
    ) -> dict[str, Any]:
        model = earlier = earlier or adaptive.contextual.ContextModel().model_dump()
        # `learn` looks further back. What it fitted to more results is the better model.
        if results and len(results) >= earlier["results"]:
            model = self.fit_context(results)[0] | {name: earlier[name] for name in _SET_BY_LEARN}
        if len(results) >= FIRST_RESULTS * (1 - REFIT_GROWTH):
            return model | {"refit_at": None}
        # Where attempts bring few results in context, each wait is twice the last.
        wanted = max(2, int(REFIT_GROWTH * len(results)))
        stalled = len(results) - earlier["results"] < wanted / 2
        wait = max(wanted, 2 * earlier["wait"] if stalled else earlier["wait"] // 2)
        return model | {"refit_at": attempts + wait, "wait": wait}

    def tastes_model_name(self, tribe: str | None) -> str:
        return model_name(TASTES_MODEL, tribe, self._config)

    def fit_tastes(
        self, models: Iterable[dict[str, Any]], texts: Mapping[str, str]
    ) -> dict[str, Any]:
        return adaptive.contextual.fit_tastes(
            map(adaptive.contextual.ContextModel.from_stored, models), texts
        ).model_dump()

    def text_model_name(self, tribe: str | None) -> str:
        return model_name(TEXT_MODEL, tribe, self._config)

    def prior_log_means(
        self, items: Sequence[SemanticItem], model: Mapping[str, Any]
    ) -> list[float]:
        effects = adaptive.wording.TextModel.from_stored(model).effects
        return [effects(adaptive.wording.Text.of(item)).total for item in items]

    def estimates(
        self, pool: Sequence[Candidate], models: Models, now: datetime
    ) -> dict[str, ItemEstimate]:
        tribe = pool[0].item.tribe
        priors = Priors.from_stored(models.get(self.model_names(tribe)[0], {}))
        found = adaptive.estimates.estimate_items(pool, priors, self._config, now)
        if not (stored := models.get(CONTEXT_MODEL + tribe)):
            return found
        model = adaptive.contextual.ContextModel.from_stored(stored)
        return adaptive.contextual.standardise(found, model, self._config.learning.half_life_days)

    def log_rates(self, pool: Sequence[Candidate]) -> dict[str, tuple[float, float]]:
        return adaptive.estimates.own_log_rates(pool, self._config)

    def lift(self, pools: Iterable[Sequence[Candidate]], now: datetime) -> Lift | None:
        return adaptive.lift.lift_over_holdout(pools, self._config, now)

    def rates(self, results: Sequence[PickResult]) -> list[float]:
        return [*map(float, adaptive.contextual.rates_of(results, self._config.objective))]

    def predict_in_context(
        self, earlier: Sequence[PickResult], later: Sequence[PickResult]
    ) -> dict[str, list[float]]:
        half_life, objective = self._config.learning.half_life_days, self._config.objective
        fitted = adaptive.contextual.fit_context(earlier, half_life, objective)
        return fitted.model.expected_rates(later)

    def warnings(self, pool: Sequence[Candidate], now: datetime) -> list[str]:
        return [*adaptive.diagnostics.diagnose(pool, self._config, now)]

    def _within_guardrails(
        self, candidates: tuple[Candidate, ...], now: datetime
    ) -> tuple[Candidate, ...]:
        breached = breaches(candidates, self._config, now)
        return tuple(candidates[place] for place in open_places(len(candidates), breached))
