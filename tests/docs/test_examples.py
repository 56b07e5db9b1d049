"""Every example in the docs runs, and each guide leaves what it says that it does."""

import json
import re
import tomllib
from contextlib import nullcontext
from pathlib import Path

import pytest

from semantic_loop import create_loop
from tests.support.docs import PAGES, ROOT, URL_SETTING, examples, run_examples, service_for
from tests.support.reader import reader

GUIDES = ROOT / "docs" / "guides"
TYPED = [page for page in PAGES if examples(page, "sh", "sql")]


def each(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: page.stem)


@pytest.fixture
def user(database_url):
    with reader(database_url) as started:
        yield started


@each(page for page in PAGES if page not in TYPED and examples(page, "python"))
def test_a_page_of_python_runs(page):
    with service_for(page) if URL_SETTING in page.read_text() else nullcontext():
        run_examples(page)


@each(page for page in TYPED if page.parent != GUIDES)
def test_a_page_with_commands_can_be_followed(page, user):
    user.follow(page)


@each(page for page in PAGES if examples(page, "toml"))
def test_each_definition_makes_a_loop(page):
    for example in examples(page, "toml"):
        create_loop(tomllib.loads(example.text)).close()


def test_the_website_guide_serves_its_headlines_to_its_key(user):
    user.follow(GUIDES / "website.md")

    key = re.search(r"sl_publishable_\S+", user.shell.transcript)[0]
    address = f"http://127.0.0.1:8787/select/shares?tribe=web/home&key={key}"
    reply = json.loads(user.type(f"curl -H 'Origin: http://localhost:8080' '{address}'"))
    served = [share["content"] for share in reply["splits"]["web/home"]["shares"]]
    assert sorted(served) == sorted(Path("headlines.txt").read_text().splitlines())


def test_the_social_guide_counts_its_post_once(user, database_url):
    user.follow(GUIDES / "social.md")

    assert re.findall(r'"duplicates": ?(\d)', user.shell.transcript) == ["0", "1"]
    with create_loop(store=database_url) as loop:
        [row] = loop.history()
        assert (row["views"], row["likes"]) == (2100, 96)
        assert sum(item.attempts for item in loop.report("founders").items) == 4
    assert row["content"] in Path("report.html").read_text(encoding="utf-8")


def test_the_support_bot_guide_hears_its_customer(user, database_url):
    user.follow(GUIDES / "support-bot.md")

    with create_loop(
        tomllib.loads(Path("semantic-loop.toml").read_text()), store=database_url
    ) as loop:
        [row] = loop.history()
    assert (row["tribe"], row["context.plan"], row["reward"]) == ("billing", "pro", 0.7)


def test_no_guide_with_commands_is_left_out():
    typed = {page.stem for page in TYPED if page.parent == GUIDES}
    assert typed == {"website", "social", "support-bot"}
