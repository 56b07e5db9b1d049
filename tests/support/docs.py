"""The docs' pages and their examples, with the service that those call.

A comment on the line before an example says what to do with it: `<!-- file: NAME -->` adds it to
that file, and `<!-- not run: REASON -->` passes it over.
"""

import os
import re
import tomllib
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from semantic_loop.wiring.factory import configured_loop
from tests.support.functions import KEYS
from tests.support.service import service_of

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
URL_SETTING = "SEMANTIC_LOOP_URL"

_PARTS = ("language", "text", "file")
_EXAMPLE = re.compile(
    r"^(?:<!-- (?:file: (?P<file>\S+)|(?P<skipped>not run): [^\n]+) -->\n)?"
    r"```(?P<language>\w+)\n(?P<text>.*?)^```",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Example:
    page: Path
    line: int
    language: str
    text: str
    file: str | None

    def execute(self, namespace):
        padding = "\n" * self.line  # Errors then name the page's line.
        exec(compile(padding + self.text, self.page, "exec"), namespace)


def examples(page, *languages):
    text = page.read_text(encoding="utf-8")
    return [
        Example(page, text.count("\n", 0, found.start("text")), *found.group(*_PARTS))
        for found in _EXAMPLE.finditer(text)
        if not found["skipped"] and (not languages or found["language"] in languages)
    ]


def run_examples(page):
    """Its Python alone, in order and in one namespace, which is returned."""
    namespace = {"__name__": "example"}
    for example in examples(page, "python"):
        example.execute(namespace)
    return namespace


@contextmanager
def service_for(page, **parts):
    """The functions, under the page's definition, at the address that its examples read."""
    definition = tomllib.loads("".join(example.text for example in examples(page, "toml")))
    loop = configured_loop(definition={**definition, **parts, "store": "memory"}, deferring=True)
    with (
        service_of(loop) as service,
        mock.patch.dict(os.environ, KEYS | {URL_SETTING: service.url}),
    ):
        yield service
