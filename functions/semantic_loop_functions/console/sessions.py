"""The cookie that keeps a browser signed in: an expiry and whose key it was, signed.

It opens the console and nothing else. Nothing is stored, so changing the admin key, which signs it,
ends every session; and a named key's sessions end with that key.
"""

import hmac

COOKIE = "semantic_loop_report"
LIFETIME_DAYS = 30
LIFETIME_SECONDS = LIFETIME_DAYS * 86_400


def issue(secret: str, now: float, digest: str = "") -> str:
    """`digest` is that of a named key."""
    expiry = str(int(now) + LIFETIME_SECONDS)
    return _signed(secret, f"{expiry}-{digest}" if digest else expiry)


def signed_in(cookie: str, secret: str, now: float) -> str | None:
    """The digest of the named key, or "" for the admin key. None if it is not valid."""
    claim = cookie.partition(".")[0]
    expiry, _, digest = claim.partition("-")
    genuine = cookie.isascii() and hmac.compare_digest(cookie, _signed(secret, claim))
    return digest if genuine and now < int(expiry) else None


def _signed(secret: str, claim: str) -> str:
    return f"{claim}.{hmac.digest(secret.encode(), f'report:{claim}'.encode(), 'sha256').hex()}"


def csrf_token(secret: str, cookie: str, digest: str) -> str:
    """What each form of one session carries, and no other site can know."""
    return _signed(secret, f"form:{digest}:{cookie}").rpartition(".")[2]
