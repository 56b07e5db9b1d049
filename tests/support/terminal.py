"""A shell into which commands are typed one by one, as a reader of the docs types them."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager

_PROMPT = "--- ready ---\n"


class Terminal:
    """Variables and functions last from one command to the next. A failure ends the shell."""

    def __init__(self, shell):
        self._shell = shell
        self.transcript = ""

    def run(self, command):
        """Returns what it printed."""
        self._shell.stdin.write(f"{{ {command}\n}} </dev/null\necho\necho -n '{_PROMPT}'\n")
        self._shell.stdin.flush()
        printed = ""
        while (line := self._shell.stdout.readline()) != _PROMPT:
            assert line, f"{self.transcript}$ {command}\n{printed}"
            printed += line
        self.transcript += f"$ {command}\n{printed}"
        return printed.strip()

    def start(self, command, port):
        """Leave a server running, as in another window, once it answers."""
        self.run(f"{command} >>servers.log 2>&1 &")
        deadline = time.monotonic() + 120
        while not _is_listening(port):
            assert time.monotonic() < deadline, command
            self.run("kill -0 $! || ! cat servers.log; sleep 0.1")

    def environment(self):
        transcript, listed = self.transcript, self.run("env -0")
        self.transcript = transcript
        return dict(entry.split("=", 1) for entry in listed.split("\0") if entry)


@contextmanager
def terminal(environment):
    with subprocess.Popen(
        ["bash", "-e", "-o", "pipefail"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment,
        text=True,
        start_new_session=True,
    ) as shell:
        try:
            yield Terminal(shell)
        finally:
            os.killpg(shell.pid, signal.SIGKILL)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
