"""How each of the loop's verbs is done over HTTP. docs/clients.md says why some are left out."""

from semantic_loop.client import exchanges, recording, selecting
from semantic_loop.client.exchanges import Plan, Route, changing

ROUTES: dict[str, Plan] = {
    "seed": exchanges.seed,
    "archive": changing("/seed/archive"),
    "restore": changing("/seed/restore"),
    "items": Route("GET", "/seed/items"),
    "item": Route("GET", "/seed/item"),
    "update": exchanges.update,
    "delete": changing("/seed/delete", slow=True),
    "tribes": Route("GET", "/seed/tribes", "tribes"),
    "rename_tribe": exchanges.rename_tribe,
    "erase": Route("POST", "/seed/erase", slow=True),
    "changes": Route("GET", "/seed/changes", "changes"),
    "select": selecting.select,
    "select_many": selecting.select_many,
    "split": selecting.split,
    "rank": Route("POST", "/seed/rank", "drafts", repeatable=True, slow=True),
    "draft": Route("POST", "/seed/draft", "drafts", slow=True),
    "ingest": recording.ingest,
    "ingest_many": recording.ingest_many,
    "retract": Route("POST", "/ingest/retract", rename={"outcome_id": "id"}, repeatable=True),
    "learn": Route("POST", "/learn", slow=True),
    "report": exchanges.report,
    "overview": exchanges.overview,
    "explain": exchanges.explain,
    "history": exchanges.history,
    "evaluate": exchanges.evaluate,
    "link": recording.link,
    "poll": Route("POST", "/poll", slow=True),
    "seed_sources": Route("POST", "/seed/sources", slow=True),
    "define_routes": Route(
        "POST", "/route/define", "routes", repeatable=True, slow=True, reroutes=True
    ),
    "routes": Route("GET", "/route/list", "routes"),
    "route": Route("POST", "/route"),
    "audit_routes": Route("GET", "/route/audit", slow=True),
    "content_gaps": Route("GET", "/route/gaps", "gaps", slow=True),
    "correct_route": exchanges.correct_route,
    "route_corrections": Route("GET", "/route/corrections", "corrections"),
    "forget_route_messages": Route("POST", "/route/forget", "forgotten", slow=True, reroutes=True),
    "fill_gap": Route(
        "POST", "/route/fill", "corrections", repeatable=True, slow=True, reroutes=True
    ),
    "signal": recording.signal,
    "reflect": Route("POST", "/signal/reflect", slow=True),
    "playbook": Route("GET", "/signal/playbook"),
    "briefing": Route("POST", "/signal/briefing", "text", repeatable=True),
    "teach": Route("POST", "/signal/teach", repeatable=True),
    "rollback": Route("POST", "/signal/rollback"),
    "variants": exchanges.variants,
    "edit_variant": Route("POST", "/seed/edit-variant", repeatable=True),
    "approve": changing("/seed/approve"),
    "reject": changing("/seed/reject"),
}
