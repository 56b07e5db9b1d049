"""The log of changes, by the name of the key that made each."""

from semantic_loop.changes.models import Change, ChangeQuery
from semantic_loop.core.paging import contents
from semantic_loop.models.fields import DEFAULT_LIMIT
from semantic_loop_functions.console.downloads import Rows, Table
from semantic_loop_functions.console.visits import Screen, Visit
from semantic_loop_functions.runtime.keys import ADMIN_KEY

_PAGE = 50
_TARGETS = 3
IN_WORDS = {
    "/seed": "Added or updated items",
    "/seed/full": "Added or updated items",
    "/seed/sources": "Read the sources",
    "/seed/update": "Edited an item",
    "/seed/archive": "Paused items",
    "/seed/restore": "Restored items",
    "/seed/delete": "Deleted items",
    "/seed/edit-variant": "Edited a variant",
    "/seed/approve": "Approved a variant",
    "/seed/reject": "Rejected a variant",
    "/seed/draft": "Had drafts written",
    "/seed/rename-tribe": "Renamed a tribe",
    "/seed/erase": "Erased a person",
    "/ingest/retract": "Retracted a result",
    "/learn": "Ran the learning job",
    "/poll": "Polled for results",
    "/route/define": "Defined routes",
    "/route/correct": "Corrected a message's route",
    "/route/fill": "Gave messages to a route",
    "/route/forget": "Deleted routed messages",
    "/signal/reflect": "Reflected on feedback",
    "/signal/teach": "Edited the playbook",
    "/signal/rollback": "Rolled the playbook back",
    "import": "Imported an export",
    "keys add": "Made a key",
    "keys revoke": "Revoked a key",
}


def show(visit: Visit) -> Screen:
    changes, following = _page(visit, visit.query.after, _PAGE)
    texts = contents(visit.context, (each for c in changes for each in c.targets[:_TARGETS]))
    words = {"in_words": IN_WORDS, "admin_key": ADMIN_KEY, "texts": texts, "shown": _TARGETS}
    return Screen("changes.html", {"changes": changes, "next": following, **words})


def table(visit: Visit) -> Table:
    def page(after: str | None, limit: int) -> Rows:
        changes, following = _page(visit, after, min(limit, DEFAULT_LIMIT - 1))
        return Rows([*map(vars, changes)], following)

    return page


def _page(visit: Visit, after: str | None, limit: int) -> tuple[list[Change], str | None]:
    asked = {"key": visit.query.search, "target": visit.query.id, "before": after}
    found = visit.context.store.list_changes(ChangeQuery.parse(asked | {"limit": limit + 1}))
    return found[:limit], str(found[limit - 1].number) if len(found) > limit else None
