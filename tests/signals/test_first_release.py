"""Release 0.1 refuses a field or a type that it does not know, so its functions must show none."""

from semantic_loop import create_loop
from semantic_loop.stores.postgres import PostgresStore
from tests.support.chat import ScriptedChat

KNOWN = {
    "playbook": "tribe phase state frameworks lessons tensions hotspots reflections",
    "claim": "id name description domain source status evidence_tier confidence prior measurement "
    "evidence supersedes retired_because version created_at",
    "lesson": "text context confidence created_at confirmed_at",
    "reflection": "tier status at reason signals last_signal counts updated new retired lessons "
    "tensions insight error meta",
    "signal": "type evidence confidence source number pick_id item_id subject created_at",
}


def test_it_reads_what_is_stored_today_and_its_own_changes_are_kept(database_url):
    store = PostgresStore(database_url)
    answer = {"insight": "", "lessons": [{"text": "Greet.", "signals": [1]}], "exemplars": [1]}
    with create_loop(store=store, chat=ScriptedChat(answer)) as loop:
        loop.seed([{"content": "Be kind."}])
        loop.teach([{"name": "Refunds", "triggers": ["refund"], "steps": ["Give the date."]}])
        liked = {"type": "thumbs_up", "user_snippets": ["Hi"], "assistant_snippets": ["Hello"]}
        loop.signal([liked], pick_id=loop.select().id)
        loop.reflect(tier="deep")

        now = "2100-01-01"
        lease = {"tribe": "default", "holder": "0.1", "now": now, "until": now}
        record = store._call("sl_lease_dossier_v1", lease)["dossier"]
        [signal] = store._call("sl_read_signals_v1", {"tribe": "default", "after": 0, "limit": 9})
        book = record["playbook"]
        [claim], [reflection], [hotspot] = book["frameworks"], book["reflections"], book["hotspots"]
        seen = {"playbook": book, "claim": claim, "reflection": reflection, "signal": signal}
        [seen["lesson"]] = book["lessons"]
        assert {k: set(v) for k, v in seen.items()} == {k: set(v.split()) for k, v in KNOWN.items()}
        assert reflection["counts"] == hotspot["counts"] == {signal["type"]: 1} == {"success": 1}
        assert (claim["source"], signal["evidence"]) == ("discovered", "thumbs_up")

        book["lessons"] = [{"text": "From 0.1.", "confidence": 0.5, "created_at": f"{now}T00:00Z"}]
        result = {"holder": "0.1", "progress": record["ledger"]["progress"], "playbook": book}
        store._call("sl_commit_reflection_v1", result)
        assert all(part in loop.briefing() for part in ("From 0.1.", "1. Give the date.", "Hello"))
