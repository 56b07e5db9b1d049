"""What the console's forms refuse, and that nothing typed is lost."""

from base64 import b64encode
from random import Random

import pytest

from semantic_loop import access, create_loop
from semantic_loop.loop import context_of
from semantic_loop_functions import report
from semantic_loop_functions.console.forms import read_form
from semantic_loop_functions.console.views.changes import IN_WORDS
from semantic_loop_functions.console.views.imports import MAX_FILE_BYTES
from semantic_loop_functions.runtime import entry_points
from semantic_loop_functions.runtime.declaration import discover
from tests.support.console import EXPORT, Session
from tests.support.functions import ADMIN, host_of, lambda_event
from tests.support.reports import Page
from tests.support.websites import add_key

NEW_KEY = {"name": "Agency", "role": "viewer"}


@pytest.fixture
def loop():
    return create_loop(store="memory")


def multipart(**fields):
    parts = (
        b'--edge\r\nContent-Disposition: form-data; name="%s"%s\r\n\r\n%s\r\n'
        % (name.encode(), b'; filename="a.csv"' * (name == "file"), value)
        for name, value in fields.items()
    )
    return b"".join(parts) + b"--edge--\r\n", {"content-type": "multipart/form-data; boundary=edge"}


@pytest.mark.parametrize(
    "headers",
    [
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site", "origin": "https://loop.example"},
        {"origin": "https://loop.example.evil.example"},
        {"origin": "null"},
        {"origin": "https://["},
    ],
)
def test_a_form_from_another_site_is_refused(loop, headers):
    session = Session(loop)

    assert session.post("page=people", "add_key", headers=headers, **NEW_KEY).status_code == 403
    assert session.client.post("/report", data={"key": ADMIN}, headers=headers).status_code == 403
    assert access.list_keys(context_of(loop)) == []


def test_a_form_needs_its_own_sessions_token(loop):
    session, other = Session(loop), Session(loop, add_key(loop, "admin"))

    for token in ("", "é", other.token):
        assert session.post("page=people", "add_key", token=token, **NEW_KEY).status_code == 403

    ours = {"origin": "https://loop.example"}
    assert session.post("page=people", "add_key", headers=ours, **NEW_KEY).status_code == 200


def test_a_refused_form_keeps_what_was_typed(loop):
    response = Session(loop).post("page=drafts", "rank", texts="My <b>draft", tribe=" ")

    assert response.status_code == 422
    assert "tribe: name the audience" in response.text
    assert "My &lt;b&gt;draft</textarea>" in response.text


@pytest.mark.parametrize("tribe", ["default", "renamed"])
def test_adding_a_text_again_neither_doubles_it_nor_undoes_an_edit(loop, tribe):
    edited, _ = loop.seed([{"content": "Helo there"}, {"content": "Hi", "metadata": {"a": 1}}])
    loop.update(edited.id, content="Hello there")
    if tribe != "default":
        loop.rename_tribe("default", tribe)
    session = Session(loop)

    for _ in range(2):
        session.post("page=add", "add", texts="Helo there\r\nHi", tribe=f"{tribe.title()} ")

    items = loop.items(tribe=tribe, sort="text").items
    assert [item.content for item in items] == ["Hello there", "Helo there", "Hi"]
    assert items[2].metadata == {"a": 1}


def test_a_deleted_text_can_be_added_again(loop):
    loop.delete([item.id for item in loop.seed([{"content": "Hello"}])])

    Session(loop).post("page=add", "add", texts="Hello", tribe="default")

    assert [item.content for item in loop.items().items] == ["Hello"]


def test_a_key_is_revoked(loop):
    key = add_key(loop, "editor")
    editor = Session(loop, key)

    assert "Revoked." in Session(loop).post("page=people", "revoke", name="editor").text
    assert editor.get().status_code == 401


def test_a_revoked_key_is_told_that_it_does_not_sign_in(loop):
    session = Session(loop, key := add_key(loop, "editor"))
    access.revoke_key(context_of(loop), "editor")

    assert "That key does not open" in session.client.post("/report", data={"key": key}).text


def test_every_change_that_is_logged_has_words_on_the_page():
    logged = {f"/{f.name}{e.path}" for f in discover() for e in f.endpoints if e.is_logged}

    assert logged == {action for action in IN_WORDS if action.startswith("/")}


def test_functions_with_addresses_of_their_own_are_both_in_the_tag(loop):
    addresses = {"select": "https://aaa.example/", "ingest": "https://bbb.example/ingest"}

    page = Session(loop).post(
        "page=website", "make_tag", site="a.example", tribe='x"y', **addresses
    )

    said = Page(page.text)["tag"]
    assert '<script src="https://aaa.example/select/script.js" data-key="sl_publishable_' in said
    assert 'data-ingest="https://bbb.example/ingest"' in said
    assert 'data-loop="x&quot;y"' in said


@pytest.mark.parametrize("ending", [b"", b"\r", b"\n", b"\r\n", b"\r\n--ed"])
def test_an_upload_arrives_byte_for_byte(ending):
    data = b"From a\rb\nc\r\n\x0b\x0c\x1c\x85" + Random(1).randbytes(5000) + ending

    form = read_form(*multipart(tribe="é".encode(), file=data))

    assert (form["tribe"], form.upload.data) == ("é", data)


@pytest.mark.parametrize(
    ("file", "said"),
    [
        (b"<html><body>Sign in</body></html>", "This is a web page"),
        (b"Foo,Bar\nHello there,12\n", "“Columns”"),
        (b"x" * (MAX_FILE_BYTES + 1), "over 3 MB"),
        (b"x" * 5_000_000, "That is too large"),
    ],
    ids=["a page", "unknown columns", "large", "past the body's limit"],
)
def test_a_file_that_cannot_be_imported_is_explained_in_a_page(loop, file, said):
    browser = {"accept": "text/html"}

    response = Session(loop).post("page=import", "preview", file, browser, tribe="t")

    assert response.status_code in (413, 422)
    assert said in Page(response.text)[""]


def test_the_largest_file_passes_through_lambda_in_both_steps(loop):
    handler = entry_points(report.function, host_of(loop)).lambda_handler
    key = {"x-api-key": ADMIN}
    tags = Page(handler(lambda_event("GET", "/?page=import", headers=key), None)["body"]).tags
    token = next(attrs["value"] for _, attrs in tags if attrs.get("name") == "token").encode()
    file = EXPORT.encode().ljust(MAX_FILE_BYTES, b"\n")

    for step in (
        {"action": b"preview", "file": file},
        {"action": b"import", "data": b64encode(file)},
    ):
        body, headers = multipart(token=token, tribe=b"t", **step)
        event = lambda_event("POST", "/?page=import", body, headers=key | headers, base64=True)
        reply = handler(event, None)

        assert reply["statusCode"] == 200
        assert max(len(event["body"]), len(reply["body"])) < 6_000_000
    assert len(loop.report().items) == 2
