"""A reader who follows a page from top to bottom: saves its files, and runs each example."""

import os
import re
import sysconfig
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import psycopg

from tests.deploy.fake_gcloud import SCRIPT, FakeGcloud
from tests.support.docs import examples
from tests.support.loopback import Response, serve
from tests.support.terminal import free_port, terminal

OWN_FILES = {
    "export.csv": "Post text,Date,Impressions,Likes\n"
    "We priced it wrong,2025-03-03,5200,260\nThoughts on hiring,2025-03-10,4800,71\n",
    "drafts.txt": "What a failed launch taught us\nSome product news\n",
    "hooks.txt": "Our pricing mistake\nHire slowly\n",
}
"""What the docs take their reader to have already."""

_SIGNED_OUT = Response("<Reply><Error><Code>InvalidClientTokenId</Code></Error></Reply>", 403)
_USUAL_PORTS = {"semantic-loop serve": "8787", "uvicorn": "8000"}
_COMMAND = re.compile(r"^(?:for .*\n(?: .*\n)+done|\S.*)", re.MULTILINE)
_SERVER = re.compile(rf"(?:\w+=\S+ )*({'|'.join(_USUAL_PORTS)})[^&#]*")
_PLACEHOLDER = re.compile(r"\b(?:PICK|REPLY)_ID\b")
_PRINTED_PICK = re.compile(r'(?:pick +|"(?:pickId|reply_id)": ?")([0-9a-f-]{36})')


class Reader:
    """Servers get free ports, and a placeholder for a pick's id gets the last that was printed."""

    def __init__(self, shell):
        self.shell = shell
        self.ports = {usual: free_port() for usual in _USUAL_PORTS.values()}

    def follow(self, page):
        namespace = {"__name__": "example"}
        for example in examples(page):
            if example.file:
                with Path(example.file).open("a", encoding="utf-8") as file:
                    file.write(example.text)
            elif example.language == "sh":
                for command in _COMMAND.findall(example.text):
                    self.type(command)
            elif example.language == "python":
                with mock.patch.dict(os.environ, self.shell.environment()):
                    example.execute(namespace)
            elif example.language == "sql":
                with psycopg.connect(self.shell.environment()["DATABASE_URL"]) as database:
                    database.execute(example.text)
                    database.rollback()

    def type(self, command):
        for usual, port in self.ports.items():
            command = command.replace(f"127.0.0.1:{usual}", f"127.0.0.1:{port}")
        if server := _SERVER.match(command):
            port = self.ports[_USUAL_PORTS[server[1]]]
            return self.shell.start(f"{server[0]} --port {port}", port)
        picks = _PRINTED_PICK.findall(self.shell.transcript)
        return self.shell.run(_PLACEHOLDER.sub(lambda _: picks[-1], command))


@contextmanager
def reader(database_url):
    """In the working folder. Nothing that it types can reach a cloud or a package index."""
    folder = Path.cwd()
    for name, text in OWN_FILES.items():
        (folder / name).write_text(text)
    (folder / ".curlrc").write_text('fail-with-body\nsilent\nshow-error\nnoproxy = "*"\n')
    with serve(lambda _: _SIGNED_OUT) as aws, serve(FakeGcloud(aws)) as google:
        (folder / "gcloud").write_text(SCRIPT.format(url=google))
        (folder / "gcloud").chmod(0o755)
        settings = {
            "PATH": os.pathsep.join(
                [str(folder), sysconfig.get_path("scripts"), os.environ["PATH"]]
            ),
            "DATABASE_URL": database_url,
            "CURL_HOME": str(folder),
            "PIP_NO_INDEX": "1",
            "AWS_ENDPOINT_URL": aws,
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
        }
        with terminal(os.environ | settings) as shell:
            yield Reader(shell)
