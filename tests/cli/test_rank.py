import re
from pathlib import Path

from tests.support.cli import run_cli


def test_an_export_is_imported_and_drafts_are_ranked_at_once(database_url, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", database_url)
    rows = [
        f"{n},Our {word} number {n},2025-{1 + n // 28:02}-{1 + n % 28:02},1000,{likes + n % 7}"
        for n in range(60)
        for word, likes in [("secret", 80) if n % 2 else ("memo", 30)]
    ]
    Path("posts.csv").write_text("\n".join(["Post ID,Caption,Publish time,Views,Likes", *rows]))
    Path("drafts.txt").write_text("A memo for you\nA secret for you\n")
    imported = run_cli("import", "posts.csv", "--platform", "instagram", "--tribe", "founders")
    assert imported.code == 0, imported.err

    finished = run_cli("rank", "drafts.txt")
    printed = finished.out

    assert printed.startswith("1. A secret for you"), finished.err
    assert re.search(r"Expected to do \d\d% better than a typical post", printed)
    assert re.search(r"Engagement per view: about 4\.\d%, and 90% likely to be \d\.\d% to", printed)
    assert "“secret” helps" in printed
    assert "Tested on the latest 12 of 60 posts" in printed
