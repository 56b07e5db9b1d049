"""Storing signals, and the state, surveys and playbook of each tribe."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Protocol

from semantic_loop.core.store.protocol import CoreStore

if TYPE_CHECKING:
    from semantic_loop.signals.models.playbook import Hotspot, Playbook, Survey, TribeRecord
    from semantic_loop.signals.models.signals import Backlog, Ledger, Progress, Signal, TribeState

BACKLOG_PAGE = 500
SIGNALS_PER_PICK = 1000
"""A backlog holds no more than this many of a pick's signals: the first."""
EXCERPT_LENGTH = 80


class SignalStore(CoreStore, Protocol):
    def add_signals(self, tribe: str, batch_id: str, signals: Sequence[Signal]) -> Backlog:
        """Number and keep them, all or none. A batch that the tribe already has adds nothing."""
        ...

    def get_backlog(self, tribe: str) -> Backlog: ...

    def save_state(self, tribe: str, state: TribeState) -> None:
        """Keep it as the model `state:<tribe>`, unless one of more signals is stored."""
        ...

    def open_ledgers(self) -> list[Ledger]:
        """Those with a backlog, or with signals that deep reflection has not read."""
        ...

    def read_signals(self, tribe: str, after: int, limit: int) -> list[Signal]: ...

    def get_signals(self, tribe: str, numbers: Sequence[int]) -> list[Signal]:
        """Those that exist, in order."""
        ...

    def find_hotspots(self, tribe: str, after: int, limit: int) -> list[Hotspot]:
        """The items with the most signals numbered above `after`, most first."""
        ...

    def get_tribe_record(self, tribe: str) -> TribeRecord:
        """Empty for a tribe that has none."""
        ...

    def lease_tribe_record(
        self, tribe: str, holder: str, now: datetime, until: datetime
    ) -> TribeRecord | None:
        """None while someone else holds it."""
        ...

    def commit_reflection(
        self, holder: str, progress: Progress, playbook: Playbook, snapshot: Playbook | None = None
    ) -> bool:
        """Keep all and give the lease up. If it was lost, keep none and return False.

        `snapshot` is the newest that `playbook` lists. Those that it no longer lists are deleted.
        """
        ...

    def get_snapshot(self, tribe: str, number: int) -> Playbook | None: ...

    def stale_surveys(self) -> dict[str, tuple[int, int, str]]:
        """By tribe: its tried items, their revisions, and its survey's stamp, if that differs."""
        ...

    def put_surveys(self, surveys: Mapping[str, Survey]) -> None: ...

    def total_surveys(self, patterns: Sequence[str] = ()) -> None:
        """Sum the tribes' contrasts anew, each under the first of `patterns` that it matches.

        A pattern's sum is the model `survey@<pattern>`, and the rest make the loop's survey.
        """
        ...
