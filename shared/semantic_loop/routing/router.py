"""Routing a message: explicit rules, corrections, the scorer and its verdict, then the decider."""

from collections.abc import Collection, Sequence

from semantic_loop.core.selection import select
from semantic_loop.core.store.errors import ReadOnlyError
from semantic_loop.errors import (
    ConfigurationError,
    NoRouteError,
    UnavailableError,
    ValidationError,
)
from semantic_loop.models.picks import SelectedCandidate, SelectRequest
from semantic_loop.models.routing import RouteDecision
from semantic_loop.routing.context import RoutingContext
from semantic_loop.routing.models.routes import NO_ROUTE, RouteRequest
from semantic_loop.routing.protocols import consult, verdict_policy
from semantic_loop.routing.reviews import keep_unmatched
from semantic_loop.routing.rules.corrections import message_id
from semantic_loop.routing.rules.follow_ups import is_bare_reply
from semantic_loop.routing.rules.verdict import (
    by_correction,
    by_rule,
    decide,
    settle,
    without_scores,
)
from semantic_loop.routing.scoring import (
    SPELLING_ALONE,
    Message,
    chat_classifier,
    plugged_scorer,
    score_plugged,
    score_stored,
)
from semantic_loop.routing.tables import LoadedRoutes, require_routes


def route(context: RoutingContext, request: RouteRequest) -> RouteDecision:
    return _route(context, Message(context, request))[0]


def select_routed(context: RoutingContext, request: SelectRequest) -> list[SelectedCandidate]:
    """Route the query, and select in the tribe that it leads to, on one embedding."""
    if request.query is None:
        raise ValidationError("query: a routed select needs the message to route")
    if request.tribe is not None:
        raise ValidationError("tribe: the route chooses it; give either tribe or route")
    asked = RouteRequest(
        message=request.query,
        current=request.current,
        subject=request.subject,
        hidden=request.hidden,
        recent_turns=request.recent_turns,
    )
    message = Message(context, asked)
    decision, loaded = _route(context, message)
    route_id = decision.chosen or _last_resort(context, loaded, message, decision)
    tribe = loaded.by_id[route_id].destination
    routed = request.replace(tribe=tribe, query_vector=request.query_vector or message.vector())
    return select(
        context,
        routed,
        routing=decision.abridged(),
        degraded=message.degraded,
        filtered=loaded.by_id[route_id].filter_items,
    )


def _route(context: RoutingContext, message: Message) -> tuple[RouteDecision, LoadedRoutes]:
    request = message.request
    with context.span("route") as span:
        loaded, remembered = require_routes(context, request.subject)
        hidden = set(request.hidden)
        visible = {
            id_: route
            for id_, route in loaded.by_id.items()
            if context.sees(route.destination) and id_ not in hidden
        }
        claimed = request.current or remembered
        current = claimed if claimed in visible else None

        decision = by_rules(context, loaded, message, visible, current)
        decision = decision or _by_corrections(loaded, message, visible, current)
        if decision is None:
            decision = by_scorer(context, loaded, message, list(visible), current)
            decision = _by_decider(context, loaded, message, decision, current)

        _remember(context, message, decision, decision.chosen or current, remembered)
        span.set_attribute("verdict", decision.verdict)
        decision = decision.replace(
            tribe=visible[decision.chosen].destination if decision.chosen else None,
            current=current,
            discarded=None if current else claimed,
            problems=tuple(message.problems),
        )
        return decision, loaded


def _remember(
    context: RoutingContext,
    message: Message,
    decision: RouteDecision,
    held: str | None,
    replacing: str | None,
) -> None:
    subject, is_gap = message.request.subject, decision.verdict == "unmatched"
    try:
        if subject and held:
            context.store.hold_route(subject, held, context.now(), replacing)
        is_reply = is_gap and held and is_bare_reply(message.text)  # It needs no new route.
        if is_gap and not is_reply and decision.decided_by != "rule" and not message.degraded:
            keep_unmatched(context, message)
    except ReadOnlyError as error:
        message.report(f"the decision was not stored: {error}")


def by_rules(
    context: RoutingContext,
    loaded: LoadedRoutes,
    message: Message,
    visible: Collection[str],
    current: str | None,
) -> RouteDecision | None:
    if match := loaded.rules.first_match(message.text, visible, message.report):
        return by_rule(*match, current)
    for place, rule in enumerate(context.route_rules):
        try:
            named = rule(message.text)
            if named and named in visible:
                return by_rule(named, message.text, current)
        except Exception as error:
            message.report(f"route_rules[{place}] failed: {_describe(error)}")
            continue
        if named and named not in loaded.by_id:
            message.report(f"route_rules[{place}] gave {named!r}; return a route's id or None")
    return None


def _by_corrections(
    loaded: LoadedRoutes, message: Message, visible: Collection[str], current: str | None
) -> RouteDecision | None:
    correction = loaded.corrected.get(message_id(message.text))
    if correction and (correction.route in visible or correction.route == NO_ROUTE):
        return by_correction(correction.route, message.text, list(visible), current)
    return None


def by_scorer(
    context: RoutingContext,
    loaded: LoadedRoutes,
    message: Message,
    ids: Sequence[str],
    current: str | None,
) -> RouteDecision:
    if not ids:
        return without_scores(ids, current)
    scorer = plugged_scorer(context)
    if scorer is None:
        name, scores, policy = score_stored(context, loaded, message)
        return decide({id_: scores[id_] for id_ in ids}, policy, current).replace(scorer=name)
    try:
        name, scores, policy = score_plugged(context, scorer, loaded, message, ids)
        return decide(scores, policy, current).replace(scorer=name)
    except Exception as error:
        message.report(f"the scorer failed: {_describe(error)}")
        return without_scores(ids, current)


def _by_decider(
    context: RoutingContext,
    loaded: LoadedRoutes,
    message: Message,
    decision: RouteDecision,
    current: str | None,
) -> RouteDecision:
    """Close an open menu, if there is a decider and it picks from it, or picks to stay."""
    if not decision.menu or not (context.route_decider or context.config.routing.decider):
        return decision
    decider = context.route_decider or chat_classifier(context, "routing.decider")
    offered = dict.fromkeys((*decision.menu, *filter(None, [current])))
    try:
        scores = consult(decider, message.asked, [loaded.candidates[id_] for id_ in offered])
        answer = decide(scores, verdict_policy(decider), current=None)
    except Exception as error:
        message.report(f"the decider failed: {_describe(error)}")
        return decision
    if answer.decisive and answer.chosen:
        return settle(decision, answer.chosen, current).replace(decided_by="decider")
    return decision


def _last_resort(
    context: RoutingContext, loaded: LoadedRoutes, message: Message, decision: RouteDecision
) -> str:
    """The route to select in when none was chosen."""
    default = context.config.routing.default_route
    if decision.current:
        return decision.current
    if default and default not in loaded.by_id:
        raise ConfigurationError(f"routing.default_route: there is no route {default!r}; define it")
    if (
        default
        and default not in message.request.hidden
        and context.sees(loaded.by_id[default].destination)
    ):
        return default
    if message.degraded and decision.scorer == SPELLING_ALONE:
        return decision.ranked[0].id  # With the embedder down, a poor guess beats no answer.
    cure = "set routing.default_route to answer such messages"
    if decision.decided_by == "fallback" and decision.menu:
        raise UnavailableError(f"{'; '.join(decision.problems)}; try again, or {cure}")
    raise NoRouteError(f"query: it matches no route; add a route for it, or {cure}")


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
