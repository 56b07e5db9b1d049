"""One browser for all of the console's tests, and a console over the real database."""

import time
from contextlib import ExitStack

import pytest

from semantic_loop.access import digest_of
from semantic_loop_cli.local_server import serving
from semantic_loop_functions.console import sessions
from tests.support.browser import emulate, open_browser
from tests.support.console import Person
from tests.support.functions import ADMIN, KEYS


@pytest.fixture(scope="session")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture
def sign_in(browser):
    """Serves a loop, and gives a person on one of its pages who has a key's session."""
    with ExitStack() as stack:

        def sign_in(loop, key=ADMIN, page=""):
            stack.enter_context(loop)
            url = stack.enter_context(serving(loop, KEYS))
            session = sessions.issue(ADMIN, time.time(), "" if key == ADMIN else digest_of(key))
            cookie = {"url": url, "name": sessions.COOKIE, "value": session}
            browser.execute_cdp_cmd("Network.setCookie", cookie)
            emulate(browser, 1200)
            return Person(browser, url).open(page)

        yield sign_in
