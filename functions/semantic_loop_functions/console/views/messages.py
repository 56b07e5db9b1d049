"""The messages that found no route, and giving them to one."""

from semantic_loop import routing
from semantic_loop_functions.console.downloads import Table, listed
from semantic_loop_functions.console.visits import Redirect, Screen, Visit

_SHOWN = 30


def show(visit: Visit) -> Screen:
    gaps = routing.content_gaps(visit.context)
    routes = [route.id for route in routing.list_routes(visit.context)] if gaps else []
    values = {"gaps": gaps[:_SHOWN], "topics": len(gaps), "routes": routes}
    days = visit.context.config.routing.keep_unmatched_days
    return Screen("messages.html", values | {"kept_days": days})


def give(visit: Visit) -> Redirect:
    request = routing.GapRequest.parse(visit.form.given("gap_id", "route"))
    visit.logged("/route/fill", request, lambda: routing.fill_gap(visit.context, request))
    return Redirect(visit.here(), "given")


def table(visit: Visit) -> Table:
    return listed(map(vars, routing.content_gaps(visit.context)))
