import socket
from contextlib import suppress
from threading import Event, Thread

import pytest

from semantic_loop import ConfigurationError, UnavailableError, ValidationError, create_loop
from semantic_loop.imports.web import read_source
from semantic_loop.models.sources import MAX_SOURCE_BYTES, SourceConfig
from tests.support.embedders import LetterEmbedder
from tests.support.loopback import Response, serve


class Site(dict):
    """What each path answers."""

    url = ""

    def loop(self, *names, store="memory", **settings):
        sources = [{"name": name, "url": f"{self.url}/{name}?key=s3cret"} for name in names]
        sources = [source | {"archive_missing": True} | settings for source in sources]
        return create_loop(store=store, embedding=LetterEmbedder(), sources=sources)


@pytest.fixture
def site():
    pages = Site()
    with serve(lambda request: pages[request.path.lstrip("/")]) as pages.url:
        yield pages


def live(loop):
    found = loop.store.scan_items(limit=100)
    return sorted(c.item.content for c in found if not c.item.archived_at)


def test_items_follow_their_source_and_only_what_changed_is_embedded(site, store):
    loop = site.loop("sheet", store=store)
    site["sheet"] = "id,content\n1,one\n2,two\n3,three"
    assert loop.seed_sources().counts == {"added": 3, "sources_read": 1}

    site["sheet"] = "id,content\n1,one\n2,second"
    record = loop.seed_sources()
    assert record.counts == {"unchanged": 1, "changed": 1, "archived": 1, "sources_read": 1}
    assert live(loop) == ["one", "second"]
    assert store.recent_runs()[0].counts == record.counts

    site["sheet"] += "\n3,three"
    assert loop.seed_sources().counts["restored"] == 1
    assert live(loop) == ["one", "second", "three"]
    assert loop.embedder.embedded == ["one", "two", "three", "second"]


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ("", "holds no items"),
        ("content\n", "holds no items"),
        (Response("content\nbusy", 503), "answered 503"),
        ("Service unavailable", "no column is headed content"),
        ("<!doctype html><title>Sign in</title>", "web page"),
        ('["one", "tw', "not valid JSON"),
        ("content\n" + "a" * MAX_SOURCE_BYTES, "bytes; split it"),
        (Response(status=302, headers={"location": "/sheet"}), "redirects more than"),
        (Response(status=302, headers={"location": "file:///sheet"}), "not public HTTPS"),
        (b"PK\x03\x04", "publish it as CSV"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_empty_or_failed_read_archives_nothing_and_stops_no_other_source(site, answer, problem):
    site |= {"sheet": ["one", "two"], "other": ["three"]}
    loop = site.loop("sheet", "other")
    loop.seed_sources()
    site |= {"sheet": answer, "other": ["three", "four"]}

    [reported] = loop.seed_sources().problems
    assert reported.startswith("source sheet: ")
    assert problem in reported
    assert "s3cret" not in reported
    assert live(loop) == ["four", "one", "three", "two"]


def test_nothing_is_archived_unless_that_is_asked_for(site):
    loop = site.loop("sheet", archive_missing=False)
    for texts in (["one"], ["two"]):
        site["sheet"] = texts
        loop.seed_sources()
    assert live(loop) == ["one", "two"]


def test_an_item_stays_while_any_source_holds_it(site):
    site |= {"a": ["both", "a"], "b": ["both", "b"]}
    loop = site.loop("a", "b")
    loop.seed_sources()
    site |= {"a": ["a"], "b": Response(status=500)}
    loop.seed_sources()
    assert live(loop) == ["a", "b", "both"]

    site["b"] = ["b"]
    loop.seed_sources()
    assert live(loop) == ["a", "b"]


def test_a_source_cannot_rewrite_anothers_item_by_having_the_same_id(site):
    site |= {"a": "id,content\n1,both\n2,a", "b": "id,content\n1,both\n2,b"}
    loop = site.loop("a", "b")
    [problem] = loop.seed_sources().problems
    assert problem.startswith("source b: the source a gives the id 2 to another text")
    assert live(loop) == ["a", "both"]


def test_an_item_archived_by_hand_is_not_restored_by_its_source(site):
    loop = site.loop("sheet")
    loop.archive([loop.seed([{"content": "one"}])[0].id])
    for texts in (["one", "two"], ["two"], ["one", "two"]):
        site["sheet"] = texts
        loop.seed_sources()
    assert live(loop) == ["two"]


def test_a_feed_behind_a_redirect_gives_titles_with_their_links(site):
    site["blog"] = Response(status=307, headers={"location": "/feed"})
    site["feed"] = (
        "<rss><channel><item><title>A &amp; B</title><link>/a</link></item></channel></rss>"
    )
    loop = site.loop("blog", tribe="readers")
    loop.seed_sources()
    item = loop.select(tribe="readers").candidate.item
    assert (item.content, item.metadata) == ("A & B", {"url": "/a"})


def test_a_sources_guessed_encoding_is_logged_and_can_be_overruled(site, caplog):
    site["sheet"] = "content\nÜber".encode("cp850")
    site.loop("sheet").seed_sources()
    assert "source sheet: The file is not UTF-8, and was read as" in caplog.text

    loop = site.loop("sheet", encoding="cp850")
    loop.seed_sources()
    assert live(loop) == ["Über"]


def test_inline_items_take_the_sources_tribe_unless_they_name_one():
    items = ["one", {"content": "two", "tribe": "devs"}]
    loop = create_loop(sources=[{"name": "hooks", "tribe": "founders", "items": items}])
    loop.seed_sources()
    found = {c.item.content: c.item.tribe for c in loop.store.scan_items(limit=9)}
    assert found == {"one": "founders", "two": "devs"}


def test_a_run_with_no_time_left_is_partial_and_the_next_one_finishes():
    loop = create_loop(sources=[{"name": "hooks", "items": ["one"]}])
    assert (loop.seed_sources(seconds=0).status, live(loop)) == ("partial", [])
    assert (loop.seed_sources().status, live(loop)) == ("done", ["one"])


def test_a_server_that_never_answers_is_given_up_on():
    finished = Event()
    with serve(lambda _: finished.wait()) as url:
        with pytest.raises(UnavailableError, match="did not arrive"):
            read_source(SourceConfig(name="slow", url=url), 0.1)
        finished.set()


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nx: ", b"HTTP/1.1 200 OK\r\n\r\ncontent\n"])
def test_a_server_that_drips_its_headers_or_its_body_is_given_up_on(start):
    def drip():
        with suppress(OSError), server.accept()[0] as connection:
            connection.sendall(start)
            for _ in range(1000):
                connection.sendall(b"a")
                Event().wait(0.01)
            outlasted.set()

    outlasted = Event()
    with socket.create_server(("127.0.0.1", 0)) as server:
        Thread(target=drip, daemon=True).start()
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(UnavailableError, match="did not arrive"):
            read_source(SourceConfig(name="slow", url=url), 0.3)
    assert not outlasted.is_set()


def test_headers_that_drip_after_a_redirect_are_given_up_on():
    def redirect_then_drip():
        with suppress(OSError), server.accept()[0] as first:
            first.recv(65_536)
            first.sendall(b"HTTP/1.1 302 Found\r\nlocation: /b\r\ncontent-length: 0\r\n\r\n")
            with first if first.recv(65_536) else server.accept()[0] as connection:
                connection.sendall(b"HTTP/1.1 200 OK\r\nx: ")
                for _ in range(300):
                    connection.sendall(b"a")
                    Event().wait(0.01)
                outlasted.set()

    outlasted = Event()
    with socket.create_server(("127.0.0.1", 0)) as server:
        Thread(target=redirect_then_drip, daemon=True).start()
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(UnavailableError, match="did not arrive"):
            read_source(SourceConfig(name="slow", url=url), 0.5)
    assert not outlasted.is_set()


@pytest.mark.parametrize(
    ("origin", "message"),
    [({"url": "http://example.invalid/a.csv"}, "starts with https"), ({}, "either url or items")],
)
def test_a_bad_source_is_refused_by_name(origin, message):
    with pytest.raises(ValidationError, match=message):
        SourceConfig.parse({"name": "a"} | origin)


def test_two_sources_cannot_share_a_name():
    with pytest.raises(ConfigurationError, match="same name"):
        create_loop(sources=[{"name": "a", "items": ["x"]}] * 2).seed_sources()
