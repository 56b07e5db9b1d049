"""The platform and the post that a link leads to."""

import re
from typing import NamedTuple

# By platform: its hosts, and its own id within a link. Meta's links carry only a public code.
LINKS = {
    "x": (r"twitter\.com|x\.com", r"/status(?:es)?/(\d+)"),
    "tiktok": (r"tiktokv?\.com", r"/(?:video|photo)/(\d+)"),
    "youtube": (r"youtube\.com|youtu\.be", r"(?:[?&]v=|\.be/|/shorts/|/live/|/embed/)([\w-]{11})"),
    "linkedin": (
        r"linkedin\.com",
        r"(activity|share|ugcPost)(?::|-|%3[Aa])(\d+)(?![\w%-]*-activity-)",
    ),
    "bluesky": (r"bsky\.app", r"/profile/([^/]+)/post/(\w+)"),
    "instagram": (r"instagram\.com", None),
    "facebook": (r"facebook\.com|fb\.watch", None),
    "threads": (r"threads\.net|threads\.com", None),
}

_ID_FORMS = {"linkedin": "urn:li:{}:{}", "bluesky": "at://{}/app.bsky.feed.post/{}"}
_HOST = re.compile(
    r"""(?:^|href=["'])(?:https?://)?(?:[\w-]+\.)*(?:"""
    + "|".join(f"(?P<{name}>{hosts})" for name, (hosts, _) in LINKS.items())
    + ")/",
    re.IGNORECASE,
)


class Link(NamedTuple):
    platform: str
    post_id: str | None


def read_link(cell: str) -> Link | None:
    """None unless the cell is a link to a platform that we know."""
    host = _HOST.search(cell)
    if host is None or host.lastgroup is None:
        return None
    platform = host.lastgroup
    pattern = LINKS[platform][1]
    found = re.search(pattern, cell) if pattern else None
    return Link(platform, _ID_FORMS.get(platform, "{}").format(*found.groups()) if found else None)
