"""The change log, in Postgres."""

from __future__ import annotations

from uuid import uuid4

from semantic_loop import changes
from semantic_loop.core.store.sql.transport import Transport


class SqlChanges(Transport):
    def add_change(self, change: changes.Change) -> None:
        # The call's own id lets the database tell a resent call from a repeated change.
        self._call("sl_add_change_v1", dict(change, id=str(uuid4())))

    def list_changes(self, query: changes.ChangeQuery) -> list[changes.Change]:
        return [*map(changes.Change.from_stored, self._call("sl_list_changes_v1", dict(query)))]
