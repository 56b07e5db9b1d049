"""What all commands share: help, errors, exit codes and printing."""

import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

from semantic_loop_cli import commands
from semantic_loop_cli.output import print_table, say
from tests.support.cli import run_cli

COMMANDS = [module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__)]


@pytest.fixture(autouse=True)
def _in_memory():
    Path("semantic-loop.toml").write_text('store = "memory"')


def test_with_no_command_it_lists_them_all():
    listed = run_cli().out.split()

    assert {"demo", "serve", "doctor", *COMMANDS} <= set(listed)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    finished = run_cli(command, "--help")

    assert (finished.code, finished.err) == (0, "")
    assert f"usage: semantic-loop {command}" in finished.out


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (["select"], 1, "error: "),
        (["select", "--count", "0"], 2, "error: count: "),
        (["select", "--cuont", "2"], 2, "unrecognized arguments: --cuont"),
        (["selcet"], 2, "invalid choice"),
        (["select", "--config", "missing.toml"], 3, "cannot read the definition missing.toml"),
        (["demo", "missing.txt"], 2, "missing.txt"),
        (["load", "nope.json"], 2, "error: cannot open nope.json: No such file"),
        (["history", "nodir/x.csv"], 2, "cannot write nodir/x.csv: there is no folder nodir"),
        (["export", "."], 2, ". is not a file"),
        (["update", "a"], 2, "say what to change"),
        (["update", "a", "--metadata", "{tag"], 2, "--metadata: write it as JSON"),
        (["seed", "--sources", "--no-single-use"], 2, "takes no flag for a life"),
        (["report", "--html", "nodir/x.html"], 2, "nodir/x.html: No such file"),
    ],
)
def test_a_failure_is_a_message_and_an_exit_code(words, code, said):
    finished = run_cli(*words)

    assert (finished.code, finished.out) == (code, "")
    assert said in finished.err
    assert "Traceback" not in finished.err


@pytest.mark.parametrize(
    ("definition", "said"),
    [
        ("[selection]\nholdout = 10", "in the definition, selection.holdout"),
        ('store = "MEMORY"', "in the definition, store"),
        ("", "DATABASE_URL must start with"),
    ],
)
def test_a_wrong_setting_exits_with_3(definition, said, monkeypatch):
    Path("semantic-loop.toml").write_text(definition)
    monkeypatch.setenv("DATABASE_URL", "mysql://u:secret@127.0.0.1/d")

    finished = run_cli("select")

    assert finished.code == 3
    assert said in finished.err
    assert "secret" not in finished.err


def test_debug_lets_the_error_through():
    with pytest.raises(LookupError):
        run_cli("select", "--debug")


def test_a_missing_extra_is_named():
    script = "import sys; sys.modules['rich'] = None; import semantic_loop_cli.__main__"

    finished = subprocess.run([sys.executable, "-c", script, "select"], capture_output=True)

    assert finished.returncode == 3
    assert b"pip install 'semantic-loop[local]'" in finished.stderr


def test_users_text_is_neither_markup_nor_a_terminal_command(capsys):
    text = "[/bold] [red]x[/red] :smile: \x1b[2J"

    say(text)
    print_table([text], [[text]])

    assert capsys.readouterr().out.count("[/bold] [red]x[/red] :smile: \ufffd[2J") == 3
