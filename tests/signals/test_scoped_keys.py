"""What a key for one tribe is shown of findings that rest on others, and does to them."""

import pytest

from semantic_loop import create_loop
from semantic_loop_functions import signal
from tests.support.functions import serve
from tests.support.headlines import QUESTIONS_LOSE, run_tests
from tests.support.websites import add_key


@pytest.mark.parametrize("patterns", [{}, {"web/*": {}}], ids=["whole loop", "pattern"])
def test_a_key_is_shown_no_finding_of_other_tribes_and_changes_none(patterns):
    loop = create_loop(tribes=patterns)
    run_tests(loop, 10, tribe="web/theirs")
    key = add_key(loop, "editor", tribes=["web/ours"])
    http = serve(loop, signal.function, key=key)

    replies = [http.post("/signal/reflect", json={})]
    assert loop.reflect(tribe="web/ours").new == 0
    replies += [
        http.post("/signal/teach", json={"claims": ["Be brief."]}),
        http.post("/signal/reflect", json={}),
        http.get("/signal/playbook"),
    ]

    assert [(r.status_code, "Questions" in r.text) for r in replies] == [(200, False)] * 4
    book = loop.playbook(tribe="web/ours")
    assert QUESTIONS_LOSE in [claim.id for claim in book.live]
    assert [(each.new, each.retired) for each in book.reflections] == [(0, 0), (0, 0), (1, 0)]
