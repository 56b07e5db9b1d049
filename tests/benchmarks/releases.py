"""Release 0.1.0's code, and workers that run on either version."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.release import FIRST_RELEASE, unpack_code


@contextmanager
def released_tree():
    with TemporaryDirectory() as folder:
        unpack_code(FIRST_RELEASE, Path(folder))
        yield Path(folder)


def start_worker(script, tree):
    """It answers each line of its input with a line of JSON."""
    command = [sys.executable, "-P", str(Path(__file__).with_name(script))]
    variables = os.environ | {"PYTHONPATH": str(tree / "shared"), "OPENBLAS_NUM_THREADS": "1"}
    pipe = subprocess.PIPE
    worker = subprocess.Popen(command, env=variables, stdin=pipe, stdout=pipe, text=True)
    assert Path(ask(worker, "source")).is_relative_to(tree.resolve())
    return worker


def tell(worker, action, **arguments):
    print(json.dumps([action, arguments]), file=worker.stdin, flush=True)


def answer(worker):
    return json.loads(worker.stdout.readline())


def ask(worker, action, **arguments):
    tell(worker, action, **arguments)
    return answer(worker)
