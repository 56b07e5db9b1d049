"""Keeping platforms' tokens alive: refreshing them, storing the new ones, and knowing their end.

What a configured token has been exchanged for is stored under its fingerprint, and encrypted with
a key derived from it. So the database alone reveals nothing, a newly configured token starts
afresh, and two deployments with different tokens leave each other's alone.
"""

import hmac
import time
from base64 import urlsafe_b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from cryptography.fernet import Fernet, InvalidToken
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_exponential

from semantic_loop.errors import ConfigurationError, SemanticLoopError, UnavailableError
from semantic_loop.models.fields import storable
from semantic_loop.platforms.context import PlatformContext
from semantic_loop.platforms.models import Grant, Reading, StoredToken, TokenStatus
from semantic_loop.platforms.providers._api import Api, TokenRefusedError

_REFRESH_INTERVAL = timedelta(days=7)
_RETRY_INTERVAL = timedelta(hours=1)
_WARNING_TIME = timedelta(days=14)
_MARGIN = timedelta(minutes=10)  # Before an access token's end, and between two tries at a refresh.
_IN_USE = timedelta(days=7)
_KEPT_UNUSED = timedelta(days=90)
_SAVING_SECONDS = 20


def token_statuses(context: PlatformContext) -> list[TokenStatus]:
    """The token that each platform was last polled with, if that was within a week."""
    oldest_first = sorted(context.store.list_tokens(), key=lambda token: token.checked_at)
    latest = {token.platform: token for token in oldest_first}
    return [
        TokenStatus(**token.model_dump(include={*TokenStatus.model_fields}))
        for _, token in sorted(latest.items())
        if token.checked_at > context.now() - _IN_USE
    ]


