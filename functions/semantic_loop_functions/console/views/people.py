"""Who has a key, with what role, and for which tribes."""

from semantic_loop import access
from semantic_loop.access.models import ANY, IssuedKey, KeySettings
from semantic_loop.models.items import ItemIds
from semantic_loop_functions.console.downloads import Table, listed
from semantic_loop_functions.console.visits import Redirect, Screen, Visit
from semantic_loop_functions.report_page.spelling import as_stored


def show(visit: Visit, issued: IssuedKey | None = None) -> Screen:
    return Screen("people.html", {"keys": access.list_keys(visit.context), "issued": issued})


def add(visit: Visit) -> Screen:
    named = (each.strip() for each in visit.form.text("tribes").split(","))
    tribes = [as_stored(each, visit.tribes) for each in named if each] or [ANY]
    settings = KeySettings.parse(visit.form.given("name", "role") | {"tribes": tribes})
    return show(visit, issue(visit, settings))


def revoke(visit: Visit) -> Redirect:
    named = ItemIds.parse({"ids": [visit.form.get("name", "")]})
    visit.logged("keys revoke", named, lambda: access.revoke_key(visit.context, *named.ids))
    return Redirect(visit.here(), "revoked")


def issue(visit: Visit, settings: KeySettings) -> IssuedKey:
    named = ItemIds(ids=(settings.name,))
    return visit.logged("keys add", named, lambda: access.add_key(visit.context, settings))


def table(visit: Visit) -> Table:
    return listed(map(vars, access.list_keys(visit.context)))
