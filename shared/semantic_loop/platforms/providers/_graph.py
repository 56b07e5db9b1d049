"""Meta's Graph API, through which Instagram, Facebook and Threads are read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, ClassVar

from semantic_loop.errors import UnavailableError
from semantic_loop.platforms.models import Grant, Reading
from semantic_loop.platforms.providers._api import (
    Api,
    RateLimitedError,
    RefusedError,
    Reply,
    unix_time,
)
from semantic_loop.platforms.providers._payloads import decode, find, number, objects, reading, text

APP_SETTINGS = ("META_APP_ID", "META_APP_SECRET")

_VERSION = re.compile(r"/v\d+\.\d+$")
_THROTTLED = {4, 17, 32, 341, 613, *range(80_000, 80_015)}
_TOKEN_REFUSED = {102, 190}
_TRANSIENT = {1, 2}
_NOT_PERMITTED = {10, *range(200, 300)}
_BAD_PARAMETER = 100
_NO_SUCH_OBJECT = 33
_MILLISECOND = 0.001


class _WithheldError(RefusedError):
    """Something that was asked for is withheld, which fails the whole request."""


class _UnsupportedError(_WithheldError):
    """A metric does not apply to this kind of post."""


@dataclass
class Findings:
    """What has been read of one post so far, and why the rest was not, by Meta's names."""

    post: str
    values: dict[str, Any] = field(default_factory=dict)
    failures: dict[str, UnavailableError] = field(default_factory=dict)


class GraphApi(Api):
    id_pattern = r"\d+"
    usual: ClassVar[tuple[str, ...]]
    """The insights that most posts have."""
    unusual: ClassVar[tuple[str, ...]] = ()
    """Those worth asking of a post that lacks some of the usual."""
    watch_times: ClassVar[tuple[str, ...]] = ()
    """Those that only videos have."""
    refresh_grant_type = ""
    """How a token of the product's own login is refreshed. Empty for Facebook Login."""

    def fetch(self, post_ids: Sequence[str]) -> dict[str, Reading]:
        (post,) = post_ids
        found = Findings(post)
        self.gather(found)
        times = f"{self.sources.get('watch_seconds')}|{self.sources.get('avg_watch_seconds')}"
        units = dict.fromkeys(times.split("|"), _MILLISECOND)
        # A post with no video may say that it was watched for no time.
        values = {name: value for name, value in found.values.items() if value or name not in units}
        totals = reading(values, self.sources, units)
        # No post has every metric, so one that does not apply matters only if it is the views.
        views = self.sources["views"].split("|") if totals.metrics.views is None else []
        failures = {
            name: error
            for name, error in found.failures.items()
            if name in views or not isinstance(error, _UnsupportedError)
        }
        why = next(iter(failures.values()), None)
        return {
            post: totals.replace(problem=why and f"could not read {', '.join(failures)}: {why}")
        }

    def gather(self, found: Findings) -> None:
        self.ask(found, self.usual)
        if found.failures:
            self.ask(found, self.unusual)
        if found.values:
            self.ask(found, self.watch_times, singly=False)

    def ask(
        self, found: Findings, names: Sequence[str], edge: str = "insights", *, singly: bool = True
    ) -> None:
        """Add insights to `found` or, with no edge, the post's own fields.

        One that is withheld fails the whole request, so they are then asked for `singly`.
        """
        if not names:
            return
        try:
            found.values |= self._get(found.post, names, edge)
        except UnavailableError as error:
            withheld = isinstance(error, _WithheldError)
            if withheld and singly and len(names) > 1:
                for name in names:
                    self.ask(found, [name], edge)
            elif withheld or (found.values and not self.must_wait(error)):
                found.failures |= {name.partition(".")[0]: error for name in names}
            else:
                raise

    def _get(self, post: str, names: Sequence[str], edge: str) -> dict[str, Any]:
        if not edge:
            fields = self.call("GET", f"/{post}", params={"fields": ",".join(names)})
            return {name: fields.get(name) for name in (each.partition(".")[0] for each in names)}
        reply = self.call("GET", f"/{post}/{edge}", params={"metric": ",".join(names)})
        return {
            text(insight, "name"): find(latest, "value")
            for insight in objects(reply.get("data"))
            if text(insight, "period") in ("", "lifetime")
            for latest in objects(insight.get("total_value") or insight.get("values"))
        }

    @property
    def refreshes(self) -> bool:
        return bool(self.refresh_grant_type) or all(map(self.settings.get, APP_SETTINGS))

    @property
    def min_token_age(self) -> timedelta:
        return timedelta(days=1 if self.refresh_grant_type else 0)

    def exchange(self, grant: Grant, now: datetime) -> Grant:
        if self.refresh_grant_type:
            url = f"{_VERSION.sub('', self.base_url)}/refresh_access_token"
            query = {"grant_type": self.refresh_grant_type, "access_token": grant.access_token}
            return self.request_grant("GET", url, grant, now, params=query)
        id, secret = map(self.required, APP_SETTINGS)
        query = {"input_token": grant.access_token, "access_token": f"{id}|{secret}"}
        about = self.call("GET", "/debug_token", headers={}, params=query).get("data")
        if not find(about, "is_valid"):
            raise RefusedError(self.quote(about) or "the token is not valid")
        known = grant.replace(expires_at=unix_time(number(about, "expires_at")))
        if known.expires_at is None or text(about, "type") == "PAGE":
            return known  # It never expires, or is of a kind that cannot be exchanged.
        query = {
            "grant_type": "fb_exchange_token",
            "client_id": id,
            "client_secret": secret,
            "fb_exchange_token": grant.access_token,
        }
        if text(about, "type") == "SYSTEM_USER":
            query["set_token_expires_in_60_days"] = "true"
        fresh = self.request_grant("GET", "/oauth/access_token", grant, now, params=query)
        # Meta may hand back the same token, with no word of its life.
        return known if fresh.access_token == grant.access_token and not fresh.expires_at else fresh

    def failure(self, reply: Reply) -> Exception | None:
        code = number(reply.body, "error.code")
        if code in _THROTTLED:
            return RateLimitedError(_time_to_regain_access(reply) or None)
        if code in _TOKEN_REFUSED:
            return self.bad_token(reply)
        if code in _TRANSIENT:
            return UnavailableError(self.reason(reply))
        if code in _NOT_PERMITTED:
            return _WithheldError(self.reason(reply))
        if code == _BAD_PARAMETER and number(reply.body, "error.error_subcode") != _NO_SUCH_OBJECT:
            return _UnsupportedError(self.reason(reply))
        return super().failure(reply)


def _time_to_regain_access(reply: Reply) -> timedelta:
    usage = decode(reply.headers.get("x-business-use-case-usage", ""))
    minutes = [
        number(limit, "estimated_time_to_regain_access") or 0
        for accounts in objects(usage)
        for limits in accounts.values()
        for limit in objects(limits)
    ]
    return timedelta(minutes=min(max(minutes, default=0), 24 * 60))
