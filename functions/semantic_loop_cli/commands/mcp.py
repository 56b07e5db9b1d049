"""Serve the loop to an agent, as MCP tools on standard input and output.

The tools are select, ingest, signal, briefing, playbook, report and rank.
The agent's host starts this command.
"""

import asyncio
from argparse import ArgumentParser, Namespace

from semantic_loop.errors import needs_extra
from semantic_loop_cli.loops import open_loop


def add_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(json=False)  # Standard output is the protocol's, so there is no --json.


def run(arguments: Namespace) -> None:
    with needs_extra("mcp"):
        from semantic_loop_cli.mcp_server import serve_stdio

    with open_loop() as loop:
        asyncio.run(serve_stdio(loop))
