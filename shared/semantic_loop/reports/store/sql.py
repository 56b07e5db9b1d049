"""Recent activity, in Postgres."""

from __future__ import annotations

from semantic_loop import reports
from semantic_loop.core.store.sql.transport import Transport


class SqlActivity(Transport):
    def read_activity(self, request: reports.ActivityRequest) -> reports.Activity:
        return reports.Activity.from_stored(self._call("sl_read_activity_v2", dict(request)))
