import socket
from pathlib import Path

import pytest

from tests.support.cli import run_cli

EXPORT = """\
Post id,Szöveg,Date,Impressions,Likes,Profile visits
1888888888888888881,Why we failed,2025-02-10,9000,900,1
1888888888888888882,Our news,2025-02-11,9000,9,0
Total,,,18000,909,1
"""


@pytest.fixture(autouse=True)
def _database(database_url, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", database_url)


def saved(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_seeded_lines_can_be_selected():
    file = saved("hooks.txt", "Why we failed\nWhy we failed\n")
    assert run_cli("seed", file, "--tribe", "devs").out == "Seeded 1 item in the tribe devs.\n"
    [item] = run_cli("seed", file, "--tribe", "devs", "--json").json["items"]
    assert run_cli("select", "--tribe", "devs", "--json").out.count(item["id"]) >= 1


def test_valid_utf8_is_stored_unaltered():
    run_cli("seed", saved("hooks.txt", "Nos vemos AMANHÃ…\n"))
    assert "Nos vemos AMANHÃ…" in run_cli("select").out


@pytest.mark.parametrize("command", [["seed"], ["route", "--define"], ["demo"]], ids=" ".join)
def test_a_guessed_encoding_is_named_and_the_option_overrules_it(command):
    Path("a.csv").write_text("route;text\nsize;Größe für Bäcker\n", encoding="cp1252")
    assert "was read as" in run_cli(*command, "a.csv").err
    assert "was read as" not in run_cli(*command, "a.csv", "--encoding", "cp1252").err
    assert "klingon is unknown" in run_cli(*command, "a.csv", "--encoding", "klingon").err


def test_the_configured_sources_can_be_read_by_hand():
    assert "none is configured" in run_cli("seed", "--sources").err
    saved("semantic-loop.toml", '[[sources]]\nname = "hooks"\nitems = ["One", "Two"]\n')
    assert run_cli("seed", "--sources", "--json").json["counts"]["added"] == 2
    assert "--tribe is ignored" in run_cli("seed", "--sources", "--tribe", "devs").err


def test_a_source_that_fails_is_reported_once():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # Bound but not listening, so connections are refused.
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/feed"
        saved("semantic-loop.toml", f'[[sources]]\nname = "hooks"\nurl = "{url}"\n')

        finished = run_cli("seed", "--sources")

    assert (finished.code, (finished.out + finished.err).count("hooks")) == (1, 1)


def test_an_import_says_what_it_understood_and_what_it_skipped():
    file = saved("export.csv", EXPORT)
    said = run_cli("import", file, "--map", "text=Szöveg", "--platform", "Twitter", "--dry-run").out
    assert "Not used: Profile visits" in said
    assert "Skipped row 4: it is a totals row." in said
    assert "Would import 2 posts (x): 2 new, 0 updated, 0 unchanged; 1 row skipped." in said

    report = run_cli("import", file, "--map", "szöveg=content", "--json").json
    assert (report["posts"], report["new"], report["columns"]["Szöveg"]) == (2, 2, "text")
    assert report["skipped"] == [{"sheet": "", "row": 4, "reason": "it is a totals row"}]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.csv"], "missing.csv: No such file"),
        (["export.csv"], "no row could be read"),
        (["export.csv", "--map", "Szöveg"], "write MEANING=HEADING"),
        (["export.csv", "--map", "text=Body"], "no column is headed Body"),
        (["export.csv", "--encoding", "klingon"], "encoding: klingon is unknown"),
        (["export.csv", "--as-of", "soon"], "as_of"),
    ],
)
def test_a_bad_import_fails_and_says_why(words, message):
    saved("export.csv", EXPORT)
    finished = run_cli("import", *words)
    assert finished.code == 2
    assert message in finished.err