class TokenKeeper:
    """One platform's tokens in one run. The run's lease keeps two from refreshing at once."""

    def __init__(
        self, context: PlatformContext, platform: str, api: Api, stored: Sequence[StoredToken]
    ) -> None:
        self._context = context
        self._api = api
        setting = [name for name in api.token_names if api.settings[name]][-1]
        secret = api.settings[setting].encode(errors="surrogatepass")
        self._cipher = Fernet(urlsafe_b64encode(hmac.digest(secret, b"encryption", "sha256")))
        fingerprint = hmac.digest(secret, b"fingerprint", "sha256").hex()[:32]
        self._cache_key = f"token:{platform}:{fingerprint}"
        known = [each for each in stored if each.platform == platform]
        if unsaved := context.cache.get(self._cache_key):
            known.append(unsaved)
        self._record = max(
            (each for each in known if each.fingerprint == fingerprint),
            key=lambda each: each.generation,
            default=StoredToken(
                platform=platform,
                setting=setting,
                fingerprint=fingerprint,
                checked_at=context.now(),
            ),
        )
        self._grant = self._decrypted() or api.configured
        api.secrets |= {self._grant.access_token, self._grant.refresh_token}
        self._refused: set[str] = set()
        self._tried_at: datetime | None = None
        self._failure: SemanticLoopError | None = None

    def keep_alive(self, seconds: float) -> None:
        """Refresh if that is due, so that a token outlasts a time with no posts."""
        if (self._record.refresh_at or self._context.now()) <= self._context.now():
            self._refresh(seconds)

    def read(self, post_ids: Sequence[str], seconds: float) -> dict[str, Reading]:
        """As `Api.read`, with the first token that the platform takes."""
        deadline, refusal = time.monotonic() + seconds, None
        for token in self._candidates():
            if token and token not in self._refused:
                self._api.token = token
                try:
                    readings = self._api.read(post_ids, deadline - time.monotonic())
                except TokenRefusedError as error:
                    self._refused.add(token)
                    refusal = error
                    continue
                if token == self._grant.access_token:
                    self._note_working()
                return readings
        failure = self._failure or refusal or UnavailableError("the access token has expired")
        if isinstance(failure, ConfigurationError):
            self._note_refusal(failure)
        raise failure

    def warning(self) -> str | None:
        """What the operator must act on."""
        record = self._record
        if record.problem or not record.fails_at:
            return record.problem
        if record.fails_at > self._context.now() + _WARNING_TIME:
            return None
        return f"{record.setting} expires at {record.fails_at:%Y-%m-%d %H:%M} UTC; replace it"

    def save(self) -> None:
        self._update(checked_at=self._context.now())
        self._context.store.save_token(self._record, self._context.now() - _KEPT_UNUSED)
        self._context.cache.pop(self._cache_key, None)

    def _candidates(self) -> Iterator[str]:
        """Access tokens, best first. The refresh is made only if it is reached."""
        ends = self._grant.expires_at
        if not (ends and self._grant.refresh_token and ends <= self._context.now() + _MARGIN):
            yield self._grant.access_token
        if self._grant.refresh_token:
            self._refresh()
            if not (ends := self._grant.expires_at) or ends > self._context.now():
                yield self._grant.access_token
        yield self._api.configured.access_token

    def _refresh(self, seconds: float = 0) -> None:
        now = self._context.now()
        if not self._api.refreshes or (self._tried_at and now < self._tried_at + _MARGIN):
            return
        self._tried_at = now
        try:
            self._grant = self._api.refresh(self._grant, now, seconds)
        except (ConfigurationError, UnavailableError) as error:
            self._note_failed_refresh(error, now)
            return
        self._failure = None
        self._api.secrets |= {self._grant.access_token, self._grant.refresh_token}
        ends = self._grant.lasts_until
        wait = min(_REFRESH_INTERVAL, (ends - now) / 2) if ends else _REFRESH_INTERVAL
        self._update(
            generation=self._record.generation + 1,
            ciphertext=self._cipher.encrypt(self._grant.model_dump_json().encode()).decode(),
            refresh_at=now + max(wait, _RETRY_INTERVAL),
            fails_at=ends,
            problem=None,
        )
        # The old refresh token may be spent, so the new one is stored before anything else is
        # done. If the database stays down, this process stores it at its next run.
        self._context.cache[self._cache_key] = self._record
        Retrying(
            retry=retry_if_exception_type(UnavailableError),
            wait=wait_exponential(0.1, max=5),
            stop=stop_after_delay(_SAVING_SECONDS),
            reraise=True,
        )(self.save)

    def _note_failed_refresh(self, error: SemanticLoopError, now: datetime) -> None:
        if self._record.refresh_at is None and self._api.min_token_age:
            self._update(refresh_at=now + self._api.min_token_age)  # It may only be too new.
            return
        problem = f"the token could not be refreshed: {error}"
        self._update(refresh_at=now + _RETRY_INTERVAL, problem=storable(problem))
        if self._grant.refresh_token:
            self._failure = error
            if isinstance(error, ConfigurationError):
                self._failure = ConfigurationError(problem)
                ends = self._grant.expires_at or now
                self._update(fails_at=min(ends, self._record.fails_at or ends))

    def _note_refusal(self, error: ConfigurationError) -> None:
        now = self._context.now()
        self._update(
            fails_at=min(self._record.fails_at or now, now),
            problem=storable(str(error)),
            refresh_at=now + _RETRY_INTERVAL,
        )

    def _note_working(self) -> None:
        """A refusal can pass. Where there is a refresh token, only its use shows that it has."""
        failed_at = self._record.fails_at
        if failed_at and failed_at <= self._context.now() and not self._grant.refresh_token:
            self._update(fails_at=self._grant.expires_at, problem=None)

    def _update(self, **changes: object) -> None:
        self._record = self._record.replace(**changes)

    def _decrypted(self) -> Grant | None:
        with suppress(InvalidToken):
            return Grant.model_validate_json(
                self._cipher.decrypt(self._record.ciphertext or ""), extra="ignore"
            )
        return None
