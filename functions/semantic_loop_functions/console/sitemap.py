"""Every page, form and download of the console, and who may use it."""

from collections.abc import Callable
from typing import NamedTuple

from starlette.responses import Response

from semantic_loop.access.models import Role
from semantic_loop.errors import ForbiddenError
from semantic_loop_functions.console.downloads import Table
from semantic_loop_functions.console.views import (
    changes,
    drafts,
    imports,
    items,
    messages,
    one_item,
    overview,
    people,
    picks,
    tribes,
    variants,
    website,
)
from semantic_loop_functions.console.visits import Redirect, Screen, Visit


class Access(NamedTuple):
    role: Role
    whole_loop: bool = False
    """It shows or changes what belongs to no tribe, so a key that is kept to some is refused."""

    def admits(self, visit: Visit) -> bool:
        return visit.may(self.role) and not (self.whole_loop and visit.patterns)

    def check(self, visit: Visit) -> None:
        if not visit.may(self.role):
            raise ForbiddenError(f"this takes the role {self.role}; ask an admin for such a key")
        if not self.admits(visit):
            raise ForbiddenError("this is for the whole loop; sign in with a key for every tribe")


VIEWER, EDITOR = Access("viewer"), Access("editor")
LOOP_VIEWER = Access("viewer", whole_loop=True)
LOOP_EDITOR = Access("editor", whole_loop=True)
LOOP_ADMIN = Access("admin", whole_loop=True)


class Page(NamedTuple):
    show: Callable[[Visit], Screen]
    section: str
    tab: str | None
    """None for a page that only links lead to."""
    access: Access = VIEWER


class Action(NamedTuple):
    run: Callable[[Visit], Redirect | Screen | Response]
    access: Access = EDITOR


class Download(NamedTuple):
    table: Callable[[Visit], Table]
    access: Access = VIEWER


PAGES = {
    "overview": Page(overview.show, "Overview", "Overview"),
    "items": Page(items.show, "Items", "Items"),
    "item": Page(one_item.show, "Items", None),
    "add": Page(items.show_form, "Items", None, EDITOR),
    "variants": Page(variants.show, "Items", "Variants"),
    "drafts": Page(drafts.show, "Items", "Drafts"),
    "import": Page(imports.show, "Items", "Import", EDITOR),
    "tribes": Page(tribes.show, "Items", "Tribes"),
    "picks": Page(picks.show, "Picks", "Picks"),
    "pick": Page(picks.show_one, "Picks", None),
    "messages": Page(messages.show, "Picks", "Unmatched messages", LOOP_VIEWER),
    "website": Page(website.show, "Settings", "Website", EDITOR),
    "people": Page(people.show, "Settings", "People", LOOP_ADMIN),
    "changes": Page(changes.show, "Settings", "Changes", LOOP_VIEWER),
}

ACTIONS = {
    "add": Action(items.add),
    "pause": Action(items.pause),
    "restore": Action(items.restore),
    "edit": Action(one_item.edit),
    "schedule": Action(one_item.schedule),
    "delete": Action(one_item.delete),
    "approve": Action(variants.approve),
    "reject": Action(variants.reject),
    "rank": Action(drafts.rank, VIEWER),
    "download_drafts": Action(drafts.download, VIEWER),
    "preview": Action(imports.preview),
    "import": Action(imports.run),
    "download_skipped": Action(imports.download_skipped),
    "rename": Action(tribes.rename, LOOP_ADMIN),
    "give": Action(messages.give, LOOP_EDITOR),
    "make_tag": Action(website.make_tag),
    "add_key": Action(people.add, LOOP_ADMIN),
    "revoke": Action(people.revoke, LOOP_ADMIN),
}

DOWNLOADS = {
    "ranking": Download(overview.ranking),
    "guardrails": Download(overview.guardrails),
    "segments": Download(overview.segments),
    "traffic": Download(overview.traffic),
    "claims": Download(overview.claims),
    "items": Download(items.table),
    "days": Download(one_item.days),
    "posts": Download(one_item.posts),
    "variants": Download(variants.table),
    "tribes": Download(tribes.table),
    "picks": Download(picks.table),
    "messages": Download(messages.table, LOOP_VIEWER),
    "keys": Download(people.table, LOOP_ADMIN),
    "changes": Download(changes.table, LOOP_VIEWER),
}

FLASHES = {
    "added": "Saved {items}.",
    "paused": "Paused {items}. A paused item keeps its results, and is not picked.",
    "restored": "Restored {items}.",
    "saved": "Saved.",
    "rewritten": "Saved as a new text, which starts afresh. The old one keeps what it earned.",
    "deleted": "Deleted, with its texts and its results.",
    "approved": "Approved. It is now an item.",
    "rejected": "Rejected. It will not be proposed again.",
    "given": "Given to the route. Messages like these go there from now on.",
    "revoked": "Revoked. Whoever used that key is signed out.",
}


def navigation(visit: Visit) -> dict[str, dict[str, str]]:
    """By section, the tabs that this key may open: each page's name, and its label."""
    sections: dict[str, dict[str, str]] = {}
    for name, page in PAGES.items():
        if page.tab and page.access.admits(visit):
            sections.setdefault(page.section, {})[name] = page.tab
    return sections
