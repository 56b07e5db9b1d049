"""Teaching the router: corrections, confirmations, and content gaps that become examples."""

from collections.abc import Sequence

from semantic_loop.errors import ConflictError, NotFoundError, UnavailableError, ValidationError
from semantic_loop.models.base import printable
from semantic_loop.models.picks import PickRecord
from semantic_loop.routing.context import RoutingContext
from semantic_loop.routing.definitions import define_routes, put_routes
from semantic_loop.routing.fitting import left_to_learn, refit, spaces_in_use, unlearned
from semantic_loop.routing.misroutes import answering_pick, is_astray, void_if_misrouted
from semantic_loop.routing.models.corrections import (
    EXAMPLES_PER_GAP,
    MAX_CORRECTIONS,
    CorrectionRequest,
    CorrectionResult,
    ForgetRequest,
    GapRequest,
    RouteCorrection,
)
from semantic_loop.routing.models.routes import NO_ROUTE, Route, RouteDefinition, RouteRequest
from semantic_loop.routing.reviews import open_gaps
from semantic_loop.routing.router import by_rules, by_scorer
from semantic_loop.routing.rules.corrections import correction_of, has_room_to_confirm, message_id
from semantic_loop.routing.rules.follow_ups import (
    is_bare_reply,
    names_a_topic,
    rested_on_conversation,
)
from semantic_loop.routing.scoring import Message
from semantic_loop.routing.tables import LoadedRoutes, read_routes, require_routes

_CONFIRMATIONS_WORTH_A_FIT = 0.05  # As a share of the routes' texts.
_FOLLOW_UP = (
    "the message is taken for a follow-up, whose route is its conversation's, so no rule is stored;"
    " give it without pick_id and subject to send it to this route in every conversation, or"
    ' to "none" so that it moves none'
)
_MAY_BE_FOLLOW_UP = (
    "the message now takes every conversation to this route; if it is only a follow-up, delete"
    " it with forget_route_messages"
)


def correct_route(context: RoutingContext, request: CorrectionRequest) -> CorrectionResult:
    """Each step may be repeated, so a call that fails is mended by sending it again."""
    with context.span("correct_route"):
        pick = answering_pick(context, request.pick_id) if request.pick_id else None
        subject = request.subject or (pick.subject if pick else None)
        loaded, current = require_routes(context, subject)
        tribe = _tribe_of(loaded, request.route)
        text = request.message or _kept_message(context, request.pick_id or "")
        correction = correction_of(text, request.route, context.now())
        message = Message(context, RouteRequest(message=text))
        confirmed, is_kept, warnings = _assess(context, loaded, message, correction, pick, current)
        correction = correction.replace(confirmed=confirmed)
        if is_kept and pick and not pick.subject and context.is_erased(pick):
            is_kept, warnings = False, ["the message is not kept, since its writer was erased"]
        if is_kept:
            _check_room(loaded, [correction])

        voided, on_pick = void_if_misrouted(context, loaded, pick, tribe) if pick else (False, [])
        if pick:
            earlier = loaded.corrected.get(correction.id)
            led_to = earlier.route if earlier else None
            moves = voided and is_astray(loaded, pick, current, led_to, request.route)
        else:
            moves = current in loaded.by_id
        if subject and moves:
            context.store.hold_route(subject, request.route, context.now(), replacing=current)
        if is_kept:
            context.store.put_route_corrections([correction], subject)
            try:
                _learn(context, loaded, correction)
            except UnavailableError as error:
                warnings.append(f"it is stored, and learn will fit the scorer to it: {error}")
        if pick and voided:
            on_pick += context.withdraw_signals(pick)
        return CorrectionResult(
            route=request.route,
            tribe=tribe,
            confirmed=confirmed,
            voided=voided,
            warnings=(*warnings, *on_pick),
        )


def fill_gap(context: RoutingContext, request: GapRequest) -> list[RouteCorrection]:
    """Give a gap's messages to a route, as corrections, and return those."""
    with context.span("fill_gap"):
        loaded, _ = require_routes(context)
        route = request.route
        route_id = route.id if isinstance(route, Route) else route
        if not isinstance(route, Route):
            _tribe_of(loaded, route)
        elif loaded.by_id.get(route.id, route) != route:
            raise ConflictError(f"route: {printable(route.id)} exists; give its id alone")

        # A repeat finds the gap gone, and finishes whatever the first call left. It knows that
        # call's corrections by the time that they share.
        now, stored = context.now(), [c for c in loaded.table.corrections if c.route == route_id]
        filled_at = {c.created_at for c in stored if c.id == request.gap_id}
        taught = [c for c in stored if c.created_at in filled_at]
        for gap in open_gaps(context):
            if any(message.id == request.gap_id for message in gap.messages):
                texts = [message.message for message in gap.messages[:EXAMPLES_PER_GAP]]
                taught = [correction_of(text, route_id, now) for text in texts]
        if not taught:
            raise NotFoundError("gap_id: no content gap has this id any longer; list them again")
        _check_room(loaded, taught)
        context.store.put_route_corrections(taught)
        if isinstance(route, Route):
            define_routes(context, RouteDefinition(routes=(route,)))
        else:
            with left_to_learn():
                refit(context, spaces_in_use(context)[:1])
        return sorted(taught, key=lambda correction: correction.message)


