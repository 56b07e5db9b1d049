"""One item: all that is known of it, and editing, scheduling or deleting it."""

from semantic_loop import curation
from semantic_loop.core.events import count_events
from semantic_loop.curation.models.details import ItemDetails, ItemRequest
from semantic_loop.curation.models.edits import ItemUpdate, UpdatedItem
from semantic_loop.models.items import ItemIds
from semantic_loop.models.lives import Life
from semantic_loop_functions.console.downloads import Table, listed, prefixed
from semantic_loop_functions.console.views.picks import latest
from semantic_loop_functions.console.visits import Redirect, Screen, Visit
from semantic_loop_functions.report_page.units import plain_rate

_PICKS = 10
_CHARTS = 3


def show(visit: Visit) -> Screen:
    count_events(visit.context, visit.query.tribe)
    item = _read(visit)
    picks, more_picks = latest(visit, None, _PICKS)
    metrics = sorted(item.rates, key=lambda name: -abs(item.counts[name]))
    charted = [name for name in metrics if any(name in day.rates for day in item.days)]
    values = {
        "item": item,
        "life": item.life or Life(),
        "picks": picks,
        "more_picks": more_picks,
        "metrics": metrics,
        "charts": {name: [d.rates.get(name, 0) for d in item.days] for name in charted[:_CHARTS]},
        "rate": lambda name, rate: plain_rate(name, rate, item.counts),
    }
    return Screen("one_item.html", values)


def edit(visit: Visit) -> Redirect:
    updated = _update(visit, content=visit.form.text("content"))
    return Redirect(visit.here(), "rewritten" if updated.former_id else "saved")


def schedule(visit: Visit) -> Redirect:
    form = visit.form
    ends = {name: form.text(name) or "none" for name in ("starts_at", "ends_at")}
    _update(visit, **ends, rest_hours=form.text("rest_hours") or 0, single_use="single_use" in form)
    return Redirect(visit.here(), "saved")


def delete(visit: Visit) -> Redirect:
    chosen = ItemIds.parse({"ids": [visit.query.id]})
    visit.logged("/seed/delete", chosen, lambda: curation.delete(visit.context, chosen.ids))
    return Redirect(visit.link("items"), "deleted")


def days(visit: Visit) -> Table:
    return listed(
        day.model_dump(exclude={"counts", "rates"})
        | prefixed("count", day.counts)
        | prefixed("rate", day.rates)
        for day in _read(visit).days
    )


def posts(visit: Visit) -> Table:
    return listed(
        post.model_dump(exclude={"counts"}) | prefixed("count", post.counts)
        for post in _read(visit).posts
    )


def _read(visit: Visit) -> ItemDetails:
    request = ItemRequest.parse({"id": visit.query.id, "days": visit.query.days})
    return curation.read_item(visit.context, request)


def _update(visit: Visit, **fields: object) -> UpdatedItem:
    request = ItemUpdate.parse({"id": visit.query.id, **fields})
    return visit.logged("/seed/update", request, lambda: curation.update(visit.context, request))
