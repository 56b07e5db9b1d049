"""Storing today's signals and playbooks so that release 0.1, whose models are strict, reads them.

Each is split in two: the form that 0.1 knows, and the additions, which it never sees. What it
writes to the first during an upgrade is kept.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from semantic_loop.signals.models.playbook import Playbook
    from semantic_loop.signals.models.signals import Signal

_STAND_INS = {"thumbs_up": "success", "thumbs_down": "correction", "escalation": "correction"}
"""Each judges a pick as the type that it stands for does."""
_OF_A_CLAIM = ("kind", "triggers", "steps", "source", "signals")
_COUNTED = ("hotspots", "reflections")

_Json = dict[str, Any]


def split_signal(signal: Signal) -> _Json:
    """A row of `sl_signals`, with its row of `sl_signal_details` if it needs one."""
    row = signal.model_dump(mode="json")
    snippets = {name: row.pop(name) for name in ("user_snippets", "assistant_snippets")}
    if signal.type in _STAND_INS or any(snippets.values()):
        row["details"] = {"type": signal.type, "has_evidence": bool(signal.evidence), **snippets}
        row["type"] = _STAND_INS.get(signal.type, signal.type)
        row["evidence"] = signal.evidence or signal.type
    return row


def split_playbook(playbook: Playbook) -> tuple[_Json, _Json]:
    base = playbook.model_dump(mode="json")
    additions = {name: base.pop(name) for name in ("exemplars", "snapshots")}
    additions["claims"] = {}
    for claim in base["frameworks"]:
        added = {name: claim.pop(name) for name in _OF_A_CLAIM}
        claim["source"] = "discovered" if added["source"] == "seed" else added["source"]
        if added["source"] == "seed" or added["steps"] or added["signals"]:
            additions["claims"][claim["id"]] = added
    # Matched by their text, which an erasure redacts alike in both parts.
    citations = [{"text": each["text"], "signals": each.pop("signals")} for each in base["lessons"]]
    additions["citations"] = [each for each in citations if each["signals"]]
    for name in _COUNTED:
        additions[name], base[name] = base[name], [_as_known(each) for each in base[name]]
    return base, additions


def joined_playbook(base: _Json, additions: _Json | None) -> _Json:
    additions = dict(additions or {})
    added = additions.pop("claims", {})
    claims = [claim | added.get(claim["id"], {}) for claim in base.get("frameworks", ())]
    cited = {each["text"]: each for each in additions.pop("citations", ())}
    lessons = [lesson | cited.get(lesson["text"], {}) for lesson in base.get("lessons", ())]
    return base | additions | {"frameworks": claims, "lessons": lessons}


def _as_known(entry: _Json) -> _Json:
    """A hotspot or a reflection."""
    counts: dict[str, int] = {}
    for kind, count in entry["counts"].items():
        known = _STAND_INS.get(kind, kind)
        counts[known] = counts.get(known, 0) + count
    meta = {"meta": _as_known(entry["meta"])} if entry.get("meta") else {}
    return {name: entry[name] for name in entry.keys() - {"phase"}} | {"counts": counts} | meta
