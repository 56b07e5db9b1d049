"""Choosing what to say now."""

import math
from importlib.resources import files
from typing import Any

from starlette.responses import Response

from semantic_loop import routing, websites
from semantic_loop.access.models import is_publishable
from semantic_loop.core import selection, splitting
from semantic_loop.core.context import Context
from semantic_loop.loop import SemanticLoop
from semantic_loop.models.base import Model
from semantic_loop.models.config import PolicyName
from semantic_loop.models.explanations import Explanation
from semantic_loop.models.outcomes import Arm
from semantic_loop.models.picks import SelectedCandidate, SelectRequest, Strategy
from semantic_loop.models.routing import RouteDecision
from semantic_loop.models.splits import Share, SplitRequest
from semantic_loop.routing.context import RoutingContext
from semantic_loop.websites.models import Shares, SharesRequest
from semantic_loop_functions.runtime import Function, RawRequest, entry_points
from semantic_loop_functions.runtime.caching import cacheable
from semantic_loop_functions.runtime.keys import admin_key, offered_keys

function = Function(name="select", memory_mb=1024, embeds=True)


class SelectBody(SelectRequest):
    route: bool = False


class Pick(Model):
    id: str
    """The item's id."""
    pick_id: str
    """Report what happened under this id."""
    content: str
    tribe: str
    kind: str
    metadata: dict[str, Any]
    strategy: Strategy
    score: float
    probability: float
    similarity: float
    policy: PolicyName
    arm: Arm | None
    explanation: Explanation | None
    routing: RouteDecision | None
    degraded: str | None
    moved_by: tuple[str, ...]

    @classmethod
    def of(cls, pick: SelectedCandidate) -> "Pick":
        item = pick.candidate.item
        return cls(
            id=item.id,
            pick_id=pick.id,
            content=item.content,
            tribe=item.tribe,
            kind=item.kind,
            metadata=item.metadata,
            strategy=pick.strategy,
            score=pick.weighted_score,
            probability=pick.probability,
            similarity=pick.candidate.similarity,
            policy=pick.policy,
            arm=pick.arm,
            explanation=pick.explanation,
            routing=pick.routing,
            degraded=pick.degraded,
            moved_by=pick.moved_by,
        )


class Picks(Model):
    picks: list[Pick]


class FullPicks(Model):
    picks: list[SelectedCandidate]


class SplitPick(Pick):
    size: int
    subjects: tuple[str, ...]


class Split(Model):
    picks: list[SplitPick]


class FullSplit(Model):
    picks: list[Share]


@function.post(access="client")
def select(context: RoutingContext, body: SelectBody) -> Pick | Picks:
    """Pick an item. With `count`, pick up to that many distinct items, as `picks`."""
    picks = [*map(Pick.of, _select(context, body))]
    return Picks(picks=picks) if "count" in body.model_fields_set else picks[0]


@function.post("/full", access="client")
def select_full(context: RoutingContext, body: SelectBody) -> FullPicks:
    """Pick up to `count` items, and return the library's own models."""
    return FullPicks(picks=_select(context, body))


@function.post("/split", access="client")
def split(context: Context, body: SplitRequest) -> Split:
    """Share a wave of people among a pool's items, with one pick for each item."""
    return Split(
        picks=[
            SplitPick(**vars(Pick.of(share)), size=share.size, subjects=share.subjects)
            for share in splitting.split(context, body)
        ]
    )


@function.post("/split/full", access="client")
def split_full(context: Context, body: SplitRequest) -> FullSplit:
    """Share a wave, and return the library's own models."""
    return FullSplit(picks=splitting.split(context, body))


@function.get("/shares", access="publishable")
def shares(context: Context, query: SharesRequest, raw: RawRequest) -> Shares | Response:
    """Each tribe's items with their shares of the visitors, for a page to draw from by itself."""
    found, fresh_until = websites.serve_shares(context, query, admin_key(raw.settings))
    seconds = max(0, math.ceil((fresh_until - context.now()).total_seconds()))
    who = "public" if all(map(is_publishable, offered_keys(raw.headers))) else "private"
    rules = f"{who}, max-age={seconds}, stale-while-revalidate=60, stale-if-error=600"
    return cacheable(found.model_dump_json(by_alias=True).encode(), "application/json", rules, raw)


@function.get("/script.js", access="open")
def script(loop: SemanticLoop, request: RawRequest) -> Response:
    """The script that runs tests on a page."""
    rules = "public, max-age=3600, stale-while-revalidate=604800, stale-if-error=604800"
    return cacheable(
        files(websites).joinpath("script.js").read_bytes(), "text/javascript", rules, request
    )


def _select(context: RoutingContext, body: SelectBody) -> list[SelectedCandidate]:
    return routing.select_routed(context, body) if body.route else selection.select(context, body)


app, lambda_handler, cloud_function = entry_points(function)
