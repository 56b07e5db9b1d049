"""Signals, surveys and playbooks, in Postgres."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from semantic_loop import signals
from semantic_loop.core.store.sql.transport import Transport
from semantic_loop.signals.store.first_release import joined_playbook, split_playbook, split_signal
from semantic_loop.signals.store.protocol import BACKLOG_PAGE, EXCERPT_LENGTH, SIGNALS_PER_PICK

_BACKLOG_LIMITS = {"limit": BACKLOG_PAGE, "per_pick": SIGNALS_PER_PICK}


class SqlSignals(Transport):
    def add_signals(
        self, tribe: str, batch_id: str, signals: Sequence[signals.Signal]
    ) -> signals.Backlog:
        rows = [split_signal(signal) for signal in signals]
        batch = {"tribe": tribe, "batch_id": batch_id, "signals": rows, **_BACKLOG_LIMITS}
        return _backlog(self._call("sl_add_signals_v2", batch))

    def get_backlog(self, tribe: str) -> signals.Backlog:
        return _backlog(self._call("sl_get_backlog_v2", {"tribe": tribe, **_BACKLOG_LIMITS}))

    def save_state(self, tribe: str, state: signals.TribeState) -> None:
        self._call("sl_save_state_v2", {"tribe": tribe, "state": state})

    def open_ledgers(self) -> list[signals.Ledger]:
        return [
            signals.Ledger.from_stored(row) for row in self._call("sl_list_open_ledgers_v1", {})
        ]

    def read_signals(self, tribe: str, after: int, limit: int) -> list[signals.Signal]:
        return self.get_signals(tribe, range(after + 1, after + 1 + limit))

    def get_signals(self, tribe: str, numbers: Sequence[int]) -> list[signals.Signal]:
        rows = self._call("sl_get_signals_v1", {"tribe": tribe, "numbers": list(numbers)})
        return [signals.Signal.from_stored(row) for row in rows]

    def find_hotspots(self, tribe: str, after: int, limit: int) -> list[signals.Hotspot]:
        window = {"tribe": tribe, "after": after, "limit": limit, "excerpt": EXCERPT_LENGTH}
        return [
            signals.Hotspot.from_stored(row) for row in self._call("sl_find_hotspots_v2", window)
        ]

    def get_tribe_record(self, tribe: str) -> signals.TribeRecord:
        return _record(self._call("sl_get_tribe_record_v1", {"tribe": tribe}))

    def lease_tribe_record(
        self, tribe: str, holder: str, now: datetime, until: datetime
    ) -> signals.TribeRecord | None:
        claim = {"tribe": tribe, "holder": holder, "now": now, "until": until}
        record = self._call("sl_lease_tribe_record_v1", claim)["record"]
        return _record(record) if record else None

    def commit_reflection(
        self,
        holder: str,
        progress: signals.Progress,
        playbook: signals.Playbook,
        snapshot: signals.Playbook | None = None,
    ) -> bool:
        base, additions = split_playbook(playbook)
        result = {"holder": holder, "progress": progress, "playbook": base, "additions": additions}
        return bool(self._call("sl_commit_reflection_v2", result | {"snapshot": snapshot})["held"])

    def get_snapshot(self, tribe: str, number: int) -> signals.Playbook | None:
        found = self._call("sl_get_snapshot_v1", {"tribe": tribe, "number": number})["playbook"]
        return signals.Playbook.from_stored(found) if found else None

    def stale_surveys(self) -> dict[str, tuple[int, int, str]]:
        found = self._call("sl_list_stale_surveys_v2", {})
        return {
            tribe: (items, revisions, stamp) for tribe, (items, revisions, stamp) in found.items()
        }

    def put_surveys(self, surveys: Mapping[str, signals.Survey]) -> None:
        self._call("sl_put_surveys_v1", {"surveys": dict(surveys)})

    def total_surveys(self, patterns: Sequence[str] = ()) -> None:
        self._call("sl_total_surveys_v1", {"patterns": patterns})


def _backlog(row: dict[str, Any]) -> signals.Backlog:
    return signals.Backlog.from_stored(row)


def _record(row: dict[str, Any]) -> signals.TribeRecord:
    playbook = joined_playbook(row.pop("playbook"), row.pop("additions"))
    return signals.TribeRecord.from_stored(row | {"playbook": playbook})
