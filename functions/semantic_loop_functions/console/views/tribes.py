"""The tribes, and renaming one."""

from dataclasses import replace

from semantic_loop import curation
from semantic_loop.curation.models.edits import RenameRequest
from semantic_loop_functions.console.downloads import Table, listed
from semantic_loop_functions.console.visits import Screen, Visit
from semantic_loop_functions.report_page.spelling import as_stored

_PAGE = 100


def show(visit: Visit) -> Screen:
    tribes, following = table(visit)(visit.query.after, _PAGE)
    return Screen("tribes.html", {"tribes": tribes, "next": following})


def rename(visit: Visit) -> Screen:
    old = as_stored(visit.form.get("old", ""), visit.tribes)
    request = RenameRequest.parse({"old": old, "new": visit.form.text("new")})
    renamed = visit.logged(
        "/seed/rename-tribe", request, lambda: curation.rename_tribe(visit.context, request)
    )
    moved = replace(visit, query=visit.query.replace(tribe=renamed.tribe))  # For the page's links.
    return Screen("renamed.html", {"visit": moved, "renamed": renamed})


def table(visit: Visit) -> Table:
    return listed(vars(each) | {"kinds": [*each.kinds]} for each in visit.sizes)
