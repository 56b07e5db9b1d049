"""Mailgun: one event a delivery. Its signature is in the body, and covers a time and a token."""

from collections.abc import Iterator
from typing import Any

from semantic_loop.models.events import VIEW
from semantic_loop.platforms.mail._service import HOUR_SECONDS, TAG, MailWebhook
from semantic_loop.platforms.models import Delivery, Ignored, Member
from semantic_loop.platforms.providers import MAIL_SECRETS
from semantic_loop.platforms.providers._payloads import decode, find, text
from semantic_loop.platforms.providers._webhook import among, check_recent, unused
from semantic_loop.platforms.rules.signatures import sign

_METRICS = {
    "delivered": VIEW,
    "opened": "opens",
    "clicked": "clicks",
    "unsubscribed": "unsubscribes",
}
_RETRY_SECONDS = 9 * HOUR_SECONDS  # It retries for 8 hours, and does not say that it signs anew.


class MailgunWebhook(MailWebhook):
    secret_names = (MAIL_SECRETS["mailgun"],)
    signature_header = "signature"
    signing_cure = "set {} to Mailgun's HTTP webhook signing key, which is not an API key"

    def is_signed(self, delivery: Delivery, secret: bytes) -> bool:
        signed = find(decode(delivery.body), "signature")
        timestamp = text(signed, "timestamp")
        message = (timestamp + text(signed, "token")).encode(errors="replace")
        # A subaccount's events are signed with its parent's key too.
        given = [text(signed, "signature"), text(signed, "parent-signature")]
        if not among(sign(secret, message).hex(), given):
            return False
        check_recent(timestamp, delivery, _RETRY_SECONDS)
        return True

    def read(self, payload: Any, delivery: Delivery) -> Iterator[Member]:
        notice = find(payload, "event-data")
        kind = text(notice, "event")
        if not (metric := _METRICS.get(kind)):
            yield unused(kind)
        elif find(notice, "flags.is-test-mode"):
            yield Ignored("test mode")
        else:
            yield self.event(
                metric,
                text(notice, f"user-variables.{TAG}"),
                text(notice, "message.headers.message-id").strip("<>"),
                text(notice, "recipient"),
                by_machine=metric in ("opens", "clicks") and bool(find(notice, "client-info.bot")),
            )
