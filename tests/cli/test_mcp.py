import asyncio
import json
import sys

from mcp import Client, StdioServerParameters

from semantic_loop import create_loop
from semantic_loop_cli.commands import mcp as mcp_command
from semantic_loop_cli.mcp_server import build_server
from tests.support.headlines import run_tests

THANKS = {"type": "gratitude", "evidence": "Thank you"}


def call(loop, tool, **arguments):
    async def session():
        async with Client(build_server(loop)) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(session())


def test_the_command_serves_its_tools_on_standard_streams(tmp_path):
    (tmp_path / "semantic-loop.toml").write_text('store = "memory"')
    command = ["-m", "semantic_loop_cli", "mcp"]

    async def session():
        server = StdioServerParameters(command=sys.executable, args=command, cwd=tmp_path)
        async with Client(server) as client:
            return await client.list_tools(), await client.call_tool(
                "signal", {"signals": [THANKS]}
            )

    listing, result = asyncio.run(session())

    tools = {tool.name: tool for tool in listing.tools}
    assert list(tools) == ["select", "ingest", "signal", "briefing", "playbook", "report", "rank"]
    assert [name for name in tools if name not in mcp_command.__doc__] == []
    assert tools["signal"].input_schema["required"] == ["signals"]
    assert [name for name in tools if tools[name].annotations.read_only_hint] == list(tools)[3:]
    assert result.content[0].text.startswith("Recorded 1 signal(s): gratitude")


def test_an_agent_selects_reports_back_and_reads_the_result():
    loop = create_loop()
    loop.seed([{"content": "Answer in steps.", "tribe": "support"}])

    first, second = (call(loop, "select", tribe="support") for _ in "12")
    pick, other = first.structured_content, json.loads(second.content[0].text)
    signalled = call(loop, "signal", signals=[THANKS] * 5, pickId=pick["pickId"])
    call(loop, "ingest", pickId=other["pickId"], platform="chat", engagementScore=1)

    assert pick["content"] == "Answer in steps."
    assert signalled.structured_content["reflection"]["status"] == "done"
    [row] = call(loop, "report", tribe="support").structured_content["items"]
    assert row["attempts"] == 2


def test_the_playbook_and_the_report_are_cut_to_size():
    run_tests(loop := create_loop(), 10)
    loop.reflect()

    book = call(loop, "playbook").structured_content
    assert [claim["name"] for claim in book["frameworks"]] == ["Questions earn less engagement"]
    assert book["reflections"] == []
    assert len(call(loop, "report").structured_content["items"]) == 20


def test_the_briefing_comes_as_plain_text():
    loop = create_loop()
    assert call(loop, "briefing", tribe="a").content[0].text.startswith("No notes")

    loop.teach(["Be brief."], tribe="a")
    result = call(loop, "briefing", tribe="a", maxTokens=200, message="hello")
    assert result.content[0].text == result.structured_content["text"] == loop.briefing(tribe="a")


def test_mistakes_come_back_as_errors_that_name_the_cure():
    loop = create_loop()
    results = [
        call(loop, "select", trib="a"),
        call(loop, "signal", signals=[THANKS], pickId="nope"),
        call(loop, "selct"),
    ]
    assert all(result.is_error for result in results)
    texts = [result.content[0].text for result in results]
    assert "did you mean tribe?" in texts[0]
    assert texts[1].startswith("not_found: pick_id")
    assert "did you mean select?" in texts[2]
