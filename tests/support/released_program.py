"""A user's program, for an earlier release to run. It ends by printing where that release is."""

import os
from functools import partial
from random import Random
from unittest import mock

import semantic_loop
from semantic_loop_cli.main import main
from tests.support import filled  # That release's own, which uses every feature that it has.
from tests.support.clock import Clock
from tests.support.embedders import LetterEmbedder

url = os.environ["DATABASE_URL"]
create_loop = partial(semantic_loop.create_loop, random=Random(0).random)
with mock.patch.object(filled, "create_loop", create_loop):
    filled.fill(url)

clock = Clock()
clock.advance(days=9)
window = {"reward_window_hours": 24}
with create_loop(store=url, embedding=LetterEmbedder(), now=clock, selection=window) as loop:
    assert loop.learn().problems == ()
    picks = [loop.select("price", tribe="t") for _ in range(3)]
    assert [pick.degraded for pick in picks] == [None] * 3
    assert loop.ingest(None, "x", {"views": 100, "likes": 4}, pick_id=picks[0].id).counted
    before = loop.report("t")
    assert (before.items[0].content, before.warnings) == ("We priced it wrong", ())
    loop.rebuild()
    assert [i.attempts for i in loop.report("t").items] == [i.attempts for i in before.items]
    assert loop.overview(tribe="t").picks

for command in (["doctor"], ["report", "--html", "report.html"], ["export", "export.json"]):
    assert main(command) == 0, command
print(semantic_loop.__file__)
