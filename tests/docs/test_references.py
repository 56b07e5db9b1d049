"""What the docs name exists: links, commands with their flags, make targets and benchmarks."""

import re

import pytest

from tests.benchmarks.__main__ import known_names
from tests.support.docs import PAGES, ROOT

LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)")
COMMAND = re.compile(r"`semantic-loop\s+([a-z]+)([^`]*)`")


def headings(page):
    found = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in found}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_what_a_page_names_exists(page):
    text = page.read_text()
    for path, anchor in LINK.findall(text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in headings(target), f"{path}#{anchor}"

    surface = (ROOT / "tests" / "surface.txt").read_text()
    for command, rest in COMMAND.findall(text):
        offered = " ".join(re.findall(rf"^cli {command}\b.*", surface, re.MULTILINE))
        assert offered, command
        assert set(re.findall(r"--[\w-]+", rest)) <= set(re.findall(r"--[\w-]+", offered)), rest

    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"(?:^|`)make (\w+)(?=`| [A-Z]| +#)", text, re.MULTILINE)) <= set(targets)
    assert set(re.findall(r'ONLY="?(\w+)', text)) <= {"name", *known_names()}


def test_the_readme_lists_every_page():
    linked = {(ROOT / path).resolve() for path, _ in LINK.findall(PAGES[0].read_text())}
    assert set(PAGES[1:]) <= linked