def list_corrections(context: RoutingContext) -> list[RouteCorrection]:
    return list(read_routes(context)[0].table.corrections)


def forget_route_messages(context: RoutingContext, request: ForgetRequest) -> int:
    """Delete corrections and unmatched messages, and all that was derived from them."""
    with context.span("forget_route_messages"):
        ids = [message_id(text) for text in request.messages]
        before, _ = read_routes(context)
        count = context.store.forget_route_messages(ids, request.subject)
        after, _ = read_routes(context)
        # An older scorer may be what a call that failed halfway has left.
        if min([before.table.revision, *after.stored_scorers.values()]) < after.table.revision:
            put_routes(context, after, RouteDefinition(routes=()))
            definition = refit(context, spaces_in_use(context)).definition
            context.store.prune_route_scorers(definition, revision=after.table.revision)
        return count


def _kept_message(context: RoutingContext, pick_id: str) -> str:
    if message := context.store.get_pick_message(pick_id):
        return message
    raise ValidationError(
        "message: the pick's was not kept; give it as well, or set learning.keep_message_days"
    )


def _tribe_of(loaded: LoadedRoutes, route_id: str) -> str | None:
    if route_id == NO_ROUTE:
        return None
    if route_id not in loaded.by_id:
        raise NotFoundError(
            f'route: there is no route {printable(route_id)}; define it, or give "{NO_ROUTE}" for'
            " a message that belongs nowhere"
        )
    return loaded.by_id[route_id].destination


def _assess(
    context: RoutingContext,
    loaded: LoadedRoutes,
    message: Message,
    correction: RouteCorrection,
    pick: PickRecord | None,
    current: str | None,
) -> tuple[bool, bool, list[str]]:
    """Whether the router had it right, whether the correction is to be kept, and warnings."""
    route, earlier = loaded.by_id.get(correction.route), loaded.corrected.get(correction.id)
    ruled = by_rules(context, loaded, message, loaded.by_id, current=None)
    if ruled and ruled.chosen != correction.route:
        return False, True, ["a rule still takes this message to another route; change the rule"]
    alone = ruled or by_scorer(context, loaded, message, list(loaded.by_id), current=None)

    # A rule for a follow-up would move every conversation in which it is said.
    held = loaded.by_id.get(current or "")
    was_in = pick.tribe if pick else held.destination if held else None
    if route and was_in and not ruled:
        was_right = was_in == route.destination
        has_rule = earlier is not None and earlier.route != NO_ROUTE
        if pick and pick.routing:
            followed = rested_on_conversation(pick.routing, route.id)
        else:  # No decision was stored, so the message is judged as it scores now.
            is_vague = not (alone.decisive or names_a_topic(message.text))
            followed = bool(held or was_right) and (is_vague or alone.verdict == "unmatched")
        if followed or is_bare_reply(message.text):
            if has_rule or (not was_right and names_a_topic(message.text)):
                return False, True, [_MAY_BE_FOLLOW_UP]
            return was_right, False, [_FOLLOW_UP]

    if earlier or not (alone.decisive and alone.chosen == correction.route) or message.degraded:
        return False, True, []
    if has_room_to_confirm(loaded.table, correction.route):
        return True, True, []
    return True, False, ["this confirmation is not kept: there are as many as the router takes"]


def _check_room(loaded: LoadedRoutes, corrections: Sequence[RouteCorrection]) -> None:
    stored = {correction.id for correction in loaded.table.corrections}
    if len(stored.union(c.id for c in corrections)) > max(MAX_CORRECTIONS, len(stored)):
        raise ValidationError(
            f"there would be over {MAX_CORRECTIONS:,} corrections; move some into the routes'"
            " definition, and delete them with forget_route_messages"
        )


def _learn(context: RoutingContext, before: LoadedRoutes, correction: RouteCorrection) -> None:
    """Fit the scorer at once for a correction. Confirmations, which are many, wait for more."""
    enough = _CONFIRMATIONS_WORTH_A_FIT * len(before.table.texts())
    for space in spaces_in_use(context)[:1]:
        if not correction.confirmed or unlearned(before, space) + 1 >= enough:
            refit(context, [space])
